// The mean price along a random path. Normal numbers come from a 64-bit congruential generator.
float next_uniform(ulong *state)
{
    *state = *state * 6364136223846793005UL + 1442695040888963407UL;
    return ((uint)(*state >> 41) + 0.5f) * 0x1p-23f;
}

__kernel void asian_option(__global float *means, __global const ulong *seeds, float drift, float spread, int steps)
{
    ulong state = seeds[get_global_id(0)];
    float price = 1, sum = 0;
    for (int step = 0; step < steps; step++) {
        float radius = sqrt(-2 * log(next_uniform(&state)));
        price *= exp(drift + spread * radius * cos(2 * M_PI_F * next_uniform(&state)));
        sum += price;
    }
    means[get_global_id(0)] = sum / steps;
}
