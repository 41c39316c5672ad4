# SPDX-License-Identifier: GPL-2.0
# make FILTER=NAME builds blocklist.bpf.o for that filter. A replace keeps the id;
# after a destroy or a reboot it names no filter. So attach with "make attach FILTER=NAME DEV=eth0",
# which builds the program for the current id, and fails if there is no such filter.

FILTER_ID ?= $(shell bloomctl info '$(FILTER)' | sed -n 's/^id  *//p')
CLANG ?= $(if $(shell command -v clang-22),clang-22,clang)
OUTPUT ?= blocklist.bpf.o

.PHONY: all attach
all:
	$(CLANG) -O2 -g -Wall -target bpf -I/usr/include/$(shell uname -m)-linux-gnu \
		-DFILTER_ID=$(or $(FILTER_ID),$(error give FILTER=NAME, of a filter that exists)) \
		-c blocklist.bpf.c -o $(OUTPUT)

MODE ?= xdp
attach: all
	ip -force link set dev '$(or $(DEV),$(error give DEV=INTERFACE))' $(MODE) object $(OUTPUT) section xdp
