// What the C and Go halves of the ICD share.

#pragma once

#include <stddef.h>
#include <stdint.h>

// Nothing here may be interposed by the loader or by another platform in the process.
#pragma GCC visibility push(hidden)

// One call of the API, on the caller's stack. call.go has the same layout.
struct call {
	int32_t code;
	uintptr_t result;
	uint64_t args[14];
};

typedef void (*entry_point)(void);

extern const entry_point trefoil_dispatch[];

// trefoil_enter has Go serve the entry point in a slot of the dispatch table.
void trefoil_enter(int slot, struct call *call);

// trefoil_lend_signal_stack lasts until the thread ends. If it fails, Go provides a smaller stack.
void trefoil_lend_signal_stack(void);

// trefoil_call_host calls a function of the application that takes up to four integers or pointers.
void trefoil_call_host(uintptr_t function, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d);

// trefoil_print writes to the application's stdout, after what it has printed itself.
size_t trefoil_print(const void *text, size_t size);

uintptr_t trefoil_dispatch_address(void);
uintptr_t trefoil_entry_address(int slot);

#pragma GCC visibility pop

// address makes null of a pointer into the first page: Go aborts on finding one on a stack.
static inline uint64_t address(const void *pointer) {
	return (uintptr_t)pointer < 4096 ? 0 : (uintptr_t)pointer;
}
