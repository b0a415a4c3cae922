// What LOAD calls.
#include "api.hpp"

DUCKDB_EXTENSION_ENTRYPOINT(duckdb_connection connection, duckdb_extension_info info, duckdb_extension_access *access) {
  using namespace skipstone;
  bool is_loaded = false;
  guard(info, access->set_error, [&] {
    register_table_functions(connection);
    register_scan(connection);
    register_probes(connection);
    // DuckDB 1.5 passes a C aggregate too few states for `OVER ()` and `ORDER BY`, which would crash it.
    if (!is_duckdb_1()) {
      register_bloom_aggregate(connection);
      register_min_and_max(connection);
    }
    is_loaded = true;
  });
  return is_loaded;
}
