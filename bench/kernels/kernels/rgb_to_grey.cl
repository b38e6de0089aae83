// Packed 24-bit pixels to luma.
__kernel void rgb_to_grey(__global uchar *grey, __global const uchar *rgb, int n)
{
    int i = get_global_id(0);
    if (i < n) {
        float3 colour = convert_float3(vload3(i, rgb));
        grey[i] = convert_uchar_sat_rte(dot(colour, (float3)(0.299f, 0.587f, 0.114f)));
    }
}
