# SPDX-License-Identifier: MIT
# Installing and packaging. Part of the top Makefile.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
SYSTEMD_DIR ?= $(PREFIX)/lib/systemd/system
UDEV_DIR ?= $(PREFIX)/lib/udev/rules.d
# iptables and nft look nowhere else, whatever the prefix.
XTABLES_DIR ?= $(shell pkg-config --variable=xtlibdir xtables)
SOURCE_DIR := $(PREFIX)/src/bloom-$(VERSION)
# Where /lib is a link to /usr/lib, nothing may be staged under the link's name.
MODULE_ROOT ?= $(realpath /lib)/modules
MODULE_RELEASE = $(word 1,$(shell modinfo -F vermagic bloom.ko))
MODULE_DIR = $(MODULE_ROOT)/$(MODULE_RELEASE)/updates/bloom

MODULE_SOURCES := Kbuild VERSION src/hooks/Kbuild $(filter-out %.mod.c src/compat/userspace%,$(wildcard \
	$(addsuffix /*.[ch],src/* src/*/*) *.[ch]))
HEADERS := $(wildcard uapi/linux/*.h uapi/linux/*/*.h)
FILLED := $(addprefix $(O)/install/,kbloom.pc dkms.conf bloom.service bloom-rules.service \
	bloom-rules-guard.service bloom-save.service bloom-late.service bloom-refresh@.service \
	bloom-watch-packages.service dpkg.cfg)

# SOURCE:DESTINATION, for both install and uninstall.
into = $(foreach file,$(2),$(file):$(1)/$(notdir $(file)))
# What "make install-tools" installs. All of it is under PREFIX.
TOOL_PROGRAMS = $(call into,$(PREFIX)/bin,$(O)/bin/bloomctl)
TOOL_FILES = $(call into,$(LIBDIR),$(O)/lib/$(SONAME) $(O)/lib/libkbloom.a) \
	$(call into,$(LIBDIR)/pkgconfig,$(O)/install/kbloom.pc) \
	$(call into,$(PREFIX)/include,tools/libkbloom/kbloom.h) \
	$(foreach file,$(HEADERS),$(file):$(file:uapi/%=$(PREFIX)/include/%)) \
	packaging/completion.bash:$(PREFIX)/share/bash-completion/completions/bloomctl \
	$(foreach n,3 4 8,$(call into,$(PREFIX)/share/man/man$(n),$(wildcard docs/man/*.$(n))))
PROGRAMS = $(call into,$(PREFIX)/libexec/bloom,packaging/apply-rules packaging/watch-packages \
		packaging/check-refresh-interval) \
	$(call into,$(SOURCE_DIR),packaging/keep-symbols)
FILES = $(call into,$(XTABLES_DIR),$(EXTENSION)) \
	$(foreach file,$(MODULE_SOURCES) $(HEADERS),$(file):$(SOURCE_DIR)/$(file)) \
	$(call into,$(SOURCE_DIR),$(O)/install/dkms.conf) \
	$(call into,$(SYSTEMD_DIR),$(filter %.service,$(FILLED)) packaging/bloom-refresh@.timer) \
	$(O)/install/dpkg.cfg:/etc/dpkg/dpkg.cfg.d/bloom \
	packaging/fail2ban.conf:/etc/fail2ban/action.d/bloom.conf \
	$(call into,$(UDEV_DIR),packaging/60-bloom.rules) \
	packaging/modules-load.conf:$(PREFIX)/lib/modules-load.d/bloom.conf \
	packaging/sysusers.conf:$(PREFIX)/lib/sysusers.d/bloom.conf
# The operator edits these, so they are neither overwritten nor, once edited, removed.
SETTINGS := packaging/rules:/etc/bloom/rules.v4 packaging/rules:/etc/bloom/rules.v6 \
	$(call into,/etc/bloom,packaging/packages.conf packaging/packages.allow)

# $(call copy,MODE,PAIRS)
copy = for pair in $(2); do install -Dm$(1) "$${pair%:*}" "$(DESTDIR)$${pair\#*:}" || exit; done
# $(call remove,PAIRS)
remove = for pair in $(1); do rm -f "$(DESTDIR)$${pair\#*:}"; done

# Always remade, since the directories may differ from the last time.
vpath %.in packaging tools/libkbloom
$(FILLED): $(O)/install/%: %.in FORCE
	@mkdir -p $(@D)
	@sed -e 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@VERSION@|$(VERSION)|' \
		-e 's|@LIBRARY_LIBS@|$(LIBRARY_LIBS)|' $< >$@.new
	@mv -f $@.new $@

.PHONY: FORCE install install-tools install-files uninstall uninstall-tools deb test-install
install-tools: $(TOOLS) $(O)/install/kbloom.pc ## only bloomctl, libkbloom, headers and man pages, under PREFIX
	@$(call copy,755,$(TOOL_PROGRAMS))
	@$(call copy,644,$(TOOL_FILES))
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libkbloom.so"

uninstall-tools: ## undo that
	@$(call remove,$(TOOL_PROGRAMS) $(TOOL_FILES))
	rm -f "$(DESTDIR)$(LIBDIR)/libkbloom.so"

install-files: install-tools $(EXTENSION) $(FILLED)
	@$(call copy,755,$(PROGRAMS))
	@$(call copy,644,$(FILES))
	install -d -m700 $(DESTDIR)/var/lib/bloom
	for pair in $(SETTINGS); do file=$(DESTDIR)$${pair#*:}; \
		test -e $$file || install -Dm644 $${pair%:*} $$file; done

install: modules install-files ## everything, with PREFIX and DESTDIR
	install -Dm644 -t $(DESTDIR)$(MODULE_DIR) bloom.ko src/hooks/*.ko Module.symvers
ifeq ($(DESTDIR),)
	depmod $(MODULE_RELEASE)
	ldconfig
	groupadd --force --system bloom
	-udevadm control --reload
	-systemctl daemon-reload
	-systemctl enable --now bloom.service bloom-rules.service bloom-save.service
endif

uninstall: ## undo that; saved filters and edited settings stay
ifeq ($(DESTDIR),)
	-systemctl disable --now bloom-watch-packages.service
	-systemctl disable --now bloom.service bloom-rules.service bloom-save.service
	-systemctl stop 'bloom-refresh@*.timer' bloom-late.service
	-systemctl disable bloom-refresh@.timer
	-groupdel bloom
endif
	$(MAKE) uninstall-tools
	@$(call remove,$(PROGRAMS) $(FILES))
	rm -rf $(DESTDIR)$(SOURCE_DIR) $(DESTDIR)$(PREFIX)/libexec/bloom $(DESTDIR)/var/cache/bloom
	for pair in $(SETTINGS); do file=$(DESTDIR)$${pair#*:}; \
		! cmp -s $${pair%:*} $$file || rm $$file; done
	rmdir $(DESTDIR)/etc/fail2ban/action.d $(DESTDIR)/etc/fail2ban $(DESTDIR)/etc/bloom $(DESTDIR)/var/lib/bloom 2>/dev/null || true
	for kernel in $(DESTDIR)$(MODULE_ROOT)/*; do \
		test -d $$kernel/updates/bloom || continue; \
		rm -r $$kernel/updates/bloom; \
		test "$(DESTDIR)" || depmod $${kernel##*/}; \
	done
	test "$(DESTDIR)" || ldconfig

deb: ## Debian packages, in build/deb
	@packaging/debian/build

test-install: ## install, upgrade, reboot, reload firewalls and purge in a clean Debian guest; needs root
	@tests/run install upgrade units
