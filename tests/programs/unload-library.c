// SPDX-License-Identifier: MIT
/*
 * Usage: unload-library LIBRARY
 * A thread uses libkbloom, and exits after the main thread has called dlclose().
 */
#include <dlfcn.h>
#include <err.h>
#include <pthread.h>

#include "kbloom.h"

static void *library;
static pthread_barrier_t barrier;

#define CALL(function, ...) (((typeof(function) *)dlsym(library, #function))(__VA_ARGS__))

static void *use_library(void *unused)
{
	const struct bloom_config config = { .bits = 480, .hashes = 4 };
	struct kbloom *filter;

	if (CALL(kbloom_create_in, &filter, &config, KBLOOM_IN_PROCESS) ||
	    CALL(kbloom_query, filter, "a", 1))
		errx(1, "kbloom_create_in() or kbloom_query() failed");
	CALL(kbloom_close, filter);
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
	return nullptr;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	library = argc == 2 ? dlopen(argv[1], RTLD_NOW) : nullptr;
	if (!library)
		errx(2, "cannot load the library: %s", dlerror());
	pthread_barrier_init(&barrier, nullptr, 2);
	if (pthread_create(&thread, nullptr, use_library, nullptr))
		errx(2, "cannot start a thread");
	pthread_barrier_wait(&barrier);
	dlclose(library);
	pthread_barrier_wait(&barrier);
	return pthread_join(thread, nullptr);
}
