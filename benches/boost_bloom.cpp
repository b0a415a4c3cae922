// Times Boost.Bloom's fastest filter beside ours, on int64 keys. The scorecard builds and runs it.
// Each line is: job, filter bytes, keys a call, our nanoseconds a key, Boost's, and which of its calls was faster.

#include <algorithm>
#include <array>
#include <boost/bloom.hpp>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <random>
#include <vector>

#include "skipstone.h"

namespace {

using BoostFilter = boost::bloom::filter<int64_t, 1, boost::bloom::fast_multiblock32<8>>;
using Keys = std::vector<int64_t>;

constexpr size_t kBatch = 2048;
constexpr int kRounds = 5;
constexpr std::chrono::milliseconds kTurn(40);

void check(sks_status status) {
  if (status != SKS_OK) std::abort();
}

// One struct serves every call, as in an engine's scan loop.
const sks_keys &column(const int64_t *values, size_t count) {
  static sks_keys keys;
  keys.type = SKS_KEY_INT64;
  keys.values = values;
  keys.count = count;
  return keys;
}

// A job that passes all the keys to `call`, `batch` at a time.
template <typename Call>
std::function<void()> in_batches(const Keys &keys, size_t batch, Call call) {
  return [&keys, batch, call] {
    for (size_t first = 0; first < keys.size(); first += batch) {
      call(&keys[first], batch);
      asm volatile("" ::: "memory");
    }
  };
}

// Ours, then Boost's single and bulk calls. They take turns, and each keeps its best time.
void race(const char *job, size_t bytes, size_t batch, size_t keys, const std::array<std::function<void()>, 3> &jobs) {
  using Clock = std::chrono::steady_clock;
  std::array<double, 3> best = {1e9, 1e9, 1e9};
  for (int round = 0; round < kRounds; round++) {
    for (size_t entry = 0; entry < jobs.size(); entry++) {
      for (const auto turn = Clock::now(); Clock::now() - turn < kTurn;) {
        const auto start = Clock::now();
        jobs[entry]();
        const std::chrono::duration<double, std::nano> took = Clock::now() - start;
        best[entry] = std::min(best[entry], took.count() / static_cast<double>(keys));
      }
    }
  }
  // A bulk call would be more than one key a call.
  const bool bulk = batch > 1 && best[2] < best[1];
  std::printf("%s %zu %zu %f %f %s\n", job, bytes, batch, best[0], best[bulk ? 2 : 1], bulk ? "bulk" : "single");
}

void compare(size_t bytes, const std::vector<size_t> &batches) {
  BoostFilter theirs(bytes * 8);
  sks_bloom_options options = {};
  options.struct_size = sizeof options;
  options.block_count = static_cast<uint32_t>(bytes / 64);
  sks_bloom *ours = nullptr;
  check(sks_bloom_new(&options, &ours, nullptr));

  // Both hold 10.5 bits a key, which is 1% false for Boost and 0.8% for us. A tenth of the timed keys are present.
  std::mt19937_64 random(1);
  Keys keys(bytes < (1 << 20) ? 1 << 16 : 1 << 21), members(bytes * 16 / 21);
  std::generate(members.begin(), members.end(), std::ref(random));
  for (int64_t &key : keys) key = random() % 10 == 0 ? members[random() % members.size()] : random();
  const sks_keys &all_members = column(members.data(), members.size());
  check(sks_bloom_insert(ours, &all_members, nullptr));
  theirs.insert(members.begin(), members.end());

  static bool answers[kBatch];
  static uint8_t bits[kBatch / 8];
  asm volatile("" ::"r"(answers) : "memory");
  for (const size_t batch : batches) {
    const size_t step = batch == 1 ? kBatch : batch;
    race("Probe", bytes, batch, keys.size(),
         {in_batches(keys, step,
                     [ours, batch](const int64_t *first, size_t count) {
                       const sks_keys &probed = column(first, count);
                       if (batch > 1) return check(sks_bloom_probe(ours, &probed, bits, nullptr));
                       for (size_t key = 0; key < count; key++) answers[key] = sks_bloom_may_contain_int64(ours, first[key]);
                     }),
          in_batches(keys, step,
                     [&theirs](const int64_t *first, size_t count) {
                       for (size_t key = 0; key < count; key++) answers[key] = theirs.may_contain(first[key]);
                     }),
          in_batches(keys, step, [&theirs](const int64_t *first, size_t count) {
            bool *answer = answers;
            theirs.may_contain(first, first + count, [&answer](int64_t, bool maybe) { *answer++ = maybe; });
          })});
  }
  for (const size_t batch : batches) {
    const size_t step = batch == 1 ? kBatch : batch;
    race("Insert", bytes, batch, keys.size(),
         {in_batches(keys, step,
                     [ours, batch](const int64_t *first, size_t count) {
                       const sks_keys &inserted = column(first, count);
                       if (batch > 1) return check(sks_bloom_insert(ours, &inserted, nullptr));
                       for (size_t key = 0; key < count; key++) check(sks_bloom_insert_int64(ours, first[key], nullptr));
                     }),
          in_batches(keys, step,
                     [&theirs](const int64_t *first, size_t count) {
                       for (size_t key = 0; key < count; key++) theirs.insert(first[key]);
                     }),
          in_batches(keys, step, [&theirs](const int64_t *first, size_t count) { theirs.insert(first, first + count); })});
  }
  sks_bloom_free(ours);
}

}  // namespace

int main() {
  compare(16 << 10, {kBatch, 16, 1});
  compare(512 << 10, {kBatch});
  compare(16 << 20, {kBatch});
  compare(256 << 20, {kBatch, 16, 1});
}
