# Read after the build's own Makefile. Only the parsers are compiled again, with coverage and
# sanitizers; the linker takes the rest from the build's archives.
fuzz_flags = -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
fuzz_objects = $(patsubst $(srcdir)/%.c,fuzz/%.o,$(wildcard $(addprefix $(srcdir)/src/,$1)))

fuzz/loader: $(call fuzz_objects,loader/*.c)
fuzz/slice: $(call fuzz_objects,bind/key.c ops/index.c)
fuzz/npy: $(call fuzz_objects,io/array/npy.c io/stored.c io/array/load.c)
fuzz/safetensors: $(call fuzz_objects,io/array/safetensors.c io/stored.c io/array/load.c)
fuzz/table: $(call fuzz_objects,io/csv/*.c)

# Tracing comparisons would take half of the time, and the dictionary has this parser's words.
fuzz/src/io/csv/%.o: fuzz_flags += -fno-sanitize-coverage=trace-cmp

$(addprefix fuzz/,loader slice npy safetensors table): fuzz/%: fuzz/tests/fuzz/fuzz_%.o libbind.la libcore.la
	clang $(fuzz_flags) -o $@ $(filter %.o,$^) .libs/libbind.a .libs/libcore.a $(LUA_LIBS) \
	  $(SLEEF_LIBS) $(XXHASH_LIBS) $(JANSSON_LIBS) $(LIBS)

fuzz/%.o: $(srcdir)/%.c
	mkdir -p $(@D)
	clang $(DEFAULT_INCLUDES) $(AM_CPPFLAGS) $(AM_CFLAGS) $(fuzz_flags) -MMD -MP -c $< -o $@

-include $(shell find fuzz -name '*.d' 2>/dev/null)
