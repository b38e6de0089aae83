// Streaming and collision on a periodic D2Q9 lattice. Obstacles bounce back.
__constant int ex[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, ey[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
__constant int opposite[9] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
__constant float weight[9] = {4.f / 9, 1.f / 9, 1.f / 9, 1.f / 9, 1.f / 9, 1.f / 36, 1.f / 36, 1.f / 36, 1.f / 36};

__kernel void lattice_boltzmann(__global float *out, __global const float *in, __global const uchar *solid,
                                float omega, int nx, int ny)
{
    int x = get_global_id(0), y = get_global_id(1), cell = y * nx + x;
    float f[9], density = 0, ux = 0, uy = 0;
    for (int q = 0; q < 9; q++) {
        f[q] = in[q * nx * ny + (y - ey[q] + ny) % ny * nx + (x - ex[q] + nx) % nx];
        density += f[q];
        ux += ex[q] * f[q];
        uy += ey[q] * f[q];
    }
    if (solid[cell]) {
        for (int q = 0; q < 9; q++)
            out[q * nx * ny + cell] = f[opposite[q]];
        return;
    }
    ux /= density;
    uy /= density;
    for (int q = 0; q < 9; q++) {
        float along = 3 * (ex[q] * ux + ey[q] * uy);
        float settled = weight[q] * density * (1 + along + 0.5f * along * along - 1.5f * (ux * ux + uy * uy));
        out[q * nx * ny + cell] = f[q] + omega * (settled - f[q]);
    }
}
