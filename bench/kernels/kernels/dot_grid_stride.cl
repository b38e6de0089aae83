// A dot product by a fixed number of work-items, which stride over the data and then reduce.
__kernel void dot_grid_stride(__global float *partial, __global const float *a, __global const float *b,
                              __local float *sums, uint n)
{
    size_t id = get_local_id(0);
    float sum = 0;
    for (size_t i = get_global_id(0); i < n; i += get_global_size(0))
        sum += a[i] * b[i];
    sums[id] = sum;
    for (size_t half_size = get_local_size(0) / 2; half_size > 0; half_size >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < half_size)
            sums[id] += sums[id + half_size];
    }
    if (id == 0)
        partial[get_group_id(0)] = sums[0];
}
