// Sine, cosine and tangent. The angle becomes a number of quarter turns and a rest r, |r| <= pi/4:
// by subtracting a multiple of pi in three parts (Cody and Waite), or, where it is too large for
// that, by multiplying by just the digits of 2/pi that matter (Payne and Hanek).

// Below this, three parts of pi leave the rest right to its last bit.
#define MODERATE_ANGLE BY_TYPE(0x1p17f, 0x1p40)

#pragma types float double

// x - n pi unit, for a unit that is a power of two. The first step is exact.
T minus_pis(T x, T n, T unit) {
    return fma(n, -PI_3 * unit, fma(n, -PI_2 * unit, fma(n, -PI_1 * unit, x)));
}

// The rest of a moderate angle. The low bits of *quarters are the number of quarter turns.
T reduce_moderate(T x, private T *quarters) {
    T rounded = fma(x, 2 * INV_PI, ROUNDER);
    *quarters = rounded;
    return minus_pis(x, rounded - ROUNDER, (T)0.5f);
}

#pragma types double

// The rest of any angle, and its quarter turns as a small whole number. Infinity gives NaN.
NOINLINE double2 reduce_large(T x) {
    T quarters;
    T rest = reduce_moderate(x, &quarters);
    quarters = (T)(int)(as_U(quarters) & 3);
    if (RARELY(fabs(x) >= MODERATE_ANGLE)) {
        // Earlier digits add whole turns. Five from here on cover x's 53 bits, the 61 that can
        // cancel, and the 53 that are wanted.
        int last_place = (int)(as_U(fabs(x)) >> 52) - 1075;
        int first = max(last_place - 2, 0) / 48;
        T scaled = x * as_T((U)(1023 - 48 * (first + 1)) << 52);
        T high = 0, low = 0;
        quarters = 0;
        #pragma nounroll
        for (int i = 0; i < 10; i++) {
            // Each product is exactly two terms, which take a pass each.
            T digit = two_over_pi_digits[first + (i >> 1)];
            T product = scaled * digit;
            T term = (i & 1) ? fma(scaled, digit, -product) : product;
            scaled = (i & 1) ? scaled * 0x1p-48 : scaled;
            term = fma(rint(term * 0.25), -4.0, term);

            T sum = high + term, taken = sum - high;
            low += (high - (sum - taken)) + (term - taken);
            T whole = rint(sum);
            quarters += whole;
            sum -= whole;
            high = sum + low;
            low += sum - high;
        }
        rest = fma(high, PI_1 / 2, fma(high, PI_2 / 2, low * (PI_1 / 2)));
    }
    return (double2)(rest, quarters);
}

#pragma types float double

T reduce_angle(T x, private T *quarters) {
    T rounded;
    T r = reduce_moderate(x, &rounded);
    if (RARELY(fabs(x) >= MODERATE_ANGLE)) {
        double2 reduced = reduce_large((double)x);
        r = (T)reduced.x;
        rounded = (T)reduced.y + ROUNDER;
    }
    *quarters = rounded;
    return r;
}

// r^3, but +0 for either zero: times a negative coefficient, that leaves r's sign alone in a sum.
T cube_for_sine(T r) { return fma(r, r * r, (T)0); }

T sin_of_rest(T r) { return fma(cube_for_sine(r), sin_poly(r * r), r); }
T cos_of_rest(T r) { return fma(r * r, cos_poly(r * r), (T)1); }

bool is_odd(T rounded) { return as_I(as_U(rounded) << (BITS - 1)) < 0; }

// x, negated if the second lowest bit of `quarters` is set.
T past_half_turn(T x, T quarters) { return times_sign(x, as_T(as_U(quarters) << (BITS - 2))); }

T sin_of_reduced(T r, T quarters) {
    T s = sin_of_rest(r), c = cos_of_rest(r);
    return past_half_turn(is_odd(quarters) ? c : s, quarters);
}

T cos_of_reduced(T r, T quarters) {
    T s = sin_of_rest(r), c = cos_of_rest(r);
    return past_half_turn(is_odd(quarters) ? s : c, quarters + 1);
}

T sincos(T x, SPACE T *cosine) {
    T quarters;
    T r = reduce_angle(x, &quarters);
    *cosine = cos_of_reduced(r, quarters);
    return sin_of_reduced(r, quarters);
}

T tan(T x) {
    T quarters;
    T r = reduce_angle(x, &quarters);
    T s = sin_of_rest(r), c = cos_of_rest(r);
    bool odd = is_odd(quarters);
    return (odd ? -c : s) / (odd ? s : c);
}

// As reduce_angle for the angle pi x. Only the product with pi rounds.
T reduce_half_turns(T x, private T *quarters) {
    T within_turn = fma(rint(x * 0.5f), (T)-2, x);
    T rounded = fma(within_turn, (T)2, ROUNDER);
    T rest = fma(rounded - ROUNDER, (T)-0.5f, within_turn);
    *quarters = rounded;
    return fma(rest, PI_1, rest * PI_2);
}

T sinpi(T x) {
    T quarters;
    T r = reduce_half_turns(x, &quarters);
    T y = sin_of_reduced(r, quarters);
    return y == 0 ? copysign((T)0, x) : y;
}

T cospi(T x) {
    T quarters;
    T r = reduce_half_turns(x, &quarters);
    return cos_of_reduced(r, quarters) + 0; // -0 + 0 is +0
}

// The signs of the two zeros give those of tanpi's zeros and poles.
T tanpi(T x) { return sinpi(x) / cospi(x); }

#pragma types double

T sin(T x) {
    T quarters;
    T r = reduce_angle(x, &quarters);
    return sin_of_reduced(r, quarters);
}

T cos(T x) {
    T quarters;
    T r = reduce_angle(x, &quarters);
    return cos_of_reduced(r, quarters);
}

// An angle in [-pi/2, pi/2] whose sine is that of x plus so many quarter turns.
float fold_large(T x, int shift) {
    double2 reduced = reduce_large(x);
    T quarters = reduced.y + (ROUNDER + shift);
    return (float)past_half_turn(is_odd(quarters) ? PI / 2 - fabs(reduced.x) : reduced.x, quarters);
}

// A float sine or cosine on its own is cheaper by half turns, which need one polynomial, not two.
#pragma types float

T wide_sin(T r) { return fma(cube_for_sine(r), wide_sin_poly(r * r), r); }

// r, negated if `halves` is odd.
T alternate(T r, T halves) { return as_T(as_U(r) ^ as_U(halves) << 31); }

// Moderate angles' rests in [-pi/2, pi/2], whose sines are sin x and cos x.
T fold_for_sin(T x) {
    T halves = fma(x, INV_PI, ROUNDER);
    return alternate(minus_pis(x, halves - ROUNDER, 1.0f), halves);
}

T fold_for_cos(T x) {
    T halves = fma(x, INV_PI, 0.5f) + ROUNDER;
    return alternate(minus_pis(x, (halves - ROUNDER) - 0.5f, 1.0f), halves);
}

T sin(T x) {
    T r = fold_for_sin(x);
    if (RARELY(fabs(x) >= MODERATE_ANGLE))
        r = fold_large((double)x, 0);
    return wide_sin(r);
}

T cos(T x) {
    T r = fold_for_cos(x);
    if (RARELY(fabs(x) >= MODERATE_ANGLE))
        r = fold_large((double)x, 1);
    return wide_sin(r);
}
