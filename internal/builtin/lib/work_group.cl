// Work-group collectives. Each sub-group has a cell of local memory, and leaves its total there. One
// work-item runs over the cells, and each sub-group then reads its own again. Since it reads no
// other, the next collective can start without a third barrier.

// scratch_cell is the same memory for every type and operation. The cell after the last sub-group's
// serves broadcasts.
local ulong *scratch_cell(uint i) {
    local ulong collective_scratch[MAX_SUB_GROUPS + 1];
    return collective_scratch + i;
}

#define CELL(i) (*(local T *)scratch_cell(i))

#pragma types int uint long ulong real
T work_group_broadcast(T x, size_t id) { return work_group_broadcast(x, id, 0, 0); }
T work_group_broadcast(T x, size_t id_x, size_t id_y) { return work_group_broadcast(x, id_x, id_y, 0); }

T work_group_broadcast(T x, size_t id_x, size_t id_y, size_t id_z) {
    if ((uint)get_local_linear_id() == (uint)((id_z * get_local_size(1) + id_y) * get_local_size(0) + id_x))
        CELL(MAX_SUB_GROUPS) = x;
    barrier(CLK_LOCAL_MEM_FENCE);
    x = CELL(MAX_SUB_GROUPS);
    barrier(CLK_LOCAL_MEM_FENCE);
    return x;
}

// share_totals takes an inclusive scan of the sub-group.
void share_totals(T inclusive) {
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    if (get_sub_group_local_id() == get_sub_group_size() - 1)
        CELL(get_sub_group_id()) = inclusive;
    barrier(CLK_LOCAL_MEM_FENCE);
}

T work_group_total(int op, T x) {
    share_totals(sub_group_inclusive(op, x));
    if (get_local_linear_id() == 0) {
        T total = CELL(0);
        for (uint i = 1; i < get_num_sub_groups(); i++)
            total = combine(op, total, CELL(i));
        for (uint i = 0; i < get_num_sub_groups(); i++)
            CELL(i) = total;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return CELL(get_sub_group_id());
}

// earlier_sub_groups takes an inclusive scan of the sub-group, and combines all those before it.
T earlier_sub_groups(int op, T inclusive) {
    share_totals(inclusive);
    if (get_local_linear_id() == 0) {
        T earlier = identity(op, inclusive);
        for (uint i = 0; i < get_num_sub_groups(); i++) {
            T total = CELL(i);
            CELL(i) = earlier;
            earlier = combine(op, earlier, total);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return CELL(get_sub_group_id());
}

T work_group_inclusive(int op, T x) {
    x = sub_group_inclusive(op, x);
    return combine(op, earlier_sub_groups(op, x), x);
}

T work_group_exclusive(int op, T x) {
    x = sub_group_inclusive(op, x);
    T within = excluding(op, x);
    return combine(op, earlier_sub_groups(op, x), within);
}

T work_group_reduce_add(T x) { return work_group_total(COMBINE_ADD, x); }
T work_group_reduce_min(T x) { return work_group_total(COMBINE_MIN, x); }
T work_group_reduce_max(T x) { return work_group_total(COMBINE_MAX, x); }
T work_group_scan_inclusive_add(T x) { return work_group_inclusive(COMBINE_ADD, x); }
T work_group_scan_inclusive_min(T x) { return work_group_inclusive(COMBINE_MIN, x); }
T work_group_scan_inclusive_max(T x) { return work_group_inclusive(COMBINE_MAX, x); }
T work_group_scan_exclusive_add(T x) { return work_group_exclusive(COMBINE_ADD, x); }
T work_group_scan_exclusive_min(T x) { return work_group_exclusive(COMBINE_MIN, x); }
T work_group_scan_exclusive_max(T x) { return work_group_exclusive(COMBINE_MAX, x); }

int work_group_all(int predicate) { return work_group_reduce_min((int)(predicate != 0)); }
int work_group_any(int predicate) { return work_group_reduce_max((int)(predicate != 0)); }
