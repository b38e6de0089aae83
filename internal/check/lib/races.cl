// Finding races. Each granule of memory that can race keeps, for each mode of access, the latest
// record and the earlier one that is furthest from it. Whatever races with any of the accesses that
// those stand for races with one of the two, so the order in which work-items run does not matter.
//
// Only barriers are judged here. Where atomics may order two accesses, the pair goes in a log with
// the atomics, and order.go decides after the launch.

INLINE ulong lock(ulong address) {
    for (ulong old = 0, seen;; old = seen) {
        if ((seen = atom_cmpxchg((volatile global ulong *)address, old, old | LOCKED)) == old)
            return old;
        while (RARELY(seen & LOCKED))
            seen = atomic_load_explicit(ATOMIC(address), memory_order_relaxed);
    }
}

INLINE void unlock(ulong address, ulong value) { atomic_store_explicit(ATOMIC(address), value, memory_order_release); }

// append returns the place in the log for one more event, or null.
global event *append(global thread_state *t) {
    global launch_state *l = LAUNCH(t);
    if (l->log_used >= MAX_EVENTS)
        return 0;
    ulong i = atom_inc(&l->log_used);
    return i < MAX_EVENTS ? (global event *)l->log + i : 0;
}

// begin_atomic and end_atomic surround an atomic operation, so that the log has them in their true order.
SERIAL void begin_atomic(global thread_state *t) {
    if (t->held)
        t->held++;
    else if (LAUNCH(t)->log_used < MAX_EVENTS)
        lock((ulong)&LAUNCH(t)->log_lock), t->held = 1;
}

SERIAL void log_event(global thread_state *t, ulong who, ulong what, ulong address) {
    global launch_state *l = LAUNCH(t);
    global event *e = (global event *)l->last_event;
    // A work-item that spins takes one entry.
    bool repeats = t->held && e == (global event *)l->log + l->log_used - 1 && e->what == what && e->address == address &&
                   e->group == t->group && ((e->record ^ who) & t->item_mask) == 0;
    if (!repeats && !(e = append(t)))
        return;
    global sub_group_state *s = SUB_GROUP(t, who);
    *e = (event){what, t->now + who, t->group, address, t->global_epoch, max(s->local_epoch, s->global_epoch)};
    t->logged = 1;
    if (t->held)
        l->last_event = (ulong)e;
}

// tick separates what a work-item has released from what it does next.
SERIAL void tick(global thread_state *t) {
    if (LAUNCH(t)->log_used < MAX_EVENTS)
        t->now += t->tick;
}

SERIAL void end_atomic(global thread_state *t) {
    if (t->held && --t->held == 0)
        unlock((ulong)&LAUNCH(t)->log_lock, 0);
}

// distance_to says how far an earlier record is from an access now.
SERIAL ulong distance_to(global thread_state *t, ulong old, ulong who, ulong tag, ulong how) {
    bool is_local = tag & TAG_LOCAL;
    if (old - t->group_start >= t->now + t->tick - t->group_start)
        return is_local || old == 0 ? ORDERED : OTHER_GROUP;
    if (old < (is_local ? t->local_epoch : t->global_epoch))
        return ORDERED;
    global sub_group_state *s = SUB_GROUP(t, who);
    if (how & HOW_ASYNC || s != SUB_GROUP(t, old))
        return SAME_GROUP;
    return ((old ^ who) & t->item_mask) == 0 || old < (is_local ? s->local_epoch : s->global_epoch) ? ORDERED : SAME_SUB_GROUP;
}

// judge takes two accesses to one granule, of which at least one writes.
SERIAL void judge(global thread_state *t, ulong old, ulong who, ulong tag, ulong offset, ulong how) {
    const global uchar *reaches = (const global uchar *)LAUNCH(t)->reaches;
    ulong distance = distance_to(t, old, who, tag, how);
    if (distance <= min(reaches[old & SITE_MASK], reaches[who & SITE_MASK]))
        return;
    if (!t->logs) {
        bool unfenced = distance != OTHER_GROUP && old < t->last_barrier && !(how & HOW_ASYNC);
        report(t, who, unfenced ? CAUSE_UNFENCED_RACE : CAUSE_RACE, tag, offset, 0, old);
        return;
    }
    if (t->diverged || t->last_old == old && t->last_new == t->now + who)
        return;
    t->last_old = old, t->last_new = t->now + who;
    global event *e = append(t);
    if (e)
        *e = (event){EVENT_SUSPECT, t->now + who, t->group, offset, tag, old};
    else
        LAUNCH(t)->lost_suspects = 1;
}

// share returns the record that takes the place of first, and keeps the better witness in second.
SERIAL ulong share(global thread_state *t, ulong first, global ulong *second, ulong who, ulong tag, ulong how) {
    ulong distance = distance_to(t, first, who, tag, how);
    ulong kept = first & SHARED ? distance_to(t, *second, who, tag, how) : ORDERED;
    if (distance > kept || distance == kept && distance != ORDERED)
        *second = first;
    distance = max(distance, kept);
    return t->now + who | (distance != ORDERED ? SHARED : 0) | (distance == OTHER_GROUP ? WIDE : 0);
}

#define PIECE(type, at) (((struct { type value; } __attribute__((packed)) *)(at))->value)

INLINE void put(uchar *to, const uchar *from, ulong size, ulong step) {
    ulong done = 0;
    for (; step && done + 4 <= size; done += 4)
        PIECE(uint, to + done) = PIECE(uint, from + done);
    for (; done < size; done++)
        to[done] = from[done * step];
}

INLINE bool holds(const uchar *memory, const uchar *value, ulong size, ulong step) {
    for (ulong i = 0; i < size; i++)
        if (memory[i] != value[i * step])
            return false;
    return true;
}

// IS_OWN: the record is this work-item's, from this tick, and stands for no other.
#define IS_OWN(record, me) (((record) ^ (me)) < SHARED)

// track checks an access that is in bounds, and notes it. If value is not null, it also does the
// store: a value and its record must change together for stores of equal bytes to be told. It
// reports whether some of the bytes are in a fresh buffer and have not been written.
SERIAL bool track(global thread_state *t, ulong who, ulong tag, ulong offset, uchar *at, ulong size, ulong how, const uchar *value) {
    global object_row *o = ROW(t, tag & TAG_PRIVATE ? 0 : tag & TAG_INDEX);
    ulong mode = how & MODE_MASK, step = !(how & HOW_FILL);
    if (RARELY(o->cells == 0)) {
        if (value)
            put(at, value, size, step);
        return false;
    }
    bool is_local = tag & TAG_LOCAL, unwritten = false;
    ulong granule = 1ul << o->shift, me = t->now + who;
    ulong cell = o->cells + (is_local ? (ulong)t + (offset >> o->shift) * o->step : ((ulong)at >> o->shift) * o->step);
    for (ulong done = 0; done < size; done += granule, cell += o->step) {
        ulong own = cell + o->planes[mode];
        ulong writer = is_local ? WORD(cell) : lock(cell);
        bool same = writer != 0 && !IS_OWN(writer, me) && value && holds(at + done, value + done * step, granule, step);
        if (RARELY(o->fresh))
            unwritten |= writer == 0 && (WORD(cell + o->planes[ATOMIC_WRITE]) & ~LOCKED) == 0;
        for (ulong rivals = o->rivals[mode] & ~(ulong)same; rivals != 0; rivals &= rivals - 1) {
            ulong rival = ctz(rivals), place = cell + o->planes[rival], old = rival == WRITE ? writer : WORD(place);
            if (old == 0 || IS_OWN(old, me))
                continue;
            judge(t, old, who, tag, offset + done, how);
            if (old & SHARED)
                judge(t, WORD(place + o->second), who, tag, offset + done, how);
            if (t->logs && mode == WRITE && rival != WRITE)
                WORD(place) = 0;
        }
        if (mode == WRITE) {
            writer = same ? share(t, writer, &WORD(cell + o->second), who, tag, how) : me;
            if (value)
                put(at + done, value + done * step, granule, step);
        } else {
            ulong old = WORD(own);
            WORD(own) = old == 0 || IS_OWN(old, me) ? me : share(t, old, &WORD(own + o->second), who, tag, how);
        }
        unlock(cell, writer);
    }
    return unwritten;
}

// track_global is track for one granule, of an object that is only read and written, in a kernel
// that keeps no log. Most often no other work-item has touched it.
SERIAL void track_global(global thread_state *t, ulong who, ulong tag, ulong offset, uchar *at, ulong size, const uchar *value) {
    global object_row *o = ROW(t, tag & TAG_INDEX);
    if (o->cells != 0) {
        ulong me = t->now + who, cell = o->cells + ((ulong)at >> o->shift) * 8, reads = cell + o->planes[READ];
        if (!value && WORD(reads) & WIDE && WORD(cell) == 0)
            return; // one more reader adds nothing to those of two groups
        ulong writer = lock(cell), reader = reads == cell ? 0 : WORD(reads);
        if ((writer == 0 || IS_OWN(writer, me)) && (reader == 0 || IS_OWN(reader, me))) {
            if (value)
                put(at, value, size, 1), writer = me;
            else
                WORD(reads) = me;
            unlock(cell, writer);
            return;
        }
        unlock(cell, writer);
    }
    track(t, who, tag, offset, at, size, value ? WRITE : READ, value);
}

#define IS_CLEAR_OF(mode) (!(rivals >> mode & 1) || cell[2 * mode] < epoch || IS_OWN(cell[2 * mode], me))

// track_local does the work of track for a granule of local memory, if the access is plainly free of
// races and the kernel orders accesses by work-group barriers alone. mode and rivals are constants.
INLINE bool track_local(global thread_state *t, ulong who, global ulong *cell, ulong mode, ulong rivals) {
    ulong me = t->now + who, epoch = t->local_epoch;
    if (RARELY(!IS_CLEAR_OF(WRITE)) || RARELY(!IS_CLEAR_OF(READ)) || RARELY(!IS_CLEAR_OF(ATOMIC_WRITE)) ||
        RARELY(!IS_CLEAR_OF(ATOMIC_READ)))
        return false;
    ulong old = cell[2 * mode];
    if (mode == WRITE || old < epoch) {
        cell[2 * mode] = me;
    } else if (!(old & SHARED) && (old ^ me) & t->item_mask) {
        cell[2 * mode + 1] = old;
        cell[2 * mode] = me | SHARED;
    }
    return true;
}
