// A polynomial in half arithmetic.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

__kernel void horner_half(__global half4 *out, __global const half4 *in, __constant half *terms, int count)
{
    half4 x = in[get_global_id(0)], sum = 0;
    for (int k = 0; k < count; k++)
        sum = sum * x + terms[k];
    out[get_global_id(0)] = sum;
}
