// A fixed-point filter on 16-bit audio.
__kernel void fir_short(__global short *out, __global const short *in, __constant short *taps, int count, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    int sum = 1 << 14;
    for (int k = 0; k < count; k++)
        sum += in[i + k] * taps[k];
    out[i] = convert_short_sat(sum >> 15);
}
