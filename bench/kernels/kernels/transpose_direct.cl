// A transpose of 16-bit samples that uses no local memory.
__kernel void transpose_direct(__global short *out, __global const short *in, uint width, uint height)
{
    size_t x = get_global_id(0), y = get_global_id(1);
    if (x < width && y < height)
        out[x * height + y] = in[y * width + x];
}
