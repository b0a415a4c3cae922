// skipstone_scan: the library finds and decodes the rows, on threads of its own, and DuckDB's threads take them over.
#include <algorithm>
#include <mutex>

#include "arguments.hpp"
#include "from_arrow.hpp"

namespace skipstone {
namespace {

struct Plan {
  Plan(const sks_table *table, const sks_predicate *predicate, size_t threads) {
    auto options = sized<sks_find_options>();
    options.threads = threads;
    search = make<sks_search>(sks_table_search, table, predicate, &options);
    Released<ArrowSchema> schema;
    call(sks_search_describe, search.get(), &schema, &counts);
    if (schema.n_children == 0) throw std::runtime_error("there is no Parquet file to take the columns from");
    for (int64_t column = 0; column < schema.n_children; column++) columns.emplace_back(*schema.children[column]);
    check_names_differ(columns);
  }

  Handle<sks_search> search;
  sks_pruned_info counts = sized<sks_pruned_info>();
  std::vector<ColumnReader> columns;
};

struct Bound {
  explicit Bound(const Arguments &arguments)
      : table(arguments.table()), predicate(arguments.predicate()), threads(arguments.threads()), plan(replan()) {}

  Plan replan() const { return {table.get(), predicate.get(), threads}; }

  Handle<sks_table> table;
  Handle<sks_predicate> predicate;
  size_t threads;
  Plan plan;
};

struct Shared {
  std::vector<size_t> positions;
  std::mutex mutex;
  Released<ArrowArrayStream> stream;
};

// The batch that one of DuckDB's threads is working through.
struct Local {
  Released<ArrowArray> batch;
  int64_t returned = 0;
};

void bind(duckdb_bind_info info) {
  guard(info, duckdb_bind_set_error, [&] {
    auto bound = std::make_unique<Bound>(Arguments(info));
    for (auto &column : bound->plan.columns) duckdb_bind_add_result_column(info, column.name().c_str(), column.type());
    // The footers are not read yet. This much tells a lookup from a scan, when a join picks its smaller side.
    duckdb_bind_set_cardinality(info, bound->plan.counts.kept_row_groups * duckdb_vector_size(), false);
    duckdb_bind_set_bind_data(info, bound.release(), destroy<Bound>);
  });
}

void start(duckdb_init_info info) {
  guard(info, duckdb_init_set_error, [&] {
    const Bound &bound = *static_cast<Bound *>(duckdb_init_get_bind_data(info));
    // DuckDB 1.5 binds a prepared statement only once, and the files may have changed since.
    std::optional<Plan> fresh = is_duckdb_1() ? std::optional(bound.replan()) : std::nullopt;
    const Plan &plan = fresh ? *fresh : bound.plan;
    if (fresh && !(fresh->columns == bound.plan.columns)) {
      throw std::runtime_error("the table's columns have changed: prepare the statement again");
    }
    auto shared = std::make_unique<Shared>();
    for (idx_t column = 0; column < duckdb_init_get_column_count(info); column++) {
      shared->positions.push_back(duckdb_init_get_column_index(info, column));
    }
    call(sks_search_read, plan.search.get(), shared->positions.data(), shared->positions.size(), &shared->stream);
    duckdb_init_set_max_threads(info, std::clamp<size_t>(plan.counts.kept_row_groups, 1, bound.threads));
    duckdb_init_set_init_data(info, shared.release(), destroy<Shared>);
  });
}

void start_thread(duckdb_init_info info) {
  guard(info, duckdb_init_set_error, [&] { duckdb_init_set_init_data(info, new Local, destroy<Local>); });
}

// Returns whether there is another batch.
bool next_batch(Shared &shared, Local &local) {
  local.batch.reset();
  local.returned = 0;
  std::lock_guard lock(shared.mutex);
  if (shared.stream.get_next(&shared.stream, &local.batch) != 0) {
    throw std::runtime_error(shared.stream.get_last_error(&shared.stream));
  }
  return local.batch.release;
}

void scan(duckdb_function_info info, duckdb_data_chunk output) {
  guard(info, duckdb_function_set_error, [&] {
    const auto &columns = static_cast<Bound *>(duckdb_function_get_bind_data(info))->plan.columns;
    auto &shared = *static_cast<Shared *>(duckdb_function_get_init_data(info));
    auto &local = *static_cast<Local *>(duckdb_function_get_local_init_data(info));
    while (!local.batch.release || local.returned == local.batch.length) {
      if (!next_batch(shared, local)) return duckdb_data_chunk_set_size(output, 0);
    }
    idx_t count = std::min<idx_t>(local.batch.length - local.returned, duckdb_vector_size());
    for (size_t column = 0; column < shared.positions.size(); column++) {
      columns[shared.positions[column]].read(*local.batch.children[column], local.batch.offset + local.returned, count,
                                             duckdb_data_chunk_get_vector(output, column));
    }
    local.returned += count;
    duckdb_data_chunk_set_size(output, count);
  });
}

}  // namespace

void register_scan(duckdb_connection connection) {
  auto function = new_table_function("skipstone_scan", 1);
  duckdb_table_function_supports_projection_pushdown(function.get(), true);
  duckdb_table_function_set_bind(function.get(), bind);
  duckdb_table_function_set_init(function.get(), start);
  duckdb_table_function_set_local_init(function.get(), start_thread);
  duckdb_table_function_set_function(function.get(), scan);
  check_registered(duckdb_register_table_function(connection, function.get()), "skipstone_scan");
}

}  // namespace skipstone
