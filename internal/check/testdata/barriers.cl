// Barriers and async copies.

#define GID ((int)get_global_id(0))
#define LID ((int)get_local_id(0))

kernel void uniform(global int *a) {
    for (int i = 0; i < get_group_id(0) + 2; i++) {
        for (int j = 0; j < LID; j++)
            a[GID]++;
        if (i & 1)
            continue;
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
    if (get_group_id(0))
        return;
    barrier(CLK_GLOBAL_MEM_FENCE);
}

kernel void nested_by_goto(global int *a) {
    int i = 0, rounds = 0;
again:
    if (i++ < LID)
        goto again;
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (rounds++ < 2)
        goto again;
}

kernel void first_returns(void) {
    if (LID == 0)
        return;
    barrier(CLK_LOCAL_MEM_FENCE); // FAULT: divergent-barrier: only 15 of the work-group's 16
    barrier(CLK_LOCAL_MEM_FENCE);
}

kernel void two_barriers(global int *a) {
    global int *p = a + GID;
    if (LID < 5) {
        barrier(CLK_LOCAL_MEM_FENCE); // FAULT: divergent-barrier
        p[32] = 1;
    } else {
        barrier(CLK_LOCAL_MEM_FENCE); // FAULT: divergent-barrier
    }
    *p = 2;
}

kernel void unequal_loops(void) {
    for (int i = 0; i < 2 + (LID == 9); i++)
        barrier(CLK_LOCAL_MEM_FENCE); // FAULT: divergent-barrier
}

kernel void other_round(void) {
    for (int i = 0; i < 2; i++)
        if (i == LID % 2)
            barrier(CLK_LOCAL_MEM_FENCE); // FAULT: divergent-barrier
}

void meet(void) {
    barrier(CLK_LOCAL_MEM_FENCE); // FAULT: divergent-barrier: by different calls
}

kernel void other_call(void) {
    if (LID & 1)
        meet();
    else
        meet();
}

kernel void partial_collective(global int *out) {
    if (LID != 3)
        out[GID] = work_group_reduce_add(1); // FAULT: divergent-barrier
}

// The sub-group is split only because its work-group is.
kernel void split_by_a_barrier(global int *out) {
    if (LID != 3)
        barrier(CLK_LOCAL_MEM_FENCE); // FAULT: divergent-barrier
    out[GID] = sub_group_reduce_add(1);
}

kernel void whole_sub_groups(global int *out) {
    if (get_sub_group_id() == 1) {
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        out[GID] = sub_group_reduce_add(1);
    }
    if (LID & 2)
        out[GID] = sub_group_shuffle_xor(LID, 1);
}

kernel void partial_sub_group(global int *out) {
    if (LID & 1)
        sub_group_barrier(CLK_LOCAL_MEM_FENCE); // FAULT: divergent-barrier: only 4 of the sub-group's 8
}

kernel void copies(global float3 *a, global int *b, global int *out) {
    local float3 tile[16];
    local int column[2][8];
    event_t e[2];
    e[0] = async_work_group_copy(tile, a + 16 * get_group_id(0), 16, 0);
    e[1] = async_work_group_strided_copy(column[0], b + 7, 8, 8, 0);
    async_work_group_strided_copy(column[1], b, 8, 9, e[1]);
    wait_group_events(2, e);
    out[GID] = column[LID / 8][LID % 8];
    tile[LID] += 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    e[0] = async_work_group_copy(a + 16 * get_group_id(0), tile, 16, 0);
    wait_group_events(1, e);
}

kernel void double_buffer(global int *a, global int *out) {
    local int tile[2][16];
    event_t e = async_work_group_copy(tile[0], a, 16, 0);
    for (int i = 0; i < 4; i++) {
        wait_group_events(1, &e);
        if (i < 3)
            e = async_work_group_copy(tile[~i & 1], a + 16 * (i + 1), 16, 0);
        out[GID] += tile[i & 1][15 - LID];
    }
}

kernel void no_wait(global int *a) {
    local int tile[16];
    async_work_group_copy(tile, a, 16, 0); // FAULT: async-copy: without waiting
}

kernel void other_arguments(global int *a) {
    local int tile[16];
    event_t e = async_work_group_copy(tile, a + LID, 1, 0); // FAULT: async-copy: different arguments
    wait_group_events(1, &e);
}

kernel void one_copies(global int *a) {
    local int tile[16];
    if (LID == 0) {
        event_t e = async_work_group_copy(tile, a, 16, 0); // FAULT: async-copy: only 1 of
        wait_group_events(1, &e);
    }
}

kernel void read_before_wait(global int *a, global int *out) {
    local int tile[16];
    event_t e = async_work_group_copy(tile, a, 16, 0); // FAULT: race
    barrier(CLK_LOCAL_MEM_FENCE);
    if (LID == 0)
        out[GID] = tile[LID]; // FAULT: race
    wait_group_events(1, &e);
}

kernel void copy_before_barrier(global int *out) {
    local int tile[16];
    tile[LID] = 1; // FAULT: race
    event_t e = async_work_group_copy(out + 16 * get_group_id(0), tile, 16, 0); // FAULT: race
    wait_group_events(1, &e);
}

kernel void copy_too_much(global int *a) {
    local int tile[16];
    event_t e = async_work_group_copy(tile, a, 17, 0); // FAULT: out-of-bounds: index 16 of 'tile'
    async_work_group_strided_copy(tile, a, 16, 5, e); // FAULT: out-of-bounds: index 65 of 'a'
    wait_group_events(1, &e);
}

kernel void copy_unset(global int *out) {
    local int tile[16];
    event_t e = async_work_group_copy(out + 16 * get_group_id(0), tile, 16, 0); // FAULT: uninitialized: of 'tile'
    wait_group_events(1, &e);
}
