// skipstone_bloom_agg.
#include "aggregate.hpp"
#include "keys.hpp"

namespace skipstone {
namespace {

struct BloomAggregate {
  struct State {
    Handle<sks_adaptive> builder;
    double false_rate = 0;

    sks_adaptive *started(double rate) {
      auto options = sized<sks_adaptive_options>();
      options.false_rate = rate;
      if (builder && rate != false_rate) throw std::runtime_error("the false rate has to be the same in every row");
      if (!builder) *this = {make<sks_adaptive>(sks_adaptive_new, &options), rate};
      return builder.get();
    }
  };

  static void update(duckdb_vector values, duckdb_vector option, State **states, idx_t count) {
    double rate = option ? constant_option<double>(option, count, "the false rate", [](double rate) { return rate; }) : 0;
    if (option && rate == 0) throw std::runtime_error("the false rate has to be above 0");
    Keys keys(values, count);
    auto is_same_group = [&](idx_t a, idx_t b) { return states[a] == states[b]; };
    for_each_run(count, is_same_group, [&](idx_t first, idx_t end) {
      sks_keys run = keys.between(first, end);
      call(sks_adaptive_insert, states[first]->started(rate), &run);
    });
  }

  static void combine(State **from, State **into, idx_t count) {
    for (idx_t row = 0; row < count; row++) {
      if (from[row]->builder) call(sks_adaptive_merge, into[row]->started(from[row]->false_rate), from[row]->builder.get());
    }
  }

  static void finish(State **states, idx_t count, duckdb_vector result, idx_t first) {
    State empty;
    std::vector<char> bytes;
    for (idx_t row = 0; row < count; row++) {
      auto filter = make<sks_bloom>(sks_adaptive_finish, states[row]->builder ? states[row]->builder.get() : empty.started(0));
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
