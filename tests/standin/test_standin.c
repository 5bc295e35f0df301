/* The stand-in must run right kernels rightly, and expose wrong ones. */
#include "standin.h"

#include <math.h>
#include <nvrtc.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define OK(call) assert_int_equal(call, 0)

enum { OUT_COUNT = 4096 };

static CUstream stream;
static CUmodule module;
static int *out; /* page-locked, and zero when a test starts */

static int open_context(void **state) {
  (void)state;
  CUcontext context;
  OK(cuInit(0));
  OK(cuDevicePrimaryCtxRetain(&context, 0));
  OK(cuCtxPushCurrent(context));
  OK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  OK(cuMemHostAlloc((void **)&out, OUT_COUNT * sizeof *out, CU_MEMHOSTALLOC_DEVICEMAP));
  memset(out, 0, OUT_COUNT * sizeof *out);
  return 0;
}

/* After a kernel has failed, only the last two calls succeed. */
static int close_context(void **state) {
  (void)state;
  if (module) cuModuleUnload(module);
  module = NULL;
  cuMemFreeHost(out);
  cuStreamDestroy(stream);
  OK(cuCtxPopCurrent(NULL));
  OK(cuDevicePrimaryCtxRelease(0));
  return 0;
}

static nvrtcResult compile(const char *body, nvrtcProgram *program) {
  const char *header = "struct Arguments { int *out; };", *name = "kernels/arguments.h";
  const char *option = "--gpu-architecture=sm_90";
  char source[2048];
  snprintf(source, sizeof source,
           "#include \"kernels/arguments.h\"\n"
           "extern \"C\" __global__ void __launch_bounds__(256)\n"
           "kernel(const __grid_constant__ Arguments arguments) {\n"
           "  int *out = arguments.out;\n"
           "  const int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;\n"
           "  %s\n"
           "}\n",
           body);
  OK(nvrtcCreateProgram(program, source, "test.cu", 1, &header, &name));
  return nvrtcCompileProgram(*program, 1, &option);
}

static CUfunction load(const char *body) {
  nvrtcProgram program;
  size_t size;
  OK(compile(body, &program));
  OK(nvrtcGetCUBINSize(program, &size));
  char *image = test_malloc(size);
  OK(nvrtcGetCUBIN(program, image));
  OK(nvrtcDestroyProgram(&program));
  OK(cuModuleLoadData(&module, image));
  test_free(image);
  CUfunction function;
  OK(cuModuleGetFunction(&function, module, "kernel"));
  return function;
}

static CUresult launch(CUfunction function, unsigned blocks, unsigned threads) {
  return cuLaunchKernel(function, blocks, 1, 1, threads, 1, 1, 0, stream, (void *[]){&out}, NULL);
}

static CUresult run(const char *body, unsigned blocks, unsigned threads) {
  OK(launch(load(body), blocks, threads));
  return cuStreamSynchronize(stream);
}

static void work_runs_only_when_waited_for(void **state) {
  (void)state;
  CUfunction count = load("atomicAdd(out, 1);");
  CUevent event;
  OK(cuEventCreate(&event, 0));
  OK(launch(count, 6, 100));
  OK(cuEventRecord(event, stream));
  OK(launch(count, 1, 1));
  assert_int_equal(out[0], 0);
  OK(cuEventSynchronize(event));
  assert_int_equal(out[0], 600);
  assert_int_equal(cuStreamQuery(stream), CUDA_ERROR_NOT_READY);
  OK(cuStreamQuery(stream));
  assert_int_equal(out[0], 601);
  OK(cuEventDestroy(event));
  assert_int_equal(launch(count, 1, 257), CUDA_ERROR_INVALID_VALUE);
}

static void barriers_order_shared_memory(void **state) {
  (void)state;
  OK(run("__shared__ int s[200]; if (t >= 200) return;"
         "s[t] = i; int any = __syncthreads_or(t == 7); out[i] = s[199 - t] + any;",
         3, 256));
  for (int i = 0; i < 3 * 256; i++)
    assert_int_equal(out[i], i % 256 < 200 ? i / 256 * 256 + 200 - i % 256 : 0);
}

static void a_missing_barrier_shows(void **state) {
  (void)state;
  OK(run("__shared__ int s[256]; s[t] = 1; atomicAdd(out, t == 0 || s[t - 1] == 1);", 1, 256));
  assert_in_range(out[0], 1, 255);
}

static void warps_exchange_values(void **state) {
  (void)state;
  OK(run("double sum = t; for (int by = 16; by; by /= 2) sum += __shfl_xor_sync(~0u, sum, by);"
         "out += 6 * t; out[0] = sum; out[1] = __shfl_up_sync(~0u, t, 3, 8);"
         "out[2] = __shfl_down_sync(~0u, t, 3); out[3] = __shfl_sync(~0u, t, 5, 16);"
         "out[4] = __match_any_sync(~0u, t % 32 / 4);"
         "if (t % 2) out[5] = __ballot_sync(0xaaaaaaaa, t % 32 < 4);",
         1, 64));
  for (int t = 0; t < 64; t++) {
    int expected[] = {t < 32 ? 496 : 1520, t % 8 < 3 ? t : t - 3,           t % 32 > 28 ? t : t + 3,
                      t / 16 * 16 + 5,     (int)(0xfU << (t % 32 / 4 * 4)), t % 2 * 0xa};
    assert_memory_equal(&out[(size_t)t * 6], expected, sizeof expected);
  }
}

static const char grid_barrier[] =
    "__shared__ int mine; if (t == 0) { mine = 10 * blockIdx.x; atomicAdd(out, 1);"
    "  while (*(volatile int *)out < gridDim.x) __nanosleep(20); }"
    "__syncthreads(); out[1 + i] = mine + out[0];";

static void cooperative_blocks_run_together(void **state) {
  (void)state;
  CUfunction kernel = load(grid_barrier);
  void *parameters[] = {&out};
  assert_int_equal(cuLaunchCooperativeKernel(kernel, 5, 1, 1, 64, 1, 1, 0, stream, parameters),
                   CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
  OK(cuLaunchCooperativeKernel(kernel, 4, 1, 1, 64, 1, 1, 0, stream, parameters));
  OK(cuStreamSynchronize(stream));
  for (int i = 0; i < 4 * 64; i++) assert_int_equal(out[1 + i], i / 64 * 10 + 4);
}

static void a_grid_barrier_needs_a_cooperative_launch(void **state) {
  (void)state;
  assert_int_equal(run(grid_barrier, 2, 64), CUDA_ERROR_LAUNCH_TIMEOUT);
}

static void a_deadlock_fails_the_launch(void **state) {
  (void)state;
  assert_int_equal(run("if (t) __syncthreads(); else __syncwarp();", 1, 32),
                   CUDA_ERROR_LAUNCH_TIMEOUT);
}

static void misalignment_fails_the_context(void **state) {
  (void)state;
  assert_int_equal(run("__stcs((uint4 *)(out + 2), make_uint4(1, 2, 3, 4));", 1, 1),
                   CUDA_ERROR_MISALIGNED_ADDRESS);
  assert_int_equal(standin_drain(), CUDA_ERROR_MISALIGNED_ADDRESS);
}

static void mathematics_follows_the_argument_type(void **state) {
  (void)state;
  OK(run("float x = t + 2; out[0] = sizeof exp(x); out[1] = sizeof pow(x, x);"
         "out[2] = sizeof sqrt(double(x)); out[3] = __float_as_int(log(x));"
         "out[4] = min(x, __int_as_float(0x7fc00000));",
         1, 1));
  int expected[] = {4, 4, 8, 0x3f317218, 2};
  assert_memory_equal(out, expected, sizeof expected);
}

static void memory_is_finite_poisoned_and_checked(void **state) {
  (void)state;
  CUdeviceptr device;
  size_t available, total;
  OK(cuMemGetInfo(&available, &total));
  assert_int_equal(cuMemAlloc(&device, available + 1), CUDA_ERROR_OUT_OF_MEMORY);
  OK(cuMemAlloc(&device, 64));
  assert_int_equal(device % 256, 0);
  double fresh;
  OK(cuMemcpyDtoHAsync(&fresh, device, sizeof fresh, stream));
  assert_true(isnan(fresh));
  assert_int_equal(cuMemsetD8Async(device + 1, 0, 64, stream), CUDA_ERROR_INVALID_VALUE);
  assert_int_equal(cuMemcpyDtoDAsync(device, device + 8, 9, stream), CUDA_ERROR_INVALID_VALUE);
  OK(cuMemFree(device));
  assert_int_equal(cuMemFree(device), CUDA_ERROR_INVALID_VALUE);
}

static void only_pageable_sources_are_read_at_once(void **state) {
  (void)state;
  CUdeviceptr device;
  OK(cuMemAlloc(&device, 3 * sizeof(int)));
  int pageable[] = {1, 2, 3}, back[3];
  CUDA_MEMCPY2D rows = {.srcMemoryType = CU_MEMORYTYPE_HOST,
                        .srcHost = pageable,
                        .srcPitch = 2 * sizeof(int),
                        .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                        .dstDevice = device,
                        .dstPitch = sizeof(int),
                        .WidthInBytes = sizeof(int),
                        .Height = 2};
  OK(cuMemcpy2DAsync(&rows, stream));
  OK(cuMemcpyHtoDAsync(device + 2 * sizeof(int), out, sizeof(int), stream));
  pageable[0] = out[0] = 9;
  OK(cuMemcpyDtoHAsync(back, device, sizeof back, stream));
  assert_memory_equal(back, ((int[]){1, 3, 9}), sizeof back);
  OK(cuMemFree(device));
}

static void calls_need_a_current_context(void **state) {
  (void)state;
  CUcontext context;
  OK(cuCtxPopCurrent(&context));
  assert_int_equal(cuStreamSynchronize(stream), CUDA_ERROR_INVALID_CONTEXT);
  OK(cuCtxSetCurrent(context));
  OK(cuStreamSynchronize(stream));
}

static void assert_refused(const char *body, const char *reason) {
  nvrtcProgram program;
  size_t size;
  assert_int_equal(compile(body, &program), NVRTC_ERROR_COMPILATION);
  OK(nvrtcGetProgramLogSize(program, &size));
  char *log = test_malloc(size);
  OK(nvrtcGetProgramLog(program, log));
  assert_non_null(strstr(log, reason));
  test_free(log);
  OK(nvrtcDestroyProgram(&program));
}

static void both_compilers_can_refuse(void **state) {
  (void)state;
  OK(setenv("NEAP_STANDIN_REAL_NVRTC", "0", 1));
  assert_refused("undeclared = 1;", "kernel.cu:6");
  OK(setenv("NEAP_STANDIN_REAL_NVRTC", "1", 1));
  assert_refused("__shared__ volatile int s[20000]; s[t] = 1; out[0] = s[i];", "shared data");
}

static void the_oldest_nvrtc_and_gpu_can_refuse(void **state) {
  (void)state;
  if (!getenv("NEAP_TEST_OLDEST_NVRTC")) skip();
  OK(setenv("NEAP_STANDIN_REAL_NVRTC", "1", 1));
  assert_refused("\n#if __CUDA_ARCH__ == 700\n#error\n#endif\n", "NVRTC 12.0 says");
  assert_refused("\n#if __CUDA_ARCH__ == 900\n#error installed\n#endif\n", "installed");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, open_context, close_context)

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(work_runs_only_when_waited_for),
      TEST(barriers_order_shared_memory),
      TEST(a_missing_barrier_shows),
      TEST(warps_exchange_values),
      TEST(cooperative_blocks_run_together),
      TEST(a_grid_barrier_needs_a_cooperative_launch),
      TEST(a_deadlock_fails_the_launch),
      TEST(misalignment_fails_the_context),
      TEST(mathematics_follows_the_argument_type),
      TEST(memory_is_finite_poisoned_and_checked),
      TEST(only_pageable_sources_are_read_at_once),
      TEST(calls_need_a_current_context),
      TEST(both_compilers_can_refuse),
      TEST(the_oldest_nvrtc_and_gpu_can_refuse),
  };
  unsetenv("NEAP_STANDIN_SANITIZE"); /* a sanitizer would end the process at the first fault */
  return cmocka_run_group_tests(tests, NULL, NULL);
}
