/* Device and page-locked memory, both from the host's heap, and the copies between them. */
#include "driver.h"

#include <limits.h>
#include <search.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

typedef enum memory_kind { MEMORY_DEVICE, MEMORY_PINNED, MEMORY_PAGEABLE } memory_kind;

typedef struct allocation {
  uintptr_t start;
  size_t bytes;
  memory_kind kind;
} allocation;

enum { ALIGNMENT = 256 };
static const size_t capacity = (size_t)4 << 30; /* of each kind */

static void *allocations; /* a tsearch tree */
static size_t used[MEMORY_PAGEABLE];

static char *pointer_to(CUdeviceptr address) {
  return (char *)(uintptr_t)address;
}

void memory_poison(void *address, size_t bytes) {
  size_t words = bytes / sizeof(wchar_t);
  wmemset(address, (wchar_t)0xfff5fff5, words);
  memset((wchar_t *)address + words, 0xff, bytes % sizeof(wchar_t));
}

/* Ranges that overlap compare equal, so that any byte finds its allocation. */
static int compare_ranges(const void *left, const void *right) {
  const allocation *a = left, *b = right;
  return (a->start >= b->start + b->bytes) - (b->start >= a->start + a->bytes);
}

static allocation *find(const void *address) {
  allocation byte = {.start = (uintptr_t)address, .bytes = 1};
  allocation **node = tfind(&byte, &allocations, compare_ranges);
  return node ? *node : NULL;
}

static bool holds(const allocation *owner, const void *address, size_t bytes) {
  return owner && bytes <= owner->start + owner->bytes - (uintptr_t)address;
}

bool standin_can_reach(const void *address, size_t bytes) {
  __attribute__((cleanup(driver_leave))) const CUresult entered = driver_enter();
  return entered == CUDA_SUCCESS && (bytes == 0 || holds(find(address), address, bytes));
}

/* ---- Allocation ---- */

static CUresult allocate(memory_kind kind, size_t bytes, void **address) {
  if (bytes == 0) return CUDA_ERROR_INVALID_VALUE;
  void *start;
  if (bytes > capacity - used[kind] || posix_memalign(&start, ALIGNMENT, bytes) != 0)
    return CUDA_ERROR_OUT_OF_MEMORY;
  allocation *record = malloc(sizeof *record);
  if (record) *record = (allocation){(uintptr_t)start, bytes, kind};
  if (!record || !tsearch(record, &allocations, compare_ranges)) {
    free(record);
    free(start);
    return CUDA_ERROR_OUT_OF_MEMORY;
  }
  memory_poison(start, bytes);
  used[kind] += bytes;
  *address = start;
  return CUDA_SUCCESS;
}

static CUresult release(memory_kind kind, void *address) {
  if (!address) return CUDA_SUCCESS;
  allocation *record = find(address);
  if (!record || record->start != (uintptr_t)address || record->kind != kind)
    return driver_refuse(CUDA_ERROR_INVALID_VALUE, "%p is not such an allocation", address);
  CUresult status = stream_drain_all();
  tdelete(record, &allocations, compare_ranges);
  used[kind] -= record->bytes;
  free(record);
  free(address);
  return status;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) {
  DRIVER_ENTER();
  void *start;
  CUresult status = allocate(MEMORY_DEVICE, bytes, &start);
  if (status == CUDA_SUCCESS) *address = (uintptr_t)start;
  return status;
}

CUresult cuMemFree(CUdeviceptr address) {
  DRIVER_ENTER();
  return release(MEMORY_DEVICE, pointer_to(address));
}

CUresult cuMemGetInfo(size_t *available, size_t *total) {
  DRIVER_ENTER();
  *available = capacity - used[MEMORY_DEVICE];
  *total = capacity;
  return CUDA_SUCCESS;
}

CUresult cuMemHostAlloc(void **address, size_t bytes, unsigned flags) {
  (void)flags;
  DRIVER_ENTER();
  return allocate(MEMORY_PINNED, bytes, address);
}

CUresult cuMemFreeHost(void *address) {
  DRIVER_ENTER();
  return release(MEMORY_PINNED, address);
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr *address, void *host, unsigned flags) {
  DRIVER_ENTER();
  const allocation *owner = find(host);
  if (flags != 0 || !owner || owner->kind != MEMORY_PINNED) return CUDA_ERROR_INVALID_VALUE;
  *address = (uintptr_t)host;
  return CUDA_SUCCESS;
}

static CUresult ask_pointer(void *value, CUpointer_attribute attribute, CUdeviceptr address) {
  DRIVER_ENTER();
  if (attribute != CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL)
    return driver_refuse(CUDA_ERROR_NOT_SUPPORTED, "pointer attribute %d is unknown", attribute);
  if (!find(pointer_to(address))) return CUDA_ERROR_INVALID_VALUE;
  *(int *)value = 0;
  return CUDA_SUCCESS;
}

/* Like the driver's, it needs no context to be current. */
CUresult cuPointerGetAttribute(void *value, CUpointer_attribute attribute, CUdeviceptr address) {
  CUcontext context;
  CUresult status = cuDevicePrimaryCtxRetain(&context, 0);
  if (status != CUDA_SUCCESS) return status;
  status = cuCtxPushCurrent(context);
  if (status == CUDA_SUCCESS) {
    status = ask_pointer(value, attribute, address);
    (void)cuCtxPopCurrent(NULL);
  }
  (void)cuDevicePrimaryCtxRelease(0);
  return status;
}

/* ---- Copies ---- */

typedef struct copy_side {
  char *start;
  size_t pitch;
  CUmemorytype type;
} copy_side;

typedef struct copy_work {
  stream_work work;
  copy_side to, from;
  size_t width, height;
  char staged[];
} copy_work;

static void copy_rows(copy_side to, copy_side from, size_t width, size_t height) {
  for (size_t row = 0; row < height; row++)
    memcpy(to.start + row * to.pitch, from.start + row * from.pitch, width);
}

static CUresult run_copy(stream_work *work) {
  const copy_work *copy = (copy_work *)work;
  copy_rows(copy->to, copy->from, copy->width, copy->height);
  return CUDA_SUCCESS;
}

static size_t span(copy_side side, size_t width, size_t height) {
  return (height - 1) * side.pitch + width;
}

static CUresult check_side(copy_side side, size_t width, size_t height) {
  const allocation *owner = find(side.start);
  size_t bytes = span(side, width, height);
  bool valid = owner ? holds(owner, side.start, bytes) : side.type != CU_MEMORYTYPE_DEVICE;
  if (owner && owner->kind == MEMORY_DEVICE && side.type == CU_MEMORYTYPE_HOST) valid = false;
  if (valid && side.start) return CUDA_SUCCESS;
  return driver_refuse(CUDA_ERROR_INVALID_VALUE, "%zu bytes at %p are not in one %s allocation",
                       bytes, (void *)side.start,
                       side.type == CU_MEMORYTYPE_HOST ? "host" : "device");
}

static bool rows_overlap(copy_side a, copy_side b, size_t width, size_t height) {
  for (size_t i = 0, j = 0; i < height && j < height;) {
    uintptr_t row_a = (uintptr_t)a.start + i * a.pitch, row_b = (uintptr_t)b.start + j * b.pitch;
    if (row_a + width <= row_b)
      i++;
    else if (row_b + width <= row_a)
      j++;
    else
      return true;
  }
  return false;
}

/* Like the real driver, reads a pageable source at once, and waits for a pageable target. */
static CUresult queue_copy(copy_side to, copy_side from, size_t width, size_t height,
                           CUstream stream) {
  if (width == 0 || height == 0) return CUDA_SUCCESS;
  CUresult status = check_side(to, width, height);
  if (status == CUDA_SUCCESS) status = check_side(from, width, height);
  if (status != CUDA_SUCCESS) return status;
  if (rows_overlap(to, from, width, height))
    return driver_refuse(CUDA_ERROR_INVALID_VALUE, "a copy overlaps its own source");

  bool staged = !find(from.start);
  copy_work *copy = malloc(sizeof *copy + (staged ? width * height : 0));
  if (!copy) return CUDA_ERROR_OUT_OF_MEMORY;
  *copy = (copy_work){{.run = run_copy}, to, from, width, height};
  if (staged) {
    copy->from = (copy_side){copy->staged, width, CU_MEMORYTYPE_HOST};
    copy_rows(copy->from, from, width, height);
  }
  status = stream_enqueue(stream, &copy->work);
  return status != CUDA_SUCCESS || find(to.start) ? status : stream_drain(stream);
}

static copy_side on_device(CUdeviceptr address) {
  return (copy_side){pointer_to(address), 0, CU_MEMORYTYPE_DEVICE};
}

static copy_side on_host(const void *address) {
  return (copy_side){(char *)address, 0, CU_MEMORYTYPE_HOST};
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes, CUstream stream) {
  DRIVER_ENTER();
  return queue_copy(on_device(to), on_host(from), bytes, 1, stream);
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream stream) {
  DRIVER_ENTER();
  return queue_copy(on_host(to), on_device(from), bytes, 1, stream);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  DRIVER_ENTER();
  return queue_copy(on_device(to), on_device(from), bytes, 1, stream);
}

static copy_side pitched(CUmemorytype type, const void *host, CUdeviceptr device, size_t pitch,
                         size_t x, size_t y) {
  char *start = type == CU_MEMORYTYPE_HOST ? (char *)host : pointer_to(device);
  return (copy_side){start + y * pitch + x, pitch, type};
}

static bool pitch_fits(copy_side side, size_t width) {
  return side.pitch >= width && side.pitch <= INT_MAX;
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D *copy, CUstream stream) {
  DRIVER_ENTER();
  copy_side to = pitched(copy->dstMemoryType, copy->dstHost, copy->dstDevice, copy->dstPitch,
                         copy->dstXInBytes, copy->dstY);
  copy_side from = pitched(copy->srcMemoryType, copy->srcHost, copy->srcDevice, copy->srcPitch,
                           copy->srcXInBytes, copy->srcY);
  size_t width = copy->WidthInBytes;
  if (!pitch_fits(to, width) || !pitch_fits(from, width))
    return driver_refuse(CUDA_ERROR_INVALID_VALUE, "pitches %zu and %zu for rows of %zu bytes",
                         to.pitch, from.pitch, width);
  return queue_copy(to, from, width, copy->Height, stream);
}

/* ---- Fills ---- */

typedef struct fill_work {
  stream_work work;
  char *start;
  size_t bytes;
  unsigned char value;
} fill_work;

static CUresult run_fill(stream_work *work) {
  const fill_work *fill = (fill_work *)work;
  memset(fill->start, fill->value, fill->bytes);
  return CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr address, unsigned char value, size_t bytes, CUstream stream) {
  DRIVER_ENTER();
  if (bytes == 0) return CUDA_SUCCESS;
  CUresult status = check_side(on_device(address), bytes, 1);
  if (status != CUDA_SUCCESS) return status;
  fill_work *fill = malloc(sizeof *fill);
  if (!fill) return CUDA_ERROR_OUT_OF_MEMORY;
  *fill = (fill_work){{.run = run_fill}, pointer_to(address), bytes, value};
  return stream_enqueue(stream, &fill->work);
}
