// Logarithms and inverse hyperbolic functions. With x = m 2^e and m near 1, log x = e log 2 + log m,
// and log m = 2 atanh s for s = (m-1)/(m+1). The division is repaid by a series in s^2 that is a
// third as long as one in m-1.

#pragma types float double

// log(1+f) for -0.3 < f <= 0.5. As 2s = f - s f, the rounding of s touches only a correction to f.
T log_near_one(T f) {
    T s = f / (f + 2), z = s * s;
    return fma(s, fma(z, log_poly(z), -f), f);
}

T log(T x) {
    T e;
    T m = split(x, SQRT_HALF, &e);
    return fma(e, LN2_1, log_near_one(m - 1));
}

T log2(T x) {
    T e;
    T m = split(x, SQRT_HALF, &e);
    return fma(log_near_one(m - 1), LOG2_E_1, e);
}

// The second part of log10 2 makes powers of ten give whole numbers. It takes e bounded, since an
// infinity would meet its opposite.
T log10(T x) {
    T e;
    T m = split(x, SQRT_HALF, &e);
    return fma(e, LOG10_2_1, fma(log_near_one(m - 1), LOG10_E_1, bounded(e, (T)2000) * LOG10_2_2));
}

// log1p, but for the sign of zero.
T log_one_plus(T x) {
    T e;
    T m = split(x + 1, (T)0.75f, &e);
    // m lacks the bits of x that the sum lost. Where they matter, (1+x)/2^e - 1 is exact from x.
    T scale = two_to((ROUNDER + BIAS) - e);
    T f = fabs(e) < 20 ? fma(x, scale, scale - 1) : m - 1;
    return fma(e, LN2_1, log_near_one(f));
}

T log1p(T x) { return x == 0 ? x : log_one_plus(x); }

// Above this, asinh x and acosh x are log 2x; up to it, x^2 is finite.
#define VAST ((T)0x1p60f)

T asinh(T x) {
    T a = fabs(x);
    T t = fma(a, a / (1 + sqrt(fma(a, a, (T)1))), a);
    return copysign(log_one_plus(a > VAST ? a : t) + (a > VAST ? LN2_1 : 0), x);
}

T acosh(T x) {
    T d = x - 1;
    T t = d + sqrt(fma(d, d, d + d));
    T y = log_one_plus(x > VAST ? x : t) + (x > VAST ? LN2_1 : 0);
    return x < 1 ? (T)NAN : y;
}

T atanh(T x) {
    T a = fabs(x);
    return copysign(log_one_plus((a + a) / (1 - a)) * 0.5f, x);
}
