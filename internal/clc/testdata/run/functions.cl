// Overloads, kernels that call kernels, and the GNU and clang extensions.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define OVERLOAD __attribute__((overloadable))
OVERLOAD int pick(int x) { return 1; }
OVERLOAD int pick(uint x) { return 2; }
OVERLOAD int pick(double x) { return 3; }
OVERLOAD int pick(float4 x) { return 4; }
OVERLOAD int pick(global int *p) { return 5; }
OVERLOAD int pick(const global int *p) { return 6; }
OVERLOAD int pick(local int *p) { return 7; }
OVERLOAD int pick(global void *p) { return 8; }
OVERLOAD int wide(float4 x) { return x.w; }
OVERLOAD int wide(int a, int b) { return 0; }

typedef struct { int x, y; } point;
OVERLOAD point max(point a, point b) { return (point){max(a.x, b.x), max(a.y, b.y)}; }
int rotate(int a, int b) { return a - b; }

inline int plain(int x) { return x + 1; }
static inline __attribute__((always_inline)) int always(int x) { return x + 2; }
__attribute__((noinline)) bool never(bool x) { return !x; }
int later();
float floor(float);

#if !__has_builtin(__builtin_bswap32) || __has_builtin(__builtin_bswap7) || !__has_attribute(__packed__) || __has_attribute(odd)
#error wrong answer
#endif

kernel void callee(global int *out, point p)
{
    local int shared[2];
    shared[1] = p.x++;
    *out = shared[1] + p.x * p.y;
}

int bump(int *p) { return *p += 10; }

TEST
{
    ASSERT(pick(V((char)1)) == 1 && pick(V(true)) == 1 && pick(V(1u)) == 2 && pick(V(1.0f)) == 3 && pick((float4)0) == 4);
    ASSERT(pick(memory) == 5 && pick((const global int *)memory) == 6 && pick(shared) == 7 && pick((global char *)memory) == 8);
    ASSERT(wide(V(3)) == 3 && max((point){1, 4}, (point){3, 2}).y == 4 && rotate(V(5u), V(1u)) == 4);
    ASSERT(TYPE(pow(1.0f, 2), float) && TYPE(clamp((int4)0, 1, 2), int4));
    ASSERT(plain(V(1)) == 2 && always(V(1)) == 3 && never(V(0)) && !never(V(256)) && later() == 9 && (plain)(0) == 1);

    point p = {2, 10};
    callee(memory, p);
    ASSERT(memory[0] == 32 && p.x == 2);
    int x = 1;
    x += bump(&x);
    ASSERT(x == 22);

    typeof(*memory) *same_space = memory;
    typeof(*memory) copy = *same_space;
    ASSERT(copy == 32);
    ASSERT(_Generic(1.0f, int: 1, float: 2, default: 3) == 2 && _Generic(1l, int: 1, default: 3) == 3);
    ASSERT(__builtin_choose_expr(1, 5, 6.0) / 2 == 2 && __builtin_constant_p(1 + 2) && !__builtin_constant_p(memory[0]));
    ASSERT(__builtin_clz(V(1)) == 31 && __builtin_clzl(V(1)) == 63 && __builtin_ctz(V(8)) == 3 && __builtin_popcountl(V(-1)) == 64);
    ASSERT(__builtin_ffs(V(0)) == 0 && __builtin_ffs(V(8)) == 4 && __builtin_ffsl(V(LONG_MIN)) == 64 && __builtin_parity(V(7)) == 1);
    ASSERT(__builtin_bswap16(V(0x0102)) == 0x0201 && __builtin_bswap32(V(0x01020304)) == 0x04030201);
    ASSERT(__builtin_bswap64(V(0x0102030405060708)) == 0x0807060504030201 && __builtin_bitreverse8(V(3)) == 0xc0);
    ASSERT(__builtin_bitreverse32(V(6)) == 0x60000000 && __builtin_abs(V(-3)) == 3 && __builtin_labs(V(-1l << 40)) == 1l << 40);
    ASSERT(__builtin_rotateleft32(V(0x80000001), V(33)) == 3 && __builtin_rotateright8(V(3), V(1)) == 0x81);
    ASSERT(__builtin_fabsf(V(-2)) == 2 && __builtin_sqrt(V(9)) == 3 && __builtin_isnan(V(NAN)) && __builtin_inf() > DBL_MAX);
    ASSERT(__builtin_expect(V(7), 0) == 7 && (__builtin_expect(!V(1), 1) ? 1 : 2) == 2);
    ASSERT(floor(V(1.5f)) == 1 && __builtin_assume_aligned(memory, 4) == memory);
    __builtin_assume(x++ > 0);
    if (x != 22)
        __builtin_unreachable();
    uchar bytes[8];
    __builtin_memset(bytes, V(1), sizeof bytes);
    __builtin_memcpy(bytes + 1, &p.y, V(4));
    ASSERT(bytes[0] == 1 && bytes[1] == 10 && bytes[4] == 0 && bytes[5] == 1);
}

int later(void) { return 9; }
