// Maps each byte through a table.
__kernel void tone_curve(__global uchar *out, __global const uchar *in, __constant uchar *curve)
{
    out[get_global_id(0)] = curve[in[get_global_id(0)]];
}
