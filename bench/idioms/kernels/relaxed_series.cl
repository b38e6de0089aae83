// Quotients and roots, built with -cl-fast-relaxed-math.
__kernel void relaxed_series(__global float *out, __global const float *in, int terms)
{
    float x = in[get_global_id(0)], sum = 0;
    for (int k = 1; k <= terms; k++)
        sum += x / (x * x + k) + 1 / sqrt(x + k);
    out[get_global_id(0)] = sum;
}
