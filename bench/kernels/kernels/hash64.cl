// Hashes records of four 64-bit words by multiplication and rotation, and picks a bucket.
__kernel void hash64(__global uint *buckets, __global const ulong *records, ulong seed, uint count, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    ulong h = seed;
    for (int k = 0; k < 4; k++)
        h = rotate(h ^ rotate(records[4 * i + k] * 0xC2B2AE3D27D4EB4FUL, 31UL) * 0x9E3779B185EBCA87UL, 27UL) * 5 + 1;
    h = (h ^ h >> 33) * 0xFF51AFD7ED558CCDUL;
    buckets[i] = (h ^ h >> 29) % count;
}
