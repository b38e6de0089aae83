// Diffusion on a grid whose rows are divided among MPI ranks, each with its own OpenCL device.
// After every step, neighbours exchange the rows at their edges. The checksum does not depend on the
// number of ranks.
//
//     mpicc -O2 halo.c -o halo -lOpenCL
//     trefoil exec -- mpirun -n 2 --bind-to core ./halo halo.cl
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <inttypes.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 512, HEIGHT = 384, RADIUS = 8, STEPS = 20 };
static const size_t ROW = WIDTH * sizeof(float);

static void check(cl_int code, const char *what)
{
    if (code != CL_SUCCESS) {
        fprintf(stderr, "halo: %s failed: %d\n", what, code);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

static cl_kernel build(cl_context context, cl_device_id device, const char *path)
{
    static char text[1 << 14];
    const char *source = text;
    cl_int code;
    FILE *file = fopen(path, "r");
    check(!file || !fread(text, 1, sizeof text - 1, file), "reading the kernel");
    fclose(file);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &code);
    check(code, "clCreateProgramWithSource");
    if (clBuildProgram(program, 1, &device, "", NULL, NULL) != CL_SUCCESS) {
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof text, text, NULL);
        fputs(text, stderr);
    }
    cl_kernel kernel = clCreateKernel(program, "diffuse", &code);
    check(code, "building the kernel");
    return kernel;
}

// Sends RADIUS rows to one neighbour, and receives as many from the other.
static void exchange(cl_command_queue queue, cl_mem grid, int from_row, int to, int into_row, int from)
{
    static float out[RADIUS * WIDTH], in[RADIUS * WIDTH];
    check(clEnqueueReadBuffer(queue, grid, CL_TRUE, from_row * ROW, sizeof out, out, 0, NULL, NULL), "reading an edge");
    MPI_Sendrecv(out, RADIUS * WIDTH, MPI_FLOAT, to, 0, in, RADIUS * WIDTH, MPI_FLOAT, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (from != MPI_PROC_NULL)
        check(clEnqueueWriteBuffer(queue, grid, CL_TRUE, into_row * ROW, sizeof in, in, 0, NULL, NULL), "writing a halo");
}

int main(int argc, char **argv)
{
    int rank, ranks, provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    check(ranks > HEIGHT / RADIUS, "giving each rank enough rows");
    int first = HEIGHT * rank / ranks, rows = HEIGHT * (rank + 1) / ranks - first, width = WIDTH;
    int above = rank > 0 ? rank - 1 : MPI_PROC_NULL, below = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;

    cl_platform_id platform;
    cl_device_id device;
    cl_uint threads;
    cl_int code;
    check(clGetPlatformIDs(1, &platform, NULL), "finding a platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL), "finding a CPU");
    check(clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof threads, &threads, NULL), "clGetDeviceInfo");
    printf("rank %d: rows %d to %d, compute units: %u\n", rank, first, first + rows - 1, threads);
    fflush(stdout);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &code);
    check(code, "clCreateContext");
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &code);
    check(code, "clCreateCommandQueueWithProperties");
    cl_kernel kernel = build(context, device, argc > 1 ? argv[1] : "halo.cl");

    float *cells = calloc(rows + 2 * RADIUS, ROW), *own = cells + RADIUS * WIDTH;
    check(!cells, "calloc");
    for (int i = 0; i < rows * WIDTH; i++)
        own[i] = (first + i / WIDTH) / 50 % 2 != i % WIDTH / 70 % 2;
    cl_mem grid[2];
    for (int i = 0; i < 2; i++) {
        grid[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, (rows + 2 * RADIUS) * ROW, cells, &code);
        check(code, "clCreateBuffer");
    }

    for (int step = 0; step < STEPS; step++) {
        cl_mem now = grid[step % 2], next = grid[1 - step % 2];
        size_t size[2] = {WIDTH, rows};
        exchange(queue, now, RADIUS, above, RADIUS + rows, below);
        exchange(queue, now, rows, below, 0, above);
        check(clSetKernelArg(kernel, 0, sizeof next, &next), "setting next");
        check(clSetKernelArg(kernel, 1, sizeof now, &now), "setting now");
        check(clSetKernelArg(kernel, 2, sizeof width, &width), "setting width");
        check(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, size, NULL, 0, NULL, NULL), "launching");
    }

    uint64_t part = 0, checksum;
    check(clEnqueueReadBuffer(queue, grid[STEPS % 2], CL_TRUE, RADIUS * ROW, rows * ROW, own, 0, NULL, NULL), "reading the result");
    for (int i = 0; i < rows * WIDTH; i++) {
        uint32_t bits;
        memcpy(&bits, &own[i], sizeof bits);
        part += bits * (uint64_t)(first * WIDTH + i + 1);
    }
    MPI_Reduce(&part, &checksum, 1, MPI_UINT64_T, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("checksum %016" PRIx64 "\n", checksum);
    free(cells);
    return MPI_Finalize();
}
