/* The least that uses a Bloom filter. Its size is measured. */
#include <skipstone.h>

int main(void) {
  const int64_t ids[] = {42, 43};
  const sks_keys held = {.type = SKS_KEY_INT64, .count = 1, .values = ids};
  const sks_keys asked = {.type = SKS_KEY_INT64, .count = 2, .values = ids};
  sks_bloom *filter;
  uint8_t maybe;
  if (sks_version_number() != SKS_VERSION_NUMBER || sks_bloom_new(NULL, &filter, NULL) != SKS_OK) return 1;
  sks_bloom_insert(filter, &held, NULL);
  sks_bloom_probe(filter, &asked, &maybe, NULL);
  sks_bloom_free(filter);
  return maybe != 1;
}
