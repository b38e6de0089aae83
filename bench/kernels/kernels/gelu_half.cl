// An activation on values that are stored as half and computed as float.
__kernel void gelu_half(__global half *out, __global const half *in, __global const float *bias, int columns, int n)
{
    int i = get_global_id(0);
    if (i < n) {
        float x = vload_half(i, in) + bias[i % columns];
        vstore_half(0.5f * x * (1 + tanh(0.7978845608f * (x + 0.044715f * x * x * x))), i, out);
    }
}
