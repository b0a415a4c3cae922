// Calling the library from a backend. It never calls back, so an error is always raised after it has returned.
#pragma once

#include "postgres.h"

#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#endif

#include "skipstone.h"

void report_failure(sks_status status, const sks_error *error);

// Calls a function of the library, with its last argument left out, and raises its error if it fails.
#define CALL(function, ...)                                  \
  do {                                                       \
    sks_error error_;                                        \
    sks_status status_ = function(__VA_ARGS__, &error_);     \
    if (status_ != SKS_OK) report_failure(status_, &error_); \
  } while (0)

// Zeroed memory in `context`. `release` gets it when the context goes, also after an error or a cancel, so a handle
// that is written straight into it cannot leak.
void *allocate_owner(MemoryContext context, size_t size, MemoryContextCallbackFunction release);
