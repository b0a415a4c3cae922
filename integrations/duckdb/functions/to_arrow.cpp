#include "to_arrow.hpp"

#include <algorithm>

#include "values.hpp"

namespace skipstone {
namespace {

// Arrow's form of a string that is too long to lie inline. DuckDB has a pointer in place of the last two fields.
struct LongView {
  uint32_t size, prefix, buffer, offset;
};

template <class T>
T item(const ArrowArray &array, int buffer, size_t position) {
  T value;
  std::memcpy(&value, static_cast<const T *>(array.buffers[buffer]) + position, sizeof value);
  return value;
}

}  // namespace

LentArray::LentArray(duckdb_vector vector, idx_t first, idx_t end) {
  // The array starts within the first byte of its validity, so that its other buffers need cover no earlier rows.
  const auto *validity = reinterpret_cast<const uint8_t *>(duckdb_vector_get_validity(vector));
  array_.offset = first % 8;
  array_.length = end - first;
  array_.null_count = validity ? -1 : 0;
  buffers_.push_back(validity ? validity + first / 8 : nullptr);

  Type type = type_of(vector);
  duckdb_type id = duckdb_get_type_id(type.get());
  const FlatType *flat = find_flat_type(type.get());
  idx_t base = first - array_.offset;
  if (id == DUCKDB_TYPE_LIST || id == DUCKDB_TYPE_MAP) {
    format_ = "+vL";
    lend_list(vector, first, end);
  } else if (id == DUCKDB_TYPE_ARRAY) {
    idx_t size = duckdb_array_type_array_size(type.get());
    format_ = "+w:" + std::to_string(size);
    add_child(duckdb_array_vector_get_child(vector), base * size, end * size);
  } else if (id == DUCKDB_TYPE_STRUCT) {
    format_ = "+s";
    for (idx_t field = 0; field < duckdb_struct_type_child_count(type.get()); field++) {
      add_child(duckdb_struct_vector_get_child(vector, field), base, end);
    }
  } else if (!flat || !flat->format) {
    throw std::runtime_error(
        "cannot order INTERVAL, TIMETZ, TIMESTAMPTZ_NS, UHUGEINT, BIGNUM, BIT, UNION, VARIANT or GEOMETRY values");
  } else if (format_ = flat->format; flat->make) {
    buffers_.push_back(data_of<uint8_t>(vector) + base * flat->width);
  } else {
    lend_strings(vector, first, end);
  }
  schema_ = {format_.c_str(),       "",      nullptr,       0,      int64_t(children_.size()),
             child_schemas_.data(), nullptr, mark_released, nullptr};
  array_.n_buffers = buffers_.size();
  array_.buffers = buffers_.data();
  array_.n_children = children_.size();
  array_.children = child_arrays_.data();
  array_.release = mark_released;
}

sks_keys LentArray::keys() const {
  sks_keys keys{};
  keys.type = SKS_KEY_ARROW;
  keys.count = array_.length;
  keys.arrow_schema = &schema_;
  keys.arrow_array = &array_;
  return keys;
}

void LentArray::lend_strings(duckdb_vector vector, idx_t first, idx_t end) {
  const auto *strings = data_of<duckdb_string_t>(vector);
  const uint64_t *validity = duckdb_vector_get_validity(vector);
  words_.resize(2 * (array_.offset + array_.length));
  buffers_.push_back(words_.data());
  for (idx_t row = first; row < end; row++) {
    if (!is_valid(validity, row)) continue;
    LongView view;
    std::memcpy(&view, strings + row, sizeof view);
    // A long string is a buffer of its own.
    if (view.size > INLINE_BYTES) {
      view.buffer = sizes_.size();
      view.offset = 0;
      buffers_.push_back(strings[row].value.pointer.ptr);
      sizes_.push_back(view.size);
    }
    std::memcpy(&words_[2 * (array_.offset + row - first)], &view, sizeof view);
  }
  buffers_.push_back(sizes_.data());
}

void LentArray::lend_list(duckdb_vector vector, idx_t first, idx_t end) {
  const auto *entries = data_of<duckdb_list_entry>(vector);
  const uint64_t *validity = duckdb_vector_get_validity(vector);
  words_.resize(array_.offset + array_.length);
  sizes_.resize(words_.size());
  // The items may be those of many more rows than these.
  int64_t *starts = &words_[array_.offset], *sizes = &sizes_[array_.offset], lowest = INT64_MAX, highest = 0;
  for (idx_t row = first; row < end; row++) {
    if (!is_valid(validity, row) || entries[row].length == 0) continue;
    lowest = std::min(lowest, starts[row - first] = entries[row].offset);
    highest = std::max(highest, starts[row - first] + (sizes[row - first] = entries[row].length));
  }
  lowest = std::min(lowest, highest);
  for (int64_t row = 0; lowest > 0 && row < array_.length; row++)
    starts[row] = std::max<int64_t>(starts[row] - lowest, 0);
  buffers_.insert(buffers_.end(), {words_.data(), sizes_.data()});
  add_child(duckdb_list_vector_get_child(vector), lowest, highest);
}

void LentArray::add_child(duckdb_vector vector, idx_t first, idx_t end) {
  LentArray &child = *children_.emplace_back(std::make_unique<LentArray>(vector, first, end));
  child_schemas_.push_back(&child.schema_);
  child_arrays_.push_back(&child.array_);
}

ValueReader::ValueReader(Type type) : type_(std::move(type)) {
  duckdb_type id = duckdb_get_type_id(type_.get());
  if (id == DUCKDB_TYPE_LIST) children_.emplace_back(Type(duckdb_list_type_child_type(type_.get())));
  if (id == DUCKDB_TYPE_ARRAY) children_.emplace_back(Type(duckdb_array_type_child_type(type_.get())));
  if (id == DUCKDB_TYPE_MAP) {
    children_.emplace_back(Type(duckdb_map_type_key_type(type_.get())));
    children_.emplace_back(Type(duckdb_map_type_value_type(type_.get())));
  }
  for (idx_t field = 0; id == DUCKDB_TYPE_STRUCT && field < duckdb_struct_type_child_count(type_.get()); field++) {
    children_.emplace_back(Type(duckdb_struct_type_child_type(type_.get(), field)));
  }
}

Value ValueReader::read(const ArrowArray &array, size_t row) const {
  row += array.offset;
  if (array.buffers[0] && !bit(array.buffers[0], row)) return make_null();
  switch (duckdb_type id = duckdb_get_type_id(type_.get())) {
    case DUCKDB_TYPE_LIST:
      return make_list(children_[0].type_.get(), children_[0].read_all(*array.children[0], item<int64_t>(array, 1, row),
                                                                       item<int64_t>(array, 2, row)));
    case DUCKDB_TYPE_ARRAY: {
      idx_t size = duckdb_array_type_array_size(type_.get());
      auto items = children_[0].read_all(*array.children[0], row * size, size);
      return checked(duckdb_create_array_value(children_[0].type_.get(), borrowed(items).data(), size));
    }
    case DUCKDB_TYPE_MAP: {
      const ArrowArray &pairs = *array.children[0];
      size_t first = pairs.offset + item<int64_t>(array, 1, row), count = item<int64_t>(array, 2, row);
      auto keys = children_[0].read_all(*pairs.children[0], first, count);
      auto values = children_[1].read_all(*pairs.children[1], first, count);
      return checked(duckdb_create_map_value(type_.get(), borrowed(keys).data(), borrowed(values).data(), count));
    }
    case DUCKDB_TYPE_STRUCT: {
      std::vector<Value> fields;
      for (size_t field = 0; field < children_.size(); field++)
        fields.push_back(children_[field].read(*array.children[field], row));
      return checked(duckdb_create_struct_value(type_.get(), borrowed(fields).data()));
    }
    case DUCKDB_TYPE_VARCHAR:
    case DUCKDB_TYPE_BLOB: {
      auto view = item<LongView>(array, 1, row);
      const auto *bytes = view.size > INLINE_BYTES
                              ? static_cast<const char *>(array.buffers[2 + view.buffer]) + view.offset
                              : static_cast<const char *>(array.buffers[1]) + sizeof view * row + sizeof view.size;
      if (id == DUCKDB_TYPE_VARCHAR) return make_text({bytes, view.size});
      return checked(duckdb_create_blob(reinterpret_cast<const uint8_t *>(bytes), view.size));
    }
    default:
      return make_value(type_.get(),
                        static_cast<const uint8_t *>(array.buffers[1]) + row * find_flat_type(type_.get())->width);
  }
}

std::vector<Value> ValueReader::read_all(const ArrowArray &array, size_t first, size_t count) const {
  std::vector<Value> values;
  for (size_t row = first; row < first + count; row++) values.push_back(read(array, row));
  return values;
}

}  // namespace skipstone
