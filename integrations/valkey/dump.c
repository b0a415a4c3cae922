// Moving a filter in chunks.
#include "arguments.h"
#include "commands.h"
#include "memory.h"

enum { HEADER_CURSOR = 1, MAX_CHUNK_SIZE = 16 << 20 };

int cf_scandump(RedisModuleCtx *ctx, RedisModuleString **argv, int argc) {
  (void)argc;
  long long cursor;
  if (RedisModule_StringToLongLong(argv[2], &cursor) != REDISMODULE_OK || cursor < 0) {
    return RedisModule_ReplyWithError(ctx, "Invalid position");
  }
  OPEN_KEY(key, ctx, argv[1], REDISMODULE_READ);
  const char *refusal = unless_whole_filter(&key);
  if (refusal) return RedisModule_ReplyWithError(ctx, refusal);

  // RedisBloom dumps nothing of a filter without items.
  const bool is_left_out = key.filter->layout == SKS_CUCKOO_REDIS && filter_info(key.filter).items == 0;
  Chunks chunks = chunks_open(key.filter, MAX_CHUNK_SIZE);
  chunks.cursor = cursor;
  RedisModule_ReplyWithArray(ctx, 2);
  if (!is_left_out && chunks_next(&chunks)) {
    reply_with_count(ctx, chunks.cursor);
    RedisModule_ReplyWithStringBuffer(ctx, chunks.bytes, chunks.size);
  } else {
    reply_with_count(ctx, 0);
    RedisModule_ReplyWithNull(ctx);
  }
  chunks_close(&chunks);
  return REDISMODULE_OK;
}

static void publish_chunk(const Key *key) {
  RedisModule_ReplicateVerbatim(key->ctx);
  key_announce(key, "cf.loadchunk");
}

static int load_header(Key *key, Bytes header) {
  RedisModuleCtx *ctx = key->ctx;
  const char *refusal = unless_missing(key);
  if (refusal) return RedisModule_ReplyWithError(ctx, refusal);

  Filter *filter;
  sks_error error;
  const sks_status status = filter_from_header(header.start, header.size, &filter, &error);
  if (status == SKS_ERR_MEMORY) return RedisModule_ReplyWithError(ctx, NO_MEMORY_FOR_FILTER);
  if (status != SKS_OK) {
    if (header.size == NATIVE_HEADER_SIZE) return reply_with_cause(ctx, &error);
    return RedisModule_ReplyWithError(ctx,
                                      header.size == REDIS_HEADER_SIZE ? "Couldn't create filter!" : "Invalid header");
  }
  key_set(key, filter);
  publish_chunk(key);
  return RedisModule_ReplyWithSimpleString(ctx, "OK");
}

static int load_body(Key *key, uint64_t cursor, Bytes chunk) {
  RedisModuleCtx *ctx = key->ctx;
  const char *refusal = unless_filter(key);
  if (refusal) return RedisModule_ReplyWithError(ctx, refusal);
  if (key->filter->whole)
    return RedisModule_ReplyWithError(ctx, "ERR the filter is whole, and a chunk would overwrite its items");

  sks_error error;
  if (sks_cuckoo_loader_add(key->filter->loader, cursor, chunk.start, chunk.size, &error) != SKS_OK) {
    if (key->filter->layout == SKS_CUCKOO_NATIVE) return reply_with_cause(ctx, &error);
    return RedisModule_ReplyWithError(ctx, "Couldn't load chunk!");
  }
  const sks_status status = filter_finish_if_complete(key->filter, &error);
  // The chunk is kept even if the checksum is wrong, since the damage may be in another. Only its sender is told.
  publish_chunk(key);
  if (status != SKS_OK && !is_replayed(ctx)) return reply_with_cause(ctx, &error);
  return RedisModule_ReplyWithSimpleString(ctx, "OK");
}

int cf_loadchunk(RedisModuleCtx *ctx, RedisModuleString **argv, int argc) {
  (void)argc;
  long long cursor;
  if (RedisModule_StringToLongLong(argv[2], &cursor) != REDISMODULE_OK || cursor == 0) {
    return RedisModule_ReplyWithError(ctx, "Invalid position");
  }
  OPEN_KEY(key, ctx, argv[1], REDISMODULE_WRITE);
  const Bytes chunk = bytes_of(argv[3]);
  return cursor == HEADER_CURSOR ? load_header(&key, chunk) : load_body(&key, cursor, chunk);
}
