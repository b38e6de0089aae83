// A kernel that goes wrong, or a request that cannot be met, is an error and no more.

#include "host.h"

#include <sys/resource.h>

// fails_at runs a kernel k(global int *p, int n), alone and on all threads, and checks what is told.
static void fails_at(const char *source, int n, const char *place, const char *problem) {
	cl_kernel kernel = kernel_of(source);
	cl_mem buffer = MADE(clCreateBuffer(context, 0, 4, NULL, &err));
	OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
	OK(clSetKernelArg(kernel, 1, sizeof n, &n));
	for (size_t count = 1; count <= 4096; count *= 4096) {
		fails(kernel, count);
		HAS(told, "kernel 'k'");
		HAS(told, place);
		HAS(told, problem);
	}
	check_launch();
	open_device();
	check_launch();
}

static void wild(void) {
	fails_at("kernel void k(global int *p, int n) {\n\t*(global int *)(long)n = 1;\n}", 64, "<source>:2:", "address 0x40");
	fails_at("kernel void k(global int *p, int n) {\n\n\t*p = p[(long)n << 58];\n}", 1, "<source>:3:", "invalid memory access");
	fails_at("kernel void k(global int *p, int n) {\n\tlocal int a[4];\n\tfor (int i = 0; i < n; i++) ((volatile local int *)a)[i] = i;\n}",
		1 << 30, "<source>:3:", "invalid memory access");
}

static void overrun(void) {
	fails_at("kernel void k(global int *p, int n) {\n\tvolatile int a[100];\n\tfor (int i = 0; i < n; i++) a[i] = i;\n}",
		1 << 20, "<source>:3:", "outside a private array");
}

static void overflow(void) {
	fails_at("kernel void k(global int *p, int n) {\n\tvolatile int a[100];\n\tfor (int i = 0; i < n; i++) if (a[-i] == 0x5eed1e55) *p = 1;\n}",
		1 << 30, "<source>:3:", "stack overflow");
}

// Each length of overrun is harmless or fails. Those that end on a return address name their function.
static void return_addresses(void) {
	static const char source[] =
		"__attribute__((noinline)) void fill(int n, long with) {\n"
		"	volatile long a[20];\n"
		"	for (int i = n - 1; i >= 0 && i >= n - 4; i--) a[i] = with;\n"
		"}\n"
		"kernel void k(int n, long with, int own) {\n"
		"	volatile long a[20];\n"
		"	if (own) a[n] = with; else fill(n, with);\n"
		"}";
	cl_program program = from_source(source);
	OK(clBuildProgram(program, 0, NULL, "-cl-opt-disable", NULL, NULL));
	cl_kernel kernel = MADE(clCreateKernel(program, "k", &err));
	cl_long values[] = {0, -1, (cl_long)abort};
	for (int own = 0; own < 2; own++) {
		for (int v = 0; v < 3; v++) {
			const char *place = own ? "<source>:5:" : "<source>:1:";
			OK(clSetKernelArg(kernel, 1, sizeof *values, &values[v]));
			OK(clSetKernelArg(kernel, 2, sizeof own, &own));
			told[0] = 0;
			for (int n = 0; !strstr(told, place); n++) {
				CHECK(n < 1000);
				OK(clSetKernelArg(kernel, 0, sizeof n, &n));
				OK(clEnqueueTask(queue, kernel, 0, NULL, NULL));
				cl_int code = clFinish(queue);
				CHECK(code == CL_SUCCESS || (code == CL_OUT_OF_RESOURCES && n >= 20));
			}
			HAS(told, "outside a private array");
		}
	}
	check_launch();
}

static void huge_arrays(void) {
	cl_kernel kernel = kernel_of("kernel void k(global int *p) { volatile int a[1 << 25]; a[*p] = 7; *p = a[*p]; }");
	int data = (1 << 25) - 1;
	run_on(kernel, 1, &data, sizeof data);
	CHECK(data == 7);
	fails_at("kernel void k(global int *p, int n) {\n\tvolatile int a[1 << 27], b[1 << 27], c[1 << 27];\n\ta[n] = b[n] = c[n];\n}",
		0, "<source>:1:", "private memory");
}

static void recursion(void) {
	cl_program program = from_source("int f(int n) {\n\treturn n * f(n + 1);\n}\nkernel void k(global int *p) { *p = f(*p); }");
	GIVES(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
	HAS(told, "recurs");
}

static void do_nothing(void *args) {}

static void huge_sizes(void) {
	static const unsigned char spirv[64] = {3, 2, 0x23, 7};
	const unsigned char *bytes = spirv;
	cl_mem buffer = MADE(clCreateBuffer(context, 0, 64, NULL, &err));
	cl_kernel kernel = kernel_of("kernel void k(local int *p, int n) {}");
	size_t sizes[] = {(size_t)1 << 45, (size_t)1 << 63, SIZE_MAX};
	for (int i = 0; i < 3; i++) {
		size_t size = sizes[i], one = 1;
		REFUSED(clCreateBuffer(context, 0, size, NULL, &err), CL_INVALID_BUFFER_SIZE);
		CHECK(!clSVMAlloc(context, 0, size, 0));
		cl_image_desc desc = {CL_MEM_OBJECT_IMAGE2D, size, size};
		REFUSED(clCreateImage(context, 0, &(cl_image_format){CL_R, CL_FLOAT}, &desc, NULL, &err), CL_INVALID_IMAGE_SIZE);
		REFUSED(clCreateProgramWithSource(context, 1, (const char **)&bytes, &size, &err), CL_OUT_OF_HOST_MEMORY);
		REFUSED(clCreateProgramWithBinary(context, 1, &device, &size, &bytes, NULL, &err), CL_OUT_OF_HOST_MEMORY);
		REFUSED(clCreateProgramWithIL(context, bytes, size, &err), CL_OUT_OF_HOST_MEMORY);
		GIVES(clEnqueueNativeKernel(queue, do_nothing, &one, size, 0, NULL, NULL, 0, NULL, NULL), CL_OUT_OF_HOST_MEMORY);
		GIVES(clEnqueueFillBuffer(queue, buffer, bytes, size, 0, 64, 0, NULL, NULL), CL_INVALID_VALUE);
		GIVES(clSetKernelArg(kernel, 1, size, bytes), CL_INVALID_ARG_SIZE);
		CHECK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, size, bytes) != CL_SUCCESS);
		OK(clSetKernelArg(kernel, 1, 4, bytes));
		OK(clSetKernelArg(kernel, 0, size, NULL));
		GIVES(clEnqueueTask(queue, kernel, 0, NULL, NULL), CL_OUT_OF_RESOURCES);
	}
	GIVES(clEnqueueMarkerWithWaitList(queue, UINT32_MAX, (cl_event *)bytes, NULL), CL_INVALID_EVENT_WAIT_LIST);
	GIVES(clEnqueueSVMFree(queue, UINT32_MAX, (void **)bytes, NULL, NULL, 0, NULL, NULL), CL_OUT_OF_HOST_MEMORY);
	check_launch();
}

// Buffers of each size are made until none fits, and kernels still build and run.
static void address_limit(void) {
	rlim_t limit = (status_field("VmSize:") << 10) + (512 << 20);
	CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit}) == 0);
	check_launch();
	static cl_mem buffers[1 << 14];
	int count = 0;
	for (size_t size = 64 << 20; size >= 1 << 18; size /= 16) {
		while ((buffers[count] = clCreateBuffer(context, 0, size, NULL, &err)))
			CHECK(++count < 1 << 14);
		GIVES(err, CL_MEM_OBJECT_ALLOCATION_FAILURE);
		HAS(told, "ulimit -v");
	}
	CHECK(count > 0 && !clSVMAlloc(context, 0, 64 << 20, 0));
	for (int i = 0; i < 200; i++)
		check_launch();
	while (count > 0)
		OK(clReleaseMemObject(buffers[--count]));
	MADE(clCreateBuffer(context, 0, 16 << 20, NULL, &err));
	fails_at("kernel void k(global int *p, int n) { volatile int a[200 << 20]; a[n] = 1; }", 0, "private memory", "cannot allocate");
}

int main(int argc, char **argv) {
	open_device();
	CASE(wild);
	CASE(overrun);
	CASE(overflow);
	CASE(return_addresses);
	CASE(huge_arrays);
	CASE(recursion);
	CASE(huge_sizes);
	CASE(address_limit);
	return 2;
}
