/* Turns each   __global__ void __launch_bounds__(N) name(const Arguments arguments)
 * into         void name(const Arguments &arguments)
 * so that no thread copies its arguments, and describes it to the driver in a standin_kernel. */
#include "compiler.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct text_span {
  const char *start, *end;
} text_span;

#define SPAN(span) (int)((span).end - (span).start), (span).start

typedef struct kernel_head {
  text_span bounds, name, parameter_type;
} kernel_head;

static bool is_word(char c) {
  return isalnum((unsigned char)c) || c == '_';
}

/* Skips white space and the preprocessor's line markers. */
static const char *skip_space(const char *text) {
  for (;; text++) {
    if (*text == '#') text += strcspn(text, "\n");
    if (!isspace((unsigned char)*text)) return text;
  }
}

static text_span next_word(const char *text) {
  text_span word = {skip_space(text), skip_space(text)};
  while (is_word(*word.end)) word.end++;
  return word;
}

static bool spells(text_span span, const char *word) {
  size_t length = strlen(word);
  return (size_t)(span.end - span.start) == length && memcmp(span.start, word, length) == 0;
}

/* What lies inside the parentheses that come next; a null start if none do. */
static text_span next_group(const char *text) {
  text = skip_space(text);
  if (*text != '(') return (text_span){0};
  int depth = 0;
  for (const char *end = text; *end; end++) {
    depth += (*end == '(') - (*end == ')');
    if (depth == 0) return (text_span){text + 1, end};
  }
  return (text_span){0};
}

/* `text` follows `__global__`. */
static bool parse_head(const char *text, kernel_head *head) {
  text_span result = next_word(text);
  if (!spells(result, "void")) return false;
  head->bounds = (text_span){text, text};
  head->name = next_word(result.end);
  if (spells(head->name, "__launch_bounds__")) {
    head->bounds = next_group(head->name.end);
    if (!head->bounds.start) return false;
    head->name = next_word(head->bounds.end + 1);
  }
  text_span type = next_group(head->name.end);
  if (!type.start) return false;
  while (isspace((unsigned char)type.end[-1])) type.end--;
  while (is_word(type.end[-1])) type.end--;
  head->parameter_type = type;
  return type.end > type.start;
}

static bool rewrite(const char *text, FILE *out, FILE *descriptions, FILE *log) {
  static const char marker[] = "__global__";
  for (const char *found; (found = strstr(text, marker));) {
    kernel_head head;
    if (!parse_head(found + strlen(marker), &head)) {
      fprintf(log, "the stand-in takes only kernels of one named parameter: %.120s\n", found);
      return false;
    }
    fprintf(out, "%.*svoid ", (int)(found - text), text);
    for (const char *c = found; c < head.name.start; c++)
      if (*c == '\n') fputc('\n', out);
    fprintf(out, "%.*s&", (int)(head.parameter_type.end - head.name.start), head.name.start);
    fprintf(descriptions,
            "extern \"C\" [[gnu::visibility(\"default\")]] const standin_kernel standin_kernel_%.*s"
            " = {(void (*)(const void *))%.*s, standin_argument_bytes(%.*s),"
            " standin_launch_bounds(%.*s)};\n",
            SPAN(head.name), SPAN(head.name), SPAN(head.name), SPAN(head.bounds));
    text = head.parameter_type.end;
  }
  return fputs(text, out) >= 0;
}

bool compiler_rewrite_kernels(const char *source, FILE *out, FILE *log) {
  char *text = NULL;
  size_t size;
  FILE *descriptions = open_memstream(&text, &size);
  if (!descriptions) return false;
  bool done = rewrite(source, out, descriptions, log);
  done = fclose(descriptions) == 0 && done && fputs(text, out) >= 0;
  free(text);
  return done;
}
