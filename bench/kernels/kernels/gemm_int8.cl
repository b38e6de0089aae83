// A quantised layer: products of rows of 8-bit numbers, four at a time.
__kernel void gemm_int8(__global int *out, __global const char4 *inputs, __global const char4 *weights, int quads)
{
    int unit = get_global_id(0), sample = get_global_id(1), sum = 0;
    for (int k = 0; k < quads; k++) {
        int4 products = convert_int4(inputs[sample * quads + k]) * convert_int4(weights[unit * quads + k]);
        sum += products.x + products.y + products.z + products.w;
    }
    out[sample * get_global_size(0) + unit] = sum;
}
