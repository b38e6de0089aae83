// What the test hosts share. Each runs the case that its argument names, and exits with 0 if it holds.

#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) \
	((condition) ? (void)0 : (fprintf(stderr, "%s:%d: not true: %s\n", __FILE__, __LINE__, #condition), exit(1)))

#define GIVES(call, want) expect((call), (want), __FILE__, __LINE__)
#define OK(call) GIVES(call, CL_SUCCESS)

// These are for calls that end in &err.
#define MADE(call) ({ __auto_type made = (call); OK(err); CHECK(made); made; })
#define REFUSED(call, want) ({ CHECK(!(call)); GIVES(err, want); })

static __thread cl_int err;
static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static char told[4096]; // the last message for the context's callback

static void expect(cl_int got, cl_int want, const char *file, int line) {
	if (got != want) {
		fprintf(stderr, "%s:%d: got %d, want %d; last told: %s\n", file, line, got, want, told);
		exit(1);
	}
}

static void tell(const char *message, const void *private_info, size_t size, void *user_data) {
	snprintf(user_data, sizeof told, "%s", message);
}

static void open_device(void) {
	OK(clGetPlatformIDs(1, &platform, NULL));
	OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL));
	cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
	context = MADE(clCreateContext(properties, 1, &device, tell, told, &err));
	queue = MADE(clCreateCommandQueue(context, device, 0, &err));
}

static cl_program from_source(const char *source) {
	return MADE(clCreateProgramWithSource(context, 1, &source, NULL, &err));
}

// kernel_of builds a source whose kernel is named k.
static cl_kernel kernel_of(const char *source) {
	cl_program program = from_source(source);
	OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
	cl_kernel kernel = MADE(clCreateKernel(program, "k", &err));
	OK(clReleaseProgram(program));
	return kernel;
}

// run_on launches count work-items on a copy of data, and copies it back.
static void run_on(cl_kernel kernel, size_t count, void *data, size_t size) {
	cl_mem buffer = MADE(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, size, data, &err));
	OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
	OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL));
	OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, data, 0, NULL, NULL));
	OK(clReleaseMemObject(buffer));
}

// check_launch shows that the current context works.
static void check_launch(void) {
	cl_kernel kernel = kernel_of("kernel void k(global int *p) { p[get_global_id(0)] += get_global_id(0); }");
	int data[1024] = {[1023] = 1};
	run_on(kernel, 1024, data, sizeof data);
	CHECK(data[1023] == 1024);
	OK(clReleaseKernel(kernel));
}

// fails launches count work-items, and checks that their event fails.
static void fails(cl_kernel kernel, size_t count) {
	cl_event event;
	cl_int status;
	told[0] = 0;
	OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, &event));
	GIVES(clWaitForEvents(1, &event), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
	OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
	GIVES(status, CL_OUT_OF_RESOURCES);
	OK(clReleaseEvent(event));
}

// wild_kernel faults on line 2.
static cl_kernel wild_kernel(void) {
	cl_kernel kernel = kernel_of("kernel void k(global int *p) {\n\t*p = 1;\n}");
	OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), NULL));
	return kernel;
}

#define HAS(text, part) \
	(strstr(text, part) ? (void)0 : (fprintf(stderr, "%s:%d: no \"%s\" in: %s\n", __FILE__, __LINE__, part, text), exit(1)))

// status_field returns a number from /proc/self/status.
static long status_field(const char *name) {
	FILE *file = fopen("/proc/self/status", "r");
	long value = -1;
	for (char line[256]; fgets(line, sizeof line, file);)
		if (strncmp(line, name, strlen(name)) == 0)
			value = atol(line + strlen(name));
	fclose(file);
	CHECK(value >= 0);
	return value;
}

#define CASE(name) if (argc == 2 && strcmp(argv[1], #name) == 0) return name(), 0
