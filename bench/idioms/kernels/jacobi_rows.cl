// One Jacobi step, with dimension 0 as the row.
__kernel void jacobi_rows(__global float *out, __global const float *in, int n)
{
    int i = get_global_id(0), j = get_global_id(1);
    if (i > 0 && j > 0 && i < n - 1 && j < n - 1)
        out[i * n + j] = 0.25f * (in[i * n + j - 1] + in[i * n + j + 1] + in[(i - 1) * n + j] + in[(i + 1) * n + j]);
}
