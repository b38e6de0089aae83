// The median of each 3x3 block of a grey image, by a network of exchanges. The border is copied.
#define ORDER(i, j) { uchar low = min(p[i], p[j]); p[j] = max(p[i], p[j]); p[i] = low; }

__kernel void median(__global uchar *out, __global const uchar *in, uint width, uint height)
{
    uint x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    if (x == 0 || y == 0 || x == width - 1 || y == height - 1) {
        out[y * width + x] = in[y * width + x];
        return;
    }
    uchar p[9];
    for (int i = 0; i < 9; i++)
        p[i] = in[(y + i / 3 - 1) * width + x + i % 3 - 1];
    for (int i = 0; i < 9; i += 3) {
        ORDER(i, i + 1) ORDER(i + 1, i + 2) ORDER(i, i + 1)
    }
    ORDER(0, 3) ORDER(3, 6) ORDER(5, 8) ORDER(2, 5) ORDER(1, 4) ORDER(4, 7) ORDER(1, 4)
    ORDER(2, 4) ORDER(4, 6) ORDER(2, 4)
    out[y * width + x] = p[4];
}
