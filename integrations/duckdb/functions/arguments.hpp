// The arguments of the table functions.
#pragma once

#include <optional>

#include "api.hpp"

namespace skipstone {

// Reads a call's arguments while it is being bound.
class Arguments {
 public:
  // Fails if the database may not touch files, since the library would go around that.
  explicit Arguments(duckdb_bind_info info);

  // The table at the first argument, with the place of its index.
  Handle<sks_table> table() const;
  // The second argument.
  Handle<sks_predicate> predicate() const;
  // DuckDB's own setting.
  size_t threads() const;

  // A named argument that is left out, or NULL, has none.
  Value named(const char *name) const;
  std::optional<std::string> text(const char *name) const;
  std::optional<std::vector<std::string>> texts(const char *name) const;
  // Zero if it is left out, which the library reads as its default.
  uint64_t positive(const char *name, uint64_t most) const;
  // The position of a named argument among the `choices`.
  std::optional<uint32_t> choice(const char *name, std::initializer_list<std::string_view> choices) const;

 private:
  std::string required(idx_t position, const char *what) const;
  Value setting(const char *name) const;

  duckdb_bind_info info_;
  Owned<duckdb_client_context> context_;
};

// A table function that takes a path, these many more texts, and `index`.
Owned<duckdb_table_function> new_table_function(const char *name, int more_texts);

}  // namespace skipstone
