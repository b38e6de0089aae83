// Each work-group takes a row, and reduces with the work-group functions.
__kernel void softmax(__global float *out, __global const float *in, int columns)
{
    in += get_group_id(0) * columns;
    out += get_group_id(0) * columns;
    float top = -INFINITY, sum = 0;
    for (int i = get_local_id(0); i < columns; i += get_local_size(0))
        top = fmax(top, in[i]);
    top = work_group_reduce_max(top);
    for (int i = get_local_id(0); i < columns; i += get_local_size(0))
        sum += out[i] = exp(in[i] - top);
    sum = work_group_reduce_add(sum);
    for (int i = get_local_id(0); i < columns; i += get_local_size(0))
        out[i] /= sum;
}
