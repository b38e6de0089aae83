// For a library whose compiler has the faults of broken_test.go, each set off by an option or a kernel's name.

#include "host.h"

enum { items = 1 << 14 };
static cl_program program;
static cl_mem counts;

static const char *build_log(void) {
	static char text[1 << 14];
	OK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof text, text, NULL));
	return text;
}

// The kernel counts its launches, and is slow enough to become hot.
static cl_kernel kernel_named(const char *name) {
	char options[64];
	snprintf(options, sizeof options, "-DNAME=%s", name);
	program = from_source("kernel void NAME(global uint2 *p) {\n"
	                      "	uint2 v = p[get_global_id(0)];\n"
	                      "	for (int i = 0; i < 200; i++) v.y = v.y * v.y + i;\n"
	                      "	p[get_global_id(0)] = (uint2)(v.x + 1, v.y);\n"
	                      "}");
	OK(clBuildProgram(program, 0, NULL, options, NULL, NULL));
	CHECK(!*build_log());
	cl_kernel kernel = MADE(clCreateKernel(program, name, &err));
	static cl_uint2 zeros[items];
	counts = MADE(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros, &err));
	OK(clSetKernelArg(kernel, 0, sizeof counts, &counts));
	return kernel;
}

static void at_build(void) {
	program = from_source("kernel void k() {}");
	GIVES(clBuildProgram(program, 0, NULL, "-cl-single-precision-constant", NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
	HAS(build_log(), "internal compiler error in pass 'lower'");
	check_launch();
}

static void at_launch(void) {
	fails(kernel_named("at_launch"), items);
	HAS(told, "internal compiler error in pass 'broken' on function 'at_launch'");
	HAS(build_log(), "error: internal compiler error in pass 'broken' on function 'at_launch'");
	check_launch();
}

// run_until_logged checks that no launch fails or is lost, while a later compilation does fail.
static void run_until_logged(const char *name) {
	cl_kernel kernel = kernel_named(name);
	cl_uint launches = 0, last[2];
	for (int after = 0; after < 20; after += *build_log() != 0) {
		OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, (size_t[]){items}, (size_t[]){16}, 0, NULL, NULL));
		OK(clEnqueueReadBuffer(queue, counts, CL_TRUE, (items - 1) * sizeof last, sizeof last, last, 0, NULL, NULL));
		CHECK(last[0] == ++launches && launches < 100000);
	}
	HAS(build_log(), "warning: internal compiler error in pass '");
	OK(clReleaseKernel(kernel));
	OK(clReleaseProgram(program));
	check_launch();
}

static void when_hot(void) { run_until_logged("when_hot"); }

static void when_tuned(void) { run_until_logged("when_tuned"); }

// The tuner's build of this kernel says that it has begun, by making a file, and fails 0.2 s later.
static cl_kernel start_slow_build(void) {
	cl_kernel kernel = kernel_named("slowly");
	for (int launches = 0; remove(getenv("BROKEN_SIGN")) != 0; launches++) {
		CHECK(launches < 100000);
		OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, (size_t[]){items}, NULL, 0, NULL, NULL));
		OK(clFinish(queue));
	}
	return kernel;
}

static void at_release(void) {
	OK(clReleaseKernel(start_slow_build()));
	OK(clReleaseProgram(program));
	check_launch();
}

static void at_exit(void) { start_slow_build(); }

int main(int argc, char **argv) {
	open_device();
	CASE(at_build);
	CASE(at_launch);
	CASE(when_hot);
	CASE(when_tuned);
	CASE(at_release);
	CASE(at_exit);
	return 2;
}
