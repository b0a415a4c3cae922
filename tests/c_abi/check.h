/* Assertions for the C tests. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "skipstone.h"

static sks_error error;

#define CHECK(condition)                                                                         \
  do {                                                                                           \
    if (!(condition)) {                                                                          \
      fprintf(stderr, "line %d: %s (last message: %s)\n", __LINE__, #condition, error.message); \
      exit(1);                                                                                   \
    }                                                                                            \
  } while (0)

#define OK(call) CHECK((call) == SKS_OK)

/* The call gives this status, and a message with these words. */
#define FAILS(call, status, words) CHECK((error.message[0] = 0, (call) == (status)) && strstr(error.message, words))

#define KEYS(key_type, array) (&(sks_keys){.type = key_type, .count = sizeof array / sizeof *array, .values = array})
