// An exclusive prefix sum of each block, up a tree and down again. A work-item takes two elements.
__kernel void tree_scan(__global uint *out, __global const uint *in, __local uint *tree)
{
    int id = get_local_id(0), n = 2 * get_local_size(0), first = get_group_id(0) * n, step = 1;
    tree[2 * id] = in[first + 2 * id];
    tree[2 * id + 1] = in[first + 2 * id + 1];
    for (int active = n / 2; active > 0; active /= 2, step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < active)
            tree[step * (2 * id + 2) - 1] += tree[step * (2 * id + 1) - 1];
    }
    if (id == 0)
        tree[n - 1] = 0;
    for (int active = 1; active < n; active *= 2) {
        step /= 2;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < active) {
            int left = step * (2 * id + 1) - 1, right = left + step;
            uint sum = tree[left];
            tree[left] = tree[right];
            tree[right] += sum;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[first + 2 * id] = tree[2 * id];
    out[first + 2 * id + 1] = tree[2 * id + 1];
}
