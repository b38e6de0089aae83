// The electric potential on a plane of grid points.
__kernel void coulomb(__global float *potential, __constant float4 *charges, int count, float spacing)
{
    float x = get_global_id(0) * spacing, y = get_global_id(1) * spacing, sum = 0;
    for (int k = 0; k < count; k++) {
        float dx = x - charges[k].x, dy = y - charges[k].y;
        sum += charges[k].w * native_rsqrt(dx * dx + dy * dy + charges[k].z);
    }
    potential[get_global_id(1) * get_global_size(0) + get_global_id(0)] = sum;
}
