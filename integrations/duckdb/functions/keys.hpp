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

}  // namespace skipstone
