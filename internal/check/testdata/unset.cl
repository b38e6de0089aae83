// Uninitialised values, and those that are only carried along.

#define GID ((int)get_global_id(0))
#define LID ((int)get_local_id(0))

kernel void scalars(global int *a, global float *out) {
    int i;
    float x;
    if (GID > 0)
        i = 1, x = 2;
    int unused = i * 2;
    if (i > 0) // FAULT: uninitialized: from 'i', which was never set, decides a branch
        a[GID] = 0;
    a[GID + 32] = a[32 * i + GID]; // FAULT: uninitialized: is used in an address
    out[GID] = sin(x) + 1; // FAULT: uninitialized: from 'x', which was never set, is stored
}

kernel void accumulator(global float *a, global float *out) {
    float sum;
    for (int i = 0; i < 4; i++)
        sum += a[i];
    out[GID] = sum; // FAULT: uninitialized: 'sum'
}

kernel void pointer(void) {
    global int *p;
    *p = 1; // FAULT: uninitialized: 'p'
}

kernel void masks(global uint *out, int one) {
    uint bits, other;
    bits = bits & ~0xffu | 0x12;
    if ((bits & 0xff) == 0x12 && bits != 0)
        out[GID] = bits << 24 | (uchar)bits | bitselect(other, bits, 0xfu) & 3 | select(other, 1u, one);
    out[GID] = bits & 0x100; // FAULT: uninitialized
}

kernel void lanes(global float *out, global float4 *whole, global float3 *three) {
    float4 v;
    v.xyz = (float3)(1, 2, 3);
    v = sqrt(v * v) + exp(v) + convert_float4(convert_int4_sat(v));
    out[GID] = v.z + length(v.xyz) + shuffle(v, (uint2)(1, 0)).x;
    three[GID] = v.xyz;
    out[GID] = dot(v, v); // FAULT: uninitialized
    whole[GID] = v; // FAULT: uninitialized
}

struct padded { char c; long l; float3 v; short s; int _pad0; };
union either { char c; long l; };

struct padded make(int n) {
    struct padded p;
    p.c = n, p.l = n, p.v = n, p.s = n;
    return p;
}

// LAUNCH out=zeros:4096 bytes=zeros:4096 unions=zeros:4096
kernel void padding(global uchar *out, global uchar *bytes, global uchar *unions) {
    local struct padded tile[16];
    struct padded many[40], p = make(GID);
    many[GID].c = 1, many[GID].l = 2, many[GID].v = 3, many[GID].s = 4;
    tile[LID] = GID & 1 ? p : many[GID];
    ((global struct padded *)out)[GID] = tile[LID];
    for (int i = 0; i < sizeof p; i++)
        bytes[GID * sizeof p + i] = ((uchar *)&p)[i];
    union either u;
    u.c = 1;
    ((global union either *)unions)[GID] = u;
    if (u.l > 5) // FAULT: uninitialized: 'u'
        bytes[GID * sizeof p] = 0;
}

// LAUNCH out=zeros:4096
kernel void member(global uchar *out) {
    struct padded p;
    p.c = 1, p.l = 2, p.v = 3;
    ((global struct padded *)out)[GID] = p; // FAULT: uninitialized: byte 32 of 'p'
}

__attribute__((noinline)) int first(int x, int y) { return x; }
__attribute__((noinline)) bool positive(int x) { return x > 0; }
__attribute__((noinline)) void set(int *p) { *p = 1; }

kernel void calls(global int *out) {
    int never, later;
    set(&later);
    out[GID] = first(later, never) + positive(later);
    out[GID] = first(never, later); // FAULT: uninitialized: 'never'
    out[GID] = positive(never); // FAULT: uninitialized
}

int remembers(int i) {
    int own[2];
    if (i == 0)
        own[1] = 5;
    return own[1];
}

kernel void each_call_starts_anew(global int *out) {
    for (int i = 0; i < 2; i++)
        out[GID] = remembers(i); // FAULT: uninitialized: 'own'
}

kernel void each_round_starts_anew(global int *out) {
    for (int i = 0; i < 2; i++) {
        int scalar, array[2];
        if (i == 0)
            scalar = array[1] = 5;
        out[GID] = scalar; // FAULT: uninitialized: 'scalar' // SOURCE ONLY
        out[GID] = array[1]; // FAULT: uninitialized: 'array' // SOURCE ONLY
    }
}

kernel void each_group_starts_anew(global int *out, local int *tile) {
    if (get_group_id(0) == 0)
        tile[LID] = 1;
    out[GID] = tile[LID]; // FAULT: uninitialized: index 0 of 'tile'
}

kernel void histogram(global int *out) {
    local int bins[4];
    atomic_inc(bins + LID % 4);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(out, bins[LID % 4]); // FAULT: uninitialized: 'bins'
}

kernel void broadcasts(global int *out) {
    int x;
    if (LID % 8 == 0)
        x = 1;
    out[GID] = work_group_broadcast(x, 0) + sub_group_broadcast(x, 0);
    out[GID] = sub_group_broadcast(x, 1); // FAULT: uninitialized
    out[GID] = work_group_reduce_add(x); // FAULT: uninitialized
}

kernel void second_results(global float *out) {
    float whole, cosine;
    int exponent;
    out[GID] = fract(1.5f, &whole) + sincos(1.0f, &cosine) + frexp(3.0f, &exponent);
    out[GID] += whole + cosine + exponent;
}

// LAUNCH to=zeros:4,8
kernel void colors(write_only image2d_t to) {
    float4 red, none;
    red.x = 1;
    write_imagef(to, (int2)(GID % 4, GID / 4), red);
    write_imagef(to, (int2)(GID % 4, GID / 4), none); // FAULT: uninitialized: 'none'
}

kernel void printed(global int *a) {
    int x, y = a[0];
    float3 v;
    v.x = v.y = v.z = y;
    if (get_global_id(0) == 0) {
        printf("%d %v3hlf %s\n", y, v, "set");
        printf("%d %d\n", y, x); // FAULT: uninitialized: is printed
    }
}
