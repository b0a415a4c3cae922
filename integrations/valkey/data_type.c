// Every form of a filter is its dump, so whole and half-loaded ones go the same way. docs/valkey.md has the format.
#include "data_type.h"

#include "filter.h"

// TYPE has to give RedisBloom's name, so a high version tells our values from its own.
#define TYPE_NAME "MBbloomCF"
enum { ENCODING_VERSION = 512 };

enum { STORED_HALF_LOADED, STORED_WHOLE };

// The lowest proto-max-bulk-len that a server can have.
enum { STORED_CHUNK_SIZE = 1 << 20 };

RedisModuleType *filter_type;

static void rdb_save(RedisModuleIO *io, void *value) {
  const Filter *filter = value;
  RedisModule_SaveUnsigned(io, filter->whole ? STORED_WHOLE : STORED_HALF_LOADED);
  Chunks chunks = chunks_open(filter, STORED_CHUNK_SIZE);
  while (chunks_next(&chunks)) {
    RedisModule_SaveUnsigned(io, chunks.cursor);
    RedisModule_SaveStringBuffer(io, chunks.bytes, chunks.size);
  }
  RedisModule_SaveUnsigned(io, 0);
  chunks_close(&chunks);
}

// Takes the next chunk of a dump. The first makes `*filter`.
static bool take_chunk(Filter **filter, uint64_t cursor, const char *bytes, size_t size, sks_error *error) {
  if (*filter == NULL) return filter_from_header(bytes, size, filter, error) == SKS_OK;
  return sks_cuckoo_loader_add((*filter)->loader, cursor, bytes, size, error) == SKS_OK;
}

// Returns why it failed, or NULL.
static const char *read_stored(RedisModuleIO *io, int version, Filter **filter, sks_error *error) {
  if (version != ENCODING_VERSION) {
    return "it is from RedisBloom or a newer Skipstone; move it with CF.SCANDUMP and CF.LOADCHUNK";
  }
  const uint64_t state = RedisModule_LoadUnsigned(io);
  // After a read error, every number is 0 and every string NULL.
  for (uint64_t cursor; (cursor = RedisModule_LoadUnsigned(io)) != 0;) {
    size_t size;
    char *bytes = RedisModule_LoadStringBuffer(io, &size);
    if (bytes == NULL) break;
    const bool taken = take_chunk(filter, cursor, bytes, size, error);
    RedisModule_Free(bytes);
    if (!taken) return error->message;
  }
  if (RedisModule_IsIOError(io) || *filter == NULL || state > STORED_WHOLE) return "it is cut short or damaged";
  if (state == STORED_HALF_LOADED) return NULL;
  if (filter_finish_if_complete(*filter, error) != SKS_OK) return error->message;
  return (*filter)->whole ? NULL : "some of its chunks are missing";
}

static void *rdb_load(RedisModuleIO *io, int version) {
  Filter *filter = NULL;
  sks_error error;
  const char *cause = read_stored(io, version, &filter, &error);
  if (cause == NULL) return filter;
  RedisModule_LogIOError(io, "warning", "Cannot load a cuckoo filter: %s", cause);
  filter_free(filter);
  return NULL;
}

static void aof_rewrite(RedisModuleIO *io, RedisModuleString *key, void *filter) {
  Chunks chunks = chunks_open(filter, STORED_CHUNK_SIZE);
  while (chunks_next(&chunks)) {
    RedisModule_EmitAOF(io, "CF.LOADCHUNK", "slb", key, (long long)chunks.cursor, chunks.bytes, chunks.size);
  }
  chunks_close(&chunks);
}

static void *copy(RedisModuleString *from, RedisModuleString *to, const void *value) {
  (void)from, (void)to;
  const Filter *original = value;
  Filter *filter = NULL;
  bool copied = true;
  Chunks chunks = chunks_open(original, STORED_CHUNK_SIZE);
  while (copied && chunks_next(&chunks)) copied = take_chunk(&filter, chunks.cursor, chunks.bytes, chunks.size, NULL);
  chunks_close(&chunks);
  if (copied && (!original->whole || filter_finish_if_complete(filter, NULL) == SKS_OK)) return filter;
  filter_free(filter);
  return NULL;
}

static void digest(RedisModuleDigest *digest, void *filter) {
  Chunks chunks = chunks_open(filter, STORED_CHUNK_SIZE);
  while (chunks_next(&chunks)) {
    RedisModule_DigestAddLongLong(digest, (long long)chunks.cursor);
    RedisModule_DigestAddStringBuffer(digest, chunks.bytes, chunks.size);
  }
  RedisModule_DigestEndSequence(digest);
  chunks_close(&chunks);
}

// Each sub-filter is aligned to a cache line, which wastes about that much.
static size_t memory_usage(const void *filter) {
  const sks_cuckoo_info info = filter_info(filter);
  return sizeof(Filter) + info.bytes + 64 * (size_t)info.sub_filters;
}

// UNLINK leaves an effort above 64 to another thread, which with this unit is a filter of over 4 MiB.
static size_t free_effort(RedisModuleString *key, const void *filter) {
  (void)key;
  return 1 + (memory_usage(filter) >> 16);
}

bool data_type_register(RedisModuleCtx *ctx) {
  RedisModuleTypeMethods methods = {
      .version = REDISMODULE_TYPE_METHOD_VERSION,
      .rdb_load = rdb_load,
      .rdb_save = rdb_save,
      .aof_rewrite = aof_rewrite,
      .mem_usage = memory_usage,
      .digest = digest,
      .free = filter_free,
      .free_effort = free_effort,
      .copy = copy,
  };
  filter_type = RedisModule_CreateDataType(ctx, TYPE_NAME, ENCODING_VERSION, &methods);
  return filter_type != NULL;
}
