# SPDX-License-Identifier: MIT
# User space: libkbloom, bloomctl and the iptables extension. Part of the top Makefile.

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers -Wshadow \
	-Wmissing-prototypes -Wformat=2
USER_FLAGS = -std=gnu23 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DBLOOM_VERSION='"$(VERSION)"' \
	-iquote . -iquote src -Iuapi -Itools/libkbloom -Itools/bloomctl $(WARNINGS) $(CPPFLAGS) $(CFLAGS)

# $(call get_macro,NAME): the value that $(CC) predefines for NAME, if any.
predefined_macros := $(subst $() ,=,$(shell $(CC) $(CFLAGS) -dM -E - </dev/null 2>/dev/null))
get_macro = $(firstword $(subst =, ,$(word 2,$(subst =$(1)=, ,$(predefined_macros)))))

# Expanded by each compilation, so that "make clean", "make modules" and a "sudo make install"
# of finished files work with any compiler.
require_compiler = $(if $(shell test 0$(call get_macro,__GNUC__) -ge 16 -o \
	0$(call get_macro,__clang_major__) -ge 22 && echo yes),,$(error \
	bloom needs GCC 16 or later (or clang 22), and CC=$(CC) is older or missing; try CC=gcc-16))

SONAME := libkbloom.so.1
objects = $(patsubst %.c,$(O)/obj/%.o,$(wildcard $(1)))

# The kernel's own sources, over src/compat/userspace.h.
CORE := $(call objects,bloom_core.c src/compat/*.c src/set/*.c src/set/*/*.c $(filter-out src/filter/vector.c,$(wildcard src/filter/*.c)))
ifneq ($(call get_macro,__x86_64__),)
CORE += $(O)/obj/src/filter/vector-avx2.o $(O)/obj/src/filter/vector-avx512.o
USER_FLAGS += -DBLOOM_HAVE_AVX2 -DBLOOM_HAVE_AVX512
endif
LIBRARY := $(call objects,tools/libkbloom/*.c) $(CORE)
LIBRARY_LIBS := -pthread -lsodium -lz
# Enough of it for filters in the kernel, less save and restore.
DEVICE_CLIENT := tools/libkbloom/device.c tools/libkbloom/filter.c

# The kernel's dialect of C, and the warnings that it leaves off.
KERNEL_C := -fno-strict-aliasing -fno-strict-overflow -Wno-sign-compare -Wno-shadow -Wno-uninitialized
$(LIBRARY): DIALECT := $(KERNEL_C)

EXTENSION := $(O)/xtables/libxt_bloom.so
TOOLS := $(O)/bin/bloomctl $(O)/lib/$(SONAME) $(O)/lib/libkbloom.a
OBJCOPY ?= objcopy

compile = $(require_compiler)$(CC) $(USER_FLAGS) $(DIALECT) -fPIC -fvisibility=hidden -MMD -MP \
	-c -o $@ $<
# $(call link,FLAGS)
link = mkdir -p $(@D) && $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(1)

$(O)/obj/%.o: %.c VERSION
	@mkdir -p $(@D)
	$(compile)

$(O)/obj/src/filter/vector-avx2.o: src/filter/vector.c
	@mkdir -p $(@D)
	$(compile) -mavx2 -mbmi -mbmi2

$(O)/obj/src/filter/vector-avx512.o: src/filter/vector.c
	@mkdir -p $(@D)
	$(compile) -mavx512f -mavx512bw -mavx512dq -mavx512vl -mbmi -mbmi2

# With nodelete, a program that loads and unloads it many times reuses its reader records.
$(O)/lib/$(SONAME): $(LIBRARY) tools/libkbloom/kbloom.map
	$(call link,-shared -z nodelete -Xlinker -soname=$(SONAME) \
		-Xlinker --version-script=tools/libkbloom/kbloom.map $(LIBRARY_LIBS))

# One object, in which only the kbloom_* calls are global, so that no other name can clash.
$(O)/lib/libkbloom.a: $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) -r -o $(O)/obj/kbloom.o $^
	$(OBJCOPY) --localize-hidden $(O)/obj/kbloom.o
	$(AR) rcs $@ $(O)/obj/kbloom.o

# These two carry the library inside them, so they run from the build directory
# and in an initramfs.
$(O)/bin/bloomctl: $(call objects,tools/bloomctl/*.c tools/bloomctl/*/*.c) $(LIBRARY)
	$(call link,-ljson-c -lyajl $(LIBRARY_LIBS))

$(EXTENSION): $(call objects,tools/iptables/*.c $(DEVICE_CLIENT))
	$(call link,-shared -lxtables)

-include $(shell find $(O)/obj -name '*.d' 2>/dev/null)
