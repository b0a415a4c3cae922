#include "library.h"

#include "fmgr.h"

PG_MODULE_MAGIC;

static int error_code(sks_status status) {
  switch (status) {
    case SKS_ERR_INVALID: return ERRCODE_INVALID_PARAMETER_VALUE;
    case SKS_ERR_MISMATCH: return ERRCODE_DATATYPE_MISMATCH;
    case SKS_ERR_MEMORY: return ERRCODE_OUT_OF_MEMORY;
    case SKS_ERR_DAMAGED: return ERRCODE_INVALID_BINARY_REPRESENTATION;
    case SKS_ERR_UNSUPPORTED: return ERRCODE_FEATURE_NOT_SUPPORTED;
    default: return ERRCODE_INTERNAL_ERROR;
  }
}

void report_failure(sks_status status, const sks_error *error) {
  ereport(ERROR, errcode(error_code(status)), errmsg("%s", error->message));
}

void *allocate_owner(MemoryContext context, size_t size, MemoryContextCallbackFunction release) {
  MemoryContextCallback *callback = MemoryContextAllocZero(context, MAXALIGN(sizeof *callback) + size);
  callback->func = release;
  callback->arg = (char *)callback + MAXALIGN(sizeof *callback);
  MemoryContextRegisterResetCallback(context, callback);
  return callback->arg;
}
