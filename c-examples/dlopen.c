/* Loads the library at run time, as a plug-in host would.
 *
 *   cc -std=c99 -Iinclude c-examples/dlopen.c -ldl -o dlopen
 *   ./dlopen target/release/libskipstone.so
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "skipstone.h"

static struct {
  sks_status (*make)(const sks_bloom_options *, sks_bloom **, sks_error *);
  sks_status (*insert)(sks_bloom *, const sks_keys *, sks_error *);
  sks_status (*probe)(const sks_bloom *, const sks_keys *, uint8_t *, sks_error *);
  void (*free)(sks_bloom *);
} bloom_api;

static void fail(const char *message) {
  fprintf(stderr, "%s\n", message);
  exit(1);
}

/* ISO C has no cast from an object pointer to a function pointer, so the address is copied. */
static void find(void *library, const char *name, void *function) {
  void *address = dlsym(library, name);
  if (!address) fail(dlerror());
  memcpy(function, &address, sizeof address);
}

int main(int argc, char **argv) {
  if (argc != 2) fail("usage: dlopen LIBRARY");
  void *library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
  if (!library) fail(dlerror());
  find(library, "sks_bloom_new", &bloom_api.make);
  find(library, "sks_bloom_insert", &bloom_api.insert);
  find(library, "sks_bloom_probe", &bloom_api.probe);
  find(library, "sks_bloom_free", &bloom_api.free);

  /* Four strings in Arrow's layout, of which the first two are inserted. */
  const char *text = "applepearplumfig";
  const int32_t offsets[] = {0, 5, 9, 13, 16};
  const sks_keys held = {.type = SKS_KEY_BYTES, .count = 2, .values = text, .offsets = offsets};
  const sks_keys asked = {.type = SKS_KEY_BYTES, .count = 4, .values = text, .offsets = offsets};

  sks_error error;
  sks_bloom *bloom;
  uint8_t maybe;
  if (bloom_api.make(NULL, &bloom, &error) != SKS_OK) fail(error.message);
  if (bloom_api.insert(bloom, &held, &error) != SKS_OK) fail(error.message);
  if (bloom_api.probe(bloom, &asked, &maybe, &error) != SKS_OK) fail(error.message);
  for (int key = 0; key < 4; key++) {
    const int len = offsets[key + 1] - offsets[key];
    printf("%.*s: %s\n", len, text + offsets[key], maybe >> key & 1 ? "maybe" : "absent");
  }
  bloom_api.free(bloom);
  return dlclose(library);
}
