// A matrix product in which each work-item keeps a 4x4 block of the result in vectors.
__kernel void gemm_blocked(__global float4 *c, __global const float4 *a, __global const float4 *b, int quads)
{
    int column = get_global_id(0), row = 4 * get_global_id(1);
    float4 sum[4] = {0};
    for (int k = 0; k < quads; k++) {
        __global const float4 *down = b + 4 * k * quads + column;
        for (int i = 0; i < 4; i++) {
            float4 x = a[(row + i) * quads + k];
            sum[i] += x.x * down[0] + x.y * down[quads] + x.z * down[2 * quads] + x.w * down[3 * quads];
        }
    }
    for (int i = 0; i < 4; i++)
        c[(row + i) * quads + column] = sum[i];
}
