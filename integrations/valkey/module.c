// The entry point, and what the server is told about each command.
#include "arguments.h"
#include "commands.h"
#include "data_type.h"
#include "memory.h"

// Major x 10,000 + minor x 100 + patch, as MODULE LIST shows it.
static int version_number(void) {
  int major = 0, minor = 0, patch = 0;
  sscanf(sks_version(), "%d.%d.%d", &major, &minor, &patch);
  return major * 10000 + minor * 100 + patch;
}

// The syntax, for COMMAND DOCS and a command line's hints.
#define ARGUMENT(name_, type_, ...) \
  {.name = name_, .type = REDISMODULE_ARG_TYPE_##type_, .key_spec_index = -1, __VA_ARGS__}
#define OPTION(name_, type_, token_) ARGUMENT(name_, type_, .token = token_, .flags = REDISMODULE_CMD_ARG_OPTIONAL)
#define KEY {.name = "key", .type = REDISMODULE_ARG_TYPE_KEY}

static RedisModuleCommandArg key_only[] = {KEY, {0}};
static RedisModuleCommandArg one_item[] = {KEY, ARGUMENT("item", STRING), {0}};
static RedisModuleCommandArg many_items[] = {KEY, ARGUMENT("item", STRING, .flags = REDISMODULE_CMD_ARG_MULTIPLE), {0}};
static RedisModuleCommandArg position[] = {KEY, ARGUMENT("iterator", INTEGER), {0}};
static RedisModuleCommandArg chunk[] = {KEY, ARGUMENT("iterator", INTEGER), ARGUMENT("data", STRING), {0}};
static RedisModuleCommandArg reservation[] = {
    KEY,
    ARGUMENT("capacity", INTEGER),
    OPTION("slots", INTEGER, "BUCKETSIZE"),
    OPTION("moves", INTEGER, "MAXITERATIONS"),
    OPTION("factor", INTEGER, "EXPANSION"),
    OPTION("layout", STRING, "LAYOUT"),
    {0},
};
static RedisModuleCommandArg insertion[] = {
    KEY,
    OPTION("capacity", INTEGER, "CAPACITY"),
    OPTION("nocreate", PURE_TOKEN, "NOCREATE"),
    ARGUMENT("items", PURE_TOKEN, .token = "ITEMS"),
    ARGUMENT("item", STRING, .flags = REDISMODULE_CMD_ARG_MULTIPLE),
    {0},
};

// What a command does to its key.
typedef struct {
  const char *flags, *acl_category;
  uint64_t key_flags;
} Access;

static const Access READS = {"readonly", "read", REDISMODULE_CMD_KEY_RO | REDISMODULE_CMD_KEY_ACCESS};
static const Access ADDS = {"write deny-oom", "write", REDISMODULE_CMD_KEY_RW | REDISMODULE_CMD_KEY_INSERT};
static const Access LOADS = {"write deny-oom", "write", REDISMODULE_CMD_KEY_RW | REDISMODULE_CMD_KEY_UPDATE};
static const Access DELETES = {"write", "write", REDISMODULE_CMD_KEY_RW | REDISMODULE_CMD_KEY_DELETE};

typedef struct {
  const char *name;
  Command *run;
  // With the name. A negative one is a minimum.
  int arity;
  const Access *access;
  enum { SLOW, FAST } speed;
  RedisModuleCommandArg *arguments;
  const char *summary;
} Declaration;

static const Declaration COMMANDS[] = {
    {"cf.reserve", cf_reserve, -3, &ADDS, SLOW, reservation, "Makes an empty cuckoo filter."},
    {"cf.add", cf_add, 3, &ADDS, FAST, one_item, "Adds a copy of an item."},
    {"cf.addnx", cf_addnx, 3, &ADDS, FAST, one_item, "Adds an item unless it seems to be there."},
    {"cf.insert", cf_insert, -4, &ADDS, SLOW, insertion, "Adds a copy of each item."},
    {"cf.insertnx", cf_insertnx, -4, &ADDS, SLOW, insertion, "Adds each item that does not seem to be there."},
    {"cf.del", cf_del, 3, &DELETES, FAST, one_item, "Deletes a copy of an item that was added."},
    {"cf.exists", cf_exists, 3, &READS, FAST, one_item, "Tells whether an item may be there."},
    {"cf.mexists", cf_mexists, -3, &READS, FAST, many_items, "Tells whether each item may be there."},
    {"cf.count", cf_count, 3, &READS, FAST, one_item, "Tells how many copies of an item there may be."},
    {"cf.info", cf_info, 2, &READS, FAST, key_only, "Gives a cuckoo filter's sizes and counters."},
    {"cf.scandump", cf_scandump, 3, &READS, SLOW, position, "Gives the next chunk of a cuckoo filter's dump."},
    {"cf.loadchunk", cf_loadchunk, 4, &LOADS, SLOW, chunk, "Loads a chunk of a cuckoo filter's dump."},
};

#define ACL_CATEGORY "cuckoo"

static bool declare(RedisModuleCtx *ctx, const Declaration *declared) {
  const bool is_fast = declared->speed == FAST;
  char flags[32], categories[32];
  snprintf(flags, sizeof flags, "%s%s", declared->access->flags, is_fast ? " fast" : "");
  snprintf(categories, sizeof categories, ACL_CATEGORY " %s %s", declared->access->acl_category,
           is_fast ? "fast" : "slow");
  if (RedisModule_CreateCommand(ctx, declared->name, declared->run, flags, 1, 1, 1) != REDISMODULE_OK) return false;

  RedisModuleCommandKeySpec key_specs[] = {
      {
          .flags = declared->access->key_flags,
          .begin_search_type = REDISMODULE_KSPEC_BS_INDEX,
          .bs.index.pos = 1,
          .find_keys_type = REDISMODULE_KSPEC_FK_RANGE,
          .fk.range.keystep = 1,
      },
      {0},
  };
  const RedisModuleCommandInfo info = {
      .version = REDISMODULE_COMMAND_INFO_VERSION,
      .summary = declared->summary,
      .arity = declared->arity,
      .key_specs = key_specs,
      .args = declared->arguments,
  };
  RedisModuleCommand *command = RedisModule_GetCommand(ctx, declared->name);
  return RedisModule_SetCommandInfo(command, &info) == REDISMODULE_OK &&
         RedisModule_SetCommandACLCategories(command, categories) == REDISMODULE_OK;
}

static int module_options(void) {
  // The header predates it, and only Valkey has it. Filters then move as in a rewrite of the append-only file.
  enum { HANDLE_ATOMIC_SLOT_MIGRATION = 1 << 5 };
  void *function;
  const bool is_valkey = RedisModule_GetApi("ValkeyModule_Alloc", &function) == REDISMODULE_OK;
  return REDISMODULE_OPTIONS_HANDLE_IO_ERRORS | REDISMODULE_OPTIONS_HANDLE_REPL_ASYNC_LOAD |
         REDISMODULE_OPTION_NO_IMPLICIT_SIGNAL_MODIFIED | (is_valkey ? HANDLE_ATOMIC_SLOT_MIGRATION : 0);
}

// Returns why it failed, or NULL.
static const char *set_up(RedisModuleCtx *ctx, RedisModuleString **argv, int argc, sks_error *error) {
  if (!memory_find_api() || !RedisModule_AddACLCategory) return "it needs Valkey 8.0, Redis 7.4 or later";
  default_layout = SKS_CUCKOO_NATIVE;
  if (argc != 0 && !(argc == 2 && is_word(argv[0], "layout") && parse_layout(argv[1], &default_layout))) {
    return "its only arguments are 'layout native' or 'layout redis'";
  }
  RedisModule_SetModuleOptions(ctx, module_options());
  bool is_declared = data_type_register(ctx) && RedisModule_AddACLCategory(ctx, ACL_CATEGORY) == REDISMODULE_OK;
  for (size_t i = 0; is_declared && i < sizeof COMMANDS / sizeof *COMMANDS; i++)
    is_declared = declare(ctx, &COMMANDS[i]);
  if (!is_declared) return "another module, such as RedisBloom, already has the CF.* commands or their type";
  return sks_set_allocator(memory_allocate_zeroed, RedisModule_Free, error) == SKS_OK ? NULL : error->message;
}

__attribute__((visibility("default"))) int RedisModule_OnLoad(RedisModuleCtx *ctx, RedisModuleString **argv, int argc) {
  if (RedisModule_Init(ctx, "skipstone", version_number(), REDISMODULE_APIVER_1) != REDISMODULE_OK)
    return REDISMODULE_ERR;
  sks_error error;
  const char *cause = set_up(ctx, argv, argc, &error);
  if (cause) {
    RedisModule_Log(ctx, "warning", "Cannot load the module: %s", cause);
    return REDISMODULE_ERR;
  }
  RedisModule_Log(ctx, "notice", "New cuckoo filters have the %s layout, and run on %s", layout_name(default_layout),
                  sks_simd_backend());
  return REDISMODULE_OK;
}
