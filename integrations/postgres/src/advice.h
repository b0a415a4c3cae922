// Telling whoever builds or summarises an index that its ranges hold too many keys, and what size of range would fit.
#pragma once

#include "summary.h"

#include "access/brin_internal.h"

typedef struct Advice Advice;

// Takes note of a summary that was made from a scan of its range. `*advice` starts as NULL, and serves the whole index.
// One notice is sent when BRIN is done with `index`.
void advice_note(Advice **advice, BrinDesc *index, int column, Summary *summary);
