// Making empty filters.
#include "arguments.h"
#include "commands.h"

// RedisBloom's range of capacities starts at two buckets, which by its default have two slots each.
enum { REDIS_BUCKET_SIZE = 2, MAX_CAPACITY = 1 << 30 };

// In the order in which RedisBloom checks them. The last is our own.
enum { MAX_ITERATIONS, BUCKET_SIZE, EXPANSION, LAYOUT, OPTION_COUNT };

static const struct {
  const char *name;
  long long least, most;
} OPTIONS[OPTION_COUNT] = {
    [MAX_ITERATIONS] = {"MAXITERATIONS", 1, 65535},
    [BUCKET_SIZE] = {"BUCKETSIZE", 1, 255},
    [EXPANSION] = {"EXPANSION", 0, 32768},
    [LAYOUT] = {.name = "LAYOUT"},
};

uint32_t default_layout;

static const char *reserve(Key *key, sks_cuckoo_options options) {
  Filter *filter;
  options.struct_size = sizeof options;
  // The callers have checked the ranges, so only memory can be lacking.
  if (filter_new(&options, &filter, NULL) != SKS_OK) return NO_MEMORY_FOR_FILTER;
  key_set(key, filter);

  // Whoever replays this may have another default layout, so nothing is left to defaults.
  const sks_cuckoo_info info = filter_info(filter);
  RedisModule_Replicate(key->ctx, "CF.RESERVE", "slclclclcc", key->name, (long long)options.capacity,
                        OPTIONS[MAX_ITERATIONS].name, (long long)info.max_kicks, OPTIONS[BUCKET_SIZE].name,
                        (long long)info.bucket_size, OPTIONS[EXPANSION].name, stated_expansion(&info),
                        OPTIONS[LAYOUT].name, layout_name(info.layout));
  key_announce(key, "cf.reserve");
  return NULL;
}

const char *reserve_by_default(Key *key, long long capacity) {
  return reserve(key, (sks_cuckoo_options){.capacity = capacity, .layout = default_layout});
}

const char *parse_insert_capacity(RedisModuleString *argument, long long *capacity) {
  if (RedisModule_StringToLongLong(argument, capacity) != REDISMODULE_OK) return "Bad capacity";
  const bool is_in_range = *capacity >= 2 * REDIS_BUCKET_SIZE && *capacity <= MAX_CAPACITY;
  return is_in_range ? NULL : "Capacity must be in the range [cf-bucket-size * 2, 1073741824]";
}

int cf_reserve(RedisModuleCtx *ctx, RedisModuleString **argv, int argc) {
  if (argc % 2 == 0) return RedisModule_WrongArity(ctx);
  long long capacity;
  if (RedisModule_StringToLongLong(argv[2], &capacity) != REDISMODULE_OK) {
    return RedisModule_ReplyWithError(ctx, "Bad capacity");
  }

  RedisModuleString *given[OPTION_COUNT] = {0};
  for (int i = 3; i < argc; i += 2) {
    int option = 0;
    while (option < OPTION_COUNT && !is_word(argv[i], OPTIONS[option].name)) option++;
    if (option == OPTION_COUNT) return RedisModule_ReplyWithError(ctx, "Unknown argument received");
    if (given[option]) return RedisModule_ReplyWithErrorFormat(ctx, "ERR %s is given twice", OPTIONS[option].name);
    given[option] = argv[i + 1];
  }

  long long numbers[LAYOUT] = {0};
  for (int option = 0; option < LAYOUT; option++) {
    if (!given[option]) continue;
    const char *name = OPTIONS[option].name;
    const long long least = OPTIONS[option].least, most = OPTIONS[option].most;
    if (RedisModule_StringToLongLong(given[option], &numbers[option]) != REDISMODULE_OK) {
      return RedisModule_ReplyWithErrorFormat(ctx, "Couldn't parse %s", name);
    }
    if (numbers[option] < least || numbers[option] > most) {
      return RedisModule_ReplyWithErrorFormat(ctx, "%s: value must be in the range [%lld, %lld]", name, least, most);
    }
  }
  sks_cuckoo_options options = {
      .capacity = capacity,
      .layout = default_layout,
      .bucket_size = numbers[BUCKET_SIZE],
      .max_kicks = numbers[MAX_ITERATIONS],
      .expansion = given[EXPANSION] && numbers[EXPANSION] == 0 ? SKS_CUCKOO_NO_GROWTH : numbers[EXPANSION],
  };
  if (given[LAYOUT] && !parse_layout(given[LAYOUT], &options.layout)) {
    return RedisModule_ReplyWithError(ctx, "ERR LAYOUT must be NATIVE or REDIS");
  }

  // A command that names our layout is free of RedisBloom's minimum. A replayed one has to be, for its larger buckets.
  const bool names_our_layout = given[LAYOUT] && options.layout == SKS_CUCKOO_NATIVE;
  const long long least = names_our_layout ? 1 : 2 * (given[BUCKET_SIZE] ? numbers[BUCKET_SIZE] : REDIS_BUCKET_SIZE);
  if (capacity < least || capacity > MAX_CAPACITY) {
    return RedisModule_ReplyWithErrorFormat(ctx, "Capacity must be in the range [%s, %d]",
                                            names_our_layout ? "1" : "2 * BUCKETSIZE", MAX_CAPACITY);
  }

  OPEN_KEY(key, ctx, argv[1], REDISMODULE_WRITE);
  const char *refusal = unless_missing(&key);
  if (!refusal) refusal = reserve(&key, options);
  return refusal ? RedisModule_ReplyWithError(ctx, refusal) : RedisModule_ReplyWithSimpleString(ctx, "OK");
}
