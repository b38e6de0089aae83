// Counts the particles in each cell of a grid, with atomics on global memory.
__kernel void bin_particles(__global uint *counts, __global const float2 *particles, int side, int n)
{
    int i = get_global_id(0);
    if (i < n) {
        int2 cell = convert_int2(particles[i] * side);
        atomic_inc(&counts[cell.y * side + cell.x]);
    }
}
