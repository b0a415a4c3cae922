#include "arguments.h"

#include <string.h>
#include <strings.h>

bool is_word(RedisModuleString *argument, const char *word) {
  const Bytes text = bytes_of(argument);
  return text.size == strlen(word) && strncasecmp(text.start, word, text.size) == 0;
}

const char *layout_name(uint32_t layout) { return layout == SKS_CUCKOO_REDIS ? "redis" : "native"; }

bool parse_layout(RedisModuleString *argument, uint32_t *layout) {
  *layout = is_word(argument, layout_name(SKS_CUCKOO_REDIS)) ? SKS_CUCKOO_REDIS : SKS_CUCKOO_NATIVE;
  return is_word(argument, layout_name(*layout));
}

void batch_fill(Batch *batch, RedisModuleString **items, size_t count) {
  if (count > BATCH_CAPACITY) count = BATCH_CAPACITY;
  batch->keys = (sks_keys){.type = SKS_KEY_DUCKDB_STRING, .count = count, .values = batch->views};
  for (size_t i = 0; i < count; i++) {
    const Bytes item = bytes_of(items[i]);
    // A view cannot hold 4 GiB. Without values the library fails the call, so it adds nothing and answers "maybe".
    if (item.size > UINT32_MAX) batch->keys.values = NULL;
    batch->views[i] = (ItemView){.size = (uint32_t)item.size};
    char *rest = batch->views[i].inlined_or_prefix_and_pointer;
    if (item.size <= sizeof batch->views[i].inlined_or_prefix_and_pointer) {
      memcpy(rest, item.start, item.size);
    } else {
      memcpy(rest, item.start, 4);
      memcpy(rest + 4, &item.start, sizeof item.start);
    }
  }
}
