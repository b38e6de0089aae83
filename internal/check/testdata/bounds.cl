// Accesses out of bounds and misaligned, and their correct neighbours.

#define GID ((int)get_global_id(0))
#define LID ((int)get_local_id(0))

kernel void unused_read(global int *a) {
    int unused = a[GID + 33]; // FAULT: out-of-bounds: read of 4 bytes at index 64 of 'a', which has 64 elements of int (256 bytes)
}

kernel void constant_index(global int *out) {
    int own[2] = {1, 2};
    out[GID] = own[2]; // FAULT: out-of-bounds: index 2 of 'own'
}

kernel void last_byte(global uchar *a, global uint *out) {
    out[GID] = vload4(0, a + 60).w;
    out[GID] = vload4(0, a + 61).w; // FAULT: out-of-bounds: index 61 of 'a'
}

kernel void into_the_next_buffer(global int *a, global int *b) {
    b[GID] = a[b - a]; // FAULT: out-of-bounds: of 'a'
}

kernel void overflowing_index(global int *a, int one) {
    a[INT_MAX + one] = 0; // FAULT: out-of-bounds: index -2147483648
}

kernel void local_argument(local int *tile) {
    tile[LID + 48] = 1;
    tile[LID - 1 - 16] = 1; // FAULT: out-of-bounds: of 'tile'
}

kernel void three_lanes(global float *a, global float3 *b) {
    if (GID < 21)
        b[GID + 43] = vload3(GID, a + 1);
    if (GID == 0)
        vstore3((float3)1, 0, (global float *)(b + 64) - 2); // FAULT: out-of-bounds: write of 12 bytes
}

__attribute__((noinline)) int element(const int *p, int i) {
    return p[i]; // FAULT: out-of-bounds: index 16 of 'tile'
}

kernel void generic_pointers(global int *a, global int *out) {
    local int tile[16];
    int own[3] = {1, 2, 3};
    tile[LID] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[GID] = element(a, 63) + element(own, 2) + element(tile, LID + 1);
}

__attribute__((noinline)) global int *either(global int *a, global int *b, int which) { return which ? a : b + 60; }

kernel void returned_pointer(global int *a, global int *b, global int *out) {
    out[GID] = either(a, b, GID & 1)[4]; // FAULT: out-of-bounds: index 64 of 'b'
}

struct span { global int *first, *end; private int *own; local int *tile; };

__attribute__((noinline)) int sum(struct span *s, int beyond) {
    int total = s->end[-1];
    for (global int *p = s->first; p != s->end; p++)
        total += *p;
    total += s->own[1 + beyond]; // FAULT: out-of-bounds: index 2 of 'own'
    total += s->tile[15 + beyond]; // FAULT: out-of-bounds: index 16 of 'tile'
    return total + s->end[beyond - 1]; // FAULT: out-of-bounds: index 64 of 'a'
}

kernel void kept_pointers(global int *a, global int *out) {
    local int tile[16];
    int own[2] = {1, 2};
    tile[LID] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    struct span s = {a, a + 64, own, tile};
    out[GID] = sum(&s, GID == 31);
}

// A pointer may leave its object and come back, even by way of another.
kernel void stray_pointers(global int *a, global int *b, global int *out) {
    global int *volatile kept[2] = {a - 1, a + (b - a)};
    out[GID] = kept[0][1 + GID] + kept[1][a - b];
    out[GID] = kept[1][0]; // FAULT: out-of-bounds: of 'a'
}

kernel void through_integers(global int *a, global int *out) {
    char bytes[40];
    private int *aligned = (private int *)((ulong)(bytes + 1) + 15 & ~15ul);
    *aligned = 1;
    volatile ulong kept[1] = {(ulong)a};
    out[GID] = *aligned + *(global int *)((ulong)a + 4 * GID) + *(global int *)(kept[0] + 252);
    out[GID] = *(global int *)((ulong)a + 4096 * GID); // FAULT: out-of-bounds: index 1024 of 'a'
    out[GID] = *(global int *)(kept[0] + 256); // FAULT: out-of-bounds: index 64 of 'a'
}

constant int primes[3] = {2, 3, 5}, squares[2] = {1, 4};
constant int *constant tables[2] = {primes, squares};
global int counts[32];
global int *global latest = counts;

kernel void program_scope(global int *out) {
    latest[GID] = tables[0][2] + (tables[1] == squares);
    out[GID] = counts[GID];
    out[GID] = tables[GID & 1][2]; // FAULT: out-of-bounds: index 2 of 'squares'
    latest[GID + 32] = 1; // FAULT: out-of-bounds: index 32 of 'counts'
}

const global int fixed[2] = {1, 2};

kernel void read_only_variable(int one) {
    ((global int *)fixed)[one] = 3; // FAULT: out-of-bounds: index 1 of 'fixed', which is read-only
}

kernel void null_pointer(global int *out) {
    global int *p = GID ? out : 0;
    p[GID] = 1; // FAULT: out-of-bounds: null pointer
}

__attribute__((noinline)) void leak(private int *private *kept) {
    int gone = 1;
    *kept = &gone;
}

kernel void dangling(global int *out) {
    private int *kept;
    leak(&kept);
    out[GID] = *kept; // FAULT: out-of-bounds
}

struct pair { int x, y[2]; };

// LAUNCH s=1,2,3
kernel void struct_argument(struct pair s, global int *out) {
    out[GID] = s.y[GID % 3]; // FAULT: out-of-bounds: byte 12 of 's'
}

kernel void struct_copy(global int *a, global int *out) {
    struct pair p = ((global struct pair *)a)[GID]; // FAULT: out-of-bounds: read of 12 bytes
    out[GID] = p.x;
}

kernel void second_result(global float *a, global float *out) {
    out[GID] = sincos(1.0f, a + GID + 33); // FAULT: out-of-bounds: index 64 of 'a'
}

kernel void atomics(global int *a) {
    atomic_inc(a + 2 * GID + 2); // FAULT: out-of-bounds: atomic write
    atomic_inc((global int *)((global char *)a + 2)); // FAULT: misaligned
}

struct __attribute__((packed)) tight { char c; int i; };

kernel void alignment(global uint *a, global uint *out) {
    local uint tile[16];
    uint own[8] = {0};
    tile[LID] = ((global struct tight *)a)[GID].i + vload4(0, a + 1).x + ((global uint2 *)(a + 2))->x;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint4 x = *(global uint4 *)(a + 2); // FAULT: misaligned: needs an address that is a multiple of 16
    x += *(local uint4 *)(tile + 1); // FAULT: misaligned
    x += *(private uint4 *)(own + 3); // FAULT: misaligned
    out[GID] = x.x + x.y + x.z + x.w;
    out[GID] = ((global uint4 *)(a + 1))[1].w; // FAULT: misaligned: access to a vector of 16 bytes // SOURCE ONLY
}

// LAUNCH from=zeros:4,8 to=zeros:4,8
kernel void images(read_only image2d_t from, write_only image2d_t to) {
    const sampler_t clamped = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST, open = CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
    int2 at = (int2)(GID % 4, GID / 4);
    float4 color = read_imagef(from, clamped, at - 9) + read_imagef(from, at) + read_imagef(from, clamped, (float2)-3);
    color += read_imagef(from, at - 1); // FAULT: out-of-bounds: pixel (-1, -1) of 'from', whose size is (4, 8)
    color += read_imagef(from, open, at + 1); // FAULT: out-of-bounds
    write_imagef(to, at, color);
    write_imagef(to, at + 8, color); // FAULT: out-of-bounds
}
