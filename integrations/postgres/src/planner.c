// Tells the planner how much of a table a lookup reads. BRIN's own estimate goes by how well a column follows the order
// of the rows, and so expects to read everything for just the scattered keys that this class is for.
#include "postgres.h"

#include <math.h>

#include "access/brin.h"
#include "access/brin_internal.h"
#include "access/genam.h"
#include "access/reloptions.h"
#include "optimizer/optimizer.h"
#include "optimizer/plancat.h"
#include "utils/index_selfuncs.h"
#include "utils/rel.h"

// That of unique keys in narrow rows at the default range size. An index that does worse costs about a sequential scan.
#define ASSUMED_FALSE_RATE 0.05

PG_FUNCTION_INFO_V1(skipstone_brin_options);
PGDLLEXPORT void _PG_init(void);

static get_relation_info_hook_type previous_hook;

// There are no options. But the server asks for them on opening an index, and so loads us before it plans a query.
Datum skipstone_brin_options(PG_FUNCTION_ARGS) {
  init_local_reloptions((local_relopts *)PG_GETARG_POINTER(0), VARHDRSZ);
  PG_RETURN_VOID();
}

static bool is_ours(Relation index, int column) {
  return OidIsValid(index_getprocid(index, column + 1, BRIN_PROCNUM_OPTIONS)) &&
         index_getprocinfo(index, column + 1, BRIN_PROCNUM_OPTIONS)->fn_addr == skipstone_brin_options;
}

static void estimate_cost(PlannerInfo *root, IndexPath *path, double loops, Cost *startup_cost, Cost *total_cost,
                          Selectivity *share_read, double *correlation, double *index_pages) {
  brincostestimate(root, path, loops, startup_cost, total_cost, share_read, correlation, index_pages);
  RelOptInfo *table = path->indexinfo->rel;
  // The planner holds a lock.
  Relation index = index_open(path->indexinfo->indexoid, NoLock);
  double rows_in_range = table->tuples * Min(1, (double)BrinGetPagesPerRange(index) / Max(table->pages, 1));
  ListCell *cell;
  foreach (cell, path->indexclauses) {
    IndexClause *clause = lfirst_node(IndexClause, cell);
    if (!is_ours(index, clause->indexcol) || IsA(clause->rinfo->clause, NullTest)) continue;
    // At worst the matching rows are spread at random.
    Selectivity matching = clauselist_selectivity(root, clause->indexquals, table->relid, JOIN_INNER, NULL);
    *share_read = Min(*share_read, 1 - pow(1 - matching, rows_in_range) * (1 - ASSUMED_FALSE_RATE));
  }
  index_close(index, NoLock);
}

static void take_over_estimates(PlannerInfo *root, Oid table_id, bool is_parent, RelOptInfo *table) {
  if (previous_hook) previous_hook(root, table_id, is_parent, table);
  ListCell *cell;
  foreach (cell, table->indexlist) {
    IndexOptInfo *index = lfirst_node(IndexOptInfo, cell);
    if (index->amcostestimate == brincostestimate && !index->hypothetical) index->amcostestimate = estimate_cost;
  }
}

void _PG_init(void) {
  previous_hook = get_relation_info_hook;
  get_relation_info_hook = take_over_estimates;
}
