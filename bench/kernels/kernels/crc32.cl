// The CRC of each packet, a byte at a time from a table.
__kernel void crc32(__global uint *sums, __global const uchar *packets, __constant uint *table, int length, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    uint crc = ~0u;
    for (int k = 0; k < length; k++)
        crc = table[(crc ^ packets[i * length + k]) & 0xff] ^ crc >> 8;
    sums[i] = ~crc;
}
