// Inverse trigonometric functions. Each finds an angle in the first octant or so and reflects it.
// They measure angles in radians or in half turns, so their helpers take the measures of one radian
// and of a straight angle.

#pragma types float double

// asin a for a <= 1/2; above that, half of acos a, which is asin sqrt((1-a)/2).
T small_asin(T a) {
    bool outer = a > 0.5f;
    T z = outer ? fma(a, (T)-0.5f, (T)0.5f) : a * a;
    T s = outer ? sqrt(z) : a;
    return fma(s * z, asin_poly(z), s);
}

T measure_asin(T x, T radian, T straight) {
    T a = fabs(x);
    T angle = small_asin(a) * radian;
    return copysign(a > 0.5f ? fma(angle, (T)-2, straight / 2) : angle, x);
}

T measure_acos(T x, T radian, T straight) {
    T a = fabs(x);
    T angle = copysign(small_asin(a) * radian, x);
    return a > 0.5f ? fma(angle, (T)2, x < 0 ? straight : 0) : straight / 2 - angle;
}

T asin(T x) { return measure_asin(x, (T)1, PI); }
T acos(T x) { return measure_acos(x, (T)1, PI); }
T asinpi(T x) { return measure_asin(x, INV_PI, (T)1); }
T acospi(T x) { return measure_acos(x, INV_PI, (T)1); }

// atan t for 0 <= t <= 1.
T small_atan(T t) { return fma(t, t * t * atan_poly(t * t), t); }

// excess is how far the rounded measure of a straight angle lies above the true one.
T measure_atan(T x, T radian, T straight, T excess) {
    T a = fabs(x);
    T angle = small_atan(a > 1 ? 1 / a : a) * radian;
    return copysign(a > 1 ? straight / 2 - (angle + excess / 2) : angle, x);
}

T measure_atan2(T y, T x, T radian, T straight) {
    T rise = fabs(y), run = fabs(x);
    bool steep = rise > run;
    T angle = small_atan((steep ? run : rise) / (steep ? rise : run)) * radian;
    // Two zeros and two infinities have no quotient.
    angle = rise == run ? (run == 0 ? 0 : straight / 4) : angle;
    angle = steep ? straight / 2 - angle : angle;
    return copysign(as_I(x) < 0 ? straight - angle : angle, y);
}

T atan(T x) { return measure_atan(x, (T)1, PI, PI - PI_1 - PI_2); }
T atanpi(T x) { return measure_atan(x, INV_PI, (T)1, (T)0); }
T atan2(T y, T x) { return measure_atan2(y, x, (T)1, PI); }
T atan2pi(T y, T x) { return measure_atan2(y, x, INV_PI, (T)1); }
