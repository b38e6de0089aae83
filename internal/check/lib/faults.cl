// Recording faults. layout.go explains the types. A parameter named who is the work-item and the
// site of a record, without the time.

// The work-items of a vector call a SERIAL function one after another, so it has the thread's state
// to itself. Only kernels that run one work-item at a time use the INLINE ones that change state.
#define SERIAL __attribute__((noinline))
#define INLINE __attribute__((always_inline))
#define RARELY(condition) __builtin_expect(condition, 0)

#define LAUNCH(t) ((global launch_state *)(t)->launch)
#define ROW(t, index) ((global object_row *)(LAUNCH(t) + 1) + (index))
#define WORD(address) (*(global ulong *)(address))
#define ATOMIC(address) ((volatile global atomic_ulong *)(address))
#define SIZE_OF(tag) ((tag) >> TAG_SIZE_SHIFT)
#define SHADOW_OFFSET(tag) (SIZE_OF(tag) + SHADOW_ALIGN - 1 & -SHADOW_ALIGN)
#define SUB_GROUP(t, who) ((t)->sub_groups + (((who) & (t)->item_mask) >> ITEM_SHIFT) / SUB_GROUP_SIZE)
#define MIX(x) ((x) * 0x9e3779b97f4a7c15ul)

SERIAL void report(global thread_state *t, ulong who, ulong cause, ulong tag, ulong offset, ulong size, ulong other) {
    if (t->diverged && cause > CAUSE_MISALIGNED)
        return;
    ulong key = who & SITE_MASK | (other & SITE_MASK) << 18 | cause << 36 | tag << 40;
    for (ulong i = MIX(key) >> 32;; i++) {
        global fault *f = t->faults + i % (2 * MAX_FAULTS);
        if (f->key == key) {
            f->count++;
            return;
        }
        if (f->key != 0)
            continue;
        if (t->fault_count == MAX_FAULTS) {
            t->lost_faults++;
            return;
        }
        t->fault_count++;
        *f = (fault){0, 1, cause, who, t->group, tag, offset, size, other};
        atomic_store_explicit(ATOMIC(&f->key), key, memory_order_release); // Go may be watching
        return;
    }
}

INLINE bool fits(ulong tag, ulong offset, ulong size) { return size <= SIZE_OF(tag) && offset <= SIZE_OF(tag) - size; }

// refuse reports an access that is out of bounds, writes read-only memory, or else is misaligned.
SERIAL void refuse(global thread_state *t, ulong who, ulong tag, ulong offset, ulong size, ulong forbidden) {
    ulong cause = !fits(tag, offset, size) ? CAUSE_BOUNDS : tag & forbidden ? CAUSE_READ_ONLY : CAUSE_MISALIGNED;
    report(t, who, cause, tag, offset, size, 0);
}

// require_set reports the first byte of a shadow that is neither set nor padding. It is the shadow
// of the bytes at an offset in an object, if the tag names one.
SERIAL bool require_set(global thread_state *t, ulong who, const uchar *shadow, ulong size, ulong tag, ulong offset) {
    for (ulong i = 0; i < size; i++) {
        if (RARELY(shadow[i] != 0 && shadow[i] != PADDING_BYTE)) {
            report(t, who, CAUSE_UNSET, tag, offset + i, 1, 0);
            return false;
        }
    }
    return true;
}

SERIAL void repeat(uchar *to, ulong size, const uchar *pattern, ulong period) {
    for (ulong i = 0, j = 0; i < size; i++, j = j + 1 == period ? 0 : j + 1)
        to[i] = pattern[j];
}

// pixel_number returns -1 for a pixel outside the image, whose description has the width, height,
// depth and layers at sizes.
SERIAL long pixel_number(global thread_state *t, ulong who, ulong tag, const global uint *sizes, uint x, uint y, uint z) {
    if (x < sizes[0] && y < sizes[1] && z < sizes[2] * sizes[3])
        return ((ulong)z * sizes[1] + y) * sizes[0] + x;
    report(t, who, CAUSE_PIXEL, tag, upsample(y, x), z, 0);
    return -1;
}
