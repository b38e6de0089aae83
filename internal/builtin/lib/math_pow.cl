// Powers and roots. x^y is 2^(y log2 x), which multiplies the logarithm's relative error by up to
// the largest exponent, so the logarithm is kept as the sum of two numbers.

#pragma types float double

// The linear term of log2 x = e + log2((1+s)/(1-s)), with e, as the result plus *low.
T log2_linear(T x, private T *ratio, private T *low) {
    T e;
    T m = split(x, SQRT_HALF, &e);
    T f = m - 1, s = f / (m + 1);
    // The rounding of s, through the series' derivative: about residual (1-s)(1+s^2) / log 2.
    T residual = fma(-s, f, fma(s, (T)-2, f));
    residual = fma(-s, residual, residual);
    residual = fma(s * s, residual, residual);
    T high = fma(s, 2 * LOG2_E_1, e);
    *low = fma(residual, LOG2_E_1, fma(s, 2 * LOG2_E_2, fma(s, 2 * LOG2_E_1, e - high)));
    *ratio = s;
    return high;
}

#pragma types float

// log2 x is the result plus *low, which is up to 1% of it.
T log2_extended(T x, private T *low) {
    T s, rest;
    T high = log2_linear(x, &s, &rest), z = s * s;
    *low = fma(s * z, pow_log2_poly(z), rest);
    return high;
}

#pragma types double

// Exponents eight times as large as float's need the cubic term in two parts as well.
T log2_extended(T x, private T *low) {
    T s, rest;
    T linear = log2_linear(x, &s, &rest), z = s * s;
    T cube = s * z, cube_low = fma(s, fma(s, s, -z), fma(s, z, -cube));
    T high = fma(cube, LOG2_CUBIC, linear);
    rest += fma(cube_low, LOG2_CUBIC, fma(cube, LOG2_CUBIC, linear - high));
    *low = fma(cube, pow_log2_poly(z), rest);
    return high;
}

#pragma types float double

// 2^(y (high + low)). Where high is not finite, low does not count; 0 times infinity gives NaN.
T exp2_of_product(T y, T high, T low) {
    T w = y * (high + low);
    T rounded = w + ROUNDER;
    T r = fma(y, low, fma(y, high, ROUNDER - rounded));
    T p = fma(r, pow_exp2_poly(r), (T)1);
    T result = add_exponent(p, rounded);
    if (RARELY(!(fabs(w) < BIAS - 2))) {
        T rough = y * high;
        T scaled = scale_widely(p, rounded + 2 * BIAS);
        result = fabs(rough) < BY_TYPE(200, 1500) ? scaled : rough < 0 ? 0 : rough * INF;
    }
    return result;
}

T powr(T x, T y) {
    T low;
    T high = log2_extended(x, &low);
    return exp2_of_product(y, high, low);
}

// pow(x, y), given what powr makes of |x| and y.
T pow_from_magnitude(T magnitude, T x, T y) {
    T result = magnitude;
    if (RARELY(!(x > 0 && magnitude == magnitude))) {
        bool whole = trunc(y) == y;
        bool odd = whole && trunc(y * 0.5f) * 2 != y;
        result = y == 0 || fabs(x) == 1 ? 1 : magnitude;
        result = odd ? copysign(result, x) : result;
        result = x < 0 && x > -INF && !whole ? (T)NAN : result;
    }
    return result;
}

// Programs often write these products as powers. With a constant y, only the product is left.
bool is_short_power(T y) { return y == 2 || y == 3 || y == 4; }
T short_power(T x, T y) { return x * x * (y == 2 ? 1 : y == 3 ? x : x * x); }

T pow(T x, T y) {
    if (RARELY(is_short_power(y)))
        return short_power(x, y);
    return pow_from_magnitude(powr(fabs(x), y), x, y);
}

// |x|^(y (1 + excess)), for an exponent that the type cannot hold.
T pow_inexact_exponent(T x, T y, T excess) {
    T low;
    T high = log2_extended(fabs(x), &low);
    return exp2_of_product(y, high, fma(excess, high, low));
}

T pown(T x, int n) {
    T y = (T)n;
    if (RARELY(is_short_power(y)))
        return short_power(x, y);
    T lost = ((T)(n & ~255) - y) + (T)(n & 255);
    T result = BITS == 64 ? powr(fabs(x), y) : pow_inexact_exponent(x, y, lost / y);
    return n == 0 ? 1 : (n & 1) ? copysign(result, x) : result;
}

T rootn(T x, int n) {
    T y = 1 / (T)n;
    T result = pow_inexact_exponent(x, y, fma(-y, (T)n, (T)1));
    return (n & 1) ? copysign(result, x) : x < 0 || n == 0 ? (T)NAN : result;
}

// One step of Newton's method for the cube root of a, which doubles the number of right bits.
T refine_cbrt(T y, T a) {
    T square = y * y;
    return y - fma(square, y, -a) / (3 * square);
}

// With |x| = m 2^(3q+k) and k one of -1, 0 and 1, the root is 2^q cbrt(m 2^k).
T cbrt(T x) {
    T e;
    T m = split(fabs(x), SQRT_HALF, &e);
    T rounded = fma(e, (T)1 / 3, ROUNDER);
    T k = fma(rounded - ROUNDER, (T)-3, e);
    // Parabolas through three points give 2^k and its cube root.
    T a = m * fma(k, fma(k, (T)0.25f, (T)0.75f), (T)1);
    T y = refine_cbrt(cbrt_poly(m) * fma(k, fma(k, CBRT2_EVEN, CBRT2_ODD), (T)1), a);
    if (BITS == 64)
        y = refine_cbrt(y, a);
    return fabs(e) < INF ? copysign(add_exponent(y, rounded), x) : x + x;
}

// half_rsqrt is the target's estimate, which is within 2 ULP.
float rsqrt(float x) { return half_rsqrt(x); }

// Roots and quotients of doubles are slow, so this corrects float's answer y, whose square is exact:
// with x y^2 = 1 - e, the result is y (1 + e/2 + 3e^2/8 + ...).
double rsqrt(double x) {
    double y = (double)rsqrt((float)x);
    double e = fma(-x, y * y, 1.0);
    double result = fma(y * e, fma(e, 0.375, 0.5), y);
    if (RARELY(!(fabs(e) < 0x1p-20)))
        result = 1 / sqrt(x);
    return result;
}

T hypot(T x, T y) {
    T squares = fma(x, x, y * y);
    T result = sqrt(squares);
    if (RARELY(!(squares > BY_TYPE(0x1p-100f, 0x1p-960) && squares < INF))) {
        T up = BY_TYPE(0x1p100f, 0x1p600), down = BY_TYPE(0x1p-100f, 0x1p-600);
        T scale = squares < 1 ? up : down;
        T a = x * scale, b = y * scale;
        result = sqrt(fma(a, a, b * b)) * (squares < 1 ? down : up);
        result = fabs(x) == INF || fabs(y) == INF ? INF : result;
    }
    return result;
}
