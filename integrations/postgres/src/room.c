#include "room.h"

#include "access/brin_page.h"
#include "access/detoast.h"
#include "access/htup_details.h"
#include "utils/datum.h"

#include "summary.h"

// As BrinMaxItemSize, which no header has.
#define MAX_TUPLE_BYTES \
  MAXALIGN_DOWN(BLCKSZ - MAXALIGN(SizeOfPageHeaderData + sizeof(ItemIdData)) - MAXALIGN(sizeof(BrinSpecialSpace)))
// What is set aside for another class's value of variable size, such as a text minimum. A larger one lowers our caps.
#define USUAL_VALUE_BYTES 256

bool is_same_class(const BrinDesc *index, int ours, int other) {
  const BrinOpcInfo *info = index->bd_info[other];
  return info->oi_nstored == 1 && info->oi_typcache[0] == index->bd_info[ours]->oi_typcache[0];
}

static size_t share_of_rest(const BrinDesc *index, int column, size_t taken) {
  int columns = index->bd_tupdesc->natts, ours = 0;
  for (int other = 0; other < columns; other++) ours += is_same_class(index, column, other);
  taken += MAXALIGN(SizeOfBrinTuple + BITMAPLEN(2 * columns));
  return taken < MAX_TUPLE_BYTES ? MAXALIGN_DOWN((MAX_TUPLE_BYTES - taken) / ours) : 0;
}

uint16 starting_blocks(const BrinDesc *index, int column) {
  size_t taken = 0;
  bool may_shrink = false;
  for (int other = 0; other < index->bd_tupdesc->natts; other++) {
    if (is_same_class(index, column, other)) continue;
    for (int value = 0; value < index->bd_info[other]->oi_nstored; value++) {
      int size = index->bd_info[other]->oi_typcache[value]->typlen;
      taken += size > 0 ? MAXALIGN(size) : USUAL_VALUE_BYTES;
      may_shrink |= size < 0;
    }
  }
  uint16 blocks = blocks_within(share_of_rest(index, column, taken)), step = 1;
  // Keeping only the top three bits leaves a count that can be halved several times.
  while (may_shrink && blocks >= 8 * step) step *= 2;
  return blocks - blocks % step;
}

// At least what a value takes once BRIN has fetched it, and perhaps compressed it.
static size_t stored_size(Datum value, const TypeCacheEntry *type) {
  if (type->typlen == -1 && VARATT_IS_EXTERNAL(DatumGetPointer(value))) return toast_datum_size(value) + VARHDRSZ;
  return datumGetSize(value, type->typbyval, type->typlen);
}

size_t room_in_tuple(BrinDesc *index, BrinValues *values) {
  int column = values->bv_attno - 1;
  // They are an array, in BrinMemTuple.
  BrinValues *tuple = values - column;
  size_t taken = 0;
  for (int other = 0; other < index->bd_tupdesc->natts; other++) {
    BrinValues *theirs = &tuple[other];
    if (is_same_class(index, column, other) || theirs->bv_allnulls) continue;
    // BRIN has not got to the later columns yet.
    if (other > column && theirs->bv_serialize) theirs->bv_serialize(index, theirs->bv_mem_value, theirs->bv_values);
    for (int value = 0; value < index->bd_info[other]->oi_nstored; value++) {
      taken += MAXALIGN(stored_size(theirs->bv_values[value], index->bd_info[other]->oi_typcache[value]));
    }
  }
  return share_of_rest(index, column, taken);
}
