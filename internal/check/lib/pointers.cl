// A pointer that is kept in memory, or in an integer, loses its tag. These find it again.

#define STRAY(t, address) ((t)->strays + (MIX(address) >> 32) % MAX_STRAYS)

// note_stray is for a pointer that is outside its object, where its address would mislead.
SERIAL void note_stray(global thread_state *t, ulong address, ulong tag, ulong offset) {
    *STRAY(t, address) = (stray){address, t->group_start, tag, offset};
}

// A frame lists those variables of a running function whose addresses are kept in memory.
typedef struct frame {
    private struct frame *caller;
    ulong count;
    struct { ulong base, tag; } objects[];
} frame;

// A pointer that is further than this from every object belongs to none.
#define FAR 65536ul

#define CONSIDER(object)                                                                              \
    {                                                                                                 \
        ulong base = (object).base, size = SIZE_OF((object).tag);                                     \
        ulong gap = address < base ? base - address : address - base < size ? 0 : address - base - size + 1; \
        if (gap < least)                                                                              \
            least = gap, tag = (object).tag, *offset = address - base;                                \
    }

// find_object returns the tag of the object that is nearest to an address.
SERIAL ulong find_object(global thread_state *t, private frame *f, ulong address, private ulong *offset) {
    global stray *s = STRAY(t, address);
    if (s->address == address && s->group_start == t->group_start) {
        *offset = s->offset;
        return s->tag;
    }
    ulong tag = 0, least = FAR;
    *offset = address;
    for (; f; f = f->caller) {
        for (ulong i = 0; i < f->count; i++) {
            CONSIDER(f->objects[i])
            if (least == 0)
                return tag;
        }
    }
    const global ulong *regions = (const global ulong *)LAUNCH(t)->regions;
    ulong count = LAUNCH(t)->region_count, low = 0;
    for (ulong high = count; low < high;) {
        ulong middle = (low + high) / 2;
        if (ROW(t, regions[middle])->base <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low > 0)
        CONSIDER(*ROW(t, regions[low - 1]))
    if (low < count)
        CONSIDER(*ROW(t, regions[low]))
    return tag;
}
