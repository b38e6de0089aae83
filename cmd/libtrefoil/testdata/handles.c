// Every function gets null, stale and wrong-typed handles. handles_test.go writes calls.h.

#include "host.h"

#include <CL/cl_icd.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

enum { platform_id_, device_id_, context_, command_queue_, mem_, sampler_, program_, kernel_, event_, types };
static const cl_int codes[types] = {
	CL_INVALID_PLATFORM, CL_INVALID_DEVICE, CL_INVALID_CONTEXT, CL_INVALID_COMMAND_QUEUE, CL_INVALID_MEM_OBJECT,
	CL_INVALID_SAMPLER, CL_INVALID_PROGRAM, CL_INVALID_KERNEL, CL_INVALID_EVENT,
};
static void *live[types], *stale[types];
static int calls, mistakes;

static void do_nothing(void *args) {}

// bad_handle returns, for way from 0 to types: another type's handle, or a stale one of its own; then null.
static void *bad_handle(int type, int way) { return way == types ? NULL : way == type ? stale[type] : live[way]; }

// Null stands for the only platform, and in these queries for the kernel's only device. Programs pass a
// null queue to learn that there are no queues on the device.
static int may_be_null(const char *function, int type) {
	return type == platform_id_ || (type == device_id_ && strncmp(function, "clGetKernel", 11) == 0) ||
	       (type == command_queue_ && strcmp(function, "clSetDefaultDeviceCommandQueue") == 0);
}

static void judge(const char *function, const char *parameter, int type, int way, cl_int got) {
	cl_int want = strcmp(parameter, "event_wait_list") == 0 ? CL_INVALID_EVENT_WAIT_LIST : codes[type];
	calls++;
	if (got != want) {
		printf("%s with bad %s (way %d): got %d, want %d; last told: %s\n", function, parameter, way, got, want, told);
		mistakes++;
	}
}

// The last two forms have no code to give.
#define RETURNS_CODE(call, type) (call)
#define STORES_CODE(call, type) (err = CL_SUCCESS, (call) ? CL_SUCCESS : err)
#define RETURNS_NULL(call, type) ((call) ? CL_SUCCESS : codes[type])
#define RETURNS_NOTHING(call, type) ((call), codes[type])

// A loader answers some calls itself, so they go straight to the dispatch table.
#define TRY(form, function, parameter, type, arguments) \
	for (int way = 0; way <= types - may_be_null(#function, type##_); way++) { \
		void *bad = bad_handle(type##_, way); \
		judge(#function, parameter, type##_, way, form(((__typeof__(&function))table->function) arguments, type##_)); \
	}

static void make(void *objects[types]) {
	objects[context_] = MADE(clCreateContext(NULL, 1, &device, NULL, NULL, &err));
	objects[command_queue_] = MADE(clCreateCommandQueue(context, device, 0, &err));
	objects[mem_] = MADE(clCreateBuffer(context, 0, 64, NULL, &err));
	objects[sampler_] = MADE(clCreateSampler(context, CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST, &err));
	objects[program_] = from_source("kernel void k() {}");
	objects[kernel_] = kernel_of("kernel void k() {}");
	OK(clEnqueueMarkerWithWaitList(queue, 0, NULL, (cl_event *)&objects[event_]));
	OK(clFinish(queue));
}

int main(void) {
	open_device();
	make(stale);
	make(live);
	OK(clReleaseContext(stale[context_]) | clReleaseCommandQueue(stale[command_queue_]) | clReleaseMemObject(stale[mem_]));
	OK(clReleaseSampler(stale[sampler_]) | clReleaseProgram(stale[program_]) | clReleaseKernel(stale[kernel_]));
	OK(clReleaseEvent(stale[event_]));
	live[platform_id_] = platform, live[device_id_] = device;
	stale[platform_id_] = stale[device_id_] = stale[event_]; // theirs never go

	cl_device_id good_device_id = device;
	cl_context good_context = context;
	cl_command_queue good_command_queue = queue;
	cl_mem good_mem = live[mem_];
	cl_mem good_image = MADE(clCreateImage2D(context, 0, &(cl_image_format){CL_R, CL_FLOAT}, 4, 4, 0, NULL, &err));
	cl_program good_program = live[program_];
	cl_kernel good_kernel = live[kernel_];
	cl_event good_event = live[event_];
	char *shared = clSVMAlloc(context, 0, 256, 0);
	void *mapped = MADE(clEnqueueMapBuffer(queue, good_mem, CL_TRUE, CL_MAP_READ, 0, 4, 0, NULL, NULL, &err));
	size_t zeros[4] = {0}, ones[] = {1, 1, 1};
	const cl_icd_dispatch *table = *(const cl_icd_dispatch **)platform;

#include "calls.h"

	cl_kernel takes = kernel_of("kernel void k(global int *p, read_only image2d_t i, sampler_t s) {}");
	for (int way = 0; way <= types; way++) {
		void *memory = bad_handle(mem_, way), *sampler = bad_handle(sampler_, way);
		if (memory)
			judge("clSetKernelArg", "buffer", mem_, way, clSetKernelArg(takes, 0, sizeof memory, &memory));
		judge("clSetKernelArg", "image", mem_, way, clSetKernelArg(takes, 1, sizeof memory, &memory));
		judge("clSetKernelArg", "sampler", sampler_, way, clSetKernelArg(takes, 2, sizeof sampler, &sampler));
	}
	check_launch();
	printf("%d calls\n", calls);
	return mistakes > 0;
}
