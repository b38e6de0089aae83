// What a work-group does together: starting, barriers and async copies. Work-items start, and go on
// after a barrier, in the order of their ids, so the first can do the work of all.

// begin_group leaves the address of the thread's state in home. A thread is known by that place in its
// local memory, where it most likely finds the state from its last group.
SERIAL void begin_group(global launch_state *l, local ulong *home, ulong group, ulong size) {
    global ulong *owners = (global ulong *)l->owners;
    ulong i = (*home - l->threads) / l->thread_bytes;
    if (i >= l->thread_count || owners[i] != (ulong)home)
        for (i = 0; owners[i] != (ulong)home && atom_cmpxchg(owners + i, 0, (ulong)home) != 0;)
            i = (i + 1) % l->thread_count;
    global thread_state *t = (global thread_state *)(l->threads + i * l->thread_bytes);
    *home = (ulong)t;
    if (t->launch == 0) {
        t->launch = (ulong)l, t->tick = l->tick, t->logs = l->log;
        t->item_mask = l->tick - (1ul << ITEM_SHIFT);
        t->now = i << l->thread_shift;
    }
    t->group_start = t->last_barrier = t->local_epoch = t->global_epoch = t->now += t->tick;
    t->group = group, t->size = size;
    t->diverged = t->logged = t->copy_count = t->last_event = 0;
    if (l->group_starts)
        ((global ulong *)l->group_starts)[group] = t->now;
}

#define MEETING_KEY(who, token) (MIX(token) << 20 | (who) & SITE_MASK)

// diverge silences the group's later faults. A sub-group may be split because its work-group is, so
// the work-group's first is still told.
SERIAL void diverge(global thread_state *t, global meeting *m, ulong who, ulong cause, ulong size, ulong other) {
    ulong team = m == &t->meeting ? SAME_GROUP : SAME_SUB_GROUP;
    if (t->diverged >= team)
        return;
    t->diverged = 0;
    report(t, who, cause, 0, m->count, size, other);
    t->diverged = team;
}

// join reports whether the work-item is at the same barrier as those before it. token stands for all
// else that must be the same.
SERIAL bool join(global thread_state *t, global meeting *m, ulong who, ulong token) {
    ulong key = MEETING_KEY(who, token), item = who & t->item_mask;
    if (m->key == 0) {
        *m = (meeting){key, 1, who, item};
        return true;
    }
    bool elsewhere = (m->first ^ who) & SITE_MASK;
    if (key != m->key)
        diverge(t, m, who, elsewhere ? CAUSE_ELSEWHERE : CAUSE_MISMATCH, 0, m->first);
    if (!elsewhere)
        m->count++, m->leader = min(m->leader, item);
    return !elsewhere;
}

INLINE bool arrive(global thread_state *t, ulong who, ulong token) {
    if (RARELY(t->meeting.key != MEETING_KEY(who, token)))
        return join(t, &t->meeting, who, token);
    t->meeting.count++;
    return true;
}

INLINE bool arrive_serially(global thread_state *t, ulong who, ulong token) { return join(t, &t->meeting, who, token); }

INLINE bool leads(global thread_state *t, ulong item) { return t->meeting.leader == item; }

INLINE void end_meeting(global thread_state *t, global meeting *m, ulong size) {
    if (m->count != size)
        diverge(t, m, m->first, CAUSE_ABSENT, size, 0);
    m->key = 0, m->leader = -1;
}

// open_barrier is for the leader.
SERIAL void open_barrier(global thread_state *t, ulong who, ulong fenced) {
    end_meeting(t, &t->meeting, t->size);
    if (t->logged)
        log_event(t, who, EVENT_BARRIER, 0);
    t->logged = 0;
    t->now += t->tick;
    if (fenced)
        t->last_barrier = t->now;
    if (fenced & FENCE_LOCAL || t->size == 1)
        t->local_epoch = t->now;
    if (fenced & ~FENCE_LOCAL || t->size == 1)
        t->global_epoch = t->now;
}

SERIAL void arrive_in_sub_group(global thread_state *t, ulong who, ulong token) { join(t, &SUB_GROUP(t, who)->meeting, who, token); }

SERIAL void pass_in_sub_group(global thread_state *t, ulong who, ulong fenced) {
    global sub_group_state *s = SUB_GROUP(t, who);
    if (s->meeting.key == 0 || s->meeting.leader != (who & t->item_mask))
        return;
    end_meeting(t, &s->meeting, min(SUB_GROUP_SIZE, t->size - (s - t->sub_groups) * SUB_GROUP_SIZE));
    if (fenced == 0)
        return;
    if (t->logged)
        log_event(t, who, EVENT_SUB_GROUP_BARRIER, 0);
    t->now += t->tick;
    if (fenced & FENCE_LOCAL)
        s->local_epoch = t->now;
    if (fenced & ~FENCE_LOCAL)
        s->global_epoch = t->now;
}

INLINE bool can_copy(global thread_state *t, ulong who, copy_end *end, ulong count, ulong size, ulong align, ulong forbidden) {
    if (fits(end->tag, end->offset, size) && !(end->tag & forbidden) && end->address % align == 0) {
        ulong room = SIZE_OF(end->tag) - end->offset - size;
        if (end->stride == 0 || count - 1 <= room / end->stride)
            return true;
        refuse(t, who, end->tag, end->offset + (room / end->stride + 1) * end->stride, size, 0);
    } else {
        refuse(t, who, end->tag, end->offset, size, forbidden);
    }
    return false;
}

// begin_copy is for the leader. It moves the data at once, and leaves races to wait_for_copies. who
// is the site of the writes; that of the reads is the next, and that of uninitialised data the third.
SERIAL void begin_copy(global thread_state *t, ulong who, copy_end *ends, ulong count, ulong size, ulong align, ulong event) {
    if (event == 0)
        event = ++t->last_event;
    if (count != 0 && !(can_copy(t, who, ends, count, size, align, TAG_READ_ONLY) & can_copy(t, who + 1, ends + 1, count, size, align, 0)))
        count = 0;
    bool set = true;
    for (ulong i = 0; i < count; i++) {
        uchar *to = (uchar *)(ends[0].address + i * ends[0].stride), *from = (uchar *)(ends[1].address + i * ends[1].stride);
        put(to, from, size, 1);
        if (ends[0].tag & TAG_LOCAL)
            for (ulong j = 0; j < size; j++)
                to[SHADOW_OFFSET(ends[0].tag) + j] = 0;
        else if (set && ends[1].tag & TAG_LOCAL)
            set = require_set(t, who + 2, from + SHADOW_OFFSET(ends[1].tag), size, ends[1].tag, ends[1].offset + i * ends[1].stride);
    }
    if (t->copy_count < MAX_COPIES)
        t->copies[t->copy_count++] = (async_copy){event, who, count, size, t->local_epoch, t->global_epoch, {ends[0], ends[1]}};
}

INLINE ulong copy_event(global thread_state *t, ulong event) { return event ? event : t->last_event; }

SERIAL ulong hash_events(const ulong *events, ulong count) {
    ulong hash = count;
    for (ulong i = 0; i < count; i++)
        hash = MIX(hash) + events[i];
    return hash;
}

// track_copy notes the accesses of a copy as if they came now, and no barrier had since it began.
void track_copy(global thread_state *t, global async_copy *c) {
    t->now += t->tick;
    t->local_epoch = c->local_epoch, t->global_epoch = c->global_epoch;
    for (ulong mode = WRITE; mode <= READ; mode++) {
        copy_end end = c->ends[mode];
        ulong runs = end.stride == c->size ? min(c->count, 1ul) : c->count, size = end.stride == c->size ? c->count * c->size : c->size;
        for (ulong i = 0; i < runs; i++)
            track(t, c->who + mode, end.tag, end.offset + i * end.stride, (uchar *)(end.address + i * end.stride), size, mode | HOW_ASYNC, 0);
    }
}

// wait_for_copies is for the leader, which then opens a barrier.
SERIAL void wait_for_copies(global thread_state *t, ulong who, const ulong *events, ulong count) {
    for (ulong i = 0; i < count; i++) {
        if (events[i] > t->last_event)
            report(t, who, CAUSE_BAD_EVENT, 0, i, count, 0);
        ulong kept = 0;
        for (ulong j = 0; j < t->copy_count; j++) {
            if (t->copies[j].event == events[i])
                track_copy(t, t->copies + j);
            else
                t->copies[kept++] = t->copies[j];
        }
        t->copy_count = kept;
    }
}

SERIAL void end_copies(global thread_state *t) {
    if (t->meeting.key != 0)
        return; // others still wait, perhaps for these
    for (ulong i = 0; i < t->copy_count; i++)
        report(t, t->copies[i].who, CAUSE_UNFINISHED, t->copies[i].ends[0].tag, 0, 0, 0);
    t->copy_count = 0;
}
