//go:build linux && cgo

// This file makes Go a good guest in a process that is not its own. Left alone, Go's start-up takes
// over SIGURG and SIGPIPE, its threads take signals that the host means to block and inherit the
// host's floating-point modes, and a forked child waits for threads that it does not have.

#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>
#include <unistd.h>

#include "_cgo_export.h"
#include "shim.h"

#if defined(__x86_64__)
enum { default_modes = 0x1f80, sticky_flags = 0x3f };
static uint64_t get_modes(void) { return __builtin_ia32_stmxcsr(); }
static void set_modes(uint64_t modes) { __builtin_ia32_ldmxcsr(modes); }
// A moment is a fraction of a millisecond.
static uint64_t this_moment(void) { return __builtin_ia32_rdtsc() >> 19; }
#elif defined(__aarch64__)
enum { default_modes = 0, sticky_flags = 0 };
static uint64_t get_modes(void) {
	uint64_t modes;
	__asm__ volatile("mrs %0, fpcr" : "=r"(modes));
	return modes;
}
static void set_modes(uint64_t modes) { __asm__ volatile("msr fpcr, %0" : : "r"(modes)); }
static uint64_t this_moment(void) {
	uint64_t ticks;
	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
	return ticks >> 14;
}
#else
#error "the ICD does not know this processor's floating-point modes"
#endif

static struct sigaction host_urgent, go_urgent, host_pipe;
static sigset_t host_mask;
static uint64_t host_modes;
static bool loading, forked;

static bool has_handler(const struct sigaction *action) { return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN; }

static void call_handler(const struct sigaction *action, int signal, siginfo_t *info, void *context) {
	if (!has_handler(action))
		return;
	if (action->sa_flags & SA_SIGINFO)
		action->sa_sigaction(signal, info, context);
	else
		action->sa_handler(signal);
}

// A new thread of Go's unblocks some signals that belong to the host, and Go offers no way to block them
// again. So each starts with a SIGURG pending, which arrives in that very system call, ahead of any
// that is pending for the process. Its handler edits the mask to which the thread returns.
static void leave_to_host(sigset_t *mask) {
	int signals[] = {SIGCHLD, SIGPROF, SIGSTKFLT, SIGRTMIN};
	for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
		sigaddset(mask, signals[i]);
}

// Go preempts goroutines with SIGURG, and so does a host that is written in Go.
static void on_urgent(int signal, siginfo_t *info, void *context) {
	if (info->si_code == SI_QUEUE && info->si_value.sival_ptr == &go_urgent) {
		leave_to_host(&((ucontext_t *)context)->uc_sigmask);
		return;
	}
	call_handler(&go_urgent, signal, info, context);
	call_handler(&host_urgent, signal, info, context);
}

static void share_urgent(void) {
	if (!loading) // Go is no guest here, but the program, as in this package's tests
		return;
	sigaction(SIGURG, NULL, &go_urgent);
	struct sigaction both = go_urgent;
	both.sa_sigaction = on_urgent;
	sigaction(SIGURG, &both, NULL);
}

// If the host has taken SIGURG since, its handler must still keep off the small stacks of Go's threads.
static void keep_urgent_off_stacks(void) {
	struct sigaction current;
	if (sigaction(SIGURG, NULL, &current) == 0 && has_handler(&current) && !(current.sa_flags & SA_ONSTACK)) {
		current.sa_flags |= SA_ONSTACK;
		sigaction(SIGURG, &current, NULL);
	}
}

// All signals must be blocked.
static void expect_unblocking(void) {
	struct sigaction current;
	if (sigaction(SIGURG, NULL, &current) == 0 && current.sa_sigaction == on_urgent)
		pthread_sigqueue(pthread_self(), SIGURG, (union sigval){.sival_ptr = &go_urgent});
}

struct start {
	void *(*function)(void *);
	void *argument;
};

static void *start_thread(void *allocated) {
	struct start start = *(struct start *)allocated;
	free(allocated);
	expect_unblocking();
	return start.function(start.argument);
}

int __real_pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

// The linker sends Go's calls here. Go has installed its handlers before the first, and blocks all
// signals around each.
__attribute__((visibility("hidden")))
int __wrap_pthread_create(pthread_t *id, const pthread_attr_t *attributes, void *(*function)(void *), void *argument) {
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, share_urgent);
	struct start *start = malloc(sizeof *start);
	if (!start)
		return EAGAIN;
	*start = (struct start){function, argument};
	int failure = __real_pthread_create(id, attributes, start_thread, start);
	if (failure)
		free(start);
	return failure;
}

static void in_child(void) { forked = true; }

// Go's own constructor runs between these two, and starts the thread from which the others descend.
__attribute__((constructor(101))) static void before_go(void) {
	loading = true;
	sigaction(SIGURG, NULL, &host_urgent);
	sigaction(SIGPIPE, NULL, &host_pipe);
	sigset_t all;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &host_mask);
	host_modes = get_modes();
	set_modes(default_modes);
}

__attribute__((constructor)) static void after_go(void) {
	loading = false;
	sigaction(SIGPIPE, &host_pipe, NULL);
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

// Go unblocks the same signals in a host's thread when it first runs there, and leaves them so.
static void greet_go(void) {
	sigset_t all, mask;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &mask);
	trefoil_lend_signal_stack();
	expect_unblocking();
	trefoilGreet();
	sigdelset(&all, SIGURG); // in case Go had no cause to
	pthread_sigmask(SIG_SETMASK, &all, NULL);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

// A fault whose signal is blocked ends the process, whatever the handler.
static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE};

// The host may change its masks and handlers at any time, but to ask on every call would cost more than
// a launch. A thread asks when time has passed, and always if it blocks faults.
static __thread struct {
	uint64_t asked_at;
	bool known, blocks_faults;
} thread;

__attribute__((noinline)) static void ask_and_serve(int slot, struct call *call, uint64_t moment) {
	bool after_pause = moment != thread.asked_at;
	if (!thread.known)
		greet_go();
	if (after_pause)
		keep_urgent_off_stacks();
	sigset_t needed, mask;
	sigemptyset(&needed);
	for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
		sigaddset(&needed, faults[i]);
	pthread_sigmask(SIG_UNBLOCK, &needed, &mask);
	bool blocks_faults = false;
	for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
		blocks_faults |= sigismember(&mask, faults[i]);
	thread.asked_at = moment, thread.known = true, thread.blocks_faults = blocks_faults;
	trefoilServe(slot, call, after_pause);
	if (blocks_faults)
		pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

void trefoil_enter(int slot, struct call *call) {
	call->result = 0;
	if (forked) {
		refuse_child(call);
		return;
	}
	uint64_t modes = get_modes();
	if ((modes & ~(uint64_t)sticky_flags) != default_modes)
		set_modes(default_modes);
	uint64_t moment = this_moment();
	if (moment == thread.asked_at && thread.known && !thread.blocks_faults)
		trefoilServe(slot, call, false);
	else
		ask_and_serve(slot, call, moment);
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
