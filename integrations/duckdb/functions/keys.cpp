#include "keys.hpp"

#include "values.hpp"

namespace skipstone {

Keys::Keys(duckdb_vector vector, idx_t count) {
  Type type = type_of(vector);
  duckdb_type id = duckdb_get_type_id(type.get());
  const FlatType *flat = find_flat_type(type.get());
  // An enum's numbers mean nothing outside its type.
  if (id == DUCKDB_TYPE_ENUM) throw std::runtime_error("an ENUM cannot be a key: cast it to VARCHAR");
  if (!flat)
    throw std::runtime_error(
        "a key is a number, boolean, date, time, timestamp, UUID, VARCHAR or BLOB, but not a TIMETZ or TIMESTAMPTZ_NS");

  is_text_ = id == DUCKDB_TYPE_VARCHAR;
  all_.type = flat->key_type;
  all_.values = data_of<void>(vector);
  all_.validity = reinterpret_cast<const uint8_t *>(duckdb_vector_get_validity(vector));
  all_.unit = id == DUCKDB_TYPE_DECIMAL ? SKS_UNIT_DECIMAL : flat->unit;
  all_.scale = id == DUCKDB_TYPE_DECIMAL ? duckdb_decimal_scale(type.get()) : flat->scale;
  if (id == DUCKDB_TYPE_UUID) {
    uuids_.resize(16 * count);
    for (idx_t row = 0; row < count; row++) uuid_to_bytes(data_of<duckdb_hugeint>(vector) + row, &uuids_[16 * row]);
    all_.values = uuids_.data();
    all_.width = 16;
  }
}

sks_keys Keys::between(idx_t first, idx_t end) const {
  sks_keys keys = all_;
  keys.offset = first;
  keys.count = end - first;
  return keys;
}

}  // namespace skipstone
