/* A host's own zones, given as Arrow batches, and predicates built a node at a time.
 *   id  0, 4, 8 | 10, 14, 18 | 20, 24, NULL | no summary;  name  ant, ape, asp | bat, bee, boa | cat, cod, cow | none */
#include "check.h"

enum { ZONES = 4, ALL = 0xf, UNSUMMARISED = 8 };

static void release_schema(struct ArrowSchema *schema) { schema->release = NULL; }
static void release_array(struct ArrowArray *array) { array->release = NULL; }

static sks_segment *segment;

static sks_status add_zone(sks_segment_writer *writer, size_t zone, size_t source, const char *format) {
  static const int64_t ids[] = {0, 4, 8, 10, 14, 18, 20, 24, 99};
  static const int32_t offsets[] = {0, 3, 6, 9, 12, 15, 18, 21, 24, 27};
  static const uint8_t validity[] = {0xff, 0};
  struct ArrowSchema id_field = {.format = "l", .name = "id", .release = release_schema};
  struct ArrowSchema name_field = {.format = "u", .name = "name", .release = release_schema};
  struct ArrowSchema *fields[] = {&id_field, &name_field};
  struct ArrowSchema schema = {.format = format, .name = "", .n_children = 2, .children = fields, .release = release_schema};
  const void *id_buffers[] = {validity, ids}, *name_buffers[] = {NULL, offsets, "antapeaspbatbeeboacatcodcow"}, *none[] = {NULL};
  struct ArrowArray id = {.length = 9, .null_count = -1, .n_buffers = 2, .buffers = id_buffers, .release = release_array};
  struct ArrowArray name = {.length = 9, .n_buffers = 3, .buffers = name_buffers, .release = release_array};
  struct ArrowArray *columns[] = {&id, &name};
  struct ArrowArray batch = {.length = 3, .offset = 3 * (int64_t)source, .n_buffers = 1, .buffers = none,
                             .n_children = 2, .children = columns, .release = release_array};
  sks_status status = sks_segment_writer_add_batch(writer, zone, &schema, &batch, &error);
  CHECK(schema.release && batch.release && id.release && name.release);
  return status;
}

static void refused_batch(struct ArrowSchema field, struct ArrowArray column, const uint8_t *validity, const char *words) {
  struct ArrowSchema *fields[] = {&field}, schema = {.format = "+s", .n_children = 1, .children = fields, .release = release_schema};
  struct ArrowArray *columns[] = {&column};
  struct ArrowArray batch = {.length = 2, .null_count = -1, .n_buffers = 1, .buffers = (const void *[]){validity},
                             .n_children = 1, .children = columns, .release = release_array};
  sks_segment_writer *writer;
  OK(sks_segment_writer_new(&(sks_segment_options){.zone_count = 1}, &writer, &error));
  FAILS(sks_segment_writer_add_batch(writer, 0, &schema, &batch, &error), SKS_ERR_INVALID, words);
  sks_segment_writer_free(writer);
}

static void malformed_batches(void) {
  const int32_t backwards[] = {0, 3, 2};
  struct ArrowSchema number = {.format = "i", .name = "n", .release = release_schema}, *item[] = {&number}, text = number, list = number;
  struct ArrowArray numbers = {.length = 3, .n_buffers = 2, .buffers = (const void *[]){NULL, backwards}, .release = release_array};
  struct ArrowArray *items[] = {&numbers}, texts = numbers, lists = numbers;
  refused_batch(number, numbers, (uint8_t[]){1}, "cannot themselves be null");
  text.format = "u", texts.length = 2, texts.n_buffers = 3, texts.buffers = (const void *[]){NULL, backwards, "abc"};
  refused_batch(text, texts, NULL, "offsets");
  list.format = "+l", list.n_children = 1, list.children = item, lists.length = 2, lists.n_children = 1, lists.children = items;
  refused_batch(list, lists, NULL, "malformed");
}

static void uuids_as_text(void) {
  const char *spellings[] = {"000102030405060708090a0b0c0d0eff", "{00010203-0405-0607-0809-0A0B0C0D0EFF}"};
  const char *others[] = {"000102030405060708090a0b0c0d0efg", "0001020304050607-08090a0b0c0d0ef", "000102030405060708090a0b0c0d0eff-0", ""};
  uint8_t uuid[16];
  for (int at = 0; at < 2; at++) CHECK(sks_parse_uuid(spellings[at], strlen(spellings[at]), uuid) && uuid[10] == 10 && uuid[15] == 255);
  for (int at = 0; at < 4; at++) CHECK(!sks_parse_uuid(others[at], strlen(others[at]), uuid));
}

static sks_predicate *compare(const char *column, uint32_t comparison, int64_t value) {
  sks_predicate *made;
  OK(sks_predicate_compare(column, comparison, &(sks_keys){.type = SKS_KEY_INT64, .count = 1, .values = &value}, &made, &error));
  return made;
}

static sks_predicate *unknown(void) {
  sks_predicate *made;
  OK(sks_predicate_unknown(&made, &error));
  return made;
}

static sks_predicate *negated(sks_predicate *part) {
  OK(sks_predicate_not(part, &part, &error));
  return part;
}

static sks_predicate *both(sks_predicate *left, sks_predicate *right) {
  OK(sks_predicate_and((sks_predicate *[]){left, right}, 2, &left, &error));
  return left;
}

static sks_predicate *either(sks_predicate *left, sks_predicate *right) {
  OK(sks_predicate_or((sks_predicate *[]){left, right}, 2, &left, &error));
  return left;
}

/* The zones that are kept. Frees the predicate. */
static int kept(sks_predicate *predicate) {
  uint8_t bits = 0;
  OK(sks_segment_prune(segment, predicate, &bits, ZONES, &error));
  sks_predicate_free(predicate);
  return bits;
}

static void tests_of_one_column(void) {
  sks_predicate *made;
  CHECK(kept(compare("id", SKS_EQUAL, 14)) == (2 | UNSUMMARISED));
  CHECK(kept(compare("ID", SKS_EQUAL, 15)) == UNSUMMARISED);
  CHECK(kept(compare("id", SKS_GREATER_OR_EQUAL, 18)) == (6 | UNSUMMARISED));
  CHECK(kept(compare("id", SKS_GREATER, 24)) == UNSUMMARISED);
  CHECK(kept(compare("other", SKS_EQUAL, 1)) == ALL);
  const int32_t narrow[] = {4, 5, 24};
  OK(sks_predicate_in("id", KEYS(SKS_KEY_INT32, narrow), &made, &error));
  CHECK(kept(made) == (5 | UNSUMMARISED));
  OK(sks_predicate_is_null("id", &made, &error));
  CHECK(kept(made) == (4 | UNSUMMARISED));
  OK(sks_predicate_starts_with("name", "bee", 2, &made, &error));
  CHECK(kept(made) == (2 | UNSUMMARISED));
}

static void trees(void) {
  sks_predicate *made;
  CHECK(kept(negated(compare("id", SKS_LESS, 10))) == (6 | UNSUMMARISED));
  CHECK(kept(either(compare("id", SKS_EQUAL, 0), compare("id", SKS_EQUAL, 20))) == (5 | UNSUMMARISED));
  CHECK(kept(unknown()) == ALL && kept(negated(unknown())) == ALL);
  CHECK(kept(both(compare("id", SKS_EQUAL, 14), unknown())) == (2 | UNSUMMARISED));
  CHECK(kept(either(compare("id", SKS_EQUAL, 14), unknown())) == ALL);
  CHECK(kept(negated(both(compare("id", SKS_LESS, 10), unknown()))) == ALL);
  CHECK(kept(negated(either(compare("id", SKS_LESS, 10), unknown()))) == (6 | UNSUMMARISED));
  OK(sks_predicate_and(NULL, 0, &made, &error));
  CHECK(kept(made) == ALL);
  OK(sks_predicate_or(NULL, 0, &made, &error));
  CHECK(kept(made) == 0);
}

static void misuse(void) {
  const int64_t one[] = {1}, two[] = {1, 2};
  sks_predicate *made;
  FAILS(sks_predicate_compare("id", 0, KEYS(SKS_KEY_INT64, one), &made, &error), SKS_ERR_INVALID, "unknown comparison");
  FAILS(sks_predicate_compare("id", SKS_LESS, KEYS(SKS_KEY_INT64, two), &made, &error), SKS_ERR_INVALID, "needs one");
  FAILS(sks_predicate_contains("id", 3, KEYS(SKS_KEY_INT64, one), &made, &error), SKS_ERR_INVALID, "unknown part");
  FAILS(sks_predicate_is_null(NULL, &made, &error), SKS_ERR_INVALID, "column is NULL");
  FAILS(sks_predicate_in("id", NULL, &made, &error), SKS_ERR_INVALID, "NULL");

  /* Parts are taken on failure too, which a leak checker sees. */
  FAILS(sks_predicate_and((sks_predicate *[]){unknown(), NULL, unknown()}, 3, &made, &error), SKS_ERR_INVALID, "NULL");
  FAILS(sks_predicate_not(unknown(), NULL, &error), SKS_ERR_INVALID, "NULL");
  made = unknown();
  for (int depth = 0; depth < 256; depth++) made = negated(made);
  FAILS(sks_predicate_not(made, &made, &error), SKS_ERR_INVALID, "nests deeper");
  CHECK(made == NULL);
  sks_predicate_free(NULL);
}

static void a_failed_prune_keeps_every_zone(void) {
  sks_predicate *absent = compare("id", SKS_EQUAL, 15), *misfit;
  uint8_t bits[3] = {0};
  FAILS(sks_segment_prune(segment, NULL, &bits[0], ZONES, &error), SKS_ERR_INVALID, "predicate is NULL");
  FAILS(sks_segment_prune(segment, absent, &bits[1], 5, &error), SKS_ERR_INVALID, "has 4");
  OK(sks_predicate_compare("id", SKS_EQUAL, &(sks_keys){.type = SKS_KEY_FIXED_BYTES, .count = 1, .values = "one", .width = 3}, &misfit, &error));
  FAILS(sks_segment_prune(segment, misfit, &bits[2], ZONES, &error), SKS_ERR_INVALID, "does not fit");
  CHECK(bits[0] == ALL && bits[1] == 0x1f && bits[2] == ALL);
  sks_predicate_free(absent);
  sks_predicate_free(misfit);
}

static void a_refused_batch_poisons_the_writer(void) {
  sks_segment_writer *writer;
  FAILS(sks_segment_writer_new(&(sks_segment_options){.kind = 9}, &writer, &error), SKS_ERR_INVALID, "unknown kind");
  OK(sks_segment_writer_new(&(sks_segment_options){.zone_count = ZONES}, &writer, &error));
  FAILS(add_zone(writer, 0, 0, "l"), SKS_ERR_INVALID, "struct array");
  FAILS(sks_segment_writer_write(writer, "poisoned", &error), SKS_ERR_POISONED, "poisoned");
  sks_segment_writer_free(writer);
  OK(sks_segment_writer_new(&(sks_segment_options){.zone_count = ZONES}, &writer, &error));
  FAILS(add_zone(writer, ZONES, 0, "+s"), SKS_ERR_INVALID, "zone");
  sks_segment_writer_free(writer);
}

int main(void) {
  const char *keys[] = {"id"};
  for (uint32_t kind = SKS_INDEX_AUTO; kind <= SKS_INDEX_BLOOM; kind++) {
    /* With two values at most in a set, it is the key index that has to rule out 15. */
    sks_segment_options options = {.struct_size = sizeof options, .zone_count = ZONES, .key_columns = keys,
                                   .key_column_count = 1, .kind = kind, .max_values = 2};
    sks_segment_writer *writer;
    OK(sks_segment_writer_new(&options, &writer, &error));
    for (size_t zone = 0; zone < 3; zone++) OK(add_zone(writer, zone, zone, "+s"));
    OK(sks_segment_writer_write(writer, "segment", &error));
    sks_segment_writer_free(writer);
    OK(sks_segment_open("segment", &segment, &error));
    tests_of_one_column();
    trees();
    a_failed_prune_keeps_every_zone();
    sks_segment_free(segment);
  }
  misuse();
  a_refused_batch_poisons_the_writer();
  malformed_batches();
  uuids_as_text();
  puts("done");
  return 0;
}
