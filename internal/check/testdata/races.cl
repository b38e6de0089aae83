// Races, and programs that only look like them.

#define GID ((int)get_global_id(0))
#define LID ((int)get_local_id(0))
#define RELAXED memory_order_relaxed
#define ACQUIRE memory_order_acquire
#define RELEASE memory_order_release

kernel void own_bytes(global uchar *a, global ushort2 *b) {
    local uchar tile[16];
    tile[LID] = a[GID]++;
    if (GID & 1)
        b[GID / 2].x = tile[LID];
    else
        b[GID / 2].y = tile[LID];
}

kernel void one_byte(global uchar *a) {
    if (GID == 3)
        a[7] = 99; // FAULT: race
    if (GID == 20)
        a[40] = ((global uint *)a)[1]; // FAULT: race
    if (GID == 21)
        a[41] = ((global uint *)a)[2];
}

kernel void equal_stores(global int *flag, global int *out) {
    local int seen;
    seen = 1;
    *flag = 7;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[GID] = seen;
}

kernel void unequal_stores(global int *flag) {
    *flag = GID == 31; // FAULT: race
}

kernel void equal_stores_and_a_read(global int *flag, global int *out) {
    if (GID == 0 || GID == 31)
        *flag = 7; // FAULT: race
    if (GID == 31)
        out[0] = *flag; // FAULT: race
}

// The writer's own read must not hide those of the others.
kernel void last_reader_writes(global int *out) {
    local int x;
    if (LID == 0)
        x = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    int seen = x; // FAULT: race
    if (LID == 15)
        x = 2; // FAULT: race
    out[GID] = seen;
}

kernel void barrier_hides_no_other_group(global int *a, global int *out) {
    out[GID] = a[0]; // FAULT: race
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (GID == 31)
        a[0] = 5; // FAULT: race: of another work-group
}

kernel void global_barrier(global int *a, global int *out) {
    a[GID] = 1;
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[GID] = a[GID ^ 15];
}

kernel void wrong_fence(global int *a, global int *out) {
    a[GID] = 1; // FAULT: race
    barrier(CLK_LOCAL_MEM_FENCE);
    out[GID] = a[GID ^ 15]; // FAULT: race: lacks CLK_GLOBAL_MEM_FENCE
}

kernel void wrong_local_fence(global int *out) {
    local int tile[16];
    tile[LID] = 1; // FAULT: race
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[GID] = tile[15 - LID]; // FAULT: race: lacks CLK_LOCAL_MEM_FENCE
}

struct cell { int x, y, z; };

kernel void struct_copies(global struct cell *a) {
    a[GID + 32] = a[GID + 1 & 31]; // FAULT: race
    a[GID].z = -1; // FAULT: race
}

kernel void atomics_alone(global int *a, global int *out) {
    local int count;
    if (LID == 0)
        count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&count);
    volatile global int *total = a;
    for (int old = *total; atomic_cmpxchg(total, old, old + 1) != old;)
        old = *total;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[GID] = count;
}

kernel void atomic_and_plain(global int *out) {
    local int count;
    if (LID == 0)
        count = 0; // FAULT: race
    atomic_inc(&count); // FAULT: race
}

kernel void narrow_scope(global atomic_int *a) {
    atomic_fetch_add_explicit(a + get_group_id(0), 1, RELAXED, memory_scope_work_group);
    atomic_fetch_add_explicit(a + 2, 1, RELAXED, memory_scope_work_group); // FAULT: race: scope
}

// LAUNCH lock=zeros
kernel void mutex(global atomic_int *lock, global int *total) {
    while (atomic_exchange_explicit(lock, 1, ACQUIRE, memory_scope_device))
        ;
    *total += GID;
    atomic_store_explicit(lock, 0, RELEASE, memory_scope_device);
}

// LAUNCH lock=zeros
kernel void mutex_by_fences(global int *lock, global int *total) {
    while (atomic_cmpxchg(lock, 0, 1))
        ;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    *total += GID;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_xchg(lock, 0);
}

// LAUNCH lock=zeros
kernel void mutex_without_order(global int *lock, global int *total) {
    while (atomic_cmpxchg(lock, 0, 1))
        ;
    *total = GID; // FAULT: race
    atomic_xchg(lock, 0);
}

// LAUNCH lock=zeros
kernel void two_mutexes(global atomic_int *lock, global int *total) {
    while (atomic_exchange(lock + GID % 2, 1))
        ;
    *total = GID; // FAULT: race
    atomic_store(lock + GID % 2, 0);
}

// LAUNCH lock=zeros
kernel void write_after_release(global atomic_int *lock, global int *total) {
    while (atomic_exchange(lock, 1))
        ;
    atomic_store(lock, 0);
    *total = GID; // FAULT: race
}

// LAUNCH lock=zeros
kernel void mutex_of_narrow_scope(global atomic_int *lock, global int *total) {
    global atomic_int *own = lock + get_group_id(0);
    while (atomic_exchange_explicit(own, 1, ACQUIRE, memory_scope_work_group))
        ;
    total[1 + get_group_id(0)] = GID;
    total[0] = GID; // FAULT: race
    atomic_store_explicit(own, 0, RELEASE, memory_scope_work_group);
}

// LAUNCH done=zeros global=64 local=8
kernel void last_group_sums(global atomic_int *done, global int *parts, global int *out) {
    local int last;
    parts[GID] = GID;
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (LID == 0)
        last = atomic_fetch_add(done, 1) == get_num_groups(0) - 1;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (last)
        for (int i = LID; i < 64; i += 8)
            out[LID] += parts[i];
}

// LAUNCH done=zeros
kernel void last_group_without_barrier(global atomic_int *done, global int *parts, global int *out) {
    parts[GID] = GID; // FAULT: race
    if (LID == 0 && atomic_fetch_add(done, 1) == 1)
        out[0] = parts[GID ^ 17]; // FAULT: race
}

kernel void local_message(global int *out) {
    local atomic_int ready;
    local int message;
    if (LID == 0)
        atomic_init(&ready, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (LID == 0) {
        message = 5;
        atomic_store_explicit(&ready, 1, RELEASE, memory_scope_work_group);
    }
    if (atomic_load_explicit(&ready, ACQUIRE, memory_scope_work_group))
        out[GID] = message;
}

kernel void within_sub_groups(global int *out) {
    local int tile[16];
    tile[LID] = LID;
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    out[GID] = tile[LID ^ 1];
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    tile[LID] = 0;
}

kernel void between_sub_groups(global int *out) {
    local int tile[16];
    tile[LID] = LID; // FAULT: race
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    out[GID] = tile[LID ^ 8]; // FAULT: race
}

kernel void between_lanes(global int *out) {
    local int tile[16];
    tile[LID / 2] = sub_group_shuffle_xor(LID, 1); // FAULT: race
    tile[8 + LID / 2] = LID / 2;
}

// LAUNCH global=26 local=13
kernel void collectives(global int *out) {
    int x = work_group_reduce_add(LID) + work_group_scan_exclusive_max(LID) + work_group_broadcast(GID, 3) + work_group_any(LID);
    for (int i = 0; i < 3; i++)
        x += work_group_scan_inclusive_add(x) + sub_group_reduce_min(x) + sub_group_scan_exclusive_add(x) + sub_group_all(x);
    out[GID] = x;
}

// LAUNCH to=zeros:4,8
kernel void pixels(write_only image2d_t to) {
    write_imagef(to, (int2)(0, 0), (float4)1);
    write_imagef(to, (int2)(1, GID / 4), (float4)GID); // FAULT: race: pixel (1, 0) of 'to'
}

global int shared_variable;

kernel void program_scope(void) {
    shared_variable = GID; // FAULT: race: of 'shared_variable'
}

kernel void kept_pointers(global int *a, global int *b) {
    global int *volatile kept[2] = {a, b};
    kept[0][GID] = 1; // FAULT: race
    kept[1][GID] = a[GID ^ 1]; // FAULT: race
}

// LAUNCH global=5,7 local=2,4
kernel void ragged_groups(global int *a) {
    local int tile[8];
    tile[get_local_linear_id()] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    a[get_global_linear_id()] = tile[0];
    if (get_global_linear_id() == 34)
        a[40] = 1; // FAULT: race: by work-item (4, 2)
    if (get_global_linear_id() == 14)
        a[40] = 2; // FAULT: race
}
