// A vector as the keys of a filter.
#pragma once

#include "api.hpp"

namespace skipstone {

class Keys {
 public:
  Keys(duckdb_vector vector, idx_t count);

  // The rows from `first` up to `end`.
  sks_keys between(idx_t first, idx_t end) const;

  const uint64_t *validity() const { return reinterpret_cast<const uint64_t *>(all_.validity); }
  bool is_text() const { return is_text_; }

 private:
  sks_keys all_{};
  bool is_text_;
  std::vector<uint8_t> uuids_;
};

// Calls `each` with the start and end of every run of rows that are alike.
template <class AreAlike, class Each>
void for_each_run(idx_t count, AreAlike are_alike, Each each) {
  for (idx_t first = 0, end = 1; first < count; first = end++) {
    while (end < count && are_alike(first, end)) end++;
    each(first, end);
  }
}

}  // namespace skipstone
