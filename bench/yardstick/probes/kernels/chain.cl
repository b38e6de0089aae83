// Each step waits for the one before, so most of a core's units are idle. Two hardware threads of one
// core can then run it side by side, each at nearly full speed.
__kernel void chain(__global uint *out, __global const uint *in, int rounds)
{
    uint x = in[get_global_id(0)];
    for (int round = 0; round < rounds; round++)
        x = x * (x | 5) + 7;
    out[get_global_id(0)] = x;
}
