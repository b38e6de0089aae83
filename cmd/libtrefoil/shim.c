//go:build linux && cgo

// This file makes Go a good guest in a process that is not its own. Left alone, Go's start-up takes
// over SIGURG and SIGPIPE, its threads take signals that the host means to block and inherit the
// host's floating-point modes, and a forked child waits for threads that it does not have.

#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#include "_cgo_export.h"
#include "shim.h"

#if defined(__x86_64__)
enum { default_modes = 0x1f80, sticky_flags = 0x3f };
static uint64_t get_modes(void) { return __builtin_ia32_stmxcsr(); }
static void set_modes(uint64_t modes) { __builtin_ia32_ldmxcsr(modes); }
#elif defined(__aarch64__)
enum { default_modes = 0, sticky_flags = 0 };
static uint64_t get_modes(void) {
	uint64_t modes;
	__asm__ volatile("mrs %0, fpcr" : "=r"(modes));
	return modes;
}
static void set_modes(uint64_t modes) { __asm__ volatile("msr fpcr, %0" : : "r"(modes)); }
#else
#error "the ICD does not know this processor's floating-point modes"
#endif

static struct sigaction host_urgent, go_urgent, host_pipe;
static sigset_t host_mask;
static uint64_t host_modes;
static bool forked;

static void call_handler(const struct sigaction *action, int signal, siginfo_t *info, void *context) {
	if (action->sa_flags & SA_SIGINFO)
		action->sa_sigaction(signal, info, context);
	else
		action->sa_handler(signal);
}

// Go preempts goroutines with SIGURG, and so does a host that is written in Go.
static void on_urgent(int signal, siginfo_t *info, void *context) {
	call_handler(&go_urgent, signal, info, context);
	call_handler(&host_urgent, signal, info, context);
}

static void in_child(void) { forked = true; }

// Go's own constructor runs between these two, and starts the thread from which the others descend.
__attribute__((constructor(101))) static void before_go(void) {
	sigaction(SIGURG, NULL, &host_urgent);
	sigaction(SIGPIPE, NULL, &host_pipe);
	sigset_t all;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &host_mask);
	host_modes = get_modes();
	set_modes(default_modes);
}

__attribute__((constructor)) static void after_go(void) {
	sigaction(SIGPIPE, &host_pipe, NULL);
	if (host_urgent.sa_handler != SIG_DFL && host_urgent.sa_handler != SIG_IGN) {
		sigaction(SIGURG, NULL, &go_urgent);
		struct sigaction both = go_urgent;
		both.sa_sigaction = on_urgent;
		sigaction(SIGURG, &both, NULL);
	}
	pthread_atfork(NULL, NULL, in_child);
	set_modes(host_modes);
	pthread_sigmask(SIG_SETMASK, &host_mask, NULL);
}

static void refuse_child(struct call *call) {
	static const char message[] = "trefoil: OpenCL cannot be used in a child that was forked after Trefoil was loaded; "
	                              "fork before the first OpenCL call, or exec\n";
	static bool told;
	if (!__atomic_exchange_n(&told, true, __ATOMIC_RELAXED))
		(void)!write(STDERR_FILENO, message, sizeof message - 1);
	call->code = -5; // CL_OUT_OF_RESOURCES, the one code that nearly every function may return
}

// Go unblocks some signals in a thread when it first runs there, and leaves them so.
static void serve_first(int slot, struct call *call) {
	sigset_t mask;
	pthread_sigmask(SIG_SETMASK, NULL, &mask);
	trefoilServe(slot, call);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

void trefoil_enter(int slot, struct call *call) {
	static __thread bool known_thread;
	call->result = 0;
	if (forked) {
		refuse_child(call);
		return;
	}
	uint64_t modes = get_modes();
	if ((modes & ~(uint64_t)sticky_flags) != default_modes)
		set_modes(default_modes);
	if (known_thread) {
		trefoilServe(slot, call);
	} else {
		known_thread = true;
		serve_first(slot, call);
	}
	if (get_modes() != modes)
		set_modes(modes);
}

void trefoil_call_host(uintptr_t function, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d) {
	uint64_t modes = get_modes();
	((void (*)(uintptr_t, uintptr_t, uintptr_t, uintptr_t))function)(a, b, c, d);
	set_modes(modes);
}

size_t trefoil_print(const void *text, size_t size) {
	size_t written = fwrite(text, 1, size, stdout);
	return fflush(stdout) == 0 ? written : 0;
}

uintptr_t trefoil_dispatch_address(void) { return (uintptr_t)trefoil_dispatch; }

uintptr_t trefoil_entry_address(int slot) { return (uintptr_t)trefoil_dispatch[slot]; }
