// How the server stores, copies and measures a filter.
#pragma once

#include <stdbool.h>

#include "redismodule.h"

extern RedisModuleType *filter_type;

bool data_type_register(RedisModuleCtx *ctx);
