// The style that is advised for CPUs: a few work-items, each with a long run of the data.
__kernel void chunk_range(__global int2 *ranges, __global const int *values, int chunk)
{
    int first = get_global_id(0) * chunk, low = INT_MAX, high = INT_MIN;
    for (int i = first; i < first + chunk; i++) {
        low = min(low, values[i]);
        high = max(high, values[i]);
    }
    ranges[get_global_id(0)] = (int2)(low, high);
}
