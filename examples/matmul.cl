// c = a * b for square matrices whose side is a multiple of TILE. A work-group keeps one tile of
// each input in local memory at a time.
//
//     trefoil run examples/matmul.cl --global 512,512 a=random b=random -o c.npy --repeat 10

#ifndef TILE
#define TILE 16
#endif

kernel __attribute__((reqd_work_group_size(TILE, TILE, 1)))
void matmul(global const float *a, global const float *b, global float *c)
{
    local float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int n = get_global_size(0);
    int column = get_global_id(0), row = get_global_id(1);
    int x = get_local_id(0), y = get_local_id(1);

    float sum = 0;
    for (int start = 0; start < n; start += TILE) {
        a_tile[y][x] = a[row * n + start + x];
        b_tile[y][x] = b[(start + y) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++)
            sum += a_tile[y][k] * b_tile[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * n + column] = sum;
}
