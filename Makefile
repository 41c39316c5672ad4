# SPDX-License-Identifier: GPL-2.0
# Kbuild has the modules' own rules. "make help" lists the targets.

VERSION := $(file <VERSION)
KERNELRELEASE ?= $(shell uname -r)
KDIR ?= /lib/modules/$(KERNELRELEASE)/build
O := build

.PHONY: all modules tools extension clean help
all: modules tools extension ## the modules, for the running kernel or KDIR=..., and the rest

include tools/tools.mk
include tests/tests.mk
include tests/bench/bench.mk
include packaging/install.mk

# A module needs the compiler of its kernel, so CC does not reach Kbuild. KERNEL_CC does.
modules: MAKEOVERRIDES := $(filter-out CC=%,$(MAKEOVERRIDES))
modules: ## only the modules
	@test -d $(KDIR) || { echo "No kernel headers in $(KDIR). Install them, or give KDIR=..." \
		"To try bloom without them: make demo" >&2; exit 1; }
	$(MAKE) -C $(KDIR) M=$(CURDIR) $(if $(KERNEL_CC),CC='$(KERNEL_CC)') modules

tools: $(TOOLS) ## only bloomctl and libkbloom, which need no kernel headers

extension: $(EXTENSION) ## only the iptables extension, which needs libxtables

clean: ## remove what was built; the cache of kernels stays
	rm -rf $(O) compile_commands.json
	find . -name .git -prune -o \( -name '*.o' -o -name '*.ko' -o -name '*.mod' -o -name '*.mod.c' \
		-o -name '.*.cmd' -o -name Module.symvers -o -name modules.order \) -exec rm {} +

help: ## this list
	@sed -n 's/^\([a-z_.-]*\):.*## /\1\t/p' $(filter-out %.d,$(MAKEFILE_LIST)) | expand -t 24
