# SPDX-License-Identifier: MIT
# The programs that tests and benchmarks run. Part of the top Makefile.

ABI_SOURCES := $(wildcard tests/abi/*.c) tests/runner.c $(DEVICE_CLIENT)
TEST_PROGRAMS := $(addprefix $(O)/bin/,abi-test abi-test32 example-client example-library \
	readme-client send-packets send-raw echo-peer \
	replace-repeatedly run-kfunc jhash-collisions stress model) $(O)/bpf/kfunc.bpf.o

$(O)/bin/abi-test: $(call objects,$(ABI_SOURCES))
	$(call link,-pthread)

# Debian's gcc-multilib, which has the link to asm/, conflicts with its cross compilers.
$(O)/obj/32/%.o: %.c VERSION
	@mkdir -p $(@D)
	$(compile) -m32 -idirafter /usr/include/x86_64-linux-gnu

# Not every build of GCC 16 has a 32-bit libgcc. Debian's gcc-12 has one.
$(O)/bin/abi-test32: $(ABI_SOURCES:%.c=$(O)/obj/32/%.o)
	@mkdir -p $(@D)
	gcc-12 -m32 -static -pthread -o $@ $^

$(O)/bin/example-client: $(call objects,examples/client.c)
	$(call link,)

$(O)/bin/readme-client: README.md
	@mkdir -p $(@D)
	sed '1,/^```c$$/d; /^```$$/,$$d' $< | $(require_compiler)$(CC) $(USER_FLAGS) -x c -o $@ -

$(O)/bin/example-library: $(call objects,examples/library.c) $(LIBRARY)
	$(call link,$(LIBRARY_LIBS))

$(addprefix $(O)/bin/,send-packets echo-peer jhash-collisions): $(O)/bin/%: $(O)/obj/tests/programs/%.o
	$(call link,)

$(O)/bin/send-raw: $(call objects,tests/programs/send-raw.c)
	$(call link,-lsodium)

$(O)/bin/unload-library: $(call objects,tests/programs/unload-library.c)
	$(call link,-pthread)

$(O)/bin/replace-repeatedly: $(call objects,tests/programs/replace-repeatedly.c) $(LIBRARY)
	$(call link,$(LIBRARY_LIBS))

$(O)/bin/stress: $(call objects,tests/stress/stress.c) $(LIBRARY)
	$(call link,$(LIBRARY_LIBS))

$(O)/bin/model: $(call objects,tests/stress/model.c) $(LIBRARY)
	$(call link,$(LIBRARY_LIBS))

$(O)/bin/run-kfunc: $(call objects,tests/programs/run-kfunc.c)
	$(call link,-lbpf)

# tests/host/run builds these with BLOOM_KUNIT, which needs the probes in every program.
ifdef BLOOM_KUNIT
USER_FLAGS += -DBLOOM_KUNIT
$(O)/bin/bloomctl $(O)/bin/model: $(call objects,tests/kunit/probes.c)
endif

HOST_TESTS := $(filter-out %/kernel_kunit.o,$(call objects,tests/host/*.c tests/kunit/*.c))
$(HOST_TESTS): DIALECT := $(KERNEL_C) -Wno-pointer-sign -Wno-format-overflow
$(O)/bin/host-test: $(HOST_TESTS) $(call objects,tests/runner.c) $(LIBRARY)
	$(call link,$(LIBRARY_LIBS))

# The fuzzer provides its own function for the available memory.
$(O)/bin/fuzz-saved: $(call objects,tests/fuzz/saved.c) $(filter-out %/available_memory.o,$(LIBRARY))
	$(call link,-fsanitize=fuzzer $(LIBRARY_LIBS))

vpath %.bpf.c tests/programs tests/bench
$(O)/bpf/%.bpf.o: %.bpf.c
	@mkdir -p $(@D)
	clang-22 -std=gnu23 -O2 -g -Wall -Werror -target bpf -I/usr/include/x86_64-linux-gnu -c -o $@ $<

.PHONY: test-programs
test-programs: $(TOOLS) $(EXTENSION) $(TEST_PROGRAMS)

.PHONY: demo shell test test-native test-checked test-debug test-portable stress fuzz lint
.PHONY: format compile_commands.json
demo: ## run a demonstration in a temporary guest
	@tests/vm/run -- examples/demo

shell: ## open a shell in such a guest
	@tests/vm/run --interactive -- bash --noprofile --norc

test: ## test-native first; KUnit and the ABI on Debian's newest kernel; everything on 6.1 and 6.12
	@tests/run native --then guest-6.12 guest-6.1 kunit-uml abi-uml refresh host

test-native: ## with no guest: the core, the library, files and the build, under ASan and UBSan
	@tests/run native

test-checked: ## a short run under KASAN and lockdep: KUnit and the ABI tests
	@tests/run kunit-uml-debug abi-uml-debug

test-debug: ## everything under KASAN, UBSAN, lockdep and kmemleak; the concurrent tests under KCSAN
	@tests/run guest-debug kunit-debug injected races

test-portable: ## KUnit on 32-bit and big-endian kernels, and built into a kernel by kunit.py
	@tests/run kunit-i386 kunit-powerpc in-tree

stress: ## the stress test, for DURATION=1200 seconds
	@BLOOM_TEST_SECONDS=$(or $(DURATION),1200) tests/run stress

fuzz: ## each parser under libFuzzer, for DURATION=600 seconds
	@tests/fuzz/run $(or $(DURATION),600)

lint: ## clang-format, checkpatch, sparse, clang-tidy, shellcheck and the compiler's warnings
	@.ci/lint

format: ## rewrite the C and C++ sources with clang-format
	@.ci/lint reformat

compile_commands.json: ## the compilation database for clangd: user space and the modules
	@.ci/compile-commands >$@
