// A 3x3 sharpening filter on 8-bit colour pixels, with clamped edges.
__kernel void sharpen_rgba(__global uchar4 *out, __global const uchar4 *in, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    int4 sum = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) {
            uchar4 pixel = in[clamp(y + dy, 0, height - 1) * width + clamp(x + dx, 0, width - 1)];
            sum += convert_int4(pixel) * (dx == 0 && dy == 0 ? 16 : -1);
        }
    out[y * width + x] = convert_uchar4_sat(sum >> 3);
}
