#include "memory.h"

// Asking the server for its figures is slow, so it is done once for each so many bytes.
enum { BYTES_BETWEEN_CHECKS = 1 << 20 };

// The header predates these. Only Valkey has the second.
static void *(*try_calloc)(size_t count, size_t size);
static int (*must_obey_client)(RedisModuleCtx *ctx);

// Filters are made and grown on the main thread only.
static RedisModuleCtx *command;
static size_t unchecked_bytes;
// Spares a long insert from asking again for each item.
static size_t size_refused_to_command;

bool memory_find_api(void) {
  RedisModule_GetApi("ValkeyModule_MustObeyClient", &must_obey_client);
  return RedisModule_GetApi("RedisModule_TryCalloc", &try_calloc) == REDISMODULE_OK;
}

void memory_charge_to(RedisModuleCtx *ctx) {
  command = ctx;
  size_refused_to_command = 0;
}

bool is_replayed(RedisModuleCtx *ctx) {
  const int flags = RedisModule_GetContextFlags(ctx);
  if (flags & (REDISMODULE_CTX_FLAGS_LOADING | REDISMODULE_CTX_FLAGS_ASYNC_LOADING)) return true;
  // RESTORE and COPY do not tell us their client, but on a read-only replica it is the primary.
  if (ctx == NULL) return flags & REDISMODULE_CTX_FLAGS_READONLY;
  return (flags & REDISMODULE_CTX_FLAGS_REPLICATED) || (must_obey_client && must_obey_client(ctx));
}

static uint64_t figure(RedisModuleServerInfoData *info, const char *name) {
  return RedisModule_ServerInfoGetFieldUnsigned(info, name, NULL);
}

// The server tests maxmemory only before a command, and a few bytes of ours can ask for gigabytes.
static bool server_can_spare(size_t size) {
  RedisModuleServerInfoData *info = RedisModule_GetServerInfo(NULL, "memory");
  const uint64_t wanted = figure(info, "used_memory") + size, uncounted = figure(info, "mem_not_counted_for_evict");
  const uint64_t machine = figure(info, "total_system_memory"), maxmemory = figure(info, "maxmemory");
  RedisModule_FreeServerInfo(NULL, info);

  const int flags = RedisModule_GetContextFlags(NULL);
  // A server that evicts is always about full, and makes room afterwards.
  const uint64_t evictable = flags & REDISMODULE_CTX_FLAGS_EVICT ? maxmemory / 2 : 0;
  // A RESTORE or COPY there may be from a primary or a slot's last owner, which would not learn of a refusal.
  const bool may_be_accepted = !command && (flags & (REDISMODULE_CTX_FLAGS_SLAVE | REDISMODULE_CTX_FLAGS_CLUSTER));
  const bool is_limited = (flags & REDISMODULE_CTX_FLAGS_MAXMEMORY) && !may_be_accepted;
  if (is_limited && wanted > maxmemory + evictable + uncounted) return false;
  return machine == 0 || wanted <= machine;
}

void *memory_allocate_zeroed(size_t size) {
  // Refusing would lose items that were acknowledged. The server stops instead, as it does for its own types.
  if (is_replayed(command)) return RedisModule_Calloc(1, size);

  if (unchecked_bytes + size < BYTES_BETWEEN_CHECKS) {
    unchecked_bytes += size;
  } else if (size != size_refused_to_command && server_can_spare(size)) {
    unchecked_bytes = 0;
  } else {
    if (command) size_refused_to_command = size;
    return NULL;
  }
  return try_calloc(1, size);
}
