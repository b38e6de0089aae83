// The greatest byte of each 3x3 square, sixteen at a time.
__kernel void dilate(__global uchar *out, __global const uchar *in, int width)
{
    int x = get_global_id(0) * 16, y = get_global_id(1);
    uchar16 most = 0;
    for (int dy = 0; dy < 3; dy++)
        for (int dx = 0; dx < 3; dx++)
            most = max(most, vload16(0, in + (y + dy) * (width + 2) + x + dx));
    vstore16(most, 0, out + y * width + x);
}
