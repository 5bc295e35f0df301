#include "run/call_tree.h"

/* Recursion through many lines can take a new path for each operation. */
#define MOST_NODES (1 << 16)

void neap_set_tracer(neap_context *context, neap_tracer *tracer) {
  context->tracer = tracer;
}

bool call_tree_open(call_tree *self) {
  return VECTOR_PUSH(self->nodes, (call_node){0});
}

void call_tree_close(call_tree *self) {
  for (size_t i = 0; i < self->nodes.count; i++) free(self->nodes.items[i].function);
  free(self->nodes.items);
}

static uint32_t line_at(neap_context *context, const char *file, int number) {
  static const char operation[] = "line"; /* sites compare its address */
  return file ? site_intern(&context->sites, operation, file, number) : 0;
}

static uint32_t line_of_site(neap_context *context, uint32_t id) {
  const site *at = site_at(&context->sites, id);
  return line_at(context, at->file, at->line);
}

/* Gives the caller itself if there can be no such node. */
static uint32_t child(call_tree *self, uint32_t caller, uint32_t line, bool may_be_left_out) {
  if (!line) return caller;
  uint32_t *bucket = &self->buckets[(caller * 31 + line) % COUNT_OF(self->buckets)];
  for (uint32_t id = *bucket; id; id = self->nodes.items[id].next)
    if (self->nodes.items[id].line == line && self->nodes.items[id].caller == caller) return id;
  if (may_be_left_out && self->nodes.count >= MOST_NODES) {
    self->is_full = true;
    return caller;
  }
  if (VECTOR_PUSH(self->nodes, (call_node){.line = line, .caller = caller, .next = *bucket}))
    return *bucket = (uint32_t)self->nodes.count - 1;
  self->failed = true;
  return caller;
}

static bool is_on_path(const call_tree *self, uint32_t id, uint32_t line) {
  while (id && self->nodes.items[id].line != line) id = self->nodes.items[id].caller;
  return id != 0;
}

static void name_function(call_tree *self, call_node *node, const char *function) {
  if (!function || node->function) return;
  node->function = strdup(function);
  self->failed |= !node->function;
}

/* A line that is among the callers twice, by recursion, is kept once. So depth adds no nodes. */
static uint32_t follow_trace(call_tree *self, neap_context *context, uint32_t site,
                             bool names_functions) {
  traced_line lines[TRACE_MOST_LINES];
  uint32_t id = 0;
  for (int i = context->tracer(context->host.data, names_functions, lines); i-- > 0;) {
    bool is_caller = i > 0;
    uint32_t line = is_caller || !site ? line_at(context, lines[i].file, lines[i].number)
                                       : line_of_site(context, site);
    if (is_caller && is_on_path(self, id, line)) continue;
    id = child(self, id, line, is_caller);
    if (self->nodes.items[id].line == line)
      name_function(self, &self->nodes.items[id], lines[i].function);
  }
  return id;
}

uint32_t call_tree_locate(call_tree *self, neap_context *context, uint32_t site) {
  if (!context->tracer)
    return call_tree_within(self, context, 0, site ? site : context_site(context, "profile"));
  size_t known = self->nodes.count;
  uint32_t id = follow_trace(self, context, site, false);
  return self->nodes.count == known ? id : follow_trace(self, context, site, true);
}

uint32_t call_tree_within(call_tree *self, neap_context *context, uint32_t caller, uint32_t site) {
  uint32_t line = line_of_site(context, site);
  return self->nodes.items[caller].line == line ? caller : child(self, caller, line, false);
}
