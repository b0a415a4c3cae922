#include "keys.h"

#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"
#include "utils/uuid.h"

#define DAYS_FROM_1970_TO_2000 (POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE)

typedef struct {
  Oid type;
  uint32 key_type, unit;
  int32 scale;
  bool is_indexable;
} KeyType;

static const KeyType KEY_TYPES[] = {
    {BOOLOID, SKS_KEY_UINT8, SKS_UNIT_PLAIN, 0, false},
    {INT2OID, SKS_KEY_INT32, SKS_UNIT_PLAIN, 0, true},
    {INT4OID, SKS_KEY_INT32, SKS_UNIT_PLAIN, 0, true},
    {INT8OID, SKS_KEY_INT64, SKS_UNIT_PLAIN, 0, true},
    {FLOAT4OID, SKS_KEY_FLOAT, SKS_UNIT_PLAIN, 0, false},
    {FLOAT8OID, SKS_KEY_DOUBLE, SKS_UNIT_PLAIN, 0, false},
    {DATEOID, SKS_KEY_INT32, SKS_UNIT_DATE, 0, true},
    {TIMEOID, SKS_KEY_INT64, SKS_UNIT_TIME, 6, false},
    {TIMESTAMPOID, SKS_KEY_INT64, SKS_UNIT_TIMESTAMP, 6, true},
    {TIMESTAMPTZOID, SKS_KEY_INT64, SKS_UNIT_TIMESTAMP, 6, true},
    {UUIDOID, SKS_KEY_FIXED_BYTES, SKS_UNIT_PLAIN, 0, true},
    {TEXTOID, SKS_KEY_BYTES, SKS_UNIT_PLAIN, 0, true},
    {VARCHAROID, SKS_KEY_BYTES, SKS_UNIT_PLAIN, 0, true},
    {BPCHAROID, SKS_KEY_BYTES, SKS_UNIT_PLAIN, 0, true},
    {BYTEAOID, SKS_KEY_BYTES, SKS_UNIT_PLAIN, 0, true},
};

static const KeyType *find_type(Oid type) {
  for (size_t at = 0; at < lengthof(KEY_TYPES); at++) {
    if (KEY_TYPES[at].type == type) return &KEY_TYPES[at];
  }
  return NULL;
}

bool is_text(Oid type) { return type == TEXTOID || type == VARCHAROID || type == BPCHAROID; }

bool is_indexable(Oid type) {
  const KeyType *found = find_type(type);
  return found && found->is_indexable;
}

static int width_of(uint32 key_type) {
  switch (key_type) {
    case SKS_KEY_UINT8: return 1;
    case SKS_KEY_INT32:
    case SKS_KEY_FLOAT: return 4;
    case SKS_KEY_INT64:
    case SKS_KEY_DOUBLE: return 8;
    case SKS_KEY_FIXED_BYTES: return UUID_LEN;
    default: return 0;
  }
}

static void key_init(Key *key, Oid type) {
  const KeyType *found = find_type(type);
  if (!found) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED), errmsg("a key cannot be of type %s", format_type_be(type)),
            errhint("Cast it to an integer, float, boolean, date, time, timestamp, uuid, text or bytea."));
  }
  *key = (Key){.type = type, .offsets = {0, width_of(found->key_type)}};
  key->column = (sks_keys){
      .type = found->key_type, .count = 1, .values = &key->number, .unit = found->unit, .scale = found->scale};
  if (found->key_type == SKS_KEY_BYTES) key->column.offsets = key->offsets;
  if (found->key_type == SKS_KEY_FIXED_BYTES) key->column.width = UUID_LEN;
}

void key_init_for_filter(Key *key, FunctionCallInfo fcinfo, int argument) {
  Oid type = get_fn_expr_argtype(fcinfo->flinfo, argument), collation = PG_GET_COLLATION();
  if (!OidIsValid(type)) elog(ERROR, "could not determine the type of the key");
  if (OidIsValid(collation) && !get_collation_isdeterministic(collation)) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("a key cannot have the nondeterministic collation \"%s\"", get_collation_name(collation)),
            errhint("A filter compares bytes. Write COLLATE \"C\" if that is what you mean."));
  }
  key_init(key, getBaseType(type));
  key->needs_utf8 = is_text(key->type) && GetDatabaseEncoding() != PG_UTF8 && GetDatabaseEncoding() != PG_SQL_ASCII;
}

void key_init_for_index(Key *key, Oid type) {
  // Any text column can be compared as char(n), which ignores trailing spaces, and the planner still uses its index.
  key_init(key, is_text(type) ? BPCHAROID : type == DATEOID ? TIMESTAMPOID : type);
  key->is_midnight = type == DATEOID;
}

// Dates beyond the range of timestamps wrap around. They equal no timestamp, and can only collide with one.
static Timestamp midnight_of(DateADT date) {
  if (DATE_NOT_FINITE(date)) return DATE_IS_NOBEGIN(date) ? DT_NOBEGIN : DT_NOEND;
  return (Timestamp)((uint64)date * USECS_PER_DAY);
}

// The infinities are DuckDB's.
static int32 days_since_1970(DateADT date) {
  if (DATE_NOT_FINITE(date)) return DATE_IS_NOBEGIN(date) ? -PG_INT32_MAX : PG_INT32_MAX;
  return date + DAYS_FROM_1970_TO_2000;
}

// The last 30 years of PostgreSQL's range wrap around, which can only make two keys collide.
static int64 microseconds_since_1970(Timestamp moment) {
  if (TIMESTAMP_NOT_FINITE(moment)) return TIMESTAMP_IS_NOBEGIN(moment) ? -PG_INT64_MAX : PG_INT64_MAX;
  return (int64)((uint64)moment + DAYS_FROM_1970_TO_2000 * USECS_PER_DAY);
}

static void set_string(Key *key, Datum value) {
  struct varlena *plain = PG_DETOAST_DATUM_PACKED(value);
  char *bytes = VARDATA_ANY(plain);
  int size = VARSIZE_ANY_EXHDR(plain);
  key->detoasted = PointerGetDatum(plain) == value ? NULL : plain;
  key->converted = NULL;
  if (key->type == BPCHAROID) size = bpchartruelen(bytes, size);
  if (key->needs_utf8) {
    char *utf8 = pg_server_to_any(bytes, size, PG_UTF8);
    if (utf8 != bytes) {
      key->converted = bytes = utf8;
      size = strlen(utf8);
    }
  }
  key->column.values = bytes;
  key->offsets[1] = size;
}

void key_set(Key *key, Datum value) {
  if (key->is_midnight) value = TimestampGetDatum(midnight_of(DatumGetDateADT(value)));
  switch (key->type) {
    case BOOLOID: key->number.flag = DatumGetBool(value); break;
    case INT2OID: key->number.narrow = DatumGetInt16(value); break;
    case INT4OID: key->number.narrow = DatumGetInt32(value); break;
    case INT8OID:
    case TIMEOID: key->number.wide = DatumGetInt64(value); break;
    case FLOAT4OID: key->number.single = DatumGetFloat4(value); break;
    case FLOAT8OID: key->number.real = DatumGetFloat8(value); break;
    case DATEOID: key->number.narrow = days_since_1970(DatumGetDateADT(value)); break;
    case TIMESTAMPOID:
    case TIMESTAMPTZOID: key->number.wide = microseconds_since_1970(DatumGetTimestamp(value)); break;
    case UUIDOID: key->column.values = DatumGetUUIDP(value)->data; break;
    default: set_string(key, value);
  }
}

void key_release(Key *key) {
  if (key->detoasted) pfree(key->detoasted);
  if (key->converted) pfree(key->converted);
}

uint64 key_hash(const Key *key) {
  uint64_t hash;
  CALL(sks_hash_keys, &key->column, SKS_BLOOM_CACHE_LINE, &hash);
  return hash;
}
