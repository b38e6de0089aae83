package check

// This file decides which suspects are races. It replays the log of a launch's atomic operations and
// fences, and follows what each release makes known to each acquire.

import (
	"cmp"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// The two scopes that are told apart.
const (
	withinGroup = iota
	acrossGroups
)

// view is what one work-item knows, or all those of a sub-group or group.
type view struct {
	known    *clock
	observed [2]*clock // by scope: what an acquiring fence would make known
	released [2]*clock // by scope: what a fence has released, for a relaxed write to carry
}

func (v *view) join(other *view) {
	v.known = v.known.join(other.known)
	for scope := range v.observed {
		v.observed[scope] = v.observed[scope].join(other.observed[scope])
		v.released[scope] = v.released[scope].join(other.released[scope])
	}
}

// location is an atomic object, as one scope sees it.
type location struct {
	released *clock
	writer   uint64 // the last
}

// groupViews is the state of the group that a thread is running.
type groupViews struct {
	number    uint64
	all       view
	subGroups map[uint64]*view
	items     map[uint64]*view
	locations map[uint64]location
}

func (g *groupViews) of(item uint64) *view {
	if g.items[item] == nil {
		own := *cmp.Or(g.subGroups[item/subGroupSize], &g.all)
		g.items[item] = &own
	}
	return g.items[item]
}

// A clock has a key for each work-item, each sub-group and each group.
const (
	firstSubGroupKey = abi.MaxGroupSize
	groupKey         = 2*abi.MaxGroupSize - 1
	keysPerGroup     = 2 * abi.MaxGroupSize
)

type replay struct {
	*timeline
	threads   map[uint64]*groupViews
	locations map[uint64]location
}

// races calls found for each suspect that nothing orders.
func (t *timeline) races(log []event, found func(*event)) {
	last := len(log) - 1
	for last >= 0 && log[last].What != eventSuspect {
		last--
	}
	r := replay{t, map[uint64]*groupViews{}, map[uint64]location{}}
	for i := range log[:last+1] {
		e := &log[i]
		g, item := r.groupOf(e), t.item(e.Record)
		switch e.What {
		case eventSuspect:
			if !r.knows(g.of(item).known, g, e) {
				found(e)
			}
		case eventBarrier:
			for _, views := range []map[uint64]*view{g.subGroups, g.items} {
				for _, v := range views {
					g.all.join(v)
				}
				clear(views)
			}
		case eventSubGroupBarrier:
			joined, first := g.of(item), item/subGroupSize*subGroupSize
			for member := first; member < first+subGroupSize; member++ {
				joined.join(cmp.Or(g.items[member], joined))
				delete(g.items, member)
			}
			g.subGroups[item/subGroupSize] = joined
		default:
			r.synchronise(g, e)
		}
	}
}

func (r *replay) groupOf(e *event) *groupViews {
	thread := e.Record >> r.threadShift
	if g := r.threads[thread]; g == nil || g.number != e.Group {
		r.threads[thread] = &groupViews{number: e.Group, subGroups: map[uint64]*view{}, items: map[uint64]*view{}, locations: map[uint64]location{}}
	}
	return r.threads[thread]
}

func (r *replay) knows(known *clock, g *groupViews, suspect *event) bool {
	earlier, group := suspect.SubGroupEpoch, g.number
	if suspect.Epoch&tagLocal == 0 {
		group = r.group(earlier)
	}
	first, item := group*keysPerGroup, r.item(earlier)
	return earlier < max(known.at(first+item), known.at(first+firstSubGroupKey+item/subGroupSize), known.at(first+groupKey))
}

// synchronise replays an atomic operation or a fence.
func (r *replay) synchronise(g *groupViews, e *event) {
	item, first := r.item(e.Record), e.Group*keysPerGroup
	v, scopes := g.of(item), []map[uint64]location{withinGroup: g.locations, acrossGroups: r.locations}
	if e.What&eventWide == 0 {
		scopes = scopes[:acrossGroups]
	}
	for scope, locations := range scopes {
		switch seen := locations[e.Address].released; {
		case e.What&(eventFence|eventAcquires) == eventFence|eventAcquires:
			v.known = v.known.join(v.observed[scope])
		case e.What&(eventReads|eventAcquires) == eventReads|eventAcquires:
			v.known = v.known.join(seen)
		case e.What&eventReads != 0:
			v.observed[scope] = v.observed[scope].join(seen)
		}
	}
	carried := v.released
	if e.What&eventReleases != 0 {
		all := v.known.with(first+item, e.Record&^(r.tick-1)+r.tick).with(first+groupKey, e.Epoch)
		if e.SubGroupEpoch > e.Epoch {
			all = all.with(first+firstSubGroupKey+item/subGroupSize, e.SubGroupEpoch)
		}
		carried = [2]*clock{all, all}
	}
	for scope, locations := range scopes {
		if e.What&eventFence != 0 {
			v.released[scope] = carried[scope]
		} else if e.What&eventWrites != 0 {
			// Another work-item's store ends a release sequence; a read-modify-write goes on with it.
			l := locations[e.Address]
			if e.What&eventReads == 0 && l.writer != first+item {
				l.released = nil
			}
			locations[e.Address] = location{l.released.join(carried[scope]), first + item}
		}
	}
}

// timeline tells the work-item and the group of a record.
type timeline struct {
	tick, threadShift uint64
	starts            []uint64 // of each group
	byStart           []uint64 // the groups, once they are needed
}

func (t *timeline) item(record uint64) uint64 { return record & (t.tick - 1) >> itemShift }

func (t *timeline) group(record uint64) uint64 {
	if t.byStart == nil {
		t.byStart = make([]uint64, len(t.starts))
		for i := range t.byStart {
			t.byStart[i] = uint64(i)
		}
		slices.SortFunc(t.byStart, func(a, b uint64) int { return cmp.Compare(t.starts[a], t.starts[b]) })
	}
	i, _ := slices.BinarySearchFunc(t.byStart, record+1, func(group, after uint64) int { return cmp.Compare(t.starts[group], after) })
	return t.byStart[max(i, 1)-1]
}
