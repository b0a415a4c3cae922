// skipstone_bloom_agg.
#include <algorithm>

#include "aggregate.hpp"
#include "keys.hpp"

namespace skipstone {
namespace {

// An insert costs as much as some tens of keys, so the hashes of scattered rows wait until there are this many.
constexpr size_t PENDING_HASHES = 256;

void insert_hashes(sks_adaptive *builder, const std::vector<uint64_t> &hashes) {
  sks_keys keys{};
  keys.type = SKS_KEY_HASH;
  keys.count = hashes.size();
  keys.values = hashes.data();
  call(sks_adaptive_insert, builder, &keys);
}

struct BloomAggregate {
  struct State {
    Handle<sks_adaptive> builder;
    double false_rate = 0;
    std::vector<uint64_t> pending;

    // Returns whether it was not started yet.
    bool start(double rate) {
      if (builder && rate != false_rate) throw std::runtime_error("the false rate has to be the same in every row");
      if (builder) return false;
      auto options = sized<sks_adaptive_options>();
      options.false_rate = false_rate = rate;
      builder = make<sks_adaptive>(sks_adaptive_new, &options);
      return true;
    }

    void take(const State &other) {
      start(other.false_rate);
      call(sks_adaptive_merge, builder.get(), other.builder.get());
      insert_hashes(builder.get(), other.pending);
    }
  };

  static void update(duckdb_vector values, duckdb_vector option, State **states, idx_t count) {
    double rate =
        option ? constant_option<double>(option, count, "the false rate", [](double rate) { return rate; }) : 0;
    if (option && rate == 0) throw std::runtime_error("the false rate has to be above 0");
    Keys keys(values, count);
    sks_keys all = keys.between(0, count), none = keys.between(0, 0);
    if (std::equal(states + 1, states + count, states)) {
      states[0]->start(rate);
      return call(sks_adaptive_insert, states[0]->builder.get(), &all);
    }
    std::vector<uint64_t> hashes(count);
    call(sks_hash_keys, &all, SKS_BLOOM_CACHE_LINE, hashes.data());
    for (idx_t row = 0; row < count; row++) {
      State &state = *states[row];
      // Hashes do not say what class of key they are of, and the filter has to know.
      if (state.start(rate)) call(sks_adaptive_insert, state.builder.get(), &none);
      if (is_valid(keys.validity(), row)) state.pending.push_back(hashes[row]);
      if (state.pending.size() < PENDING_HASHES) continue;
      insert_hashes(state.builder.get(), state.pending);
      state.pending.clear();
    }
  }

  static void combine(State **from, State **into, idx_t count) {
    for (idx_t row = 0; row < count; row++) {
      if (from[row]->builder) into[row]->take(*from[row]);
    }
  }

  static void finish(State **states, idx_t count, duckdb_vector result, idx_t first) {
    std::vector<char> bytes;
    for (idx_t row = 0; row < count; row++) {
      // A window's threads may finish one state together, so it stays as it is.
      const State &state = *states[row];
      State copy;
      if (!state.builder) copy.start(0);
      if (!state.pending.empty()) copy.take(state);
      auto filter = make<sks_bloom>(sks_adaptive_finish, (copy.builder ? copy : state).builder.get());
      bytes.resize(sks_bloom_serialized_size(filter.get()));
      call(sks_bloom_serialize, filter.get(), bytes.data(), bytes.size());
      duckdb_unsafe_vector_assign_string_element_len(result, first + row, bytes.data(), bytes.size());
    }
  }
};

}  // namespace

void register_bloom_aggregate(duckdb_connection connection) {
  Type key = type_of(DUCKDB_TYPE_ANY), rate = type_of(DUCKDB_TYPE_DOUBLE), filter = type_of(DUCKDB_TYPE_BLOB);
  AggregateSet<BloomAggregate> set("skipstone_bloom_agg");
  set.add({key.get()}, filter.get());
  set.add({key.get(), rate.get()}, filter.get());
  set.register_in(connection);
}

}  // namespace skipstone
