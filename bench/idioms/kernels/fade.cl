// Moves each byte towards a target in saturating steps.
__kernel void fade(__global uchar *out, __global const uchar *from, __global const uchar *to, int steps)
{
    int i = get_global_id(0);
    uchar value = from[i], target = to[i];
    for (int step = 0; step < steps; step++)
        value = clamp(target, sub_sat(value, (uchar)3), add_sat(value, (uchar)3));
    out[i] = value;
}
