// A vector of any depth as an Arrow array with the same order, and the rows of such an array as values again.
//
// The array describes how the vector lies and not what it means, so a date is an integer and a map a list of pairs.
// Numbers and the bytes of strings are not copied.
#pragma once

#include "api.hpp"

namespace skipstone {

class LentArray {
 public:
  // The rows from `first` up to `end`. The vector has to outlive this.
  LentArray(duckdb_vector vector, idx_t first, idx_t end);
  LentArray(const LentArray &) = delete;

  sks_keys keys() const;

 private:
  void lend_strings(duckdb_vector vector, idx_t first, idx_t end);
  void lend_list(duckdb_vector vector, idx_t first, idx_t end);
  void add_child(duckdb_vector vector, idx_t first, idx_t end);

  ArrowSchema schema_{};
  ArrowArray array_{};
  std::string format_;
  std::vector<const void *> buffers_;
  // The starts and sizes of lists, or the views of strings and the sizes of their buffers.
  std::vector<int64_t> words_, sizes_;
  std::vector<std::unique_ptr<LentArray>> children_;
  std::vector<ArrowSchema *> child_schemas_;
  std::vector<ArrowArray *> child_arrays_;
};

// Reads back the rows of arrays that lie as those do which were lent from vectors of one type.
class ValueReader {
 public:
  explicit ValueReader(Type type);

  duckdb_logical_type type() const { return type_.get(); }
  Value read(const ArrowArray &array, size_t row) const;

 private:
  std::vector<Value> read_all(const ArrowArray &array, size_t first, size_t count) const;

  Type type_;
  // Of a map, its keys and values.
  std::vector<ValueReader> children_;
};

}  // namespace skipstone
