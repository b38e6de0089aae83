// Long use leaves memory, threads and code pages flat. The arguments are the least seconds, launches and
// build-and-release cycles to do after warming up.

#include "host.h"

#include <stdatomic.h>
#include <time.h>

enum { threads = 16, launches_each = 100, items = 256 };
static atomic_long cycles, launches;

// cycle makes one of every object, for a program that is like no other, and releases them all.
static void cycle(void) {
	long n = cycles++;
	cl_context own = n % 8 ? context : MADE(clCreateContext(NULL, 1, &device, NULL, NULL, &err));
	cl_command_queue q = MADE(clCreateCommandQueue(own, device, n % 3 ? 0 : CL_QUEUE_PROFILING_ENABLE, &err));
	static const char *const calls[] = {"sin", "exp", "log1p", "tanh", "cbrt"};
	char source[8192], name[32];
	snprintf(name, sizeof name, "k%ld", n);
	snprintf(source, sizeof source,
		"typedef struct { int f%ld; } S%ld;\n"
		"constant S%ld table%ld[] = {{%ld}, {1}};\n"
		"kernel void %s(global int *p, float x) {\n"
		"	local int turned[64];\n"
		"	for (int i = 0; i < %d; i++) x = %s(x);\n"
		"	turned[get_local_id(0)] = p[get_global_id(0)] + table%ld[x == 0].f%ld;\n"
		"	barrier(CLK_LOCAL_MEM_FENCE);\n"
		"	p[get_global_id(0)] = turned[63 - get_local_id(0)] + (x < 0 ? %ld : 0);\n"
		"}\n%4096s",
		n, n, n, n, n, name, n % 16 ? 1 : 100, n % 16 ? calls[n % 5] : "sin", n, n, n, "");
	const char *text = n % 50 == 49 ? source + 1 : source; // some do not build
	cl_program program = MADE(clCreateProgramWithSource(own, 1, &text, NULL, &err));
	GIVES(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), text == source ? CL_SUCCESS : CL_BUILD_PROGRAM_FAILURE);
	if (text == source) {
		cl_kernel kernel = MADE(clCreateKernel(program, name, &err));
		int data[items] = {0};
		cl_mem buffer = MADE(clCreateBuffer(own, CL_MEM_COPY_HOST_PTR, sizeof data, data, &err));
		OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
		OK(clSetKernelArg(kernel, 1, sizeof(float), &(float){1}));
		for (int i = 0; i < launches_each; i++) {
			cl_event event;
			OK(clEnqueueNDRangeKernel(q, kernel, 1, NULL, (size_t[]){items}, (size_t[]){64}, 0, NULL, &event));
			OK(i % 10 == 3 ? clFlush(q) : i % 10 == 9 ? clWaitForEvents(1, &event) : CL_SUCCESS);
			OK(clReleaseEvent(event));
		}
		launches += launches_each;
		OK(clEnqueueReadBuffer(q, buffer, CL_TRUE, 0, sizeof data, data, 0, NULL, NULL));
		CHECK(data[0] == n * launches_each && data[items - 1] == data[0]);
		OK(clReleaseMemObject(buffer));
		OK(clReleaseKernel(kernel));
	}
	OK(clReleaseProgram(program));
	OK(clReleaseCommandQueue(q));
	if (own != context)
		OK(clReleaseContext(own));
}

struct usage {
	long resident, threads, code, mappings;
};

// measure also checks that no mapping is writable and executable.
static struct usage measure(void) {
	struct usage usage = {status_field("VmRSS:"), status_field("Threads:")};
	FILE *maps = fopen("/proc/self/maps", "r");
	for (char line[1024], rights[5]; fgets(line, sizeof line, maps); usage.mappings++) {
		unsigned long start, end, inode;
		CHECK(sscanf(line, "%lx-%lx %4s %*x %*s %lu", &start, &end, rights, &inode) == 4);
		CHECK(rights[1] != 'w' || rights[2] != 'x');
		if (rights[2] == 'x' && !inode && !strchr(line, '['))
			usage.code += (end - start) >> 10;
	}
	fclose(maps);
	return usage;
}

static void *work(void *unused) {
	for (int i = 0; i < 4; i++)
		cycle();
	measure(); // while others generate code
	return NULL;
}

// Each round has new threads, since Go keeps something for every thread that has called it.
static struct usage run_round(void) {
	pthread_t all[threads];
	for (int i = 0; i < threads; i++)
		CHECK(pthread_create(&all[i], NULL, work, NULL) == 0);
	for (int i = 0; i < threads; i++)
		pthread_join(all[i], NULL);
	return measure();
}

enum extreme { least = -1, most = 1 };

// settle gives the extreme of several rounds for resident memory, which rises and falls with the collector.
static struct usage settle(enum extreme wanted) {
	struct usage extreme = run_round();
	for (int i = 1; i < 6; i++) {
		long before = extreme.resident;
		extreme = run_round();
		if (wanted * before > wanted * extreme.resident)
			extreme.resident = before;
	}
	return extreme;
}

static void show(const char *when, struct usage u) {
	printf("%s: %ld cycles, %ld launches, %ld KiB resident, %ld threads, %ld KiB of code, %ld mappings\n",
		when, cycles, launches, u.resident, u.threads, u.code, u.mappings);
	fflush(stdout);
}

int main(int argc, char **argv) {
	CHECK(argc == 4);
	open_device();
	int kept = 0;
	run_on(kernel_of("kernel void k(global int *p) { *p = 1; }"), 1, &kept, sizeof kept);
	struct usage warm = settle(most), last;
	show("warm", warm);
	time_t began = time(NULL), shown = began;
	long enough_launches = launches + atol(argv[2]), enough_cycles = cycles + atol(argv[3]);
	do {
		last = run_round();
		if (time(NULL) >= shown + 30)
			shown += 30, show("then", last);
	} while (time(NULL) - began < atol(argv[1]) || launches < enough_launches || cycles < enough_cycles);
	show("last", last = settle(least));
	CHECK(last.code == 4); // the page of the kernel that was kept
	// A rare peak of work may add a thread with its stacks.
	CHECK(last.resident < warm.resident + (6 << 10));
	CHECK(last.threads <= warm.threads + threads);
	CHECK(last.mappings <= warm.mappings + 12 * threads);
}
