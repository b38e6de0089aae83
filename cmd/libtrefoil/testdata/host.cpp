// A C++ host: exceptions still unwind, and destructors may use OpenCL as threads and the process end.

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#include <atomic>
#include <cfenv>
#include <csignal>
#include <iostream>
#include <stdexcept>
#include <string>
#include <thread>

static void check(cl_int code) {
	if (code != CL_SUCCESS)
		throw std::runtime_error(std::to_string(code));
}

static void CL_CALLBACK throw_within(const char *message, const void *, size_t, void *count) {
	try {
		throw std::runtime_error(message);
	} catch (const std::runtime_error &) {
		++*static_cast<std::atomic<int> *>(count);
	}
}

static std::atomic<int> messages;

class Counter {
public:
	explicit Counter(const char *name) : name(name) {
		cl_platform_id platform;
		cl_device_id device;
		check(clGetPlatformIDs(1, &platform, nullptr));
		check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr));
		context = clCreateContext(nullptr, 1, &device, throw_within, &messages, nullptr);
		queue = clCreateCommandQueue(context, device, 0, nullptr);
		const char *source = "kernel void k(global int *p) { atomic_inc(p); }";
		program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
		check(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr));
		kernel = clCreateKernel(program, "k", nullptr);
		int zero = 0;
		buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof zero, &zero, nullptr);
	}

	// It reads what is still in flight, and then releases everything.
	~Counter() {
		int count;
		check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof count, &count, 0, nullptr, nullptr));
		check(clReleaseKernel(kernel) | clReleaseProgram(program) | clReleaseMemObject(buffer));
		check(clReleaseCommandQueue(queue) | clReleaseContext(context));
		std::cout << name << ' ' << count << '\n';
	}

	void add(size_t count) { launch(count, &buffer); }

	void fault() {
		launch(1000, nullptr);
		check(clFinish(queue));
	}

private:
	void launch(size_t count, cl_mem *argument) {
		check(clSetKernelArg(kernel, 0, sizeof(cl_mem), argument));
		check(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &count, nullptr, 0, nullptr, nullptr));
		check(clFlush(queue));
	}

	const char *name;
	cl_context context;
	cl_command_queue queue;
	cl_program program;
	cl_kernel kernel;
	cl_mem buffer;
};

static Counter global("static");
static volatile std::sig_atomic_t interrupted;

int main() {
	std::signal(SIGINT, [](int) { interrupted = 1; });
	std::fesetround(FE_UPWARD);
	try {
		Counter local("unwound");
		local.add(3);
		local.fault();
	} catch (const std::runtime_error &e) {
		std::cout << "caught " << e.what() << ", told " << (messages > 0) << '\n';
	}
	std::thread([] {
		thread_local Counter own("thread");
		own.add(5);
	}).join();
	std::raise(SIGINT);
	std::cout << "interrupted " << interrupted << ", upward " << (std::fegetround() == FE_UPWARD) << '\n';
	global.add(1000000);
}
