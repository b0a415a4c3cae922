// skipstone_bloom_agg.
#include "builder.h"

#include "utils/memutils.h"

PG_FUNCTION_INFO_V1(skipstone_bloom_step);
PG_FUNCTION_INFO_V1(skipstone_bloom_combine);
PG_FUNCTION_INFO_V1(skipstone_bloom_serialize);
PG_FUNCTION_INFO_V1(skipstone_bloom_deserialize);
PG_FUNCTION_INFO_V1(skipstone_bloom_finish);

typedef struct {
  Builder *builder;
  // Zero is the library's default.
  double false_rate;
} State;

static MemoryContext group_context(FunctionCallInfo fcinfo) {
  MemoryContext context;
  if (!AggCheckCallContext(fcinfo, &context)) elog(ERROR, "a step of skipstone_bloom_agg was called on its own");
  return context;
}

static State *state_argument(FunctionCallInfo fcinfo, int argument) {
  return PG_ARGISNULL(argument) ? NULL : (State *)PG_GETARG_POINTER(argument);
}

static State *allocate_state(MemoryContext context, double false_rate) {
  State *state = MemoryContextAlloc(context, sizeof *state);
  *state = (State){builder_allocate(context), false_rate};
  return state;
}

static State *new_state(MemoryContext context, double false_rate) {
  State *state = allocate_state(context, false_rate);
  sks_adaptive_options options = {.struct_size = sizeof options, .false_rate = false_rate};
  CALL(sks_adaptive_new, &options, &state->builder->handle);
  return state;
}

static sks_adaptive *flushed(State *state) {
  CALL(builder_flush, state->builder);
  return state->builder->handle;
}

static void check_same_rate(const State *state, double false_rate) {
  if (state->false_rate == false_rate) return;
  ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("the false rate has to be the same in every row"));
}

static double rate_argument(FunctionCallInfo fcinfo) {
  if (PG_NARGS() < 3) return 0;
  if (PG_ARGISNULL(2) || PG_GETARG_FLOAT8(2) == 0) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("the false rate has to be above 0"));
  }
  return PG_GETARG_FLOAT8(2);
}

Datum skipstone_bloom_step(PG_FUNCTION_ARGS) {
  Key *key = fcinfo->flinfo->fn_extra;
  if (!key) {
    key = MemoryContextAlloc(fcinfo->flinfo->fn_mcxt, sizeof *key);
    key_init_for_filter(key, fcinfo, 1);
    fcinfo->flinfo->fn_extra = key;
  }
  double false_rate = rate_argument(fcinfo);
  State *state = state_argument(fcinfo, 0);
  if (!state) {
    state = new_state(group_context(fcinfo), false_rate);
    // The filter records its class of key even if all of them are null.
    sks_keys none = key->column;
    none.count = 0;
    CALL(sks_adaptive_insert, state->builder->handle, &none);
  }
  check_same_rate(state, false_rate);
  if (!PG_ARGISNULL(1)) {
    key_set(key, PG_GETARG_DATUM(1));
    CALL(builder_add, state->builder, key);
    key_release(key);
  }
  PG_RETURN_POINTER(state);
}

Datum skipstone_bloom_combine(PG_FUNCTION_ARGS) {
  State *into = state_argument(fcinfo, 0), *from = state_argument(fcinfo, 1);
  if (from) {
    if (!into) into = new_state(group_context(fcinfo), from->false_rate);
    check_same_rate(into, from->false_rate);
    CALL(sks_adaptive_merge, into->builder->handle, flushed(from));
  }
  if (!into) PG_RETURN_NULL();
  PG_RETURN_POINTER(into);
}

// A worker's state is its false rate, and then the library's bytes.
Datum skipstone_bloom_serialize(PG_FUNCTION_ARGS) {
  State *state = state_argument(fcinfo, 0);
  size_t start = VARHDRSZ + sizeof state->false_rate, size = sks_adaptive_serialized_size_bound(flushed(state));
  char *bytes = palloc_extended(start + size, MCXT_ALLOC_HUGE);
  memcpy(bytes + VARHDRSZ, &state->false_rate, sizeof state->false_rate);
  CALL(sks_adaptive_serialize, state->builder->handle, bytes + start, size, &size);
  if (!AllocSizeIsValid(start + size)) {
    ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED), errmsg("a worker's part of the filter exceeds 1 GB"),
            errhint("Set max_parallel_workers_per_gather to 0."));
  }
  SET_VARSIZE(bytes, start + size);
  PG_RETURN_POINTER(bytes);
}

Datum skipstone_bloom_deserialize(PG_FUNCTION_ARGS) {
  bytea *bytes = PG_GETARG_BYTEA_PP(0);
  State *state = allocate_state(CurrentMemoryContext, 0);
  size_t start = sizeof state->false_rate;
  memcpy(&state->false_rate, VARDATA_ANY(bytes), start);
  CALL(sks_adaptive_load, VARDATA_ANY(bytes) + start, VARSIZE_ANY_EXHDR(bytes) - start, &state->builder->handle);
  PG_RETURN_POINTER(state);
}

static void release_filter(void *owner) { sks_bloom_free(*(sks_bloom **)owner); }

Datum skipstone_bloom_finish(PG_FUNCTION_ARGS) {
  State *state = state_argument(fcinfo, 0);
  if (!state) state = new_state(CurrentMemoryContext, 0);
  sks_bloom **filter = allocate_owner(CurrentMemoryContext, sizeof *filter, release_filter);
  CALL(sks_adaptive_finish, flushed(state), filter);
  size_t size = sks_bloom_serialized_size(*filter);
  bytea *bytes = palloc(VARHDRSZ + size);
  SET_VARSIZE(bytes, VARHDRSZ + size);
  CALL(sks_bloom_serialize, *filter, VARDATA(bytes), size);
  PG_RETURN_BYTEA_P(bytes);
}
