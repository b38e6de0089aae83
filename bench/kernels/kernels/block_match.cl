// Motion estimation: the sum of absolute differences of each 8x8 block at 8x8 displacements.
__kernel void block_match(__global ushort *costs, __global const uchar *now, __global const uchar *before, int pitch)
{
    int dx = get_local_id(0), dy = get_local_id(1);
    int corner = 8 * (get_group_id(1) * pitch + get_group_id(0));
    uint sum = 0;
    for (int y = 0; y < 8; y++)
        for (int x = 0; x < 8; x++)
            sum += abs_diff(now[corner + y * pitch + x], before[corner + (y + dy) * pitch + x + dx]);
    costs[get_global_id(1) * get_global_size(0) + get_global_id(0)] = sum;
}
