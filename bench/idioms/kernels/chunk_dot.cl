// A long sum of floats in each of few work-items, built with -cl-fast-relaxed-math.
__kernel void chunk_dot(__global float *out, __global const float *x, __global const float *y, int chunk)
{
    int first = get_global_id(0) * chunk;
    float sum = 0;
    for (int i = first; i < first + chunk; i++)
        sum += x[i] * y[i];
    out[get_global_id(0)] = sum;
}
