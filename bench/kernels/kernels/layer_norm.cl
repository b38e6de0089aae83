// Each sub-group of a work-group normalises rows in turn.
__kernel void layer_norm(__global float *out, __global const float *in, __global const float *gain, int columns, int rows)
{
    int lane = get_sub_group_local_id(), lanes = get_sub_group_size();
    int first = get_group_id(0) * rows;
    for (int row = first + get_sub_group_id(); row < first + rows; row += get_num_sub_groups()) {
        __global const float *x = in + row * columns;
        float sum = 0, squares = 0;
        for (int i = lane; i < columns; i += lanes)
            sum += x[i];
        float mean = sub_group_reduce_add(sum) / columns;
        for (int i = lane; i < columns; i += lanes)
            squares += (x[i] - mean) * (x[i] - mean);
        float factor = rsqrt(sub_group_reduce_add(squares) / columns + 1e-5f);
        for (int i = lane; i < columns; i += lanes)
            out[row * columns + i] = (x[i] - mean) * factor * gain[i];
    }
}
