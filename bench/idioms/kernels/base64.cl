// Three bytes become four letters.
__constant char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

__kernel void base64(__global uchar *out, __global const uchar *in)
{
    uint i = get_global_id(0), word = in[3 * i] << 16 | in[3 * i + 1] << 8 | in[3 * i + 2];
    for (int k = 0; k < 4; k++)
        out[4 * i + k] = letters[word >> (18 - 6 * k) & 63];
}
