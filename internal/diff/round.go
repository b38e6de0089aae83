package diff

// This file runs a launch under one version of the language: checked, on the reference, and then
// everywhere else.

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/trefoil-cl/trefoil/internal/capture"
	"github.com/trefoil-cl/trefoil/internal/check"
	"github.com/trefoil-cl/trefoil/internal/child"
	"github.com/trefoil-cl/trefoil/internal/clhost"
	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/device/cpu"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

type round struct {
	*session
	launch   *capture.Launch
	standard string // if there are several
	kernel   *ir.Func
	traits

	faults    []check.Finding
	unchecked error // why the checker did not finish
	base      setup // of the reference
	reference *results
	rows      []*row
	probed    map[probe]*outcome
}

// outcome is what came of one run.
type outcome struct {
	reply
	err        error
	refused    bool // err is no fault: the device cannot run this launch
	comparison comparison
}

func (o *outcome) wrong() bool { return o.err != nil && !o.refused || !o.comparison.agrees() }

func (o *outcome) timedOut() bool { return timedOut(o.err) }

func timedOut(err error) bool {
	failure, ok := errors.AsType[*child.Failure](err)
	return ok && failure.Limit != 0
}

// row is a run in the table.
type row struct {
	outcome
	who, device  string
	setup        setup
	peer         Peer // nil for Trefoil
	minor        bool // it is shown only if it goes wrong
	subGroupSize int
}

func (r *round) under() string {
	if r.standard == "" {
		return ""
	}
	return " with " + r.standard
}

func (r *round) run() ([]finding, error) {
	if err := r.prepare(); err != nil {
		return nil, err
	}
	var findings []finding
	if r.check(); len(r.faults) > 0 {
		if findings = []finding{r.blameFaults()}; !r.KeepGoing {
			return findings, nil
		}
	}
	rows := r.plan()
	r.table.start(r.out, rows)
	if failure := r.runReference(rows); failure != nil {
		return append(findings, *failure), nil
	}
	for _, row := range rows {
		if r.needs(row) {
			r.runRow(row)
			r.rows = append(r.rows, row)
			r.table.add(row)
		}
	}
	r.table.finish()
	if len(findings) > 0 {
		return findings, nil // with a fault, any difference is the kernel's
	}
	return r.judge(), nil
}

func (r *round) needs(next *row) bool {
	switch {
	case next.peer != nil:
		return true
	case next.setup == r.base, next.setup.Target == interpreter && r.base.Target != interpreter:
		return false
	}
	return !next.minor || !slices.ContainsFunc(r.rows, (*row).wrong) // one wrong run is enough to bisect
}

// prepare finds what is wrong with the launch itself, and gives it a local size if that matters.
func (r *round) prepare() error {
	linked, err := build(r.launch, setup{})
	if err != nil {
		return err
	}
	if r.kernel, err = r.launch.Function(linked); err != nil {
		return err
	}
	if r.traits, err = traitsOf(linked, r.kernel); err != nil {
		return err
	}
	local, err := localSize(r.launch, linked)
	if err == nil && r.launch.Local == nil && r.seesGroups {
		r.launch.Local = local
		fmt.Fprintf(r.out, "local size: %s on every device, since the launch gives none\n", strings.ReplaceAll(strings.Trim(fmt.Sprint(local), "[]"), " ", ","))
	}
	return err
}

func localSize(l *capture.Launch, linked *compile.Program) ([]uint64, error) {
	context, device, err := openContext(newPlatform(setup{Target: interpreter}), 0, io.Discard)
	if err != nil {
		return nil, err
	}
	replay, err := l.Prepare(context, device, linked)
	if err != nil {
		return nil, err
	}
	defer replay.Close()
	return replay.LocalSize()
}

// plan lists the runs, with the unoptimised interpreter first.
func (r *round) plan() (rows []*row) {
	add := func(device string, s setup, subGroupSize int, minor bool) {
		s.OneThread = r.atomics && s.Target == interpreter
		rows = append(rows, &row{who: "Trefoil", device: device, setup: s, minor: minor, subGroupSize: subGroupSize})
	}
	devices := devicesOf(newPlatform(setup{}))
	for _, target := range slices.Backward(cpu.Targets()) {
		add(target, setup{Target: target}, abi.SubGroupSize, false)
		add(target, setup{Target: target, Optimise: true}, abi.SubGroupSize, false)
		if target == devices[0].Describe().Target {
			for _, s := range r.variants(target) {
				add(target, s, abi.SubGroupSize, true)
			}
		}
	}
	for i := 1; i < len(devices); i++ {
		for _, s := range []setup{{Device: i}, {Device: i, Optimise: true}, {Device: i, Optimise: true, Hot: true, Tuned: true}} {
			add(devices[i].Describe().Name, s, devices[i].Describe().SubGroupSize, s.Hot)
		}
	}
	for _, peer := range r.Peers {
		for _, optimise := range []bool{false, true} {
			rows = append(rows, &row{who: peer.Device().String(), device: peer.Device().Name, peer: peer, setup: setup{Optimise: optimise}})
		}
	}
	return rows
}

// variants lists the other code that the CPU may run for the kernel, in a program that launches it
// often or loads it from a binary.
func (r *round) variants(target string) (all []setup) {
	if len(r.launch.Variables) == 0 && !r.launch.Program.HasIL() {
		all = append(all, setup{Target: target, Optimise: true, RoundTrip: true})
	}
	all = append(all, setup{Target: target, Optimise: true, Hot: true})
	if target == interpreter || r.seesSubGroups { // which fix the width
		return all
	}
	for _, width := range abi.Widths {
		all = append(all, setup{Target: target, Optimise: true, Width: width},
			setup{Target: target, Optimise: true, Width: width, Hot: true, Tuned: true})
	}
	return all
}

// runReference takes the unoptimised interpreter or, if that is too slow, the next unoptimised target.
func (r *round) runReference(rows []*row) *finding {
	var last *row
	for _, row := range rows {
		if row.peer != nil || row.setup.Optimise || row.setup.Device != 0 || last != nil && last.setup.isNative() {
			continue
		}
		if timedOut(r.unchecked) && !row.setup.isNative() && len(cpu.Targets()) > 1 {
			continue // the interpreter is slower than the checker
		}
		limit := r.Limit
		if !row.setup.isNative() && len(cpu.Targets()) > 1 { // it is to run several times, and has a stand-in
			limit = min(limit, max(limit/6, 10*time.Second))
		}
		last, row.outcome = row, *r.onTrefoilWithin(limit, row.setup)
		if row.err == nil {
			r.base, r.reference, r.rows = row.setup, row.Results, append(r.rows, row)
			r.table.line(row, "the reference")
			return nil
		}
		if r.table.add(row); !row.timedOut() {
			return &finding{Undecided, fmt.Sprintf("undecided: it fails even without optimisation%s\n%v", r.under(), row.err)}
		}
	}
	return &finding{Undecided, fmt.Sprintf("undecided: the kernel does not finish within %v%s, even without optimisation\n"+
		"look for an endless loop, or raise --timeout", r.Limit, r.under())}
}

func (r *round) onTrefoil(s setup) *outcome { return r.onTrefoilWithin(r.Limit, s) }

func (r *round) onTrefoilWithin(limit time.Duration, s setup) *outcome {
	o := &outcome{}
	answer, err := r.worker.Call(&request{r.launch, s}, limit)
	switch {
	case err != nil:
		o.err = err
		o.refused = o.timedOut() && s.Target == interpreter // it is slow, not wrong
	case answer.Failure != "":
		o.reply, o.err, o.refused = *answer, errors.New(answer.Failure), answer.Refused
	default:
		if o.reply = *answer; r.reference != nil {
			o.comparison = r.compare(r.reference, o.Results)
			o.Results = nil
		}
	}
	if o.wrong() {
		r.worker.Close() // wrong code may have harmed the process
	}
	return o
}

func (r *round) runRow(row *row) {
	if row.peer == nil {
		row.outcome = *r.onTrefoil(row.setup)
		return
	}
	result, err := row.peer.Run(withOptimisation(r.launch, row.setup.Optimise), r.Limit)
	if row.err = err; err == nil {
		got := &results{Contents: result.Contents, Printed: result.Printed}
		row.comparison, row.subGroupSize = r.compare(r.reference, got), result.SubGroupSize
		if !row.comparison.agrees() {
			row.Results = got // for comparing with other peers
		}
	} else {
		row.refused = isRefusal(err)
	}
	if row.wrong() {
		row.peer.Close()
	}
}

// isRefusal tells a platform's saying that it cannot run a launch from its failing at it.
func isRefusal(err error) bool {
	if failure, ok := errors.AsType[*child.Failure](err); ok {
		return !slices.Contains([]string{clhost.Building, clhost.Preparing, clhost.Running}, failure.Stage)
	}
	refusal, ok := errors.AsType[*clhost.Refusal](err)
	return !ok || refusal.Stage != clhost.Finishing
}

// isRejection reports whether a platform would not build a program.
func isRejection(err error) bool {
	refusal, ok := errors.AsType[*clhost.Refusal](err)
	return ok && refusal.Stage == clhost.Building
}

func (o *outcome) failedToBuild() bool {
	failure, ok := errors.AsType[*child.Failure](o.err)
	return ok && failure.Stage == clhost.Building || isRejection(o.err) ||
		o.err != nil && strings.Contains(o.err.Error(), "internal compiler error")
}
