# SPDX-License-Identifier: MIT
# Part of the top Makefile.

$(O)/bin/bench-%: $(O)/obj/tests/bench/%.o $(LIBRARY)
	$(call link,-lbloom -lbpf $(LIBRARY_LIBS))

# Boost.Bloom is optional. BOOST=DIRECTORY names its headers, if the compiler does not find them.
BOOST_FLAGS = $(BOOST:%=-isystem %) -std=gnu++23 -O3 -march=native -DNDEBUG -Iuapi -Itools/libkbloom
HAS_BOOST = $(shell $(CXX) $(BOOST_FLAGS) -M -include boost/bloom.hpp -x c++ /dev/null >/dev/null 2>&1 && echo yes)

# Linked to the shared library, as applications are.
$(O)/bin/bench-calls: $(O)/obj/tests/bench/calls.o $(O)/lib/$(SONAME) FORCE
	$(if $(HAS_BOOST),$(CXX) $(BOOST_FLAGS) -c -o $(O)/obj/tests/bench/boost.o tests/bench/boost.cpp)
	$(call link,$(if $(HAS_BOOST),$(O)/obj/tests/bench/boost.o -lstdc++ -lm) $(O)/lib/$(SONAME) \
		-Xlinker -rpath='$$ORIGIN/../lib' -pthread -lbloom -lbpf)

.PRECIOUS: $(O)/obj/%.o
.PHONY: bench bench-programs
bench-programs: $(TOOLS) $(EXTENSION) $(addprefix $(O)/bin/bench-,calls chains changes threads xdp opens mounts) \
	$(O)/bpf/xdp.bpf.o

bench: ## compare every interface with its peer; PARTS=... for some of them, FEEDS=... for real lists, BOOST=...
	@tests/bench/run $(PARTS)
