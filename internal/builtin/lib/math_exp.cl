// Exponential and hyperbolic functions. Each writes its argument as n log 2 + r, with n whole and
// |r| <= log(2)/2, approximates on r, and scales by 2^n. Clamping the argument somewhere past
// overflow or underflow is all the handling that edge cases need.

#pragma types float double

// x - n log 2. The first step is exact.
T minus_ln2s(T x, T n) { return fma(n, -LN2_2, fma(n, -LN2_1, x)); }

T exp(T x) {
    x = bounded(x, BY_TYPE(170, 1400));
    T biased = fma(x, LOG2_E_1, ROUNDER + 2 * BIAS);
    T r = minus_ln2s(x, biased - (ROUNDER + 2 * BIAS));
    return scale_widely(fma(r, exp_poly(r), (T)1), biased);
}

T exp2(T x) {
    x = bounded(x, BY_TYPE(245, 2020));
    T biased = x + (ROUNDER + 2 * BIAS);
    T r = x - (biased - (ROUNDER + 2 * BIAS));
    return scale_widely(fma(r, exp2_poly(r), (T)1), biased);
}

T exp10(T x) {
    x = bounded(x, BY_TYPE(70, 600));
    T biased = fma(x, LOG2_10, ROUNDER + 2 * BIAS);
    T n = biased - (ROUNDER + 2 * BIAS);
    T r = fma(n, -LOG10_2_2, fma(n, -LOG10_2_1, x));
    return scale_widely(fma(r, exp10_poly(r), (T)1), biased);
}

// (e^x - 1) / 2^shift, as s (e^r - 1) + (s - 2^-shift) with s = 2^(n - shift), for a shift of 0 or 1.
T shifted_expm1(T x, int shift) {
    T rounder = ROUNDER + (BIAS - shift);
    T biased = fma(x, LOG2_E_1, rounder);
    T r = minus_ln2s(x, biased - rounder);
    T s = two_to(biased);
    return fma(s, fma(r * r, expm1_poly(r), r), s - (shift ? (T)0.5f : (T)1));
}

// Below this, x is the nearest number to expm1 x and to sinh x.
#define NEGLIGIBLE ((T)0x1p-60f)

T expm1(T x) {
    // 2^n can overflow where the result does not.
    T halved = shifted_expm1(at_most(at_least(x, (T)-40), BY_TYPE(89, 710)), 1);
    return fabs(x) < NEGLIGIBLE ? x : halved + halved;
}

T tanh(T x) {
    T a = at_most(fabs(x), (T)20);
    T t = shifted_expm1(a + a, 0);
    return copysign(t / (t + 2), x);
}

// sinh |x| for a sign of -1 and cosh x for 1, by the addition formulae: with a = n log 2, both are
// f(a) cosh r + f'(a) sinh r. That needs no division, and nothing cancels near 0.
T hyperbolic(T x, T sign) {
    x = at_most(fabs(x), BY_TYPE(89.5f, 710.5));
    T biased = fma(x, LOG2_E_1, ROUNDER + (BIAS - 2));
    T n = biased - (ROUNDER + (BIAS - 2));
    T r = minus_ln2s(x, n), z = r * r;
    // These are e^a/4 and e^-a/4, lest the first overflow before the result does.
    T up = two_to(biased), down = two_to((ROUNDER + (BIAS - 2)) - at_most(n, (T)60));
    T value = fma(sign, down, up), slope = fma(-sign, down, up);
    T halved = fma(z, fma(slope, r * sinh_poly(z), value * cosh_poly(z)), fma(slope, r, value));
    return halved + halved;
}

T sinh(T x) { return fabs(x) < NEGLIGIBLE ? x : copysign(hyperbolic(x, (T)-1), x); }
T cosh(T x) { return hyperbolic(x, (T)1); }
