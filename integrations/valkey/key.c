#include "key.h"

#include "data_type.h"
#include "memory.h"

Key key_open(RedisModuleCtx *ctx, RedisModuleString *name, int mode) {
  Key key = {.ctx = ctx, .name = name, .handle = RedisModule_OpenKey(ctx, name, mode)};
  if (RedisModule_ModuleTypeGetType(key.handle) == filter_type) {
    key.filter = RedisModule_ModuleTypeGetValue(key.handle);
  } else {
    key.is_other_type = RedisModule_KeyType(key.handle) != REDISMODULE_KEYTYPE_EMPTY;
  }
  memory_charge_to(ctx);
  return key;
}

void key_close(Key *key) {
  memory_charge_to(NULL);
  RedisModule_CloseKey(key->handle);
}

void key_set(Key *key, Filter *filter) {
  RedisModule_ModuleTypeSetValue(key->handle, filter_type, filter);
  key->filter = filter;
}

void key_announce(const Key *key, const char *event) {
  RedisModule_SignalModifiedKey(key->ctx, key->name);
  RedisModule_NotifyKeyspaceEvent(key->ctx, REDISMODULE_NOTIFY_MODULE, event, key->name);
}

const char *unless_missing(const Key *key) {
  if (key->is_other_type) return REDISMODULE_ERRORMSG_WRONGTYPE;
  return key->filter ? "ERR item exists" : NULL;
}

const char *unless_filter(const Key *key) {
  if (key->is_other_type) return REDISMODULE_ERRORMSG_WRONGTYPE;
  return key->filter ? NULL : "ERR not found";
}

const char *unless_whole_filter(const Key *key) {
  if (key->filter && !key->filter->whole)
    return "ERR the filter is half loaded: send its other chunks, or delete the key";
  return unless_filter(key);
}
