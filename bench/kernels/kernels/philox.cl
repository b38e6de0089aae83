// Random words from a counter, by ten rounds of Philox.
__kernel void philox(__global uint4 *out, uint key0, uint key1)
{
    uint4 x = (uint4)(get_global_id(0), 0, 0, 0);
    for (int round = 0; round < 10; round++, key0 += 0x9E3779B9, key1 += 0xBB67AE85)
        x = (uint4)(mul_hi(0xCD9E8D57u, x.z) ^ x.y ^ key0, 0xCD9E8D57u * x.z,
                    mul_hi(0xD2511F53u, x.x) ^ x.w ^ key1, 0xD2511F53u * x.x);
    out[get_global_id(0)] = x;
}
