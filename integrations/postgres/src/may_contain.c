// skipstone_bloom_may_contain and skipstone_cuckoo_may_contain.
#include "keys.h"

#include "access/detoast.h"
#include "nodes/primnodes.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/uuid.h"

PG_FUNCTION_INFO_V1(skipstone_bloom_may_contain);
PG_FUNCTION_INFO_V1(skipstone_cuckoo_may_contain);

// Up to this size, comparing a whole filter for each row is cheap.
#define COMPARED_BYTES 2048
// This much of a larger one has a checksum that depends on every byte.
#define HEADER_BYTES (VARHDRSZ + 64)

typedef enum { BLOOM, CUCKOO } Kind;

// The filter that a call site saw last. Fetching and checking one reads every byte, and it usually serves many rows.
typedef struct {
  Key key;
  sks_bloom *bloom;
  sks_cuckoo *cuckoo;
  // Whether the filter is known to be of the keys' class.
  bool takes_keys;
  // Whether the filter is a constant or a parameter, and not a value of each row.
  bool is_parameter;
  // Holds `seen`, and the filter fetched from it.
  MemoryContext context;
  // A copy of the argument, or NULL while there is no view.
  struct varlena *seen;
  // Where the argument was, if it is a large constant or parameter.
  const struct varlena *place;
} Probe;

static void drop_view(void *argument) {
  Probe *probe = argument;
  sks_bloom_free(probe->bloom);
  sks_cuckoo_free(probe->cuckoo);
  probe->bloom = NULL;
  probe->cuckoo = NULL;
  probe->seen = NULL;
  probe->takes_keys = false;
}

static Probe *probe_of(FunctionCallInfo fcinfo) {
  FmgrInfo *site = fcinfo->flinfo;
  if (!site->fn_extra) {
    Probe *probe = allocate_owner(site->fn_mcxt, sizeof *probe, drop_view);
    key_init_for_filter(&probe->key, fcinfo, 1);
    probe->context = AllocSetContextCreate(site->fn_mcxt, "skipstone filter", ALLOCSET_SMALL_SIZES);
    Node *filter = IsA(site->fn_expr, FuncExpr) ? linitial(((FuncExpr *)site->fn_expr)->args) : NULL;
    probe->is_parameter = filter && (IsA(filter, Const) || IsA(filter, Param));
    site->fn_extra = probe;
  }
  return site->fn_extra;
}

// A filter in a TOAST table is known by its pointer, a large constant or parameter by its place and its header, and any
// other by all of its bytes. The view is of a copy, so a damaged twin in the same place is answered from good bytes.
static bool is_in_view(const Probe *probe, const struct varlena *filter) {
  return probe->seen && VARSIZE_ANY(probe->seen) == VARSIZE_ANY(filter) &&
         memcmp(probe->seen, filter, probe->place == filter ? HEADER_BYTES : VARSIZE_ANY(filter)) == 0;
}

static void view(Probe *probe, Kind kind, struct varlena *filter) {
  if (VARATT_IS_EXTERNAL(filter) && !VARATT_IS_EXTERNAL_ONDISK(filter)) filter = detoast_external_attr(filter);
  if (is_in_view(probe, filter)) return;
  drop_view(probe);
  MemoryContextReset(probe->context);

  probe->place = probe->is_parameter && !VARATT_IS_EXTENDED(filter) && VARSIZE(filter) > COMPARED_BYTES ? filter : NULL;
  MemoryContext caller = MemoryContextSwitchTo(probe->context);
  struct varlena *seen = memcpy(palloc(VARSIZE_ANY(filter)), filter, VARSIZE_ANY(filter));
  struct varlena *plain = pg_detoast_datum_packed(seen);
  MemoryContextSwitchTo(caller);

  if (kind == BLOOM) {
    CALL(sks_bloom_view, VARDATA_ANY(plain), VARSIZE_ANY_EXHDR(plain), &probe->bloom);
  } else {
    CALL(sks_cuckoo_view, VARDATA_ANY(plain), VARSIZE_ANY_EXHDR(plain), &probe->cuckoo);
  }
  probe->seen = seen;
}

static bool ask_about_bytes(const Probe *probe, const void *bytes, size_t size) {
  return probe->bloom ? sks_bloom_may_contain_bytes(probe->bloom, bytes, size)
                      : sks_cuckoo_may_contain_bytes(probe->cuckoo, bytes, size);
}

// The calls for one key are several times faster, but report no mismatch, so a filter's first key does not take them.
static bool ask(Probe *probe) {
  const Key *key = &probe->key;
  if (probe->takes_keys && key->column.unit == SKS_UNIT_PLAIN) {
    switch (key->column.type) {
      case SKS_KEY_BYTES:
      case SKS_KEY_FIXED_BYTES: return ask_about_bytes(probe, key->column.values, key_size(key));
      case SKS_KEY_INT32:
        return probe->bloom ? sks_bloom_may_contain_int32(probe->bloom, key->number.narrow)
                            : sks_cuckoo_may_contain_int64(probe->cuckoo, key->number.narrow);
      case SKS_KEY_INT64:
        return probe->bloom ? sks_bloom_may_contain_int64(probe->bloom, key->number.wide)
                            : sks_cuckoo_may_contain_int64(probe->cuckoo, key->number.wide);
    }
  }
  uint8_t maybe;
  if (probe->bloom) {
    CALL(sks_bloom_probe, probe->bloom, &key->column, &maybe);
  } else {
    CALL(sks_cuckoo_probe, probe->cuckoo, &key->column, &maybe);
  }
  probe->takes_keys = true;
  return maybe & 1;
}

static Datum may_contain(FunctionCallInfo fcinfo, Kind kind) {
  Probe *probe = probe_of(fcinfo);
  Key *key = &probe->key;
  view(probe, kind, PG_GETARG_RAW_VARLENA_P(0));
  key_set(key, PG_GETARG_DATUM(1));
  bool maybe = ask(probe);
  if (!maybe && is_text(key->type)) {
    // The filter may be of char(n), which clients read back with its padding.
    int size = bpchartruelen((char *)key->column.values, key_size(key));
    maybe = size < key_size(key) && ask_about_bytes(probe, key->column.values, size);
  }
  // In SQL a UUID is written as text, and a filter does not know whether its bytes were UUIDs.
  uint8 uuid[UUID_LEN];
  if (!maybe && is_text(key->type) && sks_parse_uuid(key->column.values, key_size(key), uuid)) {
    maybe = ask_about_bytes(probe, uuid, UUID_LEN);
  }
  key_release(key);
  PG_RETURN_BOOL(maybe);
}

Datum skipstone_bloom_may_contain(PG_FUNCTION_ARGS) { return may_contain(fcinfo, BLOOM); }

Datum skipstone_cuckoo_may_contain(PG_FUNCTION_ARGS) { return may_contain(fcinfo, CUCKOO); }
