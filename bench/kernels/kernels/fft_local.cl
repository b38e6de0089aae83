// A transform of 256 points for each work-group, in local memory, with a table of roots.
__kernel void fft_local(__global float2 *out, __global const float2 *in, __constant float2 *roots)
{
    __local float2 points[256];
    int id = get_local_id(0), first = get_group_id(0) * 256;
    float2 even = in[first + id], odd = in[first + id + 128];
    for (int span = 1; span < 256; span *= 2) {
        int k = id & (span - 1);
        float2 root = roots[k * (128 / span)];
        odd = (float2)(odd.x * root.x - odd.y * root.y, odd.x * root.y + odd.y * root.x);
        points[2 * id - k] = even + odd;
        points[2 * id - k + span] = even - odd;
        barrier(CLK_LOCAL_MEM_FENCE);
        even = points[id];
        odd = points[id + 128];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[first + id] = even;
    out[first + id + 128] = odd;
}
