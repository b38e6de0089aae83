// Reads a buffer once: each work-item sums 4 KiB of it.
__kernel void read_stream(__global uint *sums, __global const uint16 *in)
{
    size_t i = get_global_id(0);
    uint16 sum = 0;
    for (int j = 0; j < 64; j++)
        sum += in[i * 64 + j];
    uint8 half_sum = sum.lo + sum.hi;
    uint4 quarter = half_sum.lo + half_sum.hi;
    sums[i] = quarter.x + quarter.y + quarter.z + quarter.w;
}
