// The error and gamma functions.

#pragma types float double

// erfc a for a >= 0. Without its factors e^(-a^2) and 1/(1+2a) it stays close to 1, and in a/(a+3)
// one polynomial covers the whole range.
T erfc_of_magnitude(T a) {
    a = at_most(a, BY_TYPE(10.3f, 27.5));
    T w = a / (a + 3);
    T ratio = fma(w, erfc_poly(w - 0.5f), (T)1) / fma(a, (T)2, (T)1);
    // The exponential magnifies the rounding of a^2, so that is made good.
    T square = a * a;
    return exp(-square) * fma(ratio, fma(-a, a, square), ratio);
}

T erfc(T x) {
    T y = erfc_of_magnitude(fabs(x));
    return x < 0 ? 2 - y : y;
}

// erfc a for a >= 1, with a small absolute error.
float erf_shortfall(float a) { return native_exp2(erf_tail_poly(at_most(a, 4.0f))); }
double erf_shortfall(double a) { return erfc_of_magnitude(at_most(a, 6.0)); }

T erf(T x) {
    T a = fabs(x);
    T inner = x * erf_poly(x * x), outer = copysign(1 - erf_shortfall(a), x);
    return a < 1 ? inner : outer;
}

// With x = n + r, gamma x is gamma(1+r) times or over a product of exact factors. The product keeps
// its rounding errors in a second part, so factorials are exact as far as the type holds them.
T tgamma(T x) {
    T n = rint(x), r = x - n;
    bool rising = n > 0;
    // Past this many factors the result is 0 or infinite. A long product starts small so as not to
    // overflow first.
    T count = at_most(rising ? n - 1 : -n, BY_TYPE(46, 200));
    T scale = count > 8 ? BY_TYPE(0x1p-80f, 0x1p-300) : 1;
    T offset = rising ? r : -r;
    T high = rising ? scale : scale * fabs(r), low = 0;
    for (T k = 1; k <= count; k += 1) {
        T factor = k + offset, product = high * factor;
        low = fma(low, factor, fma(high, factor, -product));
        high = product;
    }
    T product = high + low, reciprocal = fma(r, reciprocal_gamma_poly(r), (T)1);
    T y = rising ? product / reciprocal / scale : scale / (product * reciprocal);

    T below = floor(x);
    y = x < 0 && rint(below * 0.5f) * 2 != below ? -y : y;
    return x == 0 ? copysign(INF, x) : x == INF ? x : x < 0 && r == 0 ? (T)NAN : y;
}

// Small arguments step to lgamma(2+r) by the recurrence, and large ones take Stirling's series.
// Both need one logarithm.
T lgamma_of_magnitude(T a) {
    bool small = a < 4.5f;
    T n = rint(a), r = a - n;
    T steps = n == 0 ? fma(a, a, a) : n == 1 ? a : n == 2 ? 1 : n == 3 ? a - 1 : (a - 1) * (a - 2);
    T logarithm = log(small ? steps : a), inverse = 1 / a;
    T stepped = fma(r, lgamma_poly(r), n < 2 ? 0 - logarithm : logarithm);
    T series = fma(inverse, stirling_poly(inverse * inverse), STIRLING_OFFSET);
    return small ? stepped : fma(a - 0.5f, logarithm - 1, series);
}

T lgamma_r(T x, SPACE int *sign) {
    T a = fabs(x);
    T y = lgamma_of_magnitude(a);
    int gamma_sign = x == 0 ? 0 : 1;
    if (RARELY(x < 0)) {
        // gamma(-a) = -pi / (a sin(pi a) gamma(a)). For a tiny a that is -gamma(a).
        T sine = sinpi(a);
        T reflected = -log(fabs(sine) * a * INV_PI) - y;
        y = a == rint(a) ? INF : a < 0x1p-60f ? y : reflected;
        gamma_sign = sine > 0 ? -1 : sine < 0 ? 1 : 0;
    }
    *sign = gamma_sign;
    return y;
}

T lgamma(T x) {
    int sign;
    return lgamma_r(x, &sign);
}
