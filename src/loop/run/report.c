#include "loop/run/report.h"
#include "loop/run/native.h"
#include "run/profile.h"

void neap_loop_note(neap_context *context, const char *file, int line, bool sometimes,
                    const char *why) {
  if (!loop_report_is_wanted(context)) return;
  loop_account account = {.site = loop_report_site(context, file, line)};
  if (why && context->profile) profile_enter_lua_loop(context, account.site);
  account.remarks[sometimes ? REMARK_GOES_BACK : REMARK_NOT_COMPILED] = why;
  loop_report_add(context, &account);
}

static uint32_t site_of_line(const compiled_loop *loop, int file, int line) {
  const loop_program *program = &loop->code.program;
  return loop_report_site(loop->context, file < program->file_count ? program->files[file] : NULL,
                          line);
}

static uint32_t site_of_first_loop(const compiled_loop *loop) {
  const loop_program *program = &loop->code.program;
  for (loop_value at = 1; at < program->instruction_count; at++) {
    const loop_instruction *head = &program->instructions[at];
    if (head->op == LOOP_LOOP && !(head->bits & LOOP_SWEEP))
      return site_of_line(loop, head->file, head->line);
  }
  return 0;
}

uint32_t report_site_of(const compiled_loop *loop, int region) {
  if (!loop->outline) return site_of_first_loop(loop);
  if (region >= loop->outline->region_count) return 0;
  return site_of_line(loop, loop->outline->regions[region].file,
                      loop->outline->regions[region].line);
}

void report_whole_run(const compiled_loop *loop) {
  if (loop->context->profile) profile_charge_loop(loop->context, true);
  loop_account account = {
      .site = report_site_of(loop, 0), .is_compiled = true, .was_one_kernel = true, .entries = 1};
  loop_report_add(loop->context, &account);
}

void report_enter(const compiled_loop *loop) {
  profile_enter(loop->context, report_site_of(loop, 0));
}

void report_begin_run(compiled_loop *loop) {
  if (loop->context->profile) profile_charge_loop(loop->context, false);
  for (int i = 0; i < loop->outline->region_count; i++)
    loop->notes[i].reported = *regions_record(loop->regions, i);
}

/* Puts the array's name for any %s. The words may be NULL. */
static text describe(const compiled_loop *loop, const char *words, int array) {
  text out = {0};
  const char *gap = words ? strstr(words, "%s") : NULL;
  if (gap) {
    const char *name = loop->code.program.arrays[array].name;
    text_add(&out, "%.*s%s%s", (int)(gap - words), words, name ? name : "an array", gap + 2);
  } else if (words) {
    text_add(&out, "%s", words);
  }
  return out;
}

#define WORDS(id, words) words,
static const char *const decline_words[] = {DECLINES(WORDS)};
static const char *const cpu_reason_words[] = {CPU_REASONS(WORDS)};

void report_decline(const compiled_loop *loop) {
  decline why = loop->residence.declined;
  text words = describe(loop, decline_words[why.id], why.array);
  loop_account account = {.site = report_site_of(loop, 0),
                          .remarks[REMARK_GOES_BACK] = words.characters.items};
  if (words.characters.items) loop_report_add(loop->context, &account);
  free(words.characters.items);
}

/* Gives whether it has run in parallel, and so taken the loops within it along. */
static bool report_region(const compiled_loop *loop, int region) {
  const region_record *now = regions_record(loop->regions, region);
  const region_notes *notes = &loop->notes[region];
  loop_account account = {.site = report_site_of(loop, region),
                          .is_compiled = true,
                          .entries = region == 0,
                          .threaded_runs = now->cpu_runs - notes->reported.cpu_runs,
                          .gpu_runs = now->gpu_runs - notes->reported.gpu_runs,
                          .threads = regions_threads(loop->regions)};
  bool is_parallel = account.threaded_runs || account.gpu_runs;
  const loop_obstacle *obstacle = &loop->outline->regions[region].obstacle;
  if (!obstacle->id) obstacle = &now->obstacle;
  text serial = {0}, on_cpu = {0};
  if (!is_parallel && obstacle->id) loop_obstacle_describe(obstacle, &serial);
  if (account.threaded_runs || notes->shuns_gpu)
    on_cpu = describe(loop, cpu_reason_words[notes->cpu_reason.id], notes->cpu_reason.array);
  account.was_native = !is_parallel && loop->run.is_native;
  account.was_interpreted = !is_parallel && !loop->run.is_native;
  account.remarks[REMARK_NOT_PARALLEL] = serial.characters.items;
  account.remarks[REMARK_NOT_ON_GPU] = on_cpu.characters.items;
  if (region == 0 && !account.gpu_runs)
    account.remarks[REMARK_NOT_NATIVE] = loop->may_run_programs
                                             ? native_obstacle(loop->context)
                                             : "the host forbids running programs, such as `cc`";
  loop_report_add(loop->context, &account);
  free(serial.characters.items);
  free(on_cpu.characters.items);
  return is_parallel;
}

void report_end_run(compiled_loop *loop) {
  if (loop->context->profile) profile_charge_loop(loop->context, true);
  const loop_region *regions = loop->outline->regions;
  loop_value covered = 0; /* the end of the latest that ran in parallel */
  for (int i = 0; i < loop->outline->region_count; i++)
    if (regions[i].first > covered &&
        !(loop->code.program.instructions[regions[i].first].bits & LOOP_SWEEP) &&
        report_region(loop, i))
      covered = regions[i].end;
}
