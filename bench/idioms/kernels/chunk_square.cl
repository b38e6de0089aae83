// A long loop in each of few work-items, with a store that only some trips make.
__kernel void chunk_square(__global float *out, __global const float *in, int chunk)
{
    int first = get_global_id(0) * chunk;
    for (int i = first; i < first + chunk; i++)
        if (in[i] > 0)
            out[i] = in[i] * in[i];
}
