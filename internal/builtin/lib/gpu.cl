// What a GPU has in place of the functions of the same name. There, native_exp2, native_log2, native_sin,
// native_cos, native_rsqrt, native_sqrt and native_divide are single instructions, and half_exp2,
// half_rsqrt, half_sqrt and half_divide are the same with denormals. All but the logarithm and the
// angles are within 2 ULP.

#pragma types float

T exp2(T x) { return half_exp2(x); }

// What the bounds keep out of the scale stays in the rest, as a NaN does. Both parts of the factor are
// positive, so no infinity meets its opposite.
T exp(T x) {
    T biased = clamp(fma(x, LOG2_E_1, ROUNDER + BIAS), ROUNDER + 1, ROUNDER + 2 * BIAS);
    return native_exp2(fma(x, LOG2_E_2, fma(x, LOG2_E_1, (ROUNDER + BIAS) - biased))) * two_to(biased);
}

// The hardware's logarithm gives the exponent of all that is not finite, or not above zero.
T split(T x, T low, private T *exponent) {
    T e, normal = x < LEAST_NORMAL ? x * ALL_WHOLE : x;
    T m = split_normal(normal, low, &e);
    *exponent = x > 0 & x < INF ? (x < LEAST_NORMAL ? e - FRACTION_BITS : e) : native_log2(normal);
    return m;
}

T log_near_one(T f) {
    T s = f * native_recip(f + 2), z = s * s;
    return fma(s, fma(z, log_poly(z), -f), f);
}

T tanh(T x) {
    T a = at_most(fabs(x), (T)20);
    T t = shifted_expm1(a + a, 0);
    return fabs(x) < NEGLIGIBLE ? x : copysign(t * native_recip(t + 2), x);
}

T native_exp(T x) { return native_exp2(x * LOG2_E_1); }
T native_exp10(T x) { return native_exp2(x * LOG2_10); }

// The hardware's logarithm is too coarse near 1, and its sine near the multiples of pi.
T half_log(T x) { return log(x); }
T half_log2(T x) { return log2(x); }
T half_log10(T x) { return log10(x); }
T half_powr(T x, T y) { return exp2(y * log2(x)); }
T half_sin(T x) { return wide_sin(bounded(fold_for_sin(x), 1.583f)); }
T half_cos(T x) { return wide_sin(bounded(fold_for_cos(x), 1.583f)); }
T native_tan(T x) { return native_divide(native_sin(x), native_cos(x)); }

T relaxed_exp(T x) { return exp2(x * LOG2_E_1); }
T relaxed_rsqrt(T x) { return native_rsqrt(x); }

// A length may be off by more than this is.
T root_of_safe_sum(T sum) { return native_sqrt(sum); }

// A group has no more sub-groups than the first has work-items, so that one scans all their totals at once.
#pragma types int uint long ulong real
T scan_of_totals(int op, T like) {
    uint id = get_sub_group_local_id();
    return sub_group_inclusive(op, id < get_num_sub_groups() ? CELL(id) : identity(op, like));
}

T work_group_total(int op, T x) {
    share_totals(sub_group_inclusive(op, x));
    if (get_sub_group_id() == 0)
        CELL(get_sub_group_local_id()) = sub_group_broadcast(scan_of_totals(op, x), get_num_sub_groups() - 1);
    barrier(CLK_LOCAL_MEM_FENCE);
    return CELL(get_sub_group_id());
}

T earlier_sub_groups(int op, T inclusive) {
    share_totals(inclusive);
    if (get_sub_group_id() == 0)
        CELL(get_sub_group_local_id()) = excluding(op, scan_of_totals(op, inclusive));
    barrier(CLK_LOCAL_MEM_FENCE);
    return CELL(get_sub_group_id());
}

// In a card's memory every pixel is aligned to its size.
uint4 load_words(global uchar *p, uint size) {
    if (size == 16)
        return *(global uint4 *)p;
    if (size == 8)
        return (uint4)(*(global uint2 *)p, 0, 0);
    return (uint4)(size == 4 ? *(global uint *)p : size == 2 ? *(global ushort *)p : *p, 0, 0, 0);
}

void store_words(global uchar *p, uint size, uint4 words) {
    if (size == 16)
        *(global uint4 *)p = words;
    else if (size == 8)
        *(global uint2 *)p = words.xy;
    else if (size == 4)
        *(global uint *)p = words.x;
    else if (size == 2)
        *(global ushort *)p = words.x;
    else
        *p = words.x;
}
