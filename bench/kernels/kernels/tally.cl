// Every work-item that passes a test adds to the same two counters.
__kernel void tally(__global uint *totals, __global const uint *values, uint threshold, int n)
{
    int i = get_global_id(0);
    if (i < n && values[i] > threshold) {
        atomic_inc(&totals[0]);
        atomic_max(&totals[1], values[i]);
    }
}
