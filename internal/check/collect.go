package check

// This file gathers the faults that a launch has left in memory, and drops those that only follow from others.

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

func (r *run) warn(text string) {
	fmt.Fprintf(os.Stderr, "trefoil: kernel '%s' %s\n", r.owner.source.Name, text)
}

func isRace(f fault) bool { return f.Cause == causeRace || f.Cause == causeUnfencedRace }

// watch delivers findings while the launch runs, since a fault may be why it never ends.
func (r *run) watch() (stop func()) {
	var mu sync.Mutex
	var timer *time.Timer
	patience, stopped := r.owner.program.device.patience, false
	mu.Lock()
	defer mu.Unlock()
	timer = time.AfterFunc(patience, func() {
		mu.Lock()
		defer mu.Unlock()
		if !stopped {
			r.deliver(r.findings(false))
			timer.Reset(patience)
		}
	})
	return func() {
		mu.Lock()
		defer mu.Unlock()
		stopped = true
		timer.Stop()
	}
}

// deliver takes all the launch's findings so far, and passes on what is new.
func (r *run) deliver(findings []Finding) {
	var news []Finding
	for _, f := range findings {
		if told := r.told[f.Identity]; f.Count > told {
			if r.told == nil {
				r.told = map[string]uint64{}
			}
			r.told[f.Identity], f.Count = f.Count, f.Count-told
			news = append(news, f)
		}
	}
	if d := r.owner.program.device; d.Report == nil {
		d.tally.Add(news...)
	} else if news != nil {
		d.Report(news)
	}
}

// findings leaves out, until the launch has ended, the races that only its log can tell.
func (r *run) findings(ended bool) []Finding {
	t := &timeline{tick: r.state.Tick, threadShift: r.state.ThreadShift}
	if r.state.GroupStarts != 0 {
		t.starts = wordsAt[uint64](r.state.GroupStarts, r.groups[0]*r.groups[1]*r.groups[2])
	}
	faults := r.recorded()
	if ended {
		faults = r.complete(faults, t)
	}
	if len(faults) == 0 {
		return nil
	}
	// The lowest work-item comes first, whichever thread ran it.
	slices.SortFunc(faults, func(a, b fault) int {
		return cmp.Or(cmp.Compare(a.Who&siteMask, b.Who&siteMask), cmp.Compare(a.Group, b.Group), cmp.Compare(a.Who, b.Who), cmp.Compare(a.Key, b.Key))
	})
	r.owner.mu.Lock()
	defer r.owner.mu.Unlock()
	raced, diverged := map[*object]bool{}, false
	for _, f := range faults {
		raced[r.objectOf(f.Tag)] = raced[r.objectOf(f.Tag)] || isRace(f)
		diverged = diverged || (f.Cause == causeAbsent || f.Cause == causeElsewhere) && r.sites[f.Who&siteMask].action != actSubGroupBarrier
	}
	explained := func(o *object) bool { return raced[o] || diverged && o.space == ir.SpaceLocal }
	var tally Tally
	for _, f := range faults {
		d := describer{run: r, timeline: t, fault: f, site: r.sites[f.Who&siteMask], object: r.objectOf(f.Tag)}
		if diverged && d.site.action == actSubGroupBarrier {
			continue
		}
		// What is read before its writer has run has no value, but the missing barrier is the fault.
		if f.Cause != causeUnset || !slices.ContainsFunc(d.sources(), explained) {
			tally.Add(d.describe())
		}
	}
	findings := tally.Take()
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)) })
	return findings
}

func (r *run) recorded() (faults []fault) {
	for _, thread := range r.threads() {
		for i := 0; thread.FaultCount > 0 && i < len(thread.Faults); i++ {
			if atomic.LoadUint64(&thread.Faults[i].Key) != 0 { // which is written last
				faults = append(faults, thread.Faults[i])
			}
		}
	}
	return faults
}

// complete adds the races in the log, and warns of what went unchecked.
func (r *run) complete(faults []fault, t *timeline) []fault {
	lost, exhausted := false, false
	for i, thread := range r.threads() {
		lost, exhausted = lost || thread.LostFaults > 0, exhausted || thread.Now>>t.threadShift != uint64(i)
	}
	if lost {
		r.warn("has too many different faults to report them all")
	}
	if exhausted {
		r.warn("passes too many barriers in one launch, so it was not checked for races")
		return slices.DeleteFunc(faults, isRace)
	}
	if r.state.LostSuspects != 0 {
		r.warn(fmt.Sprintf("synchronises through atomics very often, so races were sought only up to the first %d events", maxEvents))
	}
	if r.state.Log == 0 {
		return faults
	}
	places := map[uint64]int{}
	t.races(wordsAt[event](r.state.Log, min(r.state.LogUsed, maxEvents)), func(e *event) {
		tag, other := e.Epoch, e.SubGroupEpoch
		key := e.Record&siteMask | other&siteMask<<18 | tag<<40
		if _, seen := places[key]; !seen {
			places[key] = len(faults)
			faults = append(faults, fault{Key: key, Cause: causeRace, Who: e.Record & (t.tick - 1), Group: e.Group, Tag: tag, Offset: e.Address, Other: other})
		}
		faults[places[key]].Count++
	})
	return faults
}

// objectOf returns nil for the zero tag.
func (r *run) objectOf(tag uint64) *object {
	if tag&tagPrivate != 0 {
		return r.private[tag&tagIndex]
	}
	return r.objects[tag&tagIndex]
}
