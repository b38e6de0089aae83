// One pass of a sorting network over global memory, one pair to a work-item.
__kernel void bitonic_pass(__global float *out, __global const float *in, uint stage, uint pass)
{
    uint id = get_global_id(0), gap = 1 << pass;
    uint left = id % gap + id / gap * 2 * gap, right = left + gap;
    float low = fmin(in[left], in[right]), high = fmax(in[left], in[right]);
    bool rising = (id >> stage & 1) == 0;
    out[left] = rising ? low : high;
    out[right] = rising ? high : low;
}
