// One radix-2 pass of a Stockham transform, which joins transforms of length span.
__kernel void fft_pass(__global float2 *out, __global const float2 *in, int span)
{
    int i = get_global_id(0), k = i & (span - 1);
    float cosine, sine = sincos(-M_PI_F * k / span, &cosine);
    float2 even = in[i], odd = in[i + get_global_size(0)];
    odd = (float2)(odd.x * cosine - odd.y * sine, odd.x * sine + odd.y * cosine);
    int j = 2 * i - k;
    out[j] = even + odd;
    out[j + span] = even - odd;
}
