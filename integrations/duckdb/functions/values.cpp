#include "values.hpp"

#include <array>
#include <numeric>

namespace skipstone {
namespace {

template <class Stored>
duckdb_value create_from(duckdb_value (*create)(Stored), const void *bytes) {
  Stored stored;
  std::memcpy(&stored, bytes, sizeof stored);
  return create(stored);
}

duckdb_value create_uuid(duckdb_uhugeint stored) {
  return duckdb_create_uuid({stored.lower, stored.upper ^ uint64_t{1} << 63});
}

}  // namespace

const std::vector<FlatType> &flat_types() {
#define FLAT(id, format, width, key, unit, scale, create)                   \
  {                                                                         \
    DUCKDB_TYPE_##id, format, width, SKS_KEY_##key, SKS_UNIT_##unit, scale, \
        [](const void *stored) { return create_from(create, stored); }      \
  }
  static const std::vector<FlatType> types = {
      FLAT(BOOLEAN, "C", 1, UINT8, PLAIN, 0, duckdb_create_bool),
      FLAT(TINYINT, "c", 1, INT8, PLAIN, 0, duckdb_create_int8),
      FLAT(SMALLINT, "s", 2, INT16, PLAIN, 0, duckdb_create_int16),
      FLAT(INTEGER, "i", 4, INT32, PLAIN, 0, duckdb_create_int32),
      FLAT(BIGINT, "l", 8, INT64, PLAIN, 0, duckdb_create_int64),
      FLAT(HUGEINT, "d:38,0", 16, INT128, PLAIN, 0, duckdb_create_hugeint),
      FLAT(UTINYINT, "C", 1, UINT8, PLAIN, 0, duckdb_create_uint8),
      FLAT(USMALLINT, "S", 2, UINT16, PLAIN, 0, duckdb_create_uint16),
      FLAT(UINTEGER, "I", 4, UINT32, PLAIN, 0, duckdb_create_uint32),
      FLAT(UBIGINT, "L", 8, UINT64, PLAIN, 0, duckdb_create_uint64),
      FLAT(UHUGEINT, nullptr, 16, UINT128, PLAIN, 0, duckdb_create_uhugeint),
      FLAT(FLOAT, "f", 4, FLOAT, PLAIN, 0, duckdb_create_float),
      FLAT(DOUBLE, "g", 8, DOUBLE, PLAIN, 0, duckdb_create_double),
      FLAT(DATE, "i", 4, INT32, DATE, 0, duckdb_create_date),
      FLAT(TIME, "l", 8, INT64, TIME, 6, duckdb_create_time),
      FLAT(TIME_NS, "l", 8, INT64, TIME, 9, duckdb_create_time_ns),
      FLAT(TIMESTAMP_S, "l", 8, INT64, TIMESTAMP, 0, duckdb_create_timestamp_s),
      FLAT(TIMESTAMP_MS, "l", 8, INT64, TIMESTAMP, 3, duckdb_create_timestamp_ms),
      FLAT(TIMESTAMP, "l", 8, INT64, TIMESTAMP, 6, duckdb_create_timestamp),
      FLAT(TIMESTAMP_NS, "l", 8, INT64, TIMESTAMP, 9, duckdb_create_timestamp_ns),
      FLAT(TIMESTAMP_TZ, "l", 8, INT64, TIMESTAMP, 6, duckdb_create_timestamp_tz),
      FLAT(UUID, "d:38,0", 16, FIXED_BYTES, PLAIN, 0, create_uuid),
      {DUCKDB_TYPE_VARCHAR, "vz", 16, SKS_KEY_DUCKDB_STRING, SKS_UNIT_PLAIN, 0, nullptr},
      {DUCKDB_TYPE_BLOB, "vz", 16, SKS_KEY_DUCKDB_STRING, SKS_UNIT_PLAIN, 0, nullptr},
  };
#undef FLAT
  return types;
}

const FlatType *find_flat_type(duckdb_logical_type type) {
  duckdb_type id = duckdb_get_type_id(type);
  if (id == DUCKDB_TYPE_DECIMAL) id = duckdb_decimal_internal_type(type);
  if (id == DUCKDB_TYPE_ENUM) id = duckdb_enum_internal_type(type);
  if (id == DUCKDB_TYPE_SQLNULL) id = DUCKDB_TYPE_INTEGER;
  for (const FlatType &flat : flat_types()) {
    if (flat.id == id) return &flat;
  }
  return nullptr;
}

Value make_value(duckdb_logical_type type, const void *stored) {
  Value plain = checked(find_flat_type(type)->make(stored));
  switch (duckdb_get_type_id(type)) {
    case DUCKDB_TYPE_DECIMAL:
      return checked(duckdb_create_decimal(
          {duckdb_decimal_width(type), duckdb_decimal_scale(type), duckdb_get_hugeint(plain.get())}));
    case DUCKDB_TYPE_ENUM: return checked(duckdb_create_enum_value(type, duckdb_get_uint64(plain.get())));
    default: return plain;
  }
}

Value make_text(std::string_view text) { return checked(duckdb_create_varchar_length(text.data(), text.size())); }

Value make_null() { return Value(duckdb_create_null_value()); }

Value make_list(duckdb_logical_type item_type, const std::vector<Value> &items) {
  return checked(duckdb_create_list_value(item_type, borrowed(items).data(), items.size()));
}

Value checked(duckdb_value value) {
  if (!value) throw std::runtime_error("DuckDB cannot hold a value of the result in its type");
  return Value(value);
}

void write_values(const std::vector<Value> &values, duckdb_logical_type type, duckdb_vector vector, idx_t first) {
  // The C API casts only the items of a list that it makes, and turns only a whole value into a vector. As one item,
  // the values take one cast.
  Type list_type = list_of(type_of(vector));
  Value list = make_list(type, values);
  Value cast = checked(duckdb_create_list_value(list_type.get(), std::array{list.get()}.data(), 1));
  Owned<duckdb_vector> lists(duckdb_create_vector(list_of(list_type).get(), 1));
  duckdb_vector_reference_value(lists.get(), cast.get());
  duckdb_vector items = duckdb_list_vector_get_child(duckdb_list_vector_get_child(lists.get()));
  Owned<duckdb_selection_vector> all(duckdb_create_selection_vector(values.size()));
  sel_t *positions = duckdb_selection_vector_get_data_ptr(all.get());
  std::iota(positions, positions + values.size(), 0);
  duckdb_vector_copy_sel(items, vector, all.get(), values.size(), 0, first);
}

}  // namespace skipstone
