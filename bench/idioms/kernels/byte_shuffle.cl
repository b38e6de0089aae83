// Reorders sixteen bytes by a mask that is data.
__kernel void byte_shuffle(__global uchar16 *out, __global const uchar16 *in, __global const uchar16 *masks)
{
    int i = get_global_id(0);
    out[i] = shuffle(in[i], masks[i]);
}
