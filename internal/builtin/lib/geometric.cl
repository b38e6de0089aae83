// The geometric functions. Their half forms come from float, where no square of a half overflows.

#pragma types float double
T dot(T a, T b) { return a * b; }
T length(T p) { return fabs(p); }
T normalize(T p) { return fabs(p) > 0 ? copysign((T)1, p) : p; }

#pragma types float double 2
S dot(T a, T b) { return mad(a.y, b.y, a.x * b.x); }

#pragma types float double 3
S dot(T a, T b) { return mad(a.z, b.z, mad(a.y, b.y, a.x * b.x)); }

// Nothing is fused, so that the product of a vector with itself is zero.
T cross(T a, T b) { return a.yzx * b.zxy - a.zxy * b.yzx; }

#pragma types float double 4
S dot(T a, T b) { return mad(a.w, b.w, mad(a.z, b.z, mad(a.y, b.y, a.x * b.x))); }
T cross(T a, T b) { return (T)(cross(a.xyz, b.xyz), 0); }

// A sum of squares below LEAST_SAFE_SUM may have lost bits to underflow. Such a vector, and one whose
// sum overflows, has a safe sum once it is multiplied or divided by RESCALE.
#define LEAST_SAFE_SUM (S)(BITS == 32 ? 0x1p-100 : 0x1p-900)
#define RESCALE (S)(BITS == 32 ? 0x1p100 : 0x1p600)
#define IS_UNSAFE_SUM(sum) (!((sum) >= LEAST_SAFE_SUM & (sum) < (S)INFINITY))

#pragma types float double
T root_of_safe_sum(T sum) { return sqrt(sum); }

#pragma types float double 2 3 4
S length(T p) {
    S sum = dot(p, p);
    if (RARELY(IS_UNSAFE_SUM(sum))) {
        p *= sum < 1 ? RESCALE : 1 / RESCALE;
        return sqrt(dot(p, p)) * (sum < 1 ? 1 / RESCALE : RESCALE);
    }
    return root_of_safe_sum(sum);
}

T normalize(T p) {
    S sum = dot(p, p);
    if (RARELY(IS_UNSAFE_SUM(sum))) {
        if (any(isinf(p)))
            p = select(p * 0, copysign((T)1, p), isinf(p));
        // A large vector is scaled down only after the division, or its small lanes would lose bits.
        sum = dot(p, p);
        S before = sum < 1 ? RESCALE : 1, after = sum == INFINITY ? 1 / RESCALE : 1;
        T scaled = p * before * after;
        S size = sqrt(dot(scaled, scaled));
        return size == 0 ? p : p * before / size * after;
    }
    return p * rsqrt(sum);
}

#pragma types float double 1 2 3 4
S distance(T a, T b) { return length(a - b); }

#pragma types float 1 2 3 4
S fast_length(T p) { return half_sqrt(dot(p, p)); }
S fast_distance(T a, T b) { return fast_length(a - b); }

T fast_normalize(T p) {
    S sum = dot(p, p);
    return p * (sum == 0 ? 1 : half_rsqrt(sum));
}
