/* A CUDA host that shares a device buffer and a stream with a script. It skips unless neap_open
 * finds a GPU or the stand-in. The host's stream is kept busy, so that a missing wait shows. */
#include "host/dlpack.h"
#include "lua_hosting.h"

#ifdef NEAP_WITH_CUDA
#include "base/library.h"
#include "cuda/driver.h"

#define assert_cuda(function, ...) assert_int_equal(cu.function(__VA_ARGS__), CUDA_SUCCESS)
#define BYTES 1000

static cuda_driver cu;

typedef struct host {
  lua_State *L;
  neap_context *context;
  CUdevice device;
  CUstream stream;
  CUdeviceptr buffer, ballast;
  size_t ballast_bytes;
  uint8_t *seen; /* page-locked */
  int releases;
} host;

static int open_host(void **state) {
  static const char *const names[] = {DRIVER_FUNCTIONS(LIBRARY_NAME)};
  static host one;
  one = (host){.L = open_sandbox(NULL)};
  *state = &one;
  one.context = neap_lua_context(one.L);
  if (neap_default_device(one.context) != NEAP_CUDA) return 0;
  assert_ok(library_open((char[MESSAGE_SIZE]){0}, "libcuda.so.1", NULL, names, COUNT(names), &cu));
  CUcontext primary;
  assert_cuda(cuDeviceGet, &one.device, 0);
  assert_cuda(cuDevicePrimaryCtxRetain, &primary, one.device);
  assert_cuda(cuCtxPushCurrent, primary);
  assert_cuda(cuStreamCreate, &one.stream, CU_STREAM_NON_BLOCKING);
  one.ballast_bytes = getenv("NEAP_TEST_STANDIN") ? BYTES : (size_t)256 << 20;
  assert_cuda(cuMemAlloc, &one.ballast, one.ballast_bytes);
  assert_cuda(cuMemAlloc, &one.buffer, BYTES);
  assert_cuda(cuMemHostAlloc, (void **)&one.seen, BYTES, 0);
  return 0;
}

static int close_host(void **state) {
  host *self = *state;
  lua_close(self->L);
  if (!self->stream) return 0;
  assert_cuda(cuStreamDestroy, self->stream);
  assert_cuda(cuMemFree, self->ballast);
  assert_cuda(cuMemFree, self->buffer);
  assert_cuda(cuMemFreeHost, self->seen);
  assert_cuda(cuCtxPopCurrent, &(CUcontext){0});
  assert_cuda(cuDevicePrimaryCtxRelease, self->device);
  return 0;
}

static host *host_or_skip(void **state) {
  host *self = *state;
  if (!self->stream) skip();
  return self;
}

static void dawdle(const host *self) {
  for (int i = 0; i < 20; i++)
    assert_cuda(cuMemsetD8Async, self->ballast, 0, self->ballast_bytes, self->stream);
}

static void count_release(void *owner) {
  ((host *)owner)->releases++;
}

static void share_buffer(host *self) {
  neap_wrap_options options = {.release = count_release, .owner = self};
  assert_ok(neap_wrap(self->context, &(neap_spec){1, {BYTES}, NEAP_UINT8, NEAP_CUDA},
                      (void *)(uintptr_t)self->buffer, &options, neap_lua_new_array(self->L)));
  lua_setglobal(self->L, "x");
}

static void download(host *self, CUdeviceptr source) {
  assert_cuda(cuMemcpyDtoHAsync, self->seen, source, BYTES, self->stream);
  assert_cuda(cuStreamSynchronize, self->stream);
}

static void frames_pass_between_streams_with_no_wait(void **state) {
  host *self = host_or_skip(state);
  share_buffer(self);
  for (int frame = 1; frame <= 4; frame++) {
    dawdle(self);
    assert_cuda(cuMemsetD8Async, self->buffer, frame, BYTES, self->stream);
    assert_ok(neap_take_from_stream(self->context, self->stream));
    run(self->L, "x:set(x * 3); x[2] = 99");
    assert_ok(neap_hand_to_stream(self->context, self->stream));
    download(self, self->buffer);
    for (int i = 0; i < BYTES; i++) assert_int_equal(self->seen[i], i == 1 ? 99 : 3 * frame);
  }
  neap_stats stats = neap_get_stats(self->context);
  assert_int_equal(stats.syncs + stats.copies, 0);
}

static void element_reads_see_each_frame(void **state) {
  host *self = host_or_skip(state);
  share_buffer(self);
  for (int frame = 1; frame <= 4; frame++) {
    assert_cuda(cuMemsetD8Async, self->buffer, frame, BYTES, self->stream);
    assert_cuda(cuStreamSynchronize, self->stream);
    run(self->L, "return x[5]");
    assert_int_equal(lua_tointeger(self->L, -1), frame);
    assert_ok(frame % 2 ? neap_sync(self->context)
                        : neap_hand_to_stream(self->context, self->stream));
  }
}

/* A reduction also posts its result to the host, and that copy goes stale. */
static void the_host_overwrites_a_reduction(void **state) {
  host *self = host_or_skip(state);
  run(self->L, "return np.range(1, 100):sum()");
  const neap_array *sum = neap_lua_check_array(self->L, -1);
  void *data = NULL;
  assert_ok(neap_data(sum, NULL, &data));
  assert_cuda(cuMemsetD8Async, (uintptr_t)data, 0xff, sizeof(int64_t), self->stream);
  assert_cuda(cuStreamSynchronize, self->stream);
  assert_holds(sum, -1);
}

static void release_follows_the_last_kernel(void **state) {
  host *self = host_or_skip(state);
  share_buffer(self);
  dawdle(self);
  assert_ok(neap_take_from_stream(self->context, self->stream));
  run(self->L, "x:set(7); x:free()");
  assert_int_equal(self->releases, 0);
  while (!self->releases) assert_ok(neap_hand_to_stream(self->context, NULL));
  download(self, self->buffer);
  assert_int_equal(self->seen[BYTES - 1], 7);
  assert_int_equal(self->releases, 1);
}

static void a_deleted_tensor_is_not_reused_under_its_consumer(void **state) {
  host *self = host_or_skip(state);
  run(self->L, "x = np.full({1000}, 5, 'uint8'); return x");
  dlpack_versioned *tensor = NULL;
  assert_ok(neap_to_dlpack(neap_lua_check_array(self->L, -1), self->stream, &tensor));
  dawdle(self);
  assert_cuda(cuMemcpyDtoHAsync, self->seen, (uintptr_t)tensor->tensor.data, BYTES, self->stream);
  tensor->deleter(tensor);
  run(self->L, "x:free(); np.sync(); y = np.full({1000}, 6, 'uint8'); np.sync()");
  assert_cuda(cuStreamSynchronize, self->stream);
  assert_int_equal(self->seen[0], 5);
}

static void memory_that_is_not_on_the_gpu_is_refused(void **state) {
  host *self = host_or_skip(state);
  neap_array *x = NULL;
  assert_int_equal(neap_wrap(self->context,
                             &(neap_spec){1, {(int64_t)1 << 46}, NEAP_UINT8, NEAP_CUDA},
                             (void *)(uintptr_t)self->buffer, NULL, &x),
                   NEAP_ERROR_ARGUMENT);
  assert_contains(neap_message(self->context), "not all in the memory of cuda:0");
}

#define WITH_HOST(test) cmocka_unit_test_setup_teardown(test, open_host, close_host)

int main(void) {
  const struct CMUnitTest tests[] = {
      WITH_HOST(frames_pass_between_streams_with_no_wait),
      WITH_HOST(element_reads_see_each_frame),
      WITH_HOST(the_host_overwrites_a_reduction),
      WITH_HOST(release_follows_the_last_kernel),
      WITH_HOST(a_deleted_tensor_is_not_reused_under_its_consumer),
      WITH_HOST(memory_that_is_not_on_the_gpu_is_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

#else
#include "without_cuda.h"
#endif
