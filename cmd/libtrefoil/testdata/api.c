// The API as C sees it: handles, the layout of arguments and answers, and callbacks.

#include "host.h"

#include <CL/cl_ext.h>
#include <CL/cl_gl.h>

static void queries(void) {
	char name[8];
	size_t size;
	OK(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, &size));
	CHECK(size == 8 && strcmp(name, "Trefoil") == 0);
	GIVES(clGetPlatformInfo(platform, CL_PLATFORM_NAME, 7, name, NULL), CL_INVALID_VALUE);

	cl_name_version versions[8];
	OK(clGetDeviceInfo(device, CL_DEVICE_OPENCL_C_ALL_VERSIONS, sizeof versions, versions, &size));
	CHECK(versions[2].version == CL_MAKE_VERSION(1, 2, 0) && strcmp(versions[2].name, "OpenCL C") == 0);

	cl_context_properties properties[3];
	OK(clGetContextInfo(context, CL_CONTEXT_PROPERTIES, sizeof properties, properties, &size));
	CHECK(size == sizeof properties && properties[1] == (cl_context_properties)platform);

	void *handle;
	OK(clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof handle, &handle, NULL));
	CHECK(handle == context);
	OK(clGetDeviceInfo(device, CL_DEVICE_PARENT_DEVICE, sizeof handle, &handle, NULL));
	CHECK(handle == NULL);

	CHECK(!clGetExtensionFunctionAddressForPlatform(platform, "clNoSuchFunctionKHR"));
	clGetKernelSuggestedLocalWorkSizeKHR_fn suggest =
		clGetExtensionFunctionAddressForPlatform(platform, "clGetKernelSuggestedLocalWorkSizeKHR");
	size_t global = 6000, local = 0;
	OK(suggest(queue, kernel_of("kernel void k() {}"), 1, NULL, &global, &local));
	CHECK(local > 0 && global % local == 0);
}

static void handles(void) {
	int data = 0;
	cl_mem stale = MADE(clCreateBuffer(context, 0, 4, NULL, &err));
	OK(clReleaseMemObject(stale));
	cl_mem buffer = MADE(clCreateBuffer(context, 0, 4, NULL, &err));
	GIVES(clRetainMemObject(stale), CL_INVALID_MEM_OBJECT);
	GIVES(clReleaseMemObject(stale), CL_INVALID_MEM_OBJECT);
	GIVES(clFinish((cl_command_queue)buffer), CL_INVALID_COMMAND_QUEUE);
	CHECK(strstr(told, "clFinish: CL_INVALID_COMMAND_QUEUE") && strstr(told, "a memory object, not of a queue"));

	cl_mem bad[] = {NULL, stale, (cl_mem)context, (cl_mem)&data, (cl_mem)1, (cl_mem)((char *)buffer + 1)};
	for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
		GIVES(clEnqueueReadBuffer(queue, bad[i], CL_TRUE, 0, 4, &data, 0, NULL, NULL), CL_INVALID_MEM_OBJECT);
		GIVES(clEnqueueMarkerWithWaitList(queue, 1, (cl_event *)&bad[i], NULL), CL_INVALID_EVENT_WAIT_LIST);
	}
	GIVES(clEnqueueMarkerWithWaitList(queue, 1, NULL, NULL), CL_INVALID_EVENT_WAIT_LIST);
	GIVES(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, SIZE_MAX, &data, 0, NULL, NULL), CL_INVALID_VALUE);

	// Handles are used again, so that a long run stays small.
	cl_event lowest = (cl_event)UINTPTR_MAX, highest = NULL, event;
	for (int i = 0; i < 30000; i++) {
		OK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 4, &data, 0, NULL, &event));
		OK(clReleaseEvent(event));
		lowest = event < lowest ? event : lowest;
		highest = event > highest ? event : highest;
	}
	CHECK((char *)highest - (char *)lowest < 10000 * 8);
}

static void lacking(void) {
	REFUSED(clCreatePipe(context, 0, 4, 4, NULL, &err), CL_INVALID_OPERATION);
	CHECK(strstr(told, "pipes"));
	REFUSED(clCreateProgramWithBuiltInKernels(context, 1, &device, "k", &err), CL_INVALID_VALUE);
	REFUSED(clCreateFromGLBuffer(context, 0, 1, &err), CL_INVALID_CONTEXT);
	GIVES(clSetDefaultDeviceCommandQueue(context, device, NULL), CL_INVALID_OPERATION);
	GIVES(clGetPipeInfo(MADE(clCreateBuffer(context, 0, 4, NULL, &err)), CL_PIPE_PACKET_SIZE, 0, NULL, NULL), CL_INVALID_MEM_OBJECT);
	cl_device_partition_property equally[] = {CL_DEVICE_PARTITION_EQUALLY, 1, 0};
	GIVES(clCreateSubDevices(device, equally, 0, NULL, NULL), CL_INVALID_VALUE);
}

static void note_built(cl_program program, void *place) { *(cl_program *)place = program; }

static void programs(void) {
	cl_program broken = from_source("kernel void k() {\n\toops;\n}"), built = NULL;
	GIVES(clBuildProgram(broken, 1, &device, "", note_built, &built), CL_BUILD_PROGRAM_FAILURE);
	char log[1024];
	OK(clGetProgramBuildInfo(broken, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
	CHECK(built == broken && strstr(log, "<source>:2:2: error") && strstr(told, "oops"));

	const char *pieces[] = {"#include \"n.h\"\nkernel void k(global int *p) {", " p[get_global_id(0)] *= N; junk", "}"};
	size_t lengths[] = {strlen(pieces[0]) + 1, strlen(pieces[1]) - 4, 0};
	cl_program object = MADE(clCreateProgramWithSource(context, 3, pieces, lengths, &err));
	cl_program header = from_source("#define N 3");
	OK(clCompileProgram(object, 0, NULL, NULL, 1, &header, (const char *[]){"n.h"}, NULL, NULL));
	cl_program linked = MADE(clLinkProgram(context, 0, NULL, NULL, 1, &object, note_built, &built, &err));
	CHECK(built == linked);

	size_t size;
	OK(clGetProgramInfo(linked, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
	unsigned char *binary = malloc(size);
	OK(clGetProgramInfo(linked, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
	const unsigned char *given = binary;
	cl_int status = 1;
	cl_program loaded = MADE(clCreateProgramWithBinary(context, 1, &device, &size, &given, &status, &err));
	OK(status);
	OK(clBuildProgram(loaded, 0, NULL, NULL, NULL, NULL));
	cl_kernel kernel;
	OK(clCreateKernelsInProgram(loaded, 1, &kernel, NULL));
	int data[] = {1, 2};
	run_on(kernel, 2, data, sizeof data);
	CHECK(data[0] == 3 && data[1] == 6);

	binary[size / 2] ^= 1;
	REFUSED(clCreateProgramWithBinary(context, 1, &device, &size, &given, &status, &err), CL_INVALID_BINARY);
	GIVES(status, CL_INVALID_BINARY);
}

static void spirv(void) {
	// kernel void k(global uint *p) { *p = a constant with the SpecId 9; }
	const uint32_t module[] = {
		0x07230203, 0x10000, 0, 9, 0, // the header
		0x20011, 4, 0x20011, 6, 0x3000e, 2, 2, 0x4000f, 6, 6, 'k', 0x40047, 5, 1, 9, // capabilities to decorations
		0x20013, 1, 0x40015, 2, 32, 0, 0x40020, 3, 5, 2, 0x40021, 4, 1, 3, 0x40032, 2, 5, 0, // types and the constant
		0x50036, 1, 6, 0, 4, 0x30037, 3, 7, 0x200f8, 8, 0x3003e, 7, 5, 0x100fd, 0x10038, // the function
	};
	clCreateProgramWithILKHR_fn create = clGetExtensionFunctionAddressForPlatform(platform, "clCreateProgramWithILKHR");
	cl_program program = MADE(create(context, module, sizeof module, &err));
	int value = 42, data = 0;
	OK(clSetProgramSpecializationConstant(program, 9, sizeof value, &value));
	OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
	run_on(MADE(clCreateKernel(program, "k", &err)), 1, &data, sizeof data);
	CHECK(data == 42);
	REFUSED(clCreateKernel(program, "k.1", &err), CL_INVALID_KERNEL_NAME);
	CHECK(strstr(told, "the program has k"));
	REFUSED(clCreateProgramWithIL(context, "BC\xc0\xde", 4, &err), CL_INVALID_VALUE);
	CHECK(strstr(told, "LLVM bitcode") && strstr(told, "llvm-spirv"));

	const cl_device_info instruction_sets = 0x12B9; // older headers lack its name
	const char *names[16];
	OK(clGetDeviceInfo(device, instruction_sets, sizeof names, names, NULL));
	CHECK(strcmp(names[0], "OpenCL.std") == 0);
}

static void images(void) {
	unsigned char pixels[2][3][8] = {0};
	cl_image_format format = {CL_RG, CL_UNSIGNED_INT8};
	cl_image_desc desc = {CL_MEM_OBJECT_IMAGE2D_ARRAY, 3, 2, .image_array_size = 2, .image_row_pitch = 8, .image_slice_pitch = 24};
	cl_mem image = MADE(clCreateImage(context, CL_MEM_USE_HOST_PTR, &format, &desc, pixels, &err));
	size_t origin[] = {2, 1, 1}, region[] = {1, 1, 1}, row_pitch, slice_pitch;
	OK(clEnqueueFillImage(queue, image, (cl_uint[]){5, 6, 7, 8}, origin, region, 0, NULL, NULL));
	REFUSED(clEnqueueMapImage(queue, image, CL_TRUE, CL_MAP_READ, origin, region, &row_pitch, NULL, 0, NULL, NULL, &err),
		CL_INVALID_VALUE);
	unsigned char *mapped =
		MADE(clEnqueueMapImage(queue, image, CL_TRUE, CL_MAP_READ, origin, region, &row_pitch, &slice_pitch, 0, NULL, NULL, &err));
	CHECK(mapped == &pixels[1][1][4] && mapped[0] == 5 && mapped[1] == 6 && row_pitch == 8 && slice_pitch == 24);
	OK(clEnqueueUnmapMemObject(queue, image, mapped, 0, NULL, NULL));
	GIVES(clEnqueueReadImage(queue, image, CL_TRUE, NULL, region, 0, 0, pixels, 0, NULL, NULL), CL_INVALID_VALUE);
}

static sem_t called;

// Each link of the chain is enqueued by the callback of the one before. The count is no address.
static void chain(cl_event event, cl_int status, void *left) {
	OK(status);
	OK(clReleaseEvent(event));
	if (!left) {
		sem_post(&called);
		return;
	}
	OK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &event));
	OK(clSetEventCallback(event, CL_COMPLETE, chain, (char *)left - 1));
}

struct native_args {
	int add;
	int *buffer;
};

static void native(void *args) { *((struct native_args *)args)->buffer += ((struct native_args *)args)->add; }

static void free_all(cl_command_queue on, cl_uint count, void *pointers[], void *expected) {
	CHECK(on == queue && count == 1 && pointers[0] == expected);
	clSVMFree(context, pointers[0]);
	sem_post(&called);
}

static void note_gone(cl_mem buffer, void *place) { *(cl_mem *)place = buffer; }

static void callbacks(void) {
	sem_init(&called, 0, 0);
	cl_event gate = MADE(clCreateUserEvent(context, &err));
	OK(clSetEventCallback(gate, CL_COMPLETE, chain, (void *)100));
	OK(clSetUserEventStatus(gate, CL_COMPLETE));
	sem_wait(&called);

	int *shared = clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, sizeof *shared, 0);
	*shared = 40;
	cl_mem buffer = MADE(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, sizeof *shared, shared, &err)), gone = NULL;
	OK(clSetMemObjectDestructorCallback(buffer, note_gone, &gone));
	struct native_args args = {2};
	OK(clEnqueueNativeKernel(queue, native, &args, sizeof args, 1, &buffer, (const void *[]){&args.buffer}, 0, NULL, NULL));
	OK(clReleaseMemObject(buffer));
	OK(clFinish(queue));
	CHECK(*shared == 42 && gone == buffer);

	OK(clEnqueueSVMFree(queue, 1, (void *[]){shared}, free_all, shared, 0, NULL, NULL));
	sem_wait(&called); // with no flush
}

static void *build_and_run(void *number) {
	for (int round = 0; round < 5; round++) {
		char source[128];
		snprintf(source, sizeof source, "kernel void k(global long *p) { p[get_global_id(0)] += %ld; }", (long)number);
		cl_kernel kernel = kernel_of(source);
		long data[64] = {[63] = round};
		run_on(kernel, 64, data, sizeof data);
		CHECK(data[63] == round + (long)number);
		OK(clReleaseKernel(kernel));
	}
	return NULL;
}

static void threads(void) {
	pthread_t all[8];
	for (long i = 0; i < 8; i++)
		pthread_create(&all[i], NULL, build_and_run, (void *)i);
	for (int i = 0; i < 8; i++)
		pthread_join(all[i], NULL);
}

static void printing(void) {
	printf("host, ");
	OK(clEnqueueTask(queue, kernel_of("kernel void k() { printf(\"kernel %d, \", 1); }"), 0, NULL, NULL));
	OK(clFinish(queue));
	printf("host");
}

int main(int argc, char **argv) {
	open_device();
	CASE(queries);
	CASE(handles);
	CASE(lacking);
	CASE(programs);
	CASE(spirv);
	CASE(images);
	CASE(callbacks);
	CASE(threads);
	CASE(printing);
	return 2;
}
