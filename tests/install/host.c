/* An engine that has another Rust library and a zstd of its own, beside Skipstone. */
#include <skipstone.h>
#include <stdlib.h>

bool neighbour_works(void);

/* Skipstone has a function of this name too, which must neither clash with this one nor give way to it. */
void ZSTD_decompressDCtx(void) { abort(); }

int main(void) {
  sks_cuckoo *filter;
  const sks_cuckoo_options options = {.struct_size = sizeof options, .capacity = 100};
  if (sks_cuckoo_new(&options, &filter, NULL) != SKS_OK || sks_cuckoo_insert_int64(filter, 42, NULL) != SKS_OK) return 1;
  const bool both_work = neighbour_works() && sks_cuckoo_may_contain_int64(filter, 42);
  sks_cuckoo_free(filter);
  return !both_work;
}
