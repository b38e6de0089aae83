// A sparse matrix in ELLPACK form times a vector, in double precision. A column of -1 is padding.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

__kernel void spmv_ell(__global double *y, __global const int *columns, __global const double *values,
                       __global const double *x, int rows, int longest)
{
    int row = get_global_id(0);
    if (row >= rows)
        return;
    double sum = 0;
    for (int k = 0; k < longest; k++) {
        int column = columns[k * rows + row];
        if (column >= 0)
            sum += values[k * rows + row] * x[column];
    }
    y[row] = sum;
}
