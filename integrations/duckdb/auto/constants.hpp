// DuckDB's constants as keys.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "duckdb/common/types/value.hpp"

#include "../library.hpp"

namespace skipstone {

// The Arrow format of a type whose values the library compares as DuckDB does.
std::optional<std::string> format_of(const duckdb::LogicalType &type);

class Constants {
 public:
  // There are none unless all the values are of the type, and stand for the same thing in a file of any unit.
  static std::optional<Constants> of(const duckdb::LogicalType &type, const duckdb::vector<duckdb::Value> &values);

  sks_keys keys() const;

 private:
  bool add(const duckdb::Value &value);

  template <class T>
  void append(uint32_t key_type, T value);

  sks_keys keys_{};
  std::string bytes_;
  std::vector<int64_t> offsets_{0};
};

}  // namespace skipstone
