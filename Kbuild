# SPDX-License-Identifier: GPL-2.0

# An external build does not read Kconfig. It gets each hook that the kernel supports, unless
# the command line says otherwise, as in "make CONFIG_BLOOM_PATH=n".
ifdef KBUILD_EXTMOD
CONFIG_BLOOM := m
export CONFIG_BLOOM_BLOCK := $(if $(CONFIG_NETFILTER),m)
export CONFIG_BLOOM_XT_MATCH := $(if $(CONFIG_NETFILTER_XTABLES),m)
export CONFIG_BLOOM_BPF := $(if $(CONFIG_BPF_SYSCALL),m)
export CONFIG_BLOOM_PATH := $(if $(CONFIG_FSNOTIFY),m)
endif

# Before Linux 6.10, $(src) of an in-tree build is relative to $(srctree).
bloom_src := $(if $(wildcard $(src)/VERSION),$(src),$(srctree)/$(src))

subdir-ccflags-y += -I$(bloom_src) -I$(bloom_src)/src -I$(bloom_src)/uapi
subdir-ccflags-y += -DBLOOM_VERSION='"$(shell cat $(bloom_src)/VERSION)"'
subdir-ccflags-y += -D'pr_fmt(fmt)=KBUILD_MODNAME ": " fmt'

# Feature tests for src/compat/: $(call has,HEADER,TEXT,FEATURE). Debian keeps
# the headers apart from $(srctree), so they are sought along the include path.
header = $(wildcard $(patsubst -I%,%/linux/$(1),$(filter -I%/include,$(LINUXINCLUDE))))
has = $(shell grep -qs '$(2)' $(call header,$(1)) /dev/null && echo -DBLOOM_HAVE_$(3))
features := $(call has,unaligned.h,.,LINUX_UNALIGNED)
features += $(call has,fsnotify_backend.h,fsnotify_add_mark.*void \*obj,MARK_OBJECT)
features += $(call has,fsnotify_backend.h,int add_flags. __kernel_fsid_t,MARK_FSID)
features += $(call has,rcupdate.h,call_rcu_hurry,CALL_RCU_HURRY)
features += $(call has,fs.h,file_user_path,FILE_USER_PATH)
subdir-ccflags-y += $(features)

obj-$(CONFIG_BLOOM) += bloom.o
bloom-y := bloom_main.o bloom_core.o
bloom-y += $(addprefix src/device/,entropy.o file.o gc.o names.o object.o pages.o quota.o)
bloom-y += $(addprefix src/device/,ioctl.o ioctl_block.o ioctl_bulk.o ioctl_entries.o)
bloom-y += $(addprefix src/device/,ioctl_filter.o ioctl_keys.o request.o)
bloom-y += $(addprefix src/set/,create.o handle.o handle_keys.o plain.o set.o chain/chain.o chain/links.o)
bloom-y += $(addprefix src/set/address/,abi_array.o disjoint.o exact.o host_table.o hosts.o)
bloom-y += $(addprefix src/set/address/,plain_ip.o range_level.o ranges.o record_array.o)
bloom-y += $(addprefix src/filter/,bitmap.o blocked.o blocked_group.o blocked_size.o hash_group.o)

# src/filter/vector.c needs __builtin_shufflevector(): clang, or GCC from 12 on.
ifeq ($(CONFIG_X86_64)$(or $(CONFIG_CC_IS_CLANG),$(call cc-option-yn,-Warray-compare)),yy)
bloom-y += src/filter/vector.o
ccflags-y += -DBLOOM_HAVE_AVX2
CFLAGS_src/filter/vector.o += -mavx2
endif

obj-$(CONFIG_BLOOM) += src/hooks/

# The KUnit suites reach the module's insides, so they are linked into it.
ifeq ($(CONFIG_BLOOM_KUNIT_TEST),y)
ccflags-y += -DBLOOM_KUNIT
# This suite runs first, since one case needs a random generator that is not yet seeded.
bloom-y += tests/kunit/kernel_kunit.o
bloom-y += $(patsubst $(bloom_src)/%.c,%.o,$(wildcard $(bloom_src)/tests/kunit/*.c))
endif
obj-m += $(BLOOM_EXTRA_DIRS)
