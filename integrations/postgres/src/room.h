// Sharing an index tuple, which has to fit one page, between our columns and those of other classes.
#pragma once

#include "postgres.h"

#include "access/brin_tuple.h"

// Whether two columns, counted from 0, are of one class. The first is ours.
bool is_same_class(const BrinDesc *index, int ours, int other);
// The cap that new summaries start with. It depends only on the index's definition.
uint16 starting_blocks(const BrinDesc *index, int column);
// The bytes that this summary may take, beside what the other classes now have in its tuple.
size_t room_in_tuple(BrinDesc *index, BrinValues *values);
