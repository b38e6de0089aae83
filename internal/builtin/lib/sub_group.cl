// Sub-group collectives, from shuffles. The last sub-group may be partial, so no result depends on a
// later work-item than its own last.

// The operations of a reduction or scan. One is a constant wherever it is passed, and so folds away.
#define COMBINE_ADD 0
#define COMBINE_MIN 1
#define COMBINE_MAX 2

#pragma types integer
T combine(int op, T x, T y) { return op == COMBINE_ADD ? (T)((U)x + (U)y) : op == COMBINE_MIN ? min(x, y) : max(x, y); }
T identity(int op, T like) { return op == COMBINE_ADD ? 0 : op == COMBINE_MIN ? T_MAX : T_MIN; }

#pragma types real
T combine(int op, T x, T y) { return op == COMBINE_ADD ? x + y : op == COMBINE_MIN ? fmin(x, y) : fmax(x, y); }
T identity(int op, T like) { return op == COMBINE_ADD ? 0 : op == COMBINE_MIN ? INFINITY : -INFINITY; }

#pragma types number
T sub_group_shuffle_xor(T x, uint mask) { return sub_group_shuffle(x, get_sub_group_local_id() ^ mask); }
T sub_group_shuffle_up(T x, uint delta) { return sub_group_shuffle(x, get_sub_group_local_id() - delta); }
T sub_group_shuffle_down(T x, uint delta) { return sub_group_shuffle(x, get_sub_group_local_id() + delta); }
T sub_group_rotate(T x, int delta) { return sub_group_clustered_rotate(x, delta, get_max_sub_group_size()); }

T sub_group_clustered_rotate(T x, int delta, uint cluster) {
    uint id = get_sub_group_local_id();
    return sub_group_shuffle(x, bitselect(id, id + delta, cluster - 1));
}

T sub_group_inclusive(int op, T x) {
    for (uint distance = 1; distance < get_max_sub_group_size(); distance *= 2) {
        T earlier = sub_group_shuffle_up(x, distance);
        x = get_sub_group_local_id() >= distance ? combine(op, earlier, x) : x;
    }
    return x;
}

// excluding turns an inclusive scan of the sub-group into an exclusive one.
T excluding(int op, T inclusive) {
    T earlier = sub_group_shuffle_up(inclusive, 1);
    return get_sub_group_local_id() == 0 ? identity(op, inclusive) : earlier;
}

T sub_group_total(int op, T x) { return sub_group_broadcast(sub_group_inclusive(op, x), get_sub_group_size() - 1); }

T sub_group_reduce_add(T x) { return sub_group_total(COMBINE_ADD, x); }
T sub_group_reduce_min(T x) { return sub_group_total(COMBINE_MIN, x); }
T sub_group_reduce_max(T x) { return sub_group_total(COMBINE_MAX, x); }
T sub_group_scan_inclusive_add(T x) { return sub_group_inclusive(COMBINE_ADD, x); }
T sub_group_scan_inclusive_min(T x) { return sub_group_inclusive(COMBINE_MIN, x); }
T sub_group_scan_inclusive_max(T x) { return sub_group_inclusive(COMBINE_MAX, x); }
T sub_group_scan_exclusive_add(T x) { return excluding(COMBINE_ADD, sub_group_inclusive(COMBINE_ADD, x)); }
T sub_group_scan_exclusive_min(T x) { return excluding(COMBINE_MIN, sub_group_inclusive(COMBINE_MIN, x)); }
T sub_group_scan_exclusive_max(T x) { return excluding(COMBINE_MAX, sub_group_inclusive(COMBINE_MAX, x)); }

int sub_group_all(int predicate) { return sub_group_reduce_min((int)(predicate != 0)); }
int sub_group_any(int predicate) { return sub_group_reduce_max((int)(predicate != 0)); }
