// Filters take their memory from the server, and only as much as it can spare.
#pragma once

#include <stdbool.h>

#include "redismodule.h"

// Whether this server has the calls that the others need.
bool memory_find_api(void);

// The allocator for sks_set_allocator. What it returns is freed with RedisModule_Free.
void *memory_allocate_zeroed(size_t size);

// Names the command for which memory is allocated from now on, or NULL once it is over.
void memory_charge_to(RedisModuleCtx *ctx);

// Whether a change was accepted before, by a primary or by this server before a restart. `ctx` may be NULL.
bool is_replayed(RedisModuleCtx *ctx);
