// One step of diffusion over a disc of radius 8. A rank holds its own rows, with 8 more above and below.
// Written out tap by tap, the kernel is large enough for the disk cache, which the ranks share.
#define TAP(dx, dy) { \
    float weight = max(0, 65 - dx * dx - dy * dy); \
    sum += weight * now[(y + dy) * width + clamp(x + dx, 0, width - 1)]; \
    total += weight; }
#define PAIR(dx, dy) TAP(-dx, dy) TAP(dx, dy)
#define ROW(dy) TAP(0, dy) PAIR(1, dy) PAIR(2, dy) PAIR(3, dy) PAIR(4, dy) PAIR(5, dy) PAIR(6, dy) PAIR(7, dy) PAIR(8, dy)
#define ROWS(dy) ROW(-dy) ROW(dy)

kernel void diffuse(global float *next, global const float *now, int width)
{
    int x = get_global_id(0), y = get_global_id(1) + 8;
    float sum = 0, total = 0;
    ROW(0) ROWS(1) ROWS(2) ROWS(3) ROWS(4) ROWS(5) ROWS(6) ROWS(7) ROWS(8)
    next[y * width + x] = sum / total;
}
