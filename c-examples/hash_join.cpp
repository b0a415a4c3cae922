// A Bloom filter in front of a hash join: threads fill it from the build side, and only the probe rows that it selects
// reach the hash table.
//
//   c++ -std=c++17 -pthread -Iinclude c-examples/hash_join.cpp -Ltarget/release -lskipstone -o hash_join
//   LD_LIBRARY_PATH=target/release ./hash_join

#include <algorithm>
#include <cstdio>
#include <future>
#include <memory>
#include <numeric>
#include <stdexcept>
#include <unordered_set>
#include <vector>

#include "skipstone.h"

namespace {

using Column = std::vector<int64_t>;
using Bloom = std::unique_ptr<sks_bloom, decltype(&sks_bloom_free)>;
using SharedBloom = std::unique_ptr<sks_bloom_shared, decltype(&sks_bloom_shared_free)>;

constexpr size_t kBatch = 2048;
constexpr size_t kThreads = 4;

// Calls a Skipstone function, whose last argument is always the error.
template <typename Function, typename... Arguments>
void call(Function function, Arguments... arguments) {
  sks_error error;
  if (function(arguments..., &error) != SKS_OK) throw std::runtime_error(error.message);
}

sks_keys batch_at(const Column &column, size_t first) {
  sks_keys keys = {};
  keys.type = SKS_KEY_INT64;
  keys.values = &column[first];
  keys.count = std::min(kBatch, column.size() - first);
  return keys;
}

Bloom build_filter(const Column &column) {
  sks_bloom_options options = {};
  options.struct_size = sizeof options;
  options.expected_keys = column.size();
  sks_bloom *made = nullptr;
  call(sks_bloom_new, &options, &made);
  Bloom bloom(made, sks_bloom_free);

  sks_bloom_shared *lent = nullptr;
  call(sks_bloom_share, bloom.get(), &lent);
  const SharedBloom shared(lent, sks_bloom_shared_free);
  std::vector<std::future<void>> threads;
  for (size_t thread = 0; thread < kThreads; thread++) {
    threads.push_back(std::async(std::launch::async, [&, thread] {
      for (size_t first = thread * kBatch; first < column.size(); first += kThreads * kBatch) {
        const sks_keys keys = batch_at(column, first);
        call(sks_bloom_shared_insert, shared.get(), &keys);
      }
    }));
  }
  for (auto &thread : threads) thread.get();
  return bloom;
}

}  // namespace

int main() {
  Column build(50'000), probe(1'000'000);
  std::generate(build.begin(), build.end(), [key = int64_t{0}]() mutable { return key += 19; });
  std::iota(probe.begin(), probe.end(), 0);

  const std::unordered_set<int64_t> table(build.begin(), build.end());
  const Bloom bloom = build_filter(build);

  size_t lookups = 0, matches = 0;
  std::vector<uint32_t> selection(kBatch);
  for (size_t first = 0; first < probe.size(); first += kBatch) {
    const sks_keys keys = batch_at(probe, first);
    size_t selected = 0;
    call(sks_bloom_select, bloom.get(), &keys, selection.data(), &selected);
    for (size_t entry = 0; entry < selected; entry++) matches += table.count(probe[first + selection[entry]]);
    lookups += selected;
  }
  std::printf("%zu matches from %zu lookups for %zu rows\n", matches, lookups, probe.size());
}
