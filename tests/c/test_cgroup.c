/* The default memory limit, from a tree of files laid out as Linux's are. */
#include "base/numeric.h"
#include "run/cgroup.h"
#include "run/memory.h"
#include <ftw.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>

#include <cmocka.h>

#define OTHER_MOUNT "22 1 0:21 / /proc rw,nosuid shared:12 - proc proc rw\n"
#define UNIFIED_MOUNT "30 22 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"

static int make_root(void **state) {
  const char *folder = getenv("TMPDIR");
  char *root;
  if (asprintf(&root, "%s/neap-cgroup-XXXXXX", folder ? folder : "/tmp") < 0) return -1;
  *state = root;
  return mkdtemp(root) ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *walk) {
  (void)about, (void)kind, (void)walk;
  return remove(path);
}

static int remove_root(void **state) {
  int result = nftw(*state, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
  free(*state);
  return result;
}

static void put(const char *root, const char *name, const char *text) {
  char path[1024];
  snprintf(path, sizeof path, "%s/%s", root, name);
  for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));) {
    *slash = 0;
    mkdir(path, 0700);
    *slash = '/';
  }
  FILE *file = fopen(path, "w");
  assert_non_null(file);
  assert_true(fputs(text, file) >= 0);
  assert_int_equal(fclose(file), 0);
}

static void version_2_takes_the_least_on_the_way_up(void **state) {
  put(*state, "proc/self/mountinfo", OTHER_MOUNT UNIFIED_MOUNT);
  put(*state, "proc/self/cgroup", "0::/a/b:c/d\n");
  put(*state, "sys/fs/cgroup/a/b:c/d/memory.max", "max\n");
  put(*state, "sys/fs/cgroup/a/other/memory.max", "1\n");
  put(*state, "sys/fs/memory.max", "1\n");
  assert_int_equal(cgroup_memory_limit(*state), SIZE_MAX);
  put(*state, "sys/fs/cgroup/a/b:c/memory.max", "9000000000\n");
  assert_int_equal(cgroup_memory_limit(*state), 9000000000);
  put(*state, "sys/fs/cgroup/a/memory.max", "5000\n");
  assert_int_equal(cgroup_memory_limit(*state), 5000);
  put(*state, "sys/fs/cgroup/a/b:c/d/memory.max", "4000\n");
  assert_int_equal(cgroup_memory_limit(*state), 4000);
}

static void a_namespace_shows_its_group_as_the_root(void **state) {
  put(*state, "proc/self/mountinfo", UNIFIED_MOUNT);
  put(*state, "sys/fs/cgroup/memory.max", "7000\n");
  put(*state, "proc/self/cgroup", "0::/\n");
  assert_int_equal(cgroup_memory_limit(*state), 7000);
  put(*state, "proc/self/cgroup", "0::/../outside\n");
  assert_int_equal(cgroup_memory_limit(*state), SIZE_MAX);
}

static void version_1_with_a_subtree_mounted(void **state) {
  put(*state, "proc/self/mountinfo",
      UNIFIED_MOUNT
      "31 22 0:27 /box\\134x2d1 /v1/cpu ro - cgroup cgroup rw,cpu,cpuacct\n"
      "32 22 0:28 /box /v1/wrong ro - cgroup cgroup rw,memory\n"
      "33 22 0:28 /box\\134x2d1 /v1/my\\040memory ro master:9 - cgroup cgroup rw,blkio,memory\n");
  put(*state, "proc/self/cgroup",
      "5:cpu,cpuacct:/box\\x2d1\n4:blkio,memory:/box\\x2d1/job\n0::/\n");
  put(*state, "v1/cpu/memory.limit_in_bytes", "1\n");
  put(*state, "v1/wrong/memory.limit_in_bytes", "1\n");
  put(*state, "v1/my memory/memory.limit_in_bytes", "8000\n");
  put(*state, "v1/my memory/job/memory.limit_in_bytes", "9223372036854771712\n");
  assert_int_equal(cgroup_memory_limit(*state), 8000);
  put(*state, "v1/my memory/job/memory.limit_in_bytes", "6000\n");
  assert_int_equal(cgroup_memory_limit(*state), 6000);
}

static void missing_or_damaged_files_set_no_limit(void **state) {
  assert_int_equal(cgroup_memory_limit(*state), SIZE_MAX);
  put(*state, "proc/self/cgroup", "nonsense\n0:\n0::/a\n");
  assert_int_equal(cgroup_memory_limit(*state), SIZE_MAX);
  put(*state, "proc/self/mountinfo", "\n - \n1 2 - cgroup2 cgroup2 rw\n" UNIFIED_MOUNT);
  put(*state, "sys/fs/cgroup/a/memory.max", "");
  assert_int_equal(cgroup_memory_limit(*state), SIZE_MAX);
}

static void the_default_leaves_room_for_the_rest_of_the_process(void **state) {
  (void)state;
  assert_int_equal(memory_default_limit(16 * GIB, SIZE_MAX), 16 * GIB);
  assert_int_equal(memory_default_limit(16 * GIB, 32 * GIB), 16 * GIB);
  assert_int_equal(memory_default_limit(16 * GIB, GIB), GIB - 80 * MIB);
  assert_int_equal(memory_default_limit(16 * GIB, 128 * MIB), 96 * MIB);
}

#define IN_ROOT(test) cmocka_unit_test_setup_teardown(test, make_root, remove_root)

int main(void) {
  const struct CMUnitTest tests[] = {
      IN_ROOT(version_2_takes_the_least_on_the_way_up),
      IN_ROOT(a_namespace_shows_its_group_as_the_root), IN_ROOT(version_1_with_a_subtree_mounted),
      IN_ROOT(missing_or_damaged_files_set_no_limit),
      cmocka_unit_test(the_default_leaves_room_for_the_rest_of_the_process)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
