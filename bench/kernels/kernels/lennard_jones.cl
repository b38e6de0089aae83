// Forces from each atom's list of neighbours, within a cut-off.
__kernel void lennard_jones(__global float4 *forces, __global const float4 *atoms, __global const int *neighbours,
                            int count, float cutoff2, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    float3 own = atoms[i].xyz, force = 0;
    for (int k = 0; k < count; k++) {
        float3 d = own - atoms[neighbours[k * n + i]].xyz;
        float r2 = dot(d, d);
        if (r2 < cutoff2) {
            float inverse2 = 1 / r2, inverse6 = inverse2 * inverse2 * inverse2;
            force += d * (inverse2 * inverse6 * (48 * inverse6 - 24));
        }
    }
    forces[i] = (float4)(force, 0);
}
