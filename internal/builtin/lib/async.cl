// Asynchronous copies. The work-items share a copy and do it at once, so to wait is to meet at a
// barrier. A copy fits in local memory, so 32 bits count it.

// A vector of three is copied as one of four.
#define LANES_IN_MEMORY (uint)(sizeof(T) / sizeof(S))

#define COPY_LANES(to, to_stride, from, from_stride, count)                                  \
    for (uint i = get_local_linear_id(); i < (uint)count * LANES_IN_MEMORY; i += items_in_group()) { \
        size_t element = i / LANES_IN_MEMORY, lane = i % LANES_IN_MEMORY;                    \
        (to)[element * to_stride * LANES_IN_MEMORY + lane] =                                 \
            (from)[element * from_stride * LANES_IN_MEMORY + lane];                          \
    }

#define COPY_RUN(to, from, count)                                                                      \
    for (int i = get_local_linear_id(); i < (int)(count * LANES_IN_MEMORY); i += (int)items_in_group()) \
        (to)[i] = (from)[i];

#pragma types number all
event_t async_work_group_copy(local T *to, const global T *from, size_t count, event_t event) {
    COPY_RUN((local S *)to, (const global S *)from, count)
    return event;
}

event_t async_work_group_copy(global T *to, const local T *from, size_t count, event_t event) {
    COPY_RUN((global S *)to, (const local S *)from, count)
    return event;
}

event_t async_work_group_strided_copy(local T *to, const global T *from, size_t count, size_t stride, event_t event) {
    COPY_LANES((local S *)to, 1, (const global S *)from, stride, count)
    return event;
}

event_t async_work_group_strided_copy(global T *to, const local T *from, size_t count, size_t stride, event_t event) {
    COPY_LANES((global S *)to, stride, (const local S *)from, 1, count)
    return event;
}

void wait_group_events(int count, SPACE event_t *events) { barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); }
