#include "constants.hpp"

namespace skipstone {

using namespace duckdb;

namespace {

struct Moment {
  const char *format;
  uint32_t unit;
  int32_t scale;
};

std::optional<Moment> moment_of(const LogicalType &type) {
  switch (type.id()) {
    case LogicalTypeId::DATE: return Moment{"tdD", SKS_UNIT_DATE, 0};
    case LogicalTypeId::TIME: return Moment{"ttu", SKS_UNIT_TIME, 6};
    case LogicalTypeId::TIMESTAMP_MS: return Moment{"tsm:", SKS_UNIT_TIMESTAMP, 3};
    case LogicalTypeId::TIMESTAMP: return Moment{"tsu:", SKS_UNIT_TIMESTAMP, 6};
    case LogicalTypeId::TIMESTAMP_NS: return Moment{"tsn:", SKS_UNIT_TIMESTAMP, 9};
    case LogicalTypeId::TIMESTAMP_TZ: return Moment{"tsu:UTC", SKS_UNIT_TIMESTAMP, 6};
    case LogicalTypeId::TIMESTAMP_TZ_NS: return Moment{"tsn:UTC", SKS_UNIT_TIMESTAMP, 9};
    default: return std::nullopt;
  }
}

// The integer that a decimal or a moment is stored as.
hugeint_t stored_integer(const Value &value) {
  switch (value.type().InternalType()) {
    case PhysicalType::INT16: return value.GetValueUnsafe<int16_t>();
    case PhysicalType::INT32: return value.GetValueUnsafe<int32_t>();
    case PhysicalType::INT64: return value.GetValueUnsafe<int64_t>();
    default: return value.GetValueUnsafe<hugeint_t>();
  }
}

}  // namespace

std::optional<std::string> format_of(const LogicalType &type) {
  if (type.HasAlias()) return std::nullopt;
  if (auto moment = moment_of(type)) return moment->format;
  // The library compares integers by value, whatever their width.
  if (type.IsIntegral() && type.id() != LogicalTypeId::UHUGEINT) return "l";
  switch (type.id()) {
    case LogicalTypeId::BOOLEAN: return "b";
    case LogicalTypeId::FLOAT: return "f";
    case LogicalTypeId::DOUBLE: return "g";
    case LogicalTypeId::DECIMAL: return "d:38," + std::to_string(DecimalType::GetScale(type));
    case LogicalTypeId::VARCHAR: return StringType::GetCollation(type).empty() ? std::optional("u") : std::nullopt;
    case LogicalTypeId::BLOB: return "z";
    case LogicalTypeId::UUID: return "w:16";
    default: return std::nullopt;
  }
}

std::optional<Constants> Constants::of(const LogicalType &type, const vector<Value> &values) {
  if (!format_of(type)) return std::nullopt;
  Constants constants;
  // A null equals nothing, but under NOT it makes the whole test null. That is rare enough to leave alone.
  for (const Value &value : values) {
    if (value.IsNull() || value.type() != type || !constants.add(value)) return std::nullopt;
  }
  constants.keys_.count = values.size();
  return values.empty() ? std::nullopt : std::optional(constants);
}

sks_keys Constants::keys() const {
  sks_keys keys = keys_;
  keys.values = bytes_.data();
  keys.offsets = offsets_.data();
  return keys;
}

template <class T>
void Constants::append(uint32_t key_type, T value) {
  keys_.type = key_type;
  bytes_.append(reinterpret_cast<const char *>(&value), sizeof value);
}

bool Constants::add(const Value &value) {
  const LogicalType &type = value.type();
  if (auto moment = moment_of(type)) {
    keys_.unit = moment->unit;
    keys_.scale = moment->scale;
    append(SKS_KEY_INT128, stored_integer(value));
    // An infinity is the largest integer of every unit.
    hugeint_t infinity = type.id() == LogicalTypeId::DATE ? INT32_MAX : INT64_MAX;
    return stored_integer(value) < infinity && stored_integer(value) > -infinity;
  }
  if (type.id() == LogicalTypeId::DECIMAL) {
    keys_.unit = SKS_UNIT_DECIMAL;
    keys_.scale = DecimalType::GetScale(type);
    append(SKS_KEY_INT128, stored_integer(value));
  } else if (type.IsIntegral() || type.id() == LogicalTypeId::BOOLEAN) {
    append(SKS_KEY_INT128, value.GetValue<hugeint_t>());
  } else if (type.IsFloating()) {
    append(SKS_KEY_DOUBLE, value.GetValue<double>());
  } else if (type.id() == LogicalTypeId::UUID) {
    hugeint_t integer = stored_integer(value);
    std::array<uint8_t, 16> bytes;
    uuid_to_bytes(&integer, bytes.data());
    append(SKS_KEY_FIXED_BYTES, bytes);
    keys_.width = bytes.size();
  } else {
    keys_.type = SKS_KEY_LARGE_BYTES;
    offsets_.push_back(bytes_.append(StringValue::Get(value)).size());
  }
  return true;
}

}  // namespace skipstone
