// The support functions of skipstone_bloom_ops.
#include "advice.h"
#include "keys.h"
#include "room.h"

#include "access/skey.h"
#include "access/xact.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

PG_FUNCTION_INFO_V1(skipstone_brin_opcinfo);
PG_FUNCTION_INFO_V1(skipstone_brin_add_value);
PG_FUNCTION_INFO_V1(skipstone_brin_consistent);
PG_FUNCTION_INFO_V1(skipstone_brin_union);

// One column, for the length of a statement.
typedef struct {
  Oid type;
  Key key;
  // Only the first of our columns has one.
  Advice *advice;
} Column;

// One column of a tuple that BRIN may be about to write.
typedef struct {
  BrinValues *values;
  // NULL while the stored summary needs no change.
  Summary *summary;
  // Whether a whole range is being summarised. An INSERT brings one row.
  bool is_summarising;
} Draft;

static Column *column_at(const BrinDesc *index, int column) { return index->bd_info[column]->oi_opaque; }

static StoredSummary *stored_of(const BrinValues *values) {
  return (StoredSummary *)DatumGetPointer(values->bv_values[0]);
}

Datum skipstone_brin_opcinfo(PG_FUNCTION_ARGS) {
  Oid type = getBaseType(PG_GETARG_OID(0));
  if (!is_indexable(type)) {
    ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
            errmsg("operator class \"skipstone_bloom_ops\" does not accept data type %s", format_type_be(type)),
            errhint("It takes integers, uuid, text, varchar, char, bytea, date and timestamps."));
  }
  Oid summary_type = GetSysCacheOid2(TYPENAMENSP, Anum_pg_type_oid, CStringGetDatum("skipstone_summary"),
                                     ObjectIdGetDatum(get_func_namespace(fcinfo->flinfo->fn_oid)));
  if (!OidIsValid(summary_type)) elog(ERROR, "type skipstone_summary is not in the schema of its extension");

  Column *column = palloc0(sizeof *column);
  column->type = type;
  key_init_for_index(&column->key, type);
  BrinOpcInfo *info = palloc0(SizeofBrinOpcInfo(1));
  info->oi_nstored = 1;
  info->oi_typcache[0] = lookup_type_cache(summary_type, 0);
  info->oi_opaque = column;
  // BRIN skips by IS NULL only if it keeps track of nulls itself, but then it does not call us for a row with a null,
  // and we could not make way if that row enlarged another column. So we do its bookkeeping, in the same flags,
  // wherever a row can be inserted, and that takes a transaction ID.
  info->oi_regular_nulls = !TransactionIdIsValid(GetTopTransactionIdIfAny());
  PG_RETURN_POINTER(info);
}

// An event trigger refuses other collations, but it can be disabled. Their summaries then match every key.
static bool compares_bytes(const BrinDesc *index, const BrinValues *values) {
  Oid collation = index->bd_index->rd_indcollation[values->bv_attno - 1];
  return !OidIsValid(collation) || get_collation_isdeterministic(collation);
}

static Summary *summary_of(BrinDesc *index, Draft *draft) {
  BrinValues *values = draft->values;
  if (draft->summary) return draft->summary;
  if (!values->bv_allnulls) return draft->summary = summary_load(values->bv_context, stored_of(values));

  uint16 blocks = compares_bytes(index, values) ? starting_blocks(index, values->bv_attno - 1) : 0;
  draft->summary = summary_new(values->bv_context, blocks);
  values->bv_allnulls = false;
  return draft->summary;
}

static void store_draft(BrinDesc *index, Datum argument, Datum *stored) {
  Draft *draft = (Draft *)DatumGetPointer(argument);
  BrinValues *values = draft->values;
  size_t room = room_in_tuple(index, values);
  if (!draft->summary && VARSIZE_ANY(stored_of(values)) <= room) return;
  *stored = PointerGetDatum(summary_store(summary_of(index, draft), values->bv_context, room));

  if (!draft->is_summarising || !compares_bytes(index, values)) return;
  int column = values->bv_attno - 1, first = 0;
  while (!is_same_class(index, column, first)) first++;
  advice_note(&column_at(index, first)->advice, index, column, draft->summary);
}

// Even a summary that does not change needs a draft, since it may have to shrink for another column's sake.
static Draft *draft_of(BrinValues *values) {
  if (!values->bv_serialize) {
    Draft *draft = MemoryContextAllocZero(values->bv_context, sizeof *draft);
    draft->values = values;
    values->bv_mem_value = PointerGetDatum(draft);
    values->bv_serialize = store_draft;
  }
  return (Draft *)DatumGetPointer(values->bv_mem_value);
}

// Returns whether the tuple has to be written.
Datum skipstone_brin_add_value(PG_FUNCTION_ARGS) {
  BrinDesc *index = (BrinDesc *)PG_GETARG_POINTER(0);
  BrinValues *values = (BrinValues *)PG_GETARG_POINTER(1);
  Draft *draft = draft_of(values);
  bool is_null = PG_GETARG_BOOL(3);
  if (is_null) {
    bool had_nulls = values->bv_hasnulls;
    values->bv_hasnulls = true;
    PG_RETURN_BOOL(!had_nulls);
  }
  Key *key = &column_at(index, values->bv_attno - 1)->key;
  key_set(key, PG_GETARG_DATUM(2));
  draft->is_summarising = draft->summary != NULL;
  // An unreadable summary is replaced by one that has given up, or a release that can read it would miss this key.
  bool is_new = draft->summary || values->bv_allnulls || stored_verdict(stored_of(values), key_hash(key)) != MAYBE;
  if (is_new) summary_add(summary_of(index, draft), key);
  key_release(key);
  PG_RETURN_BOOL(is_new);
}

Datum skipstone_brin_consistent(PG_FUNCTION_ARGS) {
  BrinDesc *index = (BrinDesc *)PG_GETARG_POINTER(0);
  BrinValues *values = (BrinValues *)PG_GETARG_POINTER(1);
  ScanKey test = (ScanKey)PG_GETARG_POINTER(2);
  // This shows that `index` belongs to a scan, which need read nothing if a join brings it a null.
  index->bd_info[values->bv_attno - 1]->oi_regular_nulls = true;

  Key key;
  Oid column_type = column_at(index, values->bv_attno - 1)->type;
  key_init_for_index(&key, OidIsValid(test->sk_subtype) ? test->sk_subtype : column_type);
  // BRIN frees any copy of the value after each range.
  key_set(&key, test->sk_argument);
  PG_RETURN_BOOL(stored_verdict(stored_of(values), key_hash(&key)) != ABSENT);
}

// BRIN calls it only if both tuples stand for some rows, and the second is as it was stored.
Datum skipstone_brin_union(PG_FUNCTION_ARGS) {
  BrinDesc *index = (BrinDesc *)PG_GETARG_POINTER(0);
  BrinValues *into = (BrinValues *)PG_GETARG_POINTER(1), *from = (BrinValues *)PG_GETARG_POINTER(2);
  Draft *draft = draft_of(into);
  into->bv_hasnulls |= into->bv_allnulls || from->bv_hasnulls || from->bv_allnulls;
  if (!from->bv_allnulls) {
    summary_merge(summary_of(index, draft), summary_load(from->bv_context, stored_of(from)));
    draft->is_summarising = true;
  }
  PG_RETURN_VOID();
}
