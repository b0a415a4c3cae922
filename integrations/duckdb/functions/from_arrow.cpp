#include "from_arrow.hpp"

#include <strings.h>

#include <cmath>
#include <cstdio>
#include <map>
#include <set>

#include "values.hpp"

namespace skipstone {
namespace {

using Flat = ColumnReader::Flat;

template <class T>
const T *buffer(const ArrowArray &array, int number) {
  return static_cast<const T *>(array.buffers[number]);
}

// Each value of `width` bytes is converted to a `Target`.
template <class Target, class Convert>
Flat converted(size_t width, Convert convert) {
  return [=](const ArrowArray &array, size_t first, idx_t count, duckdb_vector vector) {
    Target *targets = data_of<Target>(vector);
    for (idx_t row = 0; row < count; row++) targets[row] = convert(buffer<uint8_t>(array, 1) + (first + row) * width);
  };
}

template <class T>
T load(const uint8_t *bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

Flat copied(size_t width) {
  return [=](const ArrowArray &array, size_t first, idx_t count, duckdb_vector vector) {
    std::memcpy(data_of<void>(vector), buffer<uint8_t>(array, 1) + first * width, count * width);
  };
}

void read_booleans(const ArrowArray &array, size_t first, idx_t count, duckdb_vector vector) {
  bool *values = data_of<bool>(vector);
  for (idx_t row = 0; row < count; row++) values[row] = bit(array.buffers[1], first + row);
}

// All the bytes are copied at once, as one string that the others then point into.
template <class OffsetOf>
void read_strings(const char *bytes, OffsetOf offset_of, idx_t count, duckdb_vector vector) {
  size_t start = offset_of(0), size = offset_of(count) - start;
  duckdb_unsafe_vector_assign_string_element_len(vector, 0, bytes + start, size);
  duckdb_string_t *strings = data_of<duckdb_string_t>(vector), whole = strings[0];
  const char *copy = view_of(whole).data();
  for (idx_t row = 0; row < count; row++) {
    size_t offset = offset_of(row) - start;
    uint32_t length = offset_of(row + 1) - offset_of(row);
    // Reading a whole word and clearing its end is several times faster than a copy of variable length.
    unsigned __int128 head = 0;
    if (size - offset >= sizeof head) {
      std::memcpy(&head, copy + offset, sizeof head);
    } else {
      std::memcpy(&head, copy + offset, size - offset);
    }
    head &= ~(~decltype(head){0} << 8 * std::min(length, INLINE_BYTES));
    uint64_t words[] = {length | uint64_t(head) << 32,
                        length > INLINE_BYTES ? reinterpret_cast<uintptr_t>(copy + offset) : uint64_t(head >> 32)};
    std::memcpy(strings + row, words, sizeof words);
  }
}

void read_variable_strings(const ArrowArray &array, size_t first, idx_t count, duckdb_vector vector) {
  const int32_t *offsets = buffer<int32_t>(array, 1) + first;
  read_strings(buffer<char>(array, 2), [=](idx_t row) -> size_t { return offsets[row]; }, count, vector);
}

Flat fixed_strings(size_t width) {
  return [=](const ArrowArray &array, size_t first, idx_t count, duckdb_vector vector) {
    read_strings(buffer<char>(array, 1), [=](idx_t row) { return (first + row) * width; }, count, vector);
  };
}

float half_to_float(const uint8_t *bytes) {
  int bits = load<uint16_t>(bytes), exponent = bits >> 10 & 31, fraction = bits & 1023;
  float size = exponent == 31 ? (fraction ? NAN : INFINITY)
                              : std::ldexp(float(exponent ? fraction + 1024 : fraction), std::max(exponent, 1) - 25);
  return bits >> 15 ? -size : size;
}

// What is too far off for microseconds becomes DuckDB's infinity.
int64_t millis_to_micros(const uint8_t *bytes) {
  int64_t millis = load<int64_t>(bytes), micros;
  return __builtin_mul_overflow(millis, 1000, &micros) ? (millis > 0 ? INT64_MAX : -INT64_MAX) : micros;
}

int64_t nanos_to_micros(const uint8_t *bytes) {
  int64_t nanos = load<int64_t>(bytes);
  return nanos == INT64_MAX || nanos == -INT64_MAX ? nanos : nanos / 1000;
}

duckdb_interval to_interval(const uint8_t *bytes) {
  return {load<int32_t>(bytes), load<int32_t>(bytes + 4), load<int64_t>(bytes + 8) / 1000};
}

duckdb_hugeint to_uuid(const uint8_t *bytes) {
  duckdb_hugeint integer;
  uuid_from_bytes(bytes, &integer);
  return integer;
}

std::pair<Type, Flat> decimal_reader(int precision, int scale, size_t width) {
  if (precision > 38) {
    auto to_double = [=](const uint8_t *bytes) {
      long double sum = load<int64_t>(bytes + width - 8);
      for (size_t end = width - 8; end > 0; end -= 8) sum = std::ldexp(sum, 64) + load<uint64_t>(bytes + end - 8);
      return double(sum / std::pow(10.0L, scale));
    };
    return {type_of(DUCKDB_TYPE_DOUBLE), converted<double>(width, to_double)};
  }
  // DuckDB takes the narrowest integer that has the digits, which is the low bytes of Arrow's.
  Type type(duckdb_create_decimal_type(precision, scale));
  Flat narrowed = precision <= 4    ? converted<int16_t>(width, load<int16_t>)
                  : precision <= 9  ? converted<int32_t>(width, load<int32_t>)
                  : precision <= 18 ? converted<int64_t>(width, load<int64_t>)
                                    : converted<duckdb_hugeint>(width, load<duckdb_hugeint>);
  return {std::move(type), narrowed};
}

std::pair<Type, Flat> flat_reader(const ArrowSchema &field) {
  static const std::map<std::string_view, duckdb_type> SAME_BYTES = {
      {"c", DUCKDB_TYPE_TINYINT},   {"s", DUCKDB_TYPE_SMALLINT},     {"i", DUCKDB_TYPE_INTEGER},
      {"l", DUCKDB_TYPE_BIGINT},    {"C", DUCKDB_TYPE_UTINYINT},     {"S", DUCKDB_TYPE_USMALLINT},
      {"I", DUCKDB_TYPE_UINTEGER},  {"L", DUCKDB_TYPE_UBIGINT},      {"f", DUCKDB_TYPE_FLOAT},
      {"g", DUCKDB_TYPE_DOUBLE},    {"tdD", DUCKDB_TYPE_DATE},       {"ttu", DUCKDB_TYPE_TIME},
      {"ttn", DUCKDB_TYPE_TIME_NS}, {"tsu:", DUCKDB_TYPE_TIMESTAMP}, {"tsn:", DUCKDB_TYPE_TIMESTAMP_NS},
  };
  std::string_view format = field.format, start = format.substr(0, 4);
  if (auto same = SAME_BYTES.find(format); same != SAME_BYTES.end()) {
    Type type = type_of(same->second);
    size_t width = find_flat_type(type.get())->width;
    return {std::move(type), copied(width)};
  }
  Type moment = type_of(format.size() > 4 ? DUCKDB_TYPE_TIMESTAMP_TZ : DUCKDB_TYPE_TIMESTAMP);
  if (start == "tsm:") return {std::move(moment), converted<int64_t>(8, millis_to_micros)};
  if (start == "tsu:") return {std::move(moment), copied(8)};
  if (start == "tsn:") return {std::move(moment), converted<int64_t>(8, nanos_to_micros)};
  if (format == "ttm")
    return {type_of(DUCKDB_TYPE_TIME),
            converted<int64_t>(4, [](auto at) { return load<int32_t>(at) * int64_t{1000}; })};
  if (format == "tin") return {type_of(DUCKDB_TYPE_INTERVAL), converted<duckdb_interval>(16, to_interval)};
  if (format == "b") return {type_of(DUCKDB_TYPE_BOOLEAN), read_booleans};
  if (format == "e") return {type_of(DUCKDB_TYPE_FLOAT), converted<float>(2, half_to_float)};
  if (format == "u") return {type_of(DUCKDB_TYPE_VARCHAR), read_variable_strings};
  if (format == "z") return {type_of(DUCKDB_TYPE_BLOB), read_variable_strings};
  if (format == "n") return {type_of(DUCKDB_TYPE_INTEGER), [](auto &&...) {}};
  // A search gives its fields no metadata but the name of that type.
  if (format == "w:16" && field.metadata) return {type_of(DUCKDB_TYPE_UUID), converted<duckdb_hugeint>(16, to_uuid)};
  int size, scale, bits = 128;
  if (std::sscanf(field.format, "w:%d", &size) == 1) return {type_of(DUCKDB_TYPE_BLOB), fixed_strings(size)};
  if (std::sscanf(field.format, "d:%d,%d,%d", &size, &scale, &bits) >= 2) return decimal_reader(size, scale, bits / 8);
  throw std::runtime_error("DuckDB has no type for column \"" + std::string(field.name) + "\", of Arrow format " +
                           field.format);
}

// Returns the vector's validity.
const uint64_t *read_validity(const ArrowArray &array, size_t first, idx_t count, duckdb_vector vector,
                              const uint64_t *outer) {
  bool is_all_null = array.n_buffers == 0, has_nulls = !is_all_null && array.null_count != 0 && array.buffers[0];
  if (!is_all_null && !has_nulls && !outer) return nullptr;
  uint64_t *validity = writable_validity(vector);
  for (idx_t start = 0; start < count; start += 64) {
    uint64_t word = is_all_null ? 0 : UINT64_MAX;
    if (has_nulls) {
      unsigned __int128 bits = 0;
      size_t from = first + start, to = first + std::min(start + 64, count);
      std::memcpy(&bits, buffer<uint8_t>(array, 0) + from / 8, (to + 7) / 8 - from / 8);
      word = bits >> from % 8;
    }
    validity[start / 64] = outer ? word & outer[start / 64] : word;
  }
  return validity;
}

}  // namespace

void check_names_differ(const std::vector<ColumnReader> &columns) {
  auto is_before = [](const char *a, const char *b) { return strcasecmp(a, b) < 0; };
  std::set<const char *, decltype(is_before)> names(is_before);
  for (const ColumnReader &column : columns) {
    if (names.insert(column.name().c_str()).second) continue;
    throw std::runtime_error("DuckDB cannot tell apart the columns that are named \"" + column.name() +
                             "\" in some letter case");
  }
}

ColumnReader::ColumnReader(const ArrowSchema &field) : name_(field.name ? field.name : ""), format_(field.format) {
  std::vector<duckdb_logical_type> types;
  std::vector<const char *> names;
  for (int64_t child = 0; child < field.n_children; child++) {
    types.push_back(children_.emplace_back(*field.children[child]).type());
    names.push_back(field.children[child]->name);
  }
  if (format_ == "+s") {
    check_names_differ(children_);
    type_.reset(duckdb_create_struct_type(types.data(), names.data(), types.size()));
  } else if (format_ == "+l") {
    type_ = list_of(children_[0].type_);
  } else if (format_ == "+m") {
    type_.reset(duckdb_create_map_type(children_[0].children_[0].type(), children_[0].children_[1].type()));
  } else {
    std::tie(type_, read_flat_) = flat_reader(field);
  }
  if (!type_) throw std::runtime_error("DuckDB has no type for column \"" + name_ + "\"");
}

bool ColumnReader::operator==(const ColumnReader &other) const {
  return std::tie(name_, format_, children_) == std::tie(other.name_, other.format_, other.children_);
}

void ColumnReader::read(const ArrowArray &array, size_t first, idx_t count, duckdb_vector vector,
                        const uint64_t *outer) const {
  if (count == 0) return;
  first += array.offset;
  const uint64_t *validity = read_validity(array, first, count, vector, outer);
  if (read_flat_) return read_flat_(array, first, count, vector);
  if (format_ != "+s") return read_list(array, first, count, vector);
  // DuckDB reads a field without a look at its struct, so the fields of a null struct have to be null too.
  for (size_t field = 0; field < children_.size(); field++) {
    children_[field].read(*array.children[field], first, count, duckdb_struct_vector_get_child(vector, field),
                          validity);
  }
}

void ColumnReader::read_list(const ArrowArray &array, size_t first, idx_t count, duckdb_vector vector) const {
  const int32_t *offsets = buffer<int32_t>(array, 1) + first;
  duckdb_list_entry *entries = data_of<duckdb_list_entry>(vector);
  for (idx_t row = 0; row < count; row++) {
    entries[row] = {uint64_t(offsets[row] - offsets[0]), uint64_t(offsets[row + 1] - offsets[row])};
  }
  idx_t items = offsets[count] - offsets[0];
  duckdb_list_vector_reserve(vector, items);
  children_[0].read(*array.children[0], offsets[0], items, duckdb_list_vector_get_child(vector));
  duckdb_list_vector_set_size(vector, items);
}

}  // namespace skipstone
