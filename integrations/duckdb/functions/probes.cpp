// skipstone_bloom_may_contain and skipstone_cuckoo_may_contain.
#include <array>
#include <map>

#include "keys.hpp"

namespace skipstone {
namespace {

using Uuid = std::array<uint8_t, 16>;

template <class Filter, auto View, auto Probe>
struct MayContain {
  static void probe(const Filter *filter, const Keys &keys, idx_t first, idx_t end, uint8_t *bits, bool *answers) {
    sks_keys run = keys.between(first, end);
    call(Probe, filter, &run, bits);
    for (idx_t row = first; row < end; row++) answers[row] = bit(bits, row - first);
    if (!keys.is_text()) return;

    // In SQL a UUID is written as text, and a filter does not know whether its bytes were UUIDs.
    std::vector<Uuid> uuids;
    std::vector<idx_t> rows;
    for (idx_t row = first; row < end; row++) {
      if (answers[row] || !is_valid(keys.validity(), row)) continue;
      std::string_view text = view_of(static_cast<const duckdb_string_t *>(run.values)[row]);
      if (Uuid uuid; sks_parse_uuid(text.data(), text.size(), uuid.data())) {
        uuids.push_back(uuid);
        rows.push_back(row);
      }
    }
    if (uuids.empty()) return;
    sks_keys again{};
    again.type = SKS_KEY_FIXED_BYTES;
    again.count = uuids.size();
    again.values = uuids.data();
    again.width = sizeof(Uuid);
    call(Probe, filter, &again, bits);
    for (size_t at = 0; at < rows.size(); at++) answers[rows[at]] = bit(bits, at);
  }

  static void run(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector result) {
    guard(info, duckdb_scalar_function_set_error, [&] {
      // Checking a filter reads all of it, so it is done once for a chunk. In the next, other bytes may lie in its
      // place.
      std::map<std::pair<const char *, size_t>, Handle<Filter>> checked;
      idx_t count = duckdb_data_chunk_get_size(input);
      const auto *filters = data_of<duckdb_string_t>(duckdb_data_chunk_get_vector(input, 0));
      const uint64_t *has_filter = duckdb_vector_get_validity(duckdb_data_chunk_get_vector(input, 0));
      Keys keys(duckdb_data_chunk_get_vector(input, 1), count);
      std::vector<uint8_t> bits(count / 8 + 1);

      auto is_same_filter = [&](idx_t a, idx_t b) {
        return std::memcmp(filters + a, filters + b, sizeof *filters) == 0 &&
               is_valid(has_filter, a) == is_valid(has_filter, b);
      };
      for (idx_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && is_same_filter(first, end)) end++;
        if (!is_valid(has_filter, first)) continue;
        std::string_view bytes = view_of(filters[first]);
        Handle<Filter> &filter = checked[{bytes.data(), bytes.size()}];
        if (!filter) filter = make<Filter>(View, bytes.data(), bytes.size());
        probe(filter.get(), keys, first, end, bits.data(), data_of<bool>(result));
      }
      for (const uint64_t *valid : {has_filter, keys.validity()}) {
        uint64_t *validity = valid ? writable_validity(result) : nullptr;
        for (idx_t word = 0; valid && 64 * word < count; word++) validity[word] &= valid[word];
      }
    });
  }

  static void register_as(const char *name, duckdb_connection connection) {
    Owned<duckdb_scalar_function> function(duckdb_create_scalar_function());
    duckdb_scalar_function_set_name(function.get(), name);
    duckdb_scalar_function_add_parameter(function.get(), type_of(DUCKDB_TYPE_BLOB).get());
    duckdb_scalar_function_add_parameter(function.get(), type_of(DUCKDB_TYPE_ANY).get());
    duckdb_scalar_function_set_return_type(function.get(), type_of(DUCKDB_TYPE_BOOLEAN).get());
    duckdb_scalar_function_set_function(function.get(), run);
    check_registered(duckdb_register_scalar_function(connection, function.get()), name);
  }
};

}  // namespace

void register_probes(duckdb_connection connection) {
  MayContain<sks_bloom, sks_bloom_view, sks_bloom_probe>::register_as("skipstone_bloom_may_contain", connection);
  MayContain<sks_cuckoo, sks_cuckoo_view, sks_cuckoo_probe>::register_as("skipstone_cuckoo_may_contain", connection);
}

}  // namespace skipstone
