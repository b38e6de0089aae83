// What the maths functions share: the facts of the two formats, and ways to round and scale that
// need no conversion to an integer. The constants and the *_poly functions come from ../mathgen.
//
// The functions are written for SIMD: one polynomial for the whole range, selects for edge cases,
// and a branch only where testing for the rare case is much cheaper than handling it.

#define BY_TYPE(for_float, for_double) ((T)(BITS == 32 ? (for_float) : (for_double)))

#define FRACTION_BITS (BITS == 32 ? 23 : 52)
#define BIAS (BITS == 32 ? 127 : 1023)
#define FRACTION_MASK (((U)1 << FRACTION_BITS) - 1)
#define SIGN_MASK ((U)((U)1 << (BITS - 1)))
#define LEAST_NORMAL BY_TYPE(0x1p-126f, 0x1p-1022)
#define INF ((T)INFINITY)

// The least number with no bits left for a fraction. It also scales every denormal to a normal.
#define ALL_WHOLE BY_TYPE(0x1p23f, 0x1p52)

// Adding ROUNDER rounds a small number to an integer, which is then the low bits of the sum.
#define ROUNDER BY_TYPE(0x1.8p23f, 0x1.8p52)

#pragma types float double

// Unlike clamp, these let a NaN through.
T at_most(T x, T high) { return high < x ? high : x; }
T at_least(T x, T low) { return x < low ? low : x; }
T bounded(T x, T limit) { return at_most(at_least(x, -limit), limit); }

// x, negated if y's sign bit is set.
T times_sign(T x, T y) { return as_T(as_U(x) ^ (as_U(y) & SIGN_MASK)); }

// 2^n, where the low bits of `biased` are n + BIAS.
T two_to(T biased) { return as_T(as_U(biased) << FRACTION_BITS); }

// p 2^n, where the low bits of `rounded` are n, and both p and the result are normal.
T add_exponent(T p, T rounded) { return as_T(as_U(p) + (as_U(rounded) << FRACTION_BITS)); }

// p 2^n, where the low bits of `biased` are n + 2 BIAS. With two factors, each of them normal, the
// result overflows and underflows as it should.
T scale_widely(T p, T biased) {
    U first = as_U(biased) >> 1 << FRACTION_BITS;
    U second = (as_U(biased) << FRACTION_BITS) - first;
    return p * as_T(first) * as_T(second);
}

// The m in [low, 2 low) for which a positive, normal x is m 2^e; 1/2 < low <= 1.
float split_normal(float x, float low, private float *e) {
    uint offset = as_uint(x) - as_uint(low);
    *e = (float)(as_int(offset) >> 23);
    return as_float((offset & 0x7fffff) + as_uint(low));
}

double split_normal(double x, double low, private double *e) {
    ulong offset = as_ulong(x) + (as_ulong(1.0) - as_ulong(low));
    *e = as_double(offset >> 52 | as_ulong(0x1p52)) - (0x1p52 + 1023);
    return as_double((offset & 0xfffffffffffffUL) + as_ulong(low));
}

// As split_normal, for any x. Where log x is not finite, e is log x and m is still in its range.
T split(T x, T low, private T *exponent) {
    T e;
    T m = split_normal(x, low, &e);
    // One more in the exponent field makes infinity and NaN negative.
    if (RARELY(as_I(as_U(x) + as_U(LEAST_NORMAL)) < as_I(2 * LEAST_NORMAL))) {
        m = split_normal(x * ALL_WHOLE, low, &e);
        e = x == 0 ? -INF : x < 0 ? (T)NAN : x < INF ? e - FRACTION_BITS : x;
    }
    *exponent = e;
    return m;
}
