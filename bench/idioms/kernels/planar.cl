// Splits interleaved colours into planes, with the channel as dimension 0.
__kernel void planar(__global float *out, __global const uchar *in, __constant float *mean, int width, int height)
{
    int channel = get_global_id(0), x = get_global_id(1), y = get_global_id(2);
    out[(channel * height + y) * width + x] = in[(y * width + x) * 3 + channel] - mean[channel];
}
