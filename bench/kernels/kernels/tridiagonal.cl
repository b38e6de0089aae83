// Solves one small tridiagonal system in each work-item, with a private array for the sweep.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

__kernel void tridiagonal(__global double *x, __global const double *diagonal, __global const double *right,
                          double off, int size, int n)
{
    int system = get_global_id(0);
    if (system >= n)
        return;
    double upper[64], partial[64];
    upper[0] = off / diagonal[system];
    partial[0] = right[system] / diagonal[system];
    for (int i = 1; i < size; i++) {
        double pivot = 1 / (diagonal[i * n + system] - off * upper[i - 1]);
        upper[i] = off * pivot;
        partial[i] = (right[i * n + system] - off * partial[i - 1]) * pivot;
    }
    double below = 0;
    for (int i = size - 1; i >= 0; i--)
        x[i * n + system] = below = partial[i] - upper[i] * below;
}
