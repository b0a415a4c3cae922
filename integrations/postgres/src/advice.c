#include "advice.h"

#include "access/brin.h"
#include "access/parallel.h"
#include "access/table.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/rel.h"

// Well above the rate that the advice aims for, so that following it ends the notices.
#define POOR_FALSE_RATE (2 * GOOD_FALSE_RATE)

struct Advice {
  NameData index, column;
  BlockNumber pages_per_range, fitting_pages;
  double worst_rate;
};

static void send_notice(void *argument) {
  const Advice *advice = argument;
  if (advice->worst_rate == 0 || !IsTransactionState()) return;
  // A cancel must not be raised while a memory context is being deleted.
  HOLD_INTERRUPTS();
  ereport(NOTICE,
          advice->fitting_pages > 0
              ? errmsg("index \"%s\" has more keys in a range than its summaries fit; pages_per_range = %u would fit",
                       NameStr(advice->index), advice->fitting_pages)
              : errmsg("index \"%s\" leaves its summaries too little room for any pages_per_range; index fewer columns",
                       NameStr(advice->index)),
          errdetail("The fullest range is read for %.1f%% of the keys of \"%s\" that it does not hold.",
                    100 * advice->worst_rate, NameStr(advice->column)));
  RESUME_INTERRUPTS();
}

static Advice *new_advice(BrinDesc *index) {
  BrinStatsData stats;
  brinGetStats(index->bd_index, &stats);
  Relation table = table_open(index->bd_index->rd_index->indrelid, AccessShareLock);
  BlockNumber pages = Min(stats.pagesPerRange, RelationGetNumberOfBlocks(table));
  table_close(table, AccessShareLock);

  Advice *advice = allocate_owner(index->bd_context, sizeof *advice, send_notice);
  advice->index = index->bd_index->rd_rel->relname;
  advice->pages_per_range = advice->fitting_pages = pages;
  return advice;
}

void advice_note(Advice **noted, BrinDesc *index, int column, Summary *summary) {
  // The leader of a parallel build sees its own share of the ranges, and all that were split between processes.
  if (summary->rows <= summary->good_rows || IsParallelWorker()) return;
  double rate = summary_false_rate(summary);
  if (rate <= POOR_FALSE_RATE) return;
  if (!*noted) *noted = new_advice(index);
  Advice *advice = *noted;
  uint64 pages = (uint64)advice->pages_per_range * summary->good_rows / summary->rows;
  advice->fitting_pages = Min(advice->fitting_pages, pages);
  if (rate <= advice->worst_rate) return;
  advice->worst_rate = rate;
  advice->column = TupleDescAttr(index->bd_tupdesc, column)->attname;
}
