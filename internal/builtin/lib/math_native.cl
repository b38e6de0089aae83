// The native_ and half_ functions, and what -cl-fast-relaxed-math makes of the ordinary ones.
// A native_ function gives up the ends of the range and a few bits, but not zeros, infinities or NaN:
// programs written for GPUs count on those.

#pragma types float

// 2^(x factor) with a single scaling, whose exponent field runs from 0 to infinity's. So the result
// is 0 below 2^-126.5, and infinite from 2^127.5.
T quick_exp2(T x, T factor) {
    x = at_most(at_least(x, -127 / factor), 128 / factor);
    T biased = fma(x, factor, ROUNDER + BIAS);
    T r = fma(x, factor, (ROUNDER + BIAS) - biased);
    return fma(r, exp2_poly(r), 1.0f) * two_to(biased);
}

T native_exp(T x) { return quick_exp2(x, LOG2_E_1); }
T native_exp2(T x) { return quick_exp2(x, 1.0f); }
T native_exp10(T x) { return quick_exp2(x, LOG2_10); }

T native_log2(T x) {
    T e;
    T m = split(x, SQRT_HALF, &e);
    T s = (m - 1) / (m + 1);
    return fma(s, native_log2_poly(s * s), e);
}

T native_log(T x) { return native_log2(x) * LN2_1; }
T native_log10(T x) { return native_log2(x) * LOG10_2_1; }
T native_powr(T x, T y) { return native_exp2(y * native_log2(x)); }
T native_rsqrt(T x) { return rsqrt(x); }

// Large angles fold wrongly, and the bound keeps their results within [-1, 1].
T native_sin(T x) { return wide_sin(bounded(fold_for_sin(x), 1.583f)); }
T native_cos(T x) { return wide_sin(bounded(fold_for_cos(x), 1.583f)); }
T native_tan(T x) { return native_sin(x) / native_cos(x); }

// The half_ functions must cover the whole range, but for angles, which stop at 2^16.
T half_exp(T x) { return exp(x); }
T half_exp2(T x) { return exp2(x); }
T half_exp10(T x) { return exp10(x); }
T half_log(T x) { return native_log(x); }
T half_log2(T x) { return native_log2(x); }
T half_log10(T x) { return native_log10(x); }
T half_powr(T x, T y) { return exp2(y * native_log2(x)); }
T half_sin(T x) { return native_sin(x); }
T half_cos(T x) { return native_cos(x); }
T half_tan(T x) { return tan(x); }

T relaxed_sin(T x) { return native_sin(x); }
T relaxed_cos(T x) { return native_cos(x); }
T relaxed_powr(T x, T y) { return half_powr(x, y); }

T relaxed_pow(T x, T y) {
    if (RARELY(is_short_power(y)))
        return short_power(x, y);
    return pow_from_magnitude(half_powr(fabs(x), y), x, y);
}
