// Hosts for the checker: what it must know of buffers, shared memory and calls. check_test.go has what
// each must report.

#include "host.h"

static cl_mem buffer_of(cl_mem_flags flags, size_t size) {
	cl_mem buffer = MADE(clCreateBuffer(context, flags, size, NULL, &err));
	OK(clEnqueueFillBuffer(queue, buffer, "", 1, 0, size, 0, NULL, NULL));
	return buffer;
}

static cl_mem part_of(cl_mem buffer, size_t origin, size_t size) {
	cl_buffer_region region = {origin, size};
	return MADE(clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &err));
}

static void launch(cl_kernel kernel, size_t count) {
	OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL));
	OK(clFinish(queue));
}

static void launch_on(cl_kernel kernel, size_t count, cl_mem a, cl_mem b) {
	OK(clSetKernelArg(kernel, 0, sizeof a, &a));
	OK(clSetKernelArg(kernel, 1, sizeof b, &b));
	launch(kernel, count);
}

static int first_of(cl_mem buffer) {
	int first;
	OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof first, &first, 0, NULL, NULL));
	return first;
}

static const char *const add = "kernel void k(global int *a, global int *b) { int i = get_global_id(0); a[i] = b[i] + 1; }";

static void repeats(void) {
	cl_kernel kernel = kernel_of(add);
	cl_mem whole = buffer_of(0, 256), a = part_of(whole, 0, 128), after = part_of(whole, 128, 128);
	for (int i = 0; i < 3; i++)
		launch_on(kernel, 34, a, buffer_of(0, 256));
	CHECK(first_of(a) == 1 && first_of(after) == 0);
}

static void read_only(void) {
	cl_mem a = buffer_of(CL_MEM_READ_ONLY, 4);
	launch_on(kernel_of(add), 1, a, buffer_of(CL_MEM_READ_ONLY, 4));
	CHECK(first_of(a) == 0);
}

static void null_buffer(void) { launch_on(kernel_of(add), 1, buffer_of(0, 4), NULL); }

static void in_place(void) {
	cl_mem a = buffer_of(0, 256);
	launch_on(kernel_of(add), 64, a, a);
	launch_on(kernel_of(add), 32, part_of(a, 0, 128), part_of(a, 128, 128));
	launch_on(kernel_of("kernel void k(global int *a, global int *b) { global int *volatile end[] = {a + 32}; *b = end[0][-1]; }"),
	          1, part_of(a, 0, 128), part_of(a, 128, 128));
}

static void overlapping(void) {
	cl_mem a = buffer_of(0, 512);
	launch_on(kernel_of(add), 33, a, part_of(a, 128, 256));
}

static void never_written(void) {
	cl_kernel kernel = kernel_of(add), own = kernel_of("kernel void k(global int *a, global int *b) { *a = 1; *b = *a; }");
	cl_mem fresh[8];
	for (int i = 0; i < 8; i++)
		fresh[i] = MADE(clCreateBuffer(context, 0, 16, NULL, &err));
	launch_on(own, 1, fresh[0], fresh[1]);
	OK(clEnqueueWriteBuffer(queue, fresh[2], CL_TRUE, 0, 4, "abc", 0, NULL, NULL));
	OK(clEnqueueWriteBuffer(queue, part_of(fresh[3], 0, 4), CL_FALSE, 0, 4, "abc", 0, NULL, NULL));
	OK(clEnqueueCopyBuffer(queue, fresh[2], fresh[4], 0, 0, 4, 0, NULL, NULL));
	int *mapped = MADE(clEnqueueMapBuffer(queue, fresh[5], CL_TRUE, CL_MAP_WRITE, 0, 4, 0, NULL, NULL, &err));
	*mapped = 1;
	OK(clEnqueueUnmapMemObject(queue, fresh[5], mapped, 0, NULL, NULL));
	for (int i = 1; i < 6; i++)
		launch_on(kernel, 1, fresh[6], fresh[i]);
	launch_on(kernel, 4, fresh[6], fresh[7]);
}

static void host_pointer(void) {
	static _Alignas(16) int memory[9];
	cl_mem a = MADE(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 32, memory + 1, &err));
	launch_on(kernel_of(add), 8, a, a);
	launch_on(kernel_of("kernel void k(global int4 *a, global int *b) { *a = 1; }"), 1, a, a);
}

static void shared_memory(void) {
	struct node { struct node *next; int *values; } *list = NULL;
	for (int i = 0; i < 3; i++) {
		struct node *n = clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, sizeof *n, 0);
		*n = (struct node){list, clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, i == 1 ? 12 : 16, 0)};
		list = n;
	}
	cl_kernel kernel = kernel_of("struct node { global struct node *next; global int *values; };\n"
	                             "kernel void k(global struct node *n, global int *middle) {\n"
	                             "    for (; n; n = n->next) n->values[get_global_id(0)] = 5;\n"
	                             "    middle[(int)get_global_id(0) - 2]++;\n"
	                             "}");
	OK(clSetKernelArgSVMPointer(kernel, 0, list));
	OK(clSetKernelArgSVMPointer(kernel, 1, list->values + 2));
	launch(kernel, 4);
	CHECK(list->values[0] == 6 && list->next->next->values[3] == 5);
}

static void failed_calls(void) {
	cl_kernel kernel = kernel_of(add);
	for (int i = 2; i < 5; i++)
		GIVES(clSetKernelArg(kernel, i, sizeof i, &i), CL_INVALID_ARG_INDEX);
}

static void questions(void) {
	cl_uint count;
	GIVES(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 0, NULL, &count), CL_DEVICE_NOT_FOUND);
	GIVES(clGetDeviceInfo(device, 0x4038 /* AMD's name of a board */, 0, NULL, NULL), CL_INVALID_VALUE);
	GIVES(clBuildProgram(from_source("nonsense"), 0, NULL, NULL, NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
}

int main(int argc, char **argv) {
	open_device();
	CASE(repeats);
	CASE(read_only);
	CASE(null_buffer);
	CASE(in_place);
	CASE(overlapping);
	CASE(never_written);
	CASE(host_pointer);
	CASE(shared_memory);
	CASE(failed_calls);
	CASE(questions);
	return 2;
}
