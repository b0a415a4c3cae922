// The Arrow arrays that a search finds, as vectors of the types that read_parquet would give.
#pragma once

#include <functional>

#include "api.hpp"

namespace skipstone {

class ColumnReader {
 public:
  explicit ColumnReader(const ArrowSchema &field);

  const std::string &name() const { return name_; }
  duckdb_logical_type type() const { return type_.get(); }

  // Whether the two take the same arrays, and have the same names.
  bool operator==(const ColumnReader &other) const;

  // Fills a new vector with `count` rows from row `first` on. `outer` is the validity of the struct around it, or NULL.
  void read(const ArrowArray &array, size_t first, idx_t count, duckdb_vector vector,
            const uint64_t *outer = nullptr) const;

  // `first` includes the array's own offset.
  using Flat = std::function<void(const ArrowArray &array, size_t first, idx_t count, duckdb_vector vector)>;

 private:
  void read_list(const ArrowArray &array, size_t first, idx_t count, duckdb_vector vector) const;

  std::string name_, format_;
  Type type_;
  std::vector<ColumnReader> children_;
  Flat read_flat_;
};

void check_names_differ(const std::vector<ColumnReader> &columns);

}  // namespace skipstone
