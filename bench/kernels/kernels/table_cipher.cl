// Ten rounds in the form of AES, with the four tables copied to local memory.
__kernel void table_cipher(__global uint4 *out, __global const uint4 *in, __global const uint *tables, __constant uint4 *keys)
{
    __local uint t[4][256];
    for (int i = get_local_id(0); i < 1024; i += get_local_size(0))
        t[i / 256][i % 256] = tables[i];
    barrier(CLK_LOCAL_MEM_FENCE);
#define COLUMN(a, b, c, d) (t[0][a >> 24] ^ t[1][b >> 16 & 255] ^ t[2][c >> 8 & 255] ^ t[3][d & 255])
    uint4 s = in[get_global_id(0)];
    for (int round = 0; round < 10; round++)
        s = keys[round] ^ (uint4)(COLUMN(s.x, s.y, s.z, s.w), COLUMN(s.y, s.z, s.w, s.x),
                                  COLUMN(s.z, s.w, s.x, s.y), COLUMN(s.w, s.x, s.y, s.z));
    out[get_global_id(0)] = s;
}
