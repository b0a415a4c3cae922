// Registering an aggregate whose state is a C++ object.
#pragma once

#include "api.hpp"

namespace skipstone {

// `Aggregate` has a `State`, which DuckDB may move as bytes, and static `update`, `combine` and `finish` over pointers
// to states. Combining leaves its sources as they are, since a window reads them again.
template <class Aggregate>
class AggregateSet {
  using State = typename Aggregate::State;

 public:
  explicit AggregateSet(const char *name) : name_(name), set_(duckdb_create_aggregate_function_set(name)) {}

  void add(std::initializer_list<duckdb_logical_type> parameters, duckdb_logical_type result) {
    Owned<duckdb_aggregate_function> function(duckdb_create_aggregate_function());
    duckdb_aggregate_function_set_name(function.get(), name_);
    for (auto parameter : parameters) duckdb_aggregate_function_add_parameter(function.get(), parameter);
    duckdb_aggregate_function_set_return_type(function.get(), result);
    duckdb_aggregate_function_set_special_handling(function.get());
    duckdb_aggregate_function_set_functions(function.get(), size, create, update, combine, finish);
    duckdb_aggregate_function_set_destructor(function.get(), destroy);
    check_registered(duckdb_add_aggregate_function_to_set(set_.get(), function.get()), name_);
  }

  void register_in(duckdb_connection connection) {
    check_registered(duckdb_register_aggregate_function_set(connection, set_.get()), name_);
  }

 private:
  static State **typed(duckdb_aggregate_state *states) { return reinterpret_cast<State **>(states); }

  static idx_t size(duckdb_function_info) { return sizeof(State); }

  static void create(duckdb_function_info, duckdb_aggregate_state state) { new (state) State(); }

  static void destroy(duckdb_aggregate_state *states, idx_t count) {
    for (idx_t row = 0; row < count; row++) *typed(states)[row] = State();
  }

  static void update(duckdb_function_info info, duckdb_data_chunk input, duckdb_aggregate_state *states) {
    idx_t count = duckdb_data_chunk_get_size(input);
    duckdb_vector option =
        duckdb_data_chunk_get_column_count(input) > 1 ? duckdb_data_chunk_get_vector(input, 1) : nullptr;
    guard(info, duckdb_aggregate_function_set_error, [&] {
      if (count > 0) Aggregate::update(duckdb_data_chunk_get_vector(input, 0), option, typed(states), count);
    });
  }

  static void combine(duckdb_function_info info, duckdb_aggregate_state *from, duckdb_aggregate_state *into,
                      idx_t count) {
    guard(info, duckdb_aggregate_function_set_error, [&] { Aggregate::combine(typed(from), typed(into), count); });
  }

  static void finish(duckdb_function_info info, duckdb_aggregate_state *states, duckdb_vector result, idx_t count,
                     idx_t first) {
    guard(info, duckdb_aggregate_function_set_error, [&] {
      if (count > 0) Aggregate::finish(typed(states), count, result, first);
    });
  }

  const char *name_;
  Owned<duckdb_aggregate_function_set> set_;
};

// The value of an option, which arrives as a column. `read` gives it from a row's stored value.
template <class Stored, class Read>
auto constant_option(duckdb_vector option, idx_t count, const char *name, Read read) {
  const Stored *rows = data_of<Stored>(option);
  const uint64_t *validity = duckdb_vector_get_validity(option);
  for (idx_t row = 0; row < count; row++) {
    if (!is_valid(validity, row)) throw std::runtime_error(std::string(name) + " is NULL");
    if (std::memcmp(rows, rows + row, sizeof *rows) != 0 && read(rows[row]) != read(rows[0])) {
      throw std::runtime_error(std::string(name) + " has to be the same in every row");
    }
  }
  return read(rows[0]);
}

}  // namespace skipstone
