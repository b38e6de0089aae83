// Sorts each block of keys in local memory, one key to a work-item.
__kernel void bitonic_sort(__global uint *out, __global const uint *in, __local uint *keys)
{
    uint id = get_local_id(0);
    keys[id] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint run = 2; run <= get_local_size(0); run <<= 1)
        for (uint gap = run >> 1; gap > 0; gap >>= 1) {
            uint partner = id ^ gap;
            if (partner > id) {
                uint mine = keys[id], theirs = keys[partner];
                if ((mine > theirs) == ((id & run) == 0)) {
                    keys[id] = theirs;
                    keys[partner] = mine;
                }
            }
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    out[get_global_id(0)] = keys[id];
}
