// SPDX-License-Identifier: MIT
/*
 * Usage: run-kfunc OBJECT ID NAME
 * Run the program from_NAME of kfunc.bpf.c, and print what the kfunc returned to it.
 */
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

static int run_program(struct bpf_program *program)
{
	static char packet[64];
	struct bpf_test_run_opts options = { sizeof(options), .data_in = packet,
					     .data_size_in = sizeof(packet) };

	if (bpf_program__type(program) == BPF_PROG_TYPE_LSM)
		return !bpf_program__attach(program) || open("/dev/null", O_RDONLY) < 0;
	return bpf_prog_test_run_opts(bpf_program__fd(program), &options);
}

int main(int argc, char **argv)
{
	struct bpf_object *object = argc == 4 ? bpf_object__open(argv[1]) : nullptr;
	struct bpf_program *program, *selected = nullptr;
	struct {
		__u64 id;
		int results[4];
	} shared = {};
	int map, zero = 0;

	if (!object)
		errx(2, "usage: run-kfunc OBJECT ID NAME");
	bpf_object__for_each_program(program, object) {
		if (!strcmp(bpf_program__name(program) + strlen("from_"), argv[3]))
			selected = program;
		bpf_program__set_autoload(program, program == selected);
	}
	if (!selected || bpf_object__load(object))
		errx(2, "cannot load %s", argv[3]);

	shared.id = strtoull(argv[2], nullptr, 10);
	map = bpf_object__find_map_fd_by_name(object, ".bss");
	if (bpf_map_update_elem(map, &zero, &shared, BPF_ANY) || run_program(selected) ||
	    bpf_map_lookup_elem(map, &zero, &shared))
		err(2, "%s", argv[3]);
	printf("%d %d %d %d\n", shared.results[0], shared.results[1], shared.results[2],
	       shared.results[3]);
	return 0;
}
