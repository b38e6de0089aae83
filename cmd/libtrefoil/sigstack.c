//go:build linux && cgo

// This file gives a host's thread a stack for signal handlers, if it has none. Otherwise Go would give
// it 32 KiB in the midst of its heap, with no guard, and the host's handlers would run there too.

#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/mman.h>

#include "shim.h"

enum { guard_size = 64 << 10, stack_size = 256 << 10 };

static pthread_key_t owner;
static bool has_key;

static void take_back(void *mapping) {
	// Other destructors may yet call OpenCL, so this waits for their next round.
	static __thread bool waited;
	if (!waited) {
		waited = true;
		pthread_setspecific(owner, mapping);
		return;
	}
	stack_t current;
	if (sigaltstack(NULL, &current) != 0)
		return;
	if (current.ss_sp != (char *)mapping + guard_size || sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0)
		munmap(mapping, guard_size + stack_size);
}

static void make_key(void) { has_key = pthread_key_create(&owner, take_back) == 0; }

void trefoil_lend_signal_stack(void) {
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, make_key);
	stack_t current;
	if (!has_key || sigaltstack(NULL, &current) != 0 || !(current.ss_flags & SS_DISABLE))
		return;
	char *mapping = mmap(NULL, guard_size + stack_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
	if (mapping == MAP_FAILED)
		return;
	stack_t ours = {.ss_sp = mapping + guard_size, .ss_size = stack_size};
	if (mprotect(ours.ss_sp, stack_size, PROT_READ | PROT_WRITE) == 0 && sigaltstack(&ours, NULL) == 0)
		pthread_setspecific(owner, mapping);
	else
		munmap(mapping, guard_size + stack_size);
}
