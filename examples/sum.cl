// Each work-group adds up its part of the input in local memory, and one work-item adds that to the
// total. The local size must be a power of two.
//
//     trefoil run examples/sum.cl --global 4096 --local 256 values=range scratch=256 total=0

kernel void sum(global const int *values, local int *scratch, global int *total)
{
    size_t me = get_local_id(0);
    scratch[me] = values[get_global_id(0)];
    for (size_t rest = get_local_size(0) / 2; rest > 0; rest /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < rest)
            scratch[me] += scratch[me + rest];
    }
    if (me == 0)
        atomic_add(total, scratch[0]);
}
