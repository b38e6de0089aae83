// Every work-item runs the same small program on its own value.
__kernel void bytecode(__global uint *out, __global const uint *in, __constant uchar *code, int length)
{
    uint a = in[get_global_id(0)], b = 1, t;
    for (int at = 0; at < length; at++)
        switch (code[at]) {
        case 0: a += b; break;
        case 1: b ^= a; break;
        case 2: a = a * 3 + 1; break;
        case 3: b = rotate(b, 5u); break;
        case 4: a = max(a, b); break;
        case 5: t = a, a = b, b = t; break;
        case 6: a >>= 1; break;
        default: b++;
        }
    out[get_global_id(0)] = a + b;
}
