// Trefoil shares a process with every other platform that the loader finds, whichever starts first.

#include "host.h"

struct session {
	cl_context context;
	cl_command_queue queue;
	cl_device_id device;
	int is_trefoil, divides_by_zero;
};

static void use(struct session *s) { context = s->context, queue = s->queue, device = s->device; }

static void take_turn(struct session *s) {
	use(s);
	check_launch();
	if (s->divides_by_zero) {
		int data[] = {7, 0};
		run_on(kernel_of("kernel void k(global int *p) { p[0] /= p[1]; p[1] = 1; }"), 1, data, sizeof data);
		CHECK(data[1] == 1);
	}
	if (s->is_trefoil) {
		fails(wild_kernel(), 4096);
		HAS(told, "<source>:2");
	}
}

static void share(int backwards) {
	cl_platform_id platforms[8];
	struct session sessions[8];
	cl_uint count;
	int trefoils = 0;
	OK(clGetPlatformIDs(8, platforms, &count));
	CHECK(count >= 2 && count <= 8);
	for (cl_uint i = 0; i < count; i++) {
		struct session *s = &sessions[i];
		platform = platforms[backwards ? count - 1 - i : i];
		char name[256];
		OK(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL));
		trefoils += s->is_trefoil = strcmp(name, "Trefoil") == 0;
		// PoCL survives that by a handler of its own, which Intel's runtime would displace.
		s->divides_by_zero = count == 2 && strcmp(name, "Portable Computing Language") == 0;
		OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &s->device, NULL));
		s->context = MADE(clCreateContext(NULL, 1, &s->device, tell, told, &err));
		s->queue = MADE(clCreateCommandQueue(s->context, s->device, 0, &err));
		take_turn(s);
	}
	CHECK(trefoils == 1);
	for (cl_uint i = 0; i < count; i++) {
		take_turn(&sessions[i]);
		if (sessions[i].is_trefoil) { // another platform's handle is just a bad one
			cl_mem foreign = MADE(clCreateBuffer(sessions[(i + 1) % count].context, 0, 4, NULL, &err));
			GIVES(clEnqueueReadBuffer(queue, foreign, CL_TRUE, 0, 4, &trefoils, 0, NULL, NULL), CL_INVALID_MEM_OBJECT);
		}
	}
}

static void forwards(void) { share(0); }

static void backwards(void) { share(1); }

int main(int argc, char **argv) {
	CASE(forwards);
	CASE(backwards);
	return 2;
}
