// The specification's "Common Functions", and what every file may use.

// RARELY keeps a branch, and moves what it guards out of the way.
#define RARELY(condition) __builtin_expect(!!(condition), 0)

#pragma types float double
T degrees(T x) { return x * (T)(180 / M_PI); }
T radians(T x) { return x * (T)(M_PI / 180); }
T mix(T x, T y, T a) { return mad(y - x, a, x); }
T step(T edge, T x) { return x < edge ? (T)0 : (T)1; }

T smoothstep(T edge0, T edge1, T x) {
    T t = clamp((x - edge0) / (edge1 - edge0), (T)0, (T)1);
    return t * t * mad(t, (T)-2, (T)3);
}

T sign(T x) {
    T size = x == 0 ? (T)0 : (T)1;
    return x != x ? (T)0 : copysign(size, x);
}
