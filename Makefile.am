ACLOCAL_AMFLAGS = -I build-aux

AM_CPPFLAGS = -D_GNU_SOURCE -include config.h -I$(srcdir)/src -I$(srcdir) \
  $(LUA_CFLAGS) $(SLEEF_CFLAGS) $(XXHASH_CFLAGS) $(OPENBLAS_CFLAGS) $(LIBZIP_CFLAGS) \
  $(JANSSON_CFLAGS) $(LIBEDIT_CFLAGS) $(CUDA_CPPFLAGS)
# Contraction into FMA would make results depend on the instruction set and on fusion.
AM_CFLAGS = -std=c11 -O2 -Wall -Wextra -pthread -fvisibility=hidden -fno-semantic-interposition \
  -ffp-contract=off -fno-math-errno

# ---- Products ----
# Each source is compiled once, into an archive that the products share. The command and the Lua
# module hold all of neap, so that they run from anywhere.

include_HEADERS = src/neap.h src/neap_lua.h
lib_LTLIBRARIES = libneap.la libneap-lua.la
luamoduledir = $(libdir)/lua/5.4
luamodule_LTLIBRARIES = neap.la
bin_PROGRAMS = neap

libneap_la_SOURCES =
libneap_la_LIBADD = libcore.la
libneap_la_LDFLAGS = -version-info 0:0:0

# Lua's symbols come from the host. libneap is named behind libtool's back, or libtool would link
# again while installing, and refuse a prefix other than the configured one.
libneap_lua_la_SOURCES =
libneap_lua_la_LIBADD = libbind.la
libneap_lua_la_LDFLAGS = -version-info 0:0:0 -Wl,--no-as-needed,.libs/libneap.so,--as-needed \
  -Wl,-rpath,'$$ORIGIN'
EXTRA_libneap_lua_la_DEPENDENCIES = libneap.la

neap_la_SOURCES =
neap_la_LIBADD = libbind.la libcore.la
neap_la_LDFLAGS = -module -avoid-version -export-symbols-regex '^luaopen_'

neap_SOURCES = \
  src/cli/heap.c src/cli/heap.h src/cli/main.c src/cli/options.c src/cli/options.h src/cli/repl.c \
  src/cli/run.c src/cli/run.h
neap_LDADD = libbind.la libcore.la $(LUA_LIBS) $(LIBEDIT_LIBS)
neap_LDFLAGS = -export-dynamic

# ---- What else is installed ----

dist_man_MANS = docs/neap.1
dist_doc_DATA = \
  docs/reference.md
examplesdir = $(docdir)/examples
dist_examples_DATA = \
  examples/heat.lua

definitionsdir = $(pkgdatadir)/definitions
definitions_DATA = definitions/neap.lua
definitions/neap.lua: neap$(EXEEXT) scripts/generate-docs
	$(AM_V_GEN)$(MKDIR_P) $(@D) && ./neap $(srcdir)/scripts/generate-docs definitions >$@.tmp && mv $@.tmp $@

# Written while installing, as the prefix may be given only then. Outside the system's folders,
# programs are told where the libraries are.
pkgconfigdir = $(libdir)/pkgconfig
install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(pkgconfigdir)'
	case '$(libdir)' in /usr/lib* | /lib*) rpath= ;; *) rpath='-Wl,-rpath,$${libdir}' ;; esac; \
	for name in neap neap-lua; do \
	  sed -e 's|@libdir[@]|$(libdir)|; s|@includedir[@]|$(includedir)|; s|@version[@]|$(VERSION)|' \
	    -e "s|@rpath[@]|$$rpath|; s|@lua_cflags[@]|$(LUA_CFLAGS)|" $(srcdir)/package/$$name.pc.in \
	    >'$(DESTDIR)$(pkgconfigdir)'/$$name.pc || exit; \
	done
uninstall-local:
	rm -f '$(DESTDIR)$(pkgconfigdir)'/neap.pc '$(DESTDIR)$(pkgconfigdir)'/neap-lua.pc

# ---- The runtime ----

noinst_LTLIBRARIES = libcore.la libbind.la libbaseline.la

libcore_la_SOURCES = \
  src/core/array.c src/core/array.h src/core/call.h src/core/context.c src/core/context.h \
  src/core/create.c src/core/decompose.c src/core/decompose.h src/core/dtype.c src/core/dtype.h \
  src/core/element.c src/core/embedded.h src/core/gather.c src/core/index.c src/core/index.h \
  src/core/library.c src/core/library.h src/core/linalg.c src/core/lstsq.c src/core/lstsq.h \
  src/core/map.c src/core/map.h src/core/mask.c src/core/matmul.c src/core/matmul.h \
  src/core/mirror.c src/core/mirror.h src/core/norm.c src/core/numeric.h src/core/operation.c \
  src/core/operation.h src/core/ops.c src/core/ops.h src/core/polynomial.c src/core/random.c \
  src/core/record.c src/core/record.h src/core/recycler.c src/core/recycler.h src/core/reduce.c \
  src/core/region.c src/core/region.h src/core/replay.c src/core/replay.h src/core/samplers.h \
  src/core/site.c src/core/site.h src/core/store.c src/core/store.h src/core/tape.c \
  src/core/tape.h src/core/text.c src/core/text.h src/core/vector.h src/core/view.c \
  src/core/view.h src/core/when.c src/core/when.h \
  src/cpu/backend.c src/cpu/blas.c src/cpu/blas.h src/cpu/block.c src/cpu/call.c src/cpu/call.h \
  src/cpu/cpu.h src/cpu/decompose.c src/cpu/isa.h src/cpu/job.h src/cpu/lstsq.c src/cpu/matmul.c \
  src/cpu/pair.c src/cpu/prepare.c src/cpu/rank.c src/cpu/scatter.c src/cpu/tasks.c src/cpu/team.c \
  src/cpu/team.h \
  src/plan/cache.c src/plan/cache.h src/plan/fuse.c src/plan/independence.c src/plan/lower.c \
  src/plan/plan.h src/plan/planner.h src/plan/program.h src/plan/prune.c src/plan/prune.h \
  src/plan/roll.c src/plan/roll.h \
  src/run/backend.h src/run/batch.c src/run/batch.h src/run/coalesce.c src/run/coalesce.h \
  src/run/explain.c src/run/explain.h src/run/feed.c src/run/feed.h src/run/flush.c \
  src/run/flush.h src/run/memory.c src/run/memory.h src/run/pool.c src/run/pool.h \
  src/run/scatter.h src/run/segments.c src/run/segments.h src/run/step.c src/run/step.h
nodist_libcore_la_SOURCES = embedded_kernels.c
libcore_la_LIBADD = libbaseline.la $(SLEEF_LIBS) $(XXHASH_LIBS) $(JANSSON_LIBS)

cuda_sources = \
  src/cuda/backend.c src/cuda/cache.c src/cuda/cache.h src/cuda/call.c src/cuda/call.h \
  src/cuda/compile.c src/cuda/decompose.c src/cuda/driver.h src/cuda/generate.c src/cuda/gpu.h \
  src/cuda/handwritten.h src/cuda/hazard.c src/cuda/hazard.h src/cuda/lstsq.c src/cuda/matmul.c \
  src/cuda/rank.c src/cuda/scatter.c src/cuda/sequence.c src/cuda/sequence.h src/cuda/single.c \
  src/cuda/solver.c src/cuda/solver.h src/cuda/sort.c src/cuda/sort.h src/cuda/step.c \
  src/cuda/step.h src/cuda/stream.c src/cuda/table.c src/cuda/transfer.c
if WITH_CUDA
libcore_la_SOURCES += $(cuda_sources)
endif

# The CPU's inner loops, once for each instruction set.
loop_sources = \
  src/cpu/loops/casts.c src/cpu/loops/draws.c src/cpu/loops/draws.h src/cpu/loops/draws_philox.h \
  src/cpu/loops/draws_poisson.c src/cpu/loops/exp_float.h src/cpu/loops/loops.h \
  src/cpu/loops/maps.c src/cpu/loops/moves.c src/cpu/loops/pairs.c src/cpu/loops/reductions.c \
  src/cpu/loops/sleef_forms.h src/cpu/loops/triangle.c src/cpu/loops/triangle.h
loop_cflags = $(AM_CFLAGS) -O3 -ftree-vectorize -fno-trapping-math
avx2_cflags = -mavx2 -mfma -mf16c -mbmi2
avx512_cflags = $(avx2_cflags) -mavx512f -mavx512dq -mavx512bw -mavx512vl -mprefer-vector-width=512

libbaseline_la_SOURCES = $(loop_sources)
libbaseline_la_CFLAGS = $(loop_cflags) -DNEAP_ISA=baseline
if X86_64
noinst_LTLIBRARIES += libavx2.la libavx512.la
libcore_la_LIBADD += libavx2.la libavx512.la
libavx2_la_SOURCES = $(loop_sources)
libavx2_la_CFLAGS = $(loop_cflags) -DNEAP_ISA=avx2 $(avx2_cflags)
libavx512_la_SOURCES = $(loop_sources)
libavx512_la_CFLAGS = $(loop_cflags) -DNEAP_ISA=avx512 $(avx512_cflags)
endif

# ---- The binding ----

libbind_la_SOURCES = \
  src/bind/argument.c src/bind/bind.h src/bind/call.c src/bind/composite.c src/bind/control.c \
  src/bind/create.c src/bind/elementwise.c src/bind/embedded.c src/bind/embedded.h \
  src/bind/explain.c src/bind/handle.c src/bind/host.c src/bind/index.c src/bind/key.c \
  src/bind/linalg.c src/bind/list.c src/bind/module.c src/bind/parameters.c src/bind/parameters.h \
  src/bind/random.c src/bind/read.c src/bind/reduce.c src/bind/shape.c src/bind/value.c \
  src/bind/when.c \
  src/bind/loader/arena.c src/bind/loader/chunk.h src/bind/loader/comparisons.c \
  src/bind/loader/conditions.c src/bind/loader/dump.c src/bind/loader/library.c \
  src/bind/loader/library.h src/bind/loader/library_math.c src/bind/loader/load.c \
  src/bind/loader/loader.h src/bind/loader/opcodes.h src/bind/loader/patch.c \
  src/bind/loader/probe.c src/bind/loader/probe.h src/bind/loader/rewrite.c \
  src/bind/loader/rewrite.h src/bind/loader/stale.c src/bind/loader/wrap.c src/bind/loader/wrap.h
nodist_libbind_la_SOURCES = embedded_lua.c

# ---- Embedded sources ----

kernel_files = \
  kernels/decompose.cuh kernels/decompose.h kernels/eliminate.h kernels/fault.h kernels/faults.def \
  kernels/fetch.cuh kernels/jacobi.cuh kernels/lstsq.cuh kernels/lstsq.h kernels/lstsq_block.cuh \
  kernels/lstsq_launch.h kernels/lstsq_narrow.cuh kernels/lstsq_narrow.h kernels/lstsq_solve.h \
  kernels/ops.def kernels/pack.cuh kernels/philox.h kernels/poisson.h kernels/portable_math.h \
  kernels/prelude.h kernels/random.h kernels/rank.cuh kernels/report.cuh kernels/row.h \
  kernels/scalar.h kernels/scan.cuh kernels/scan.h kernels/scatter.cuh kernels/scatter.h \
  kernels/sequence.cuh kernels/sort.cuh kernels/step.cuh kernels/totals.cuh kernels/uniform.h
lua_files = \
  lua/neap/check.lua lua/neap/composite/axes.lua lua/neap/format.lua lua/neap/timeit.lua \
  lua/types/array.lua lua/types/linalg.lua lua/types/native.lua lua/types/neap.lua \
  lua/types/random.lua
standin_files = tests/standin/abi.h tests/standin/builtins.hpp

embed = $(AM_V_GEN)$(srcdir)/scripts/embed $(@:.c=) $(srcdir)
embedded_kernels.c: $(kernel_files) scripts/embed Makefile
	$(embed) $(kernel_files) >$@.tmp && mv $@.tmp $@
embedded_lua.c: $(lua_files) scripts/embed Makefile
	$(embed) $(lua_files) >$@.tmp && mv $@.tmp $@
embedded_standin.c: $(standin_files) scripts/embed Makefile
	$(embed) $(standin_files) >$@.tmp && mv $@.tmp $@
CLEANFILES = embedded_kernels.c embedded_lua.c embedded_standin.c definitions/neap.lua

# ---- Tests ----

c_tests = \
  tests/c/test_api tests/c/test_samplers
check_PROGRAMS = $(c_tests)
LDADD = libcore.la $(CMOCKA_LIBS)

# The stand-in's libraries land in tests/standin/.libs. Only with -rpath does libtool make a shared
# library of one that is never installed.
standin_ldflags = -rpath /nowhere -Wl,-Bsymbolic,-z,nodelete
standin_cppflags = -DSTANDIN_REAL_NVRTC='"$(CUDA_LIBDIR)/libnvrtc.so.$(CUDA_MAJOR)"'
if WITH_CUDA
check_LTLIBRARIES = tests/standin/libcuda.la tests/standin/libnvrtc.la
tests_standin_libcuda_la_SOURCES = \
  tests/standin/context.c tests/standin/driver.h tests/standin/fiber.c tests/standin/fiber.h \
  tests/standin/grid.c tests/standin/memory.c tests/standin/module.c tests/standin/standin.h \
  tests/standin/stream.c
tests_standin_libcuda_la_LDFLAGS = $(standin_ldflags) -version-number 1

tests_standin_libnvrtc_la_SOURCES = \
  tests/standin/compiler.c tests/standin/compiler.h tests/standin/nvrtc.c tests/standin/rewrite.c
nodist_tests_standin_libnvrtc_la_SOURCES = embedded_standin.c
tests_standin_libnvrtc_la_CPPFLAGS = $(AM_CPPFLAGS) $(standin_cppflags)
tests_standin_libnvrtc_la_LDFLAGS = $(standin_ldflags) -version-number $(CUDA_MAJOR)

check_LTLIBRARIES += tests/standin/libcublas.la tests/standin/libcusolver.la
tests_standin_libcublas_la_SOURCES = tests/standin/arguments.h tests/standin/cublas.c
tests_standin_libcublas_la_LIBADD = tests/standin/libcuda.la $(OPENBLAS_LIBS)
tests_standin_libcublas_la_LDFLAGS = $(standin_ldflags) -version-number $(CUBLAS_MAJOR)
tests_standin_libcusolver_la_SOURCES = tests/standin/arguments.h tests/standin/cusolver.c
tests_standin_libcusolver_la_LIBADD = tests/standin/libcuda.la $(OPENBLAS_LIBS)
tests_standin_libcusolver_la_LDFLAGS = $(standin_ldflags) -version-number $(CUSOLVER_MAJOR)

check_PROGRAMS += tests/standin/test_standin
tests_standin_test_standin_LDADD = tests/standin/libcuda.la tests/standin/libnvrtc.la $(CMOCKA_LIBS)
tests_standin_test_standin_LDFLAGS = -no-install
endif

# Not `all`, which starts a second make that would race this one for the same objects.
check-programs: all-am $(check_LTLIBRARIES) $(check_PROGRAMS)
check-local: check-programs
	$(srcdir)/scripts/test-suites ./neap all

# For clang-tidy.
print-flags:
	@echo $(DEFAULT_INCLUDES) $(AM_CPPFLAGS) $(standin_cppflags) $(AM_CFLAGS)

.PHONY: check-programs print-flags

EXTRA_DIST = $(kernel_files) $(lua_files) $(standin_files) bench package scripts tests/command \
  tests/harness.lua tests/interop tests/lua tests/oracle.py tests/run.lua neap-$(VERSION)-1.rockspec \
  .clang-format .clang-tidy .luacheckrc .luarc.json pyproject.toml
dist-hook:
	find $(distdir) -name __pycache__ -prune -exec rm -r {} +
