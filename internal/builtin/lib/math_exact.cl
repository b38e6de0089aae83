// The functions whose results are exact or correctly rounded: those that take numbers apart, put
// them together, and divide with a remainder.

float nan(uint code) { return as_float(code | 0x7fc00000); }
double nan(ulong code) { return as_double(code | 0x7ff8000000000000UL); }
half nan(ushort code) { return as_half((ushort)(code | 0x7e00)); }

// These depend on the spacing of the type, so half cannot borrow float's.
#pragma types half float double

T nextafter(T x, T y) {
    U bits = (x < y) == (x > 0) ? as_U(x) + 1 : as_U(x) - 1;
    bits = x == 0 ? (as_U(y) & SIGN_MASK) | 1 : bits;
    return x == y ? y : x != x || y != y ? x + y : as_T(bits);
}

// The number just below x, which is positive.
T just_below(T x) { return as_T((U)(as_U(x) - 1)); }

T fract(T x, SPACE T *whole) {
    T below = floor(x);
    T rest = x - below, most = just_below((T)1);
    *whole = below;
    return x == 0 || fabs(x) == INF ? copysign((T)0, x) : most < rest ? most : rest;
}

#pragma types float double

// Adding a whole half would carry the number just below 1/2 up to 1.
T round(T x) { return trunc(x + copysign(just_below((T)0.5f), x)); }

T modf(T x, SPACE T *whole) {
    T integral = trunc(x);
    *whole = integral;
    return copysign(fabs(x) == INF ? 0 : x - integral, x);
}

T fdim(T x, T y) { return x <= y ? 0 : x - y; }
T maxmag(T x, T y) { return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y); }
T minmag(T x, T y) { return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y); }

// Whether x is neither zero, infinite nor NaN.
bool has_exponent(T x) { return x != 0 && fabs(x) < INF; }

// The m in [1/2, 1) for which |x| is m 2^e, if x has an exponent.
T normalised(T x, private int *e) {
    bool denormal = fabs(x) < LEAST_NORMAL;
    U bits = as_U(denormal ? fabs(x) * ALL_WHOLE : fabs(x));
    *e = (int)(bits >> FRACTION_BITS) - (denormal ? BIAS - 1 + FRACTION_BITS : BIAS - 1);
    return as_T((bits & FRACTION_MASK) | as_U((T)0.5f));
}

T frexp(T x, SPACE int *exponent) {
    int e;
    T m = copysign(normalised(x, &e), x);
    bool ordinary = has_exponent(x);
    *exponent = ordinary ? e : 0;
    return ordinary ? m : x;
}

int ilogb(T x) {
    int e;
    normalised(x, &e);
    return x == 0 ? FP_ILOGB0 : x != x ? FP_ILOGBNAN : fabs(x) == INF ? INT_MAX : e - 1;
}

T logb(T x) {
    int e;
    normalised(x, &e);
    return x == 0 ? -INF : fabs(x) < INF ? (T)(e - 1) : x * x;
}

#define NORMAL_EXPONENT(n) min(max(n, 1 - BIAS), BIAS)
#define POWER_OF_TWO(n) as_T((U)(uint)((n) + BIAS) << FRACTION_BITS)

// Three normal factors span every useful n. The largest comes last, so that an earlier product is
// only ever rounded when the result is 0 anyway.
T ldexp(T x, int n) {
    int last = NORMAL_EXPONENT(n);
    int middle = NORMAL_EXPONENT(n - last);
    int first = NORMAL_EXPONENT(n - last - middle);
    return x * POWER_OF_TWO(first) * POWER_OF_TWO(middle) * POWER_OF_TWO(last);
}

// a modulo b, for positive finite numbers whose quotient is below ALL_WHOLE. The rounded quotient is
// right or one too large, and either way the fma is exact.
T short_modulo(T a, T b, private T *quotient) {
    T q = trunc(a / b);
    T r = fma(-q, b, a);
    *quotient = r < 0 ? q - 1 : q;
    return r < 0 ? r + b : r;
}

// a modulo 128 b, which keeps the seven bits of the quotient that remquo wants, by long division
// with digits nearly as wide as the significand. It is NaN where there is no remainder.
NOINLINE T long_modulo(T a, T b) {
    if (!(a < INF && b > 0))
        return (T)NAN;
    int e;
    T significand = normalised(b, &e), least = b * 128, divisor, quotient;
    do {
        T magnitude = as_T(as_U(a) & ~FRACTION_MASK);
        divisor = fmax(least, significand * (magnitude * (4 / ALL_WHOLE)));
        a = short_modulo(a, divisor, &quotient);
    } while (divisor > least);
    return a;
}

// a modulo b for any magnitudes. The quotient is right modulo 128.
T modulo(T a, T b, private T *quotient) {
    if (RARELY(!(a < b * (ALL_WHOLE / 2))))
        a = long_modulo(a, b);
    T r = short_modulo(a, b, quotient);
    return b == INF ? a : r;
}

T fmod(T x, T y) {
    T quotient;
    return copysign(modulo(fabs(x), fabs(y), &quotient), x);
}

T remquo(T x, T y, SPACE int *quotient) {
    T b = fabs(y), q;
    T r = modulo(fabs(x), b, &q);
    int low_bits = (int)as_U(q + ALL_WHOLE) & 127;
    bool up = r > b - r || (r == b - r && (low_bits & 1));
    low_bits = r != r ? 0 : up ? (low_bits + 1) & 127 : low_bits;
    *quotient = as_I(as_U(x) ^ as_U(y)) < 0 ? -low_bits : low_bits;
    return times_sign(up ? r - b : r, x);
}

T remainder(T x, T y) {
    int quotient;
    return remquo(x, y, &quotient);
}
