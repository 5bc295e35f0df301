#include "host/context.h"
#include "base/numeric.h"
#include "loop/run/native.h"
#include "run/branch.h"
#include "run/debug.h"
#include "run/element_cache.h"
#include "run/flush.h"
#include "run/share.h"
#include <ctype.h>
#include <sys/random.h>
#include <time.h>

#define MAX_THREADS 1024

static const char *setting(const char *given, const char *variable) {
  const char *value = given ? given : secure_getenv(variable);
  return value && (given || *value) ? value : NULL;
}

static neap_status parse_device(neap_context *context, const char *text) {
  if (!text || strcmp(text, "auto") == 0) return NEAP_OK;
  context->default_device = strcmp(text, "cpu") == 0 ? NEAP_CPU : NEAP_CUDA;
  if (context->default_device == NEAP_CPU || strcmp(text, "cuda") == 0) return NEAP_OK;
  if (strncmp(text, "cuda:", 5) == 0 && isdigit((unsigned char)text[5])) {
    char *end;
    context->gpu.ordinal = (int)lesser(strtol(text + 5, &end, 10), INT32_MAX);
    context->gpu.is_named = true;
    if (!*end) return NEAP_OK;
  }
  return context_fail(context, NEAP_ERROR_ARGUMENT,
                      "unknown device '%s'; use auto, cpu, cuda or cuda:N", text);
}

/* By hand, since strtod would follow the host's locale. */
static neap_status parse_memory_limit(neap_context *context, const char *text) {
  if (!text) return NEAP_OK;
  const char *at = text, *units = "KMGT";
  double bytes = 0, place = 1;
  while (isdigit((unsigned char)*at)) bytes = 10 * bytes + (*at++ - '0');
  if (*at == '.')
    while (isdigit((unsigned char)*++at)) bytes += (place /= 10) * (*at - '0');
  const char *unit = *at ? strchr(units, toupper((unsigned char)*at)) : NULL;
  if (unit) {
    bytes *= (double)(KIB << 10 * (unit - units));
    at += at[1] == 'i' ? 2 : 1;
  }
  if (*at == 'B' || *at == 'b') at++;
  if (*at || bytes < 1 || bytes > 0x1p62)
    return context_fail(context, NEAP_ERROR_ARGUMENT,
                        "bad memory limit '%s'; give bytes, or a size such as 512M or 1.5G", text);
  context->memory_limit = (size_t)bytes;
  return NEAP_OK;
}

/* A variable that lists some of `names`, with commas. Each sets the bit of its place in `names`. */
static neap_status parse_names(neap_context *context, const char *variable, const char *noun,
                               const char *const *names, unsigned *bits) {
  for (const char *text = setting(NULL, variable); text && *text;) {
    size_t length = strcspn(text, ",");
    int i = 0;
    while (names[i] && (strlen(names[i]) != length || strncmp(names[i], text, length) != 0)) i++;
    if (!names[i])
      return context_fail(context, NEAP_ERROR_ARGUMENT, "%s: no %s is called '%.*s'", variable,
                          noun, (int)length, text);
    *bits |= 1U << i;
    text += length + (text[length] == ',');
  }
  return NEAP_OK;
}

static neap_status parse_debugging(neap_context *context) {
#define PASS_NAME(id, name) name,
  static const char *const passes[] = {PASSES(PASS_NAME) NULL};
  static const char *const options[] = {DEBUG_NAMES, NULL};
  neap_status status =
      parse_names(context, "NEAP_DISABLE", "pass", passes, &context->settings.disabled);
  return status ? status : parse_names(context, "NEAP_DEBUG", "option", options, &context->debug);
}

static neap_status configure(neap_context *context, const neap_options *options) {
  if (options->threads < 0 || options->threads > MAX_THREADS)
    return context_fail(context, NEAP_ERROR_ARGUMENT, "%d threads asked for; use 1 to %d",
                        options->threads, MAX_THREADS);
  for (int i = 0; i < COUNT_OF(options->reserved); i++)
    if (options->reserved[i])
      return context_fail(context, NEAP_ERROR_ARGUMENT,
                          "an option is set that neap " NEAP_VERSION " does not know");
  context->settings.threads = options->threads;
  context->eager = options->eager;
  const char *cache_dir = setting(options->cache_dir, "NEAP_CACHE_DIR");
  context->settings.cache_dir = cache_dir ? strdup(cache_dir) : NULL;
  if (cache_dir && !context->settings.cache_dir) return context_out_of_memory(context);
  neap_status status = parse_device(context, setting(options->device, "NEAP_DEVICE"));
  if (status) return status;
  status = parse_memory_limit(context, setting(options->memory_limit, "NEAP_MEMORY_LIMIT"));
  return status ? status : parse_debugging(context);
}

static uint64_t system_seed(void) {
  uint64_t seed;
  if (getrandom(&seed, sizeof seed, GRND_NONBLOCK) == sizeof seed) return seed;
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  return ((uint64_t)now.tv_sec << 30 | (uint64_t)now.tv_nsec) ^ (uintptr_t)&now;
}

const char *neap_version(void) {
  return NEAP_VERSION;
}

neap_status neap_open(const neap_options *options, neap_context **out) {
  neap_context *context = *out = calloc(1, sizeof *context);
  if (!context) return NEAP_ERROR_MEMORY;
  context->handles.object_size = sizeof(neap_array);
  context->buffers.object_size = sizeof(buffer);
  context->generator.seed = system_seed();
  neap_status status = configure(context, options ? options : &(neap_options){0});
  if (status) return status;
  if (!tape_open(&context->tape) || !history_open(&context->history) ||
      !roller_open(&context->roller))
    return context_out_of_memory(context);
  status = context_open_cpu(context);
  if (status) return status;
  return context->default_device == NEAP_CUDA ? context_need_gpu(context) : NEAP_OK;
}

void neap_close(neap_context *context) {
  if (!context) return;
  context->in_finalizer = NULL;
  branch_follow_host(context);
  while (context->branch) {
    branch *open = context->branch;
    context->branch = open->outer;
    free(open);
  }
  /* Nobody is left to hear of a failure, but stores must reach shared memory, and copies must not
   * outlast theirs. */
  context->host = (neap_host){0};
  context->interrupted = false;
  if (share_any(context)) (void)neap_sync(context);
  if (context->cuda) (void)context->cuda->table->wait(context->cuda, false);
  native_close(context);
  element_cache_free_all(context);
  run_close(context);
  if (share_close(context)) context_free(context);
}

void context_free(neap_context *context) {
  pool_close(&context->host_pool);
  pool_close(&context->pinned_pool);
  pool_close(&context->cuda_pool);
  if (context->cuda) context->cuda->table->close(context->cuda);
  if (context->cpu) context->cpu->table->close(context->cpu);
  tape_close(&context->tape);
  failure_close(context);
  site_table_close(&context->sites);
  recycler_close(&context->handles);
  recycler_close(&context->buffers);
  free(context->settings.cache_dir);
  free(context->profiled);
  free(context->info);
  free(context);
}

const char *neap_message(const neap_context *context) {
  return context ? context->message : "out of host memory";
}

neap_stats neap_get_stats(const neap_context *context) {
  neap_stats stats = context->stats;
  stats.bytes_borrowed = share_borrowed_bytes(context);
  return stats;
}

void neap_set_host(neap_context *context, const neap_host *host) {
  context->host = host ? *host : (neap_host){0};
  context->tracer = NULL;
}

neap_generator *neap_default_generator(neap_context *context) {
  return &context->generator;
}
