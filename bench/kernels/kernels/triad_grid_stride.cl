// The STREAM triad, by a fixed number of work-items.
__kernel void triad_grid_stride(__global float *out, __global const float *a, __global const float *b, float factor, int n)
{
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        out[i] = a[i] + factor * b[i];
}
