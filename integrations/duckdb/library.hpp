// skipstone.h with C++ ownership, and exceptions for its errors.
#pragma once

#include <memory>
#include <stdexcept>

#include "skipstone.h"

namespace skipstone {

struct Free {
  void operator()(sks_adaptive *handle) const { sks_adaptive_free(handle); }
  void operator()(sks_advice *handle) const { sks_advice_free(handle); }
  void operator()(sks_bloom *handle) const { sks_bloom_free(handle); }
  void operator()(sks_cuckoo *handle) const { sks_cuckoo_free(handle); }
  void operator()(sks_grouped_minmax *handle) const { sks_grouped_minmax_free(handle); }
  void operator()(sks_predicate *handle) const { sks_predicate_free(handle); }
  void operator()(sks_pruned *handle) const { sks_pruned_free(handle); }
  void operator()(sks_search *handle) const { sks_search_free(handle); }
  void operator()(sks_table *handle) const { sks_table_free(handle); }
};

template <class T>
using Handle = std::unique_ptr<T, Free>;

struct Failure : std::runtime_error {
  using runtime_error::runtime_error;
};

// Supplies the last argument.
template <class Function, class... Arguments>
void call(Function function, Arguments... arguments) {
  sks_error error;
  if (function(arguments..., &error) != SKS_OK) throw Failure(error.message);
}

// Supplies the last two.
template <class T, class Function, class... Arguments>
Handle<T> make(Function function, Arguments... arguments) {
  T *made = nullptr;
  call(function, arguments..., &made);
  return Handle<T>(made);
}

// Options or a report, zeroed but for its size.
template <class T>
T sized() {
  T value{};
  value.struct_size = sizeof value;
  return value;
}

// An Arrow schema, array or stream that is ours to release.
template <class T>
struct Released : T {
  Released() : T{} {}
  Released(const Released &) = delete;
  ~Released() { reset(); }

  void reset() {
    if (this->release) this->release(this);
  }
};

// The release callback of a schema or array that is only lent.
template <class T>
void mark_released(T *lent) {
  lent->release = nullptr;
}

inline bool bit(const void *bitmap, size_t position) {
  return static_cast<const uint8_t *>(bitmap)[position / 8] >> position % 8 & 1;
}

// DuckDB keeps a UUID as a 128-bit integer with its top bit flipped, and everyone else as bytes in the order of the
// text.
inline void uuid_to_bytes(const void *integer, uint8_t *bytes) {
  for (int byte = 0; byte < 16; byte++) bytes[byte] = static_cast<const uint8_t *>(integer)[15 - byte];
  bytes[0] ^= 0x80;
}

inline void uuid_from_bytes(const uint8_t *bytes, void *integer) {
  for (int byte = 0; byte < 16; byte++) static_cast<uint8_t *>(integer)[15 - byte] = bytes[byte] ^ (byte ? 0 : 0x80);
}

}  // namespace skipstone
