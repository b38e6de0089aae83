// Trefoil leaves the process as it found it, and does not take it down.

#include "host.h"

#include <fenv.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

// work has commands run both on this thread and on Trefoil's own.
static void work(void) {
	cl_kernel kernel = kernel_of("kernel void k(global int *p) { p[get_global_id(0)] = 1; }");
	static int data[1 << 14];
	run_on(kernel, 1 << 14, data, sizeof data);
	CHECK(data[(1 << 14) - 1] == 1);
	cl_event event;
	OK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &event));
	for (cl_int status = CL_QUEUED; status != CL_COMPLETE; sched_yield())
		OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
}

static volatile sig_atomic_t seen[NSIG];
static sigjmp_buf recovery;

static void count(int signal) {
	__atomic_fetch_add(&seen[signal], 1, __ATOMIC_RELAXED); // Go's own SIGURG comes here too, on other threads
	if (signal == SIGSEGV)
		siglongjmp(recovery, 1);
}

static void handlers(void) {
	int signals[] = {SIGINT, SIGPIPE, SIGURG, SIGPROF, SIGCHLD, SIGSEGV};
	for (int i = 0; i < 6; i++)
		signal(signals[i], count);
	open_device();
	work();
	for (int i = 0; i < 5; i++) {
		int before = seen[signals[i]];
		raise(signals[i]);
		CHECK(seen[signals[i]] > before);
	}
	volatile char *forbidden = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (!sigsetjmp(recovery, 1))
		*forbidden = 1;
	CHECK(seen[SIGSEGV] == 1);
	work();
}

static void masks(void) {
	sigset_t blocked, now;
	sigemptyset(&blocked);
	sigaddset(&blocked, SIGCHLD);
	sigaddset(&blocked, SIGURG);
	pthread_sigmask(SIG_SETMASK, &blocked, NULL);
	open_device();
	work();
	pthread_sigmask(SIG_SETMASK, NULL, &now);
	for (int signal = 1; signal < 32; signal++)
		CHECK(sigismember(&now, signal) == sigismember(&blocked, signal));

	// If one of Trefoil's threads took this signal, the process would end.
	sigemptyset(&blocked);
	sigaddset(&blocked, SIGTERM);
	pthread_sigmask(SIG_BLOCK, &blocked, NULL);
	kill(getpid(), SIGTERM);
	work();
	int signal;
	sigwait(&blocked, &signal);
	CHECK(signal == SIGTERM);
}

static void *keep_mask(void *wanted) {
	sigset_t before, after;
	pthread_sigmask(SIG_SETMASK, wanted, NULL);
	pthread_sigmask(SIG_SETMASK, NULL, &before);
	open_device();
	work();
	pthread_sigmask(SIG_SETMASK, NULL, &after);
	for (int signal = 1; signal <= SIGRTMAX; signal++)
		CHECK(sigismember(&after, signal) == sigismember(&before, signal));
	return NULL;
}

// Both the thread that loads Trefoil and those that come later keep an empty mask, and a full one.
static void whole_masks(void) {
	sigset_t none, all;
	sigemptyset(&none);
	sigfillset(&all);
	keep_mask(&none);
	for (int i = 0; i < 4; i++) {
		pthread_t thread;
		pthread_create(&thread, NULL, keep_mask, i % 2 ? &all : &none);
		pthread_join(thread, NULL);
	}
}

static void *work_and_end(void *unused) { return work(), NULL; }

// Go would unblock these signals in every thread where it runs.
static void waiting(void) {
	int signals[] = {SIGCHLD, SIGPROF, SIGRTMIN};
	sigset_t blocked;
	sigemptyset(&blocked);
	for (int i = 0; i < 3; i++)
		sigaddset(&blocked, signals[i]);
	pthread_sigmask(SIG_BLOCK, &blocked, NULL);
	for (int round = 0; round < 2; round++) { // as Trefoil's threads start, and once they have
		for (int i = 0; i < 3; i++)
			kill(getpid(), signals[i]);
		open_device();
		pthread_t thread;
		pthread_create(&thread, NULL, work_and_end, NULL);
		pthread_join(thread, NULL);
		for (int i = 0; i < 3; i++)
			CHECK(sigtimedwait(&blocked, NULL, &(struct timespec){0}) > 0);
	}
}

static void blocked_faults(void) {
	open_device();
	cl_kernel kernel = wild_kernel();
	fails(kernel, 1);
	sigset_t all, now;
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	usleep(1000);
	for (int i = 0; i < 100; i++)
		fails(kernel, 1);
	pthread_sigmask(SIG_BLOCK, NULL, &now);
	CHECK(sigismember(&now, SIGSEGV) && sigismember(&now, SIGILL));
}

static void late_handler(void) {
	open_device();
	cl_kernel kernel = wild_kernel();
	fails(kernel, 1);
	signal(SIGSEGV, count);
	usleep(1000);
	fails(kernel, 1);
	volatile char *forbidden = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (!sigsetjmp(recovery, 1))
		*forbidden = 1;
	CHECK(seen[SIGSEGV] == 1);
}

static void use_stack(int signal) {
	volatile char room[16 << 10];
	for (size_t i = 0; i < sizeof room; i += 8)
		room[i] = 0xff;
	seen[signal]++;
}

// A handler without SA_ONSTACK runs on the stack of the compiler, or of a kernel.
static void timers(void) {
	open_device();
	signal(SIGALRM, use_stack);
	signal(SIGURG, use_stack);
	usleep(1000);
	setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
	for (int round = 0; round < 100 || seen[SIGALRM] < 500; round++) {
		cl_kernel kernel = kernel_of("kernel void k(global int *p) {\n"
		                             "	volatile int large[1 << 17];\n"
		                             "	for (int i = 0; i < 1 << 17; i++) large[i] = i;\n"
		                             "	*p = large[*p];\n"
		                             "}");
		int data = round;
		run_on(kernel, 1, &data, sizeof data);
		CHECK(data == round);
		OK(clReleaseKernel(kernel));
	}
	struct sigaction urgent; // which alone may also run on Trefoil's threads
	sigaction(SIGURG, NULL, &urgent);
	CHECK(urgent.sa_handler == use_stack && (urgent.sa_flags & SA_ONSTACK));
}

static void rounding(void) {
	fesetround(FE_DOWNWARD);
	feclearexcept(FE_ALL_EXCEPT);
	open_device();
	// A third rounds up to the nearest float, in the compiler and in the kernel.
	cl_kernel kernel = kernel_of(
		"kernel void k(global float2 *p) { size_t i = get_global_id(0); p[i] = (float2)(1.0f / 3, 1 / (p[i].y + 3)); }");
	static cl_uint bits[1 << 15];
	run_on(kernel, 1 << 14, bits, sizeof bits);
	for (int i = 0; i < 1 << 15; i++)
		CHECK(bits[i] == 0x3eaaaaab);
	CHECK(!fetestexcept(FE_ALL_EXCEPT));
	volatile float one = 1, three = 3;
	CHECK(one / three == 0x1.555554p-2f);
}

static void forking(void) {
	open_device();
	work();
	pid_t child = fork();
	if (child == 0) {
		GIVES(clFinish(queue), CL_OUT_OF_RESOURCES);
		REFUSED(clCreateBuffer(context, 0, 4, NULL, &err), CL_OUT_OF_RESOURCES);
		exit(0);
	}
	int status;
	CHECK(waitpid(child, &status, 0) == child && status == 0);
	work();
}

static void bad_pointers(void) {
	open_device();
	void *forbidden = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	cl_mem buffer = MADE(clCreateBuffer(context, 0, 64, NULL, &err));
	OK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, 64, forbidden, 0, NULL, NULL));
	GIVES(clFinish(queue), CL_OUT_OF_RESOURCES);
	CHECK(strstr(told, "cannot reach the memory"));
	GIVES(clGetMemObjectInfo(buffer, CL_MEM_SIZE, 8, forbidden, NULL), CL_OUT_OF_RESOURCES);
	CHECK(strstr(told, "clGetMemObjectInfo") && strstr(told, "cannot reach the memory"));
	work();
}

static void exiting(void) {
	open_device();
	cl_kernel kernel = kernel_of("kernel void k(volatile global int *p) { for (;;) *p = 1; }");
	volatile int *started = clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, sizeof *started, 0);
	*started = 0;
	OK(clSetKernelArgSVMPointer(kernel, 0, (void *)started));
	OK(clEnqueueTask(queue, kernel, 0, NULL, NULL));
	OK(clFlush(queue));
	while (!*started)
		sched_yield();
}

static void nest(int signal) {
	volatile char room[48 << 10];
	for (size_t i = 0; i < sizeof room; i += 8)
		room[i] = 0xff;
	if (++seen[signal] % 3)
		raise(signal);
	room[0] = 0; // so that the frame outlives the call
}

// Go gives SA_ONSTACK to the handlers that it finds, so they need a roomy stack from Trefoil.
static void deep_handlers(void) {
	sigaction(SIGUSR1, &(struct sigaction){.sa_handler = nest, .sa_flags = SA_NODEFER}, NULL);
	open_device();
	work();
	raise(SIGUSR1);
	CHECK(seen[SIGUSR1] == 3);
	work();
}

static sem_t busy;

static void *build_for_ever(void *unused) {
	for (;;) {
		check_launch();
		sem_post(&busy);
	}
	return NULL;
}

// Other threads are in the midst of calls, and an exit handler makes more.
static void exiting_busy(void) {
	atexit(check_launch);
	open_device();
	sem_init(&busy, 0, 0);
	pthread_t thread;
	for (int i = 0; i < 4; i++)
		pthread_create(&thread, NULL, build_for_ever, NULL);
	for (int i = 0; i < 8; i++)
		sem_wait(&busy);
}

int main(int argc, char **argv) {
	CASE(handlers);
	CASE(masks);
	CASE(whole_masks);
	CASE(waiting);
	CASE(blocked_faults);
	CASE(late_handler);
	CASE(timers);
	CASE(deep_handlers);
	CASE(rounding);
	CASE(forking);
	CASE(bad_pointers);
	CASE(exiting);
	CASE(exiting_busy);
	return 2;
}
