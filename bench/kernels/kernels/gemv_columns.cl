// y = x A, with a column of A for each work-item.
__kernel void gemv_columns(__global float *y, __global const float *a, __global const float *x, int rows, int columns)
{
    int column = get_global_id(0);
    if (column < columns) {
        y[column] = 0;
        for (int k = 0; k < rows; k++)
            y[column] += a[k * columns + column] * x[k];
    }
}
