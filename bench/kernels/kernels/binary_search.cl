// The first place in a sorted table at which each key could go.
__kernel void binary_search(__global int *places, __global const long *table, __global const long *keys, int size, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    int low = 0, high = size;
    while (low < high) {
        int middle = (low + high) / 2;
        if (table[middle] < keys[i])
            low = middle + 1;
        else
            high = middle;
    }
    places[i] = low;
}
