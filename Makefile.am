ACLOCAL_AMFLAGS = -I build-aux

AM_CPPFLAGS = -D_GNU_SOURCE -include config.h -I$(srcdir)/src -I$(srcdir) \
  $(LUA_CFLAGS) $(SLEEF_CFLAGS) $(XXHASH_CFLAGS) $(OPENBLAS_CFLAGS) $(LIBZIP_CFLAGS) \
  $(FFTW_CFLAGS) $(JANSSON_CFLAGS) $(LIBEDIT_CFLAGS) $(CUDA_CPPFLAGS)
# scripts/sanitize lowers these two.
optimize = -O2
optimize_loops = -O3 -ftree-vectorize
# Contraction into FMA would make results depend on the instruction set and on fusion.
AM_CFLAGS = -std=c11 $(optimize) -Wall -Wextra -Wswitch-enum -pthread -fvisibility=hidden \
  -fno-semantic-interposition -ffp-contract=off -fno-math-errno

include src/sources.am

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
neap_la_LDFLAGS = -module -avoid-version -Wl,-Bsymbolic

neap_SOURCES = $(cli_sources)
neap_LDADD = libbind.la libcore.la $(LUA_LIBS)
# The modules that it loads find all of the C API in it, not just what it calls itself.
neap_LDFLAGS = -export-dynamic -Wl,--whole-archive,.libs/libcore.a,--no-whole-archive
# The command looks for neap.dist from its own folder, so that an installed tree can be moved.
neap_CPPFLAGS = $(AM_CPPFLAGS) \
  -DNEAP_LIBDIR_FROM_BINDIR=\""`realpath -ms --relative-to='$(bindir)' '$(libdir)'`"\"

# ---- neap.dist ----
# It finds the C API in its host: the command, or else neap.so. It stays loaded, because MPI ends
# only with the process.

dist_lua_files = \
  src/dist/call.lua src/dist/check.lua src/dist/collectives.lua src/dist/exchange.lua \
  src/dist/files.lua src/dist/init.lua src/dist/lstsq.lua src/dist/shares.lua
if WITH_MPI
luasubmoduledir = $(luamoduledir)/neap
luasubmodule_LTLIBRARIES = dist.la
dist_la_SOURCES = $(dist_sources)
nodist_dist_la_SOURCES = embedded_dist.c
dist_la_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CFLAGS)
dist_la_LIBADD = $(MPI_LIBS)
dist_la_LDFLAGS = -module -avoid-version -Wl,-z,nodelete \
  -Wl,--no-as-needed,.libs/neap.so,--as-needed -Wl,-rpath,'$$ORIGIN/..:$$ORIGIN'
EXTRA_dist_la_DEPENDENCIES = neap.la
endif

# All that a script can need.
command: neap$(EXEEXT) $(luasubmodule_LTLIBRARIES)

# ---- What else is installed ----

dist_man_MANS = docs/neap.1
dist_doc_DATA = CHANGELOG.md \
  docs/architecture.md docs/complex.md docs/development.md docs/dist.md docs/embedding.md \
  docs/files.md docs/internals.md \
  docs/language.md docs/laziness.md docs/least-squares.md docs/limits.md docs/linear-algebra.md \
  docs/loop-compiler.md docs/loops.md \
  docs/numpy-users.md docs/performance.md docs/plots.md docs/random.md docs/reference.md \
  docs/repl.md docs/sparse.md docs/tables.md docs/tutorial.md
examplesdir = $(docdir)/examples
dist_examples_DATA = \
  examples/conjugate_gradients.lua examples/copy_rows.lua examples/dist_fit.lua \
  examples/dist_heat.lua examples/dist_walk.lua examples/embed_frame.lua \
  examples/embed_simulation.c examples/embedding.lua examples/heat.lua examples/no_lua.c \
  examples/option_pricing.lua examples/piecewise_fit.lua examples/poisson_walk.lua \
  examples/poisson_walk_by_elements.lua examples/ray_marching.lua examples/roundtrip.lua \
  examples/power_spectrum.lua examples/sparse_poisson.lua examples/split_step.lua \
  examples/fit_figure.lua

definitionsdir = $(pkgdatadir)/definitions
definitions_DATA = definitions/neap.lua
submoduledefinitionsdir = $(definitionsdir)/neap
submoduledefinitions_DATA = lua/types/dist.lua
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

libcore_la_SOURCES = $(core_sources)
nodist_libcore_la_SOURCES = embedded_kernels.c
libcore_la_LIBADD = libbaseline.la $(SLEEF_LIBS) $(XXHASH_LIBS) $(JANSSON_LIBS)

if WITH_CUDA
libcore_la_SOURCES += $(cuda_sources)
else
libcore_la_SOURCES += src/cuda/absent.c
endif

# The CPU's inner loops, once for each instruction set.
loop_cflags = $(AM_CFLAGS) $(optimize_loops) -fno-trapping-math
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

libbind_la_SOURCES = $(bind_sources)
nodist_libbind_la_SOURCES = embedded_lua.c

# ---- Embedded sources ----

standin_files = tests/standin/abi.h tests/standin/builtins.hpp

embed = $(AM_V_GEN)$(srcdir)/scripts/embed $(@:.c=) $(srcdir)
embedded_kernels.c: $(kernel_files) scripts/embed Makefile
	$(embed) $(kernel_files) >$@.tmp && mv $@.tmp $@
embedded_lua.c: $(lua_files) scripts/embed Makefile
	$(embed) $(lua_files) >$@.tmp && mv $@.tmp $@
embedded_standin.c: $(standin_files) scripts/embed Makefile
	$(embed) $(standin_files) >$@.tmp && mv $@.tmp $@
embedded_dist.c: $(dist_lua_files) scripts/embed Makefile
	$(embed) $(dist_lua_files) >$@.tmp && mv $@.tmp $@
CLEANFILES = embedded_dist.c embedded_kernels.c embedded_lua.c embedded_standin.c definitions/neap.lua

# ---- Tests ----

c_tests = \
  tests/c/test_api tests/c/test_cuda_host tests/c/test_disk_cache tests/c/test_faults \
  tests/c/test_cgroup tests/c/test_loop_hosting tests/c/test_loop_folds tests/c/test_loop_verify tests/c/test_native_host \
  tests/c/test_complex tests/c/test_csr tests/c/test_files tests/c/test_garbage_policy tests/c/test_guest \
  tests/c/test_loop_copies tests/c/test_lua_host tests/c/test_placement tests/c/test_random_api \
  tests/c/test_rejection tests/c/test_samplers tests/c/test_shape tests/c/test_sharing \
  tests/c/test_signals tests/c/test_tables tests/c/test_verify tests/c/test_watching
c_test_headers = \
  tests/c/hosting.h tests/c/injection.h tests/c/lua_hosting.h tests/c/without_cuda.h
check_PROGRAMS = $(c_tests)
LDADD = libbind.la libcore.la $(LUA_LIBS) $(CMOCKA_LIBS)

tests_c_test_faults_SOURCES = tests/c/injection.c tests/c/test_faults.c
tests_c_test_faults_LDFLAGS = -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc \
  -Wl,--wrap=posix_memalign,--wrap=strdup,--wrap=strndup,--wrap=free,--wrap=pthread_create \
  -Wl,--wrap=recycler_grow,--wrap=dlsym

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
check_LTLIBRARIES += tests/standin/libcufft.la
tests_standin_libcufft_la_SOURCES = tests/standin/arguments.h tests/standin/cufft.c
tests_standin_libcufft_la_LIBADD = tests/standin/libcuda.la $(FFTW_LIBS)
tests_standin_libcufft_la_LDFLAGS = $(standin_ldflags) -version-number $(CUFFT_MAJOR)
tests_standin_libcublas_la_SOURCES = tests/standin/arguments.h tests/standin/cublas.c
tests_standin_libcublas_la_LIBADD = tests/standin/libcuda.la $(OPENBLAS_LIBS)
tests_standin_libcublas_la_LDFLAGS = $(standin_ldflags) -version-number $(CUBLAS_MAJOR)
tests_standin_libcusolver_la_SOURCES = tests/standin/arguments.h tests/standin/cusolver.c
tests_standin_libcusolver_la_LIBADD = tests/standin/libcuda.la $(OPENBLAS_LIBS)
tests_standin_libcusolver_la_LDFLAGS = $(standin_ldflags) -version-number $(CUSOLVER_MAJOR)

check_LTLIBRARIES += tests/standin/libcusparse.la
tests_standin_libcusparse_la_SOURCES = tests/standin/arguments.h tests/standin/cusparse.c
tests_standin_libcusparse_la_LIBADD = tests/standin/libcuda.la
tests_standin_libcusparse_la_LDFLAGS = $(standin_ldflags) -version-number $(CUSPARSE_MAJOR)

check_PROGRAMS += tests/standin/test_standin
tests_standin_test_standin_LDADD = tests/standin/libcuda.la tests/standin/libnvrtc.la $(CMOCKA_LIBS)
tests_standin_test_standin_LDFLAGS = -no-install
endif

# Not `all`, which starts a second make that would race this one for the same objects.
check-programs: all-am $(check_LTLIBRARIES) $(check_PROGRAMS)
check-local: check-programs
	$(srcdir)/scripts/test-suites ./neap all $(NEAP_TEST_SUITES)

# For clang-tidy.
print-flags:
	@echo $(DEFAULT_INCLUDES) $(AM_CPPFLAGS) $(MPI_CFLAGS) $(standin_cppflags) $(AM_CFLAGS)

.PHONY: command check-programs print-flags

EXTRA_DIST = $(kernel_files) $(lua_files) $(standin_files) $(c_test_headers) \
  $(dist_lua_files) src/dist/native.lua \
  bench package scripts tests/c/fault_trial.lua tests/c/fault_workloads.lua \
  tests/c/loop_copies.lua tests/command \
  tests/fuzz tests/harness.lua tests/interop tests/leaks.supp tests/loops tests/lua tests/oracle.py \
  tests/programs tests/run.lua tests/standin/check_postponed.py \
  neap-$(VERSION)-1.rockspec .clang-format .clang-tidy .luacheckrc .luarc.json pyproject.toml
dist-hook:
	find $(distdir) -name __pycache__ -prune -exec rm -r {} +
