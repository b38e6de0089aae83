// Each work-item expands sixteen runs of up to sixteen bytes.
__kernel void run_lengths(__global uchar *out, __global const uchar2 *runs)
{
    int item = get_global_id(0), at = item * 256;
    for (int i = 0; i < 16; i++) {
        uchar2 run = runs[item * 16 + i];
        for (int left = run.x & 15; left >= 0; left--)
            out[at++] = run.y;
    }
}
