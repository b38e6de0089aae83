package diff

// This file decides who is at fault for each run that went wrong.

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/capture"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

func (r *round) judge() (findings []finding) {
	r.rejectOneSidedRefusals()
	var guilty []*row
	for _, row := range r.rows {
		if !row.wrong() {
			continue
		}
		row.comparison = row.comparison.withoutEchoes()
		excuse := r.excuse(row)
		if excuse == nil {
			guilty = append(guilty, row)
		} else if !slices.ContainsFunc(findings, func(f finding) bool { return strings.HasPrefix(f.text, excuse.text) }) {
			excuse.text += fmt.Sprintf("\non %s, %s%s: %s", row.title(), row.setup, r.under(), row.symptom())
			if row.peer == nil && excuse.blame == Kernel {
				excuse.text += "\nit shows with " + r.bisect(row.setup)
			}
			findings = append(findings, *excuse)
		}
	}
	if f := r.blameFrontEnd(guilty); f != nil {
		findings = append(findings, *f)
		guilty = slices.DeleteFunc(guilty, func(row *row) bool { return row.peer != nil })
	}
	for len(guilty) > 0 {
		var same, rest []*row
		for _, row := range guilty {
			if row.sameDevice(guilty[0]) {
				same = append(same, row)
			} else {
				rest = append(rest, row)
			}
		}
		findings, guilty = append(findings, r.blameDevice(same)), rest
	}
	return findings
}

// sameDevice takes all the targets of Trefoil's CPU for one device.
func (r *row) sameDevice(other *row) bool {
	return r.peer == other.peer && r.setup.Device == other.setup.Device
}

func (r *row) title() string { return fmt.Sprintf("%s (%s)", r.who, r.device) }

// rejectOneSidedRefusals makes a fault of a program that a platform builds with optimisation but not
// without, or the other way round.
func (r *round) rejectOneSidedRefusals() {
	for _, rejected := range r.rows {
		if rejected.peer != nil && isRejection(rejected.err) &&
			slices.ContainsFunc(r.rows, func(other *row) bool { return other.peer == rejected.peer && other.err == nil }) {
			rejected.refused = false
		}
	}
}

func (r *round) probe(p probe) *outcome {
	if r.probed[p] == nil {
		if r.probed == nil {
			r.probed = map[probe]*outcome{}
		}
		s := r.base
		s.Probe = p
		r.probed[p] = r.onTrefoil(s)
	}
	return r.probed[p]
}

// excuse returns why a device may differ as it does and still be right, or nil.
func (r *round) excuse(row *row) *finding {
	undecided := func(format string, args ...any) *finding {
		return &finding{Undecided, "undecided: " + fmt.Sprintf(format, args...)}
	}
	const roundingFactor = 16 // built-ins may be off by several times what the probe tries
	switch {
	case row.failedToBuild():
		return nil
	case r.seesSubGroups && row.subGroupSize != abi.SubGroupSize && row.err == nil:
		return undecided("the kernel uses sub-groups, whose size differs between devices")
	case r.atomics && row.timedOut():
		return undecided("the kernel may wait for other work-items, and OpenCL does not promise that they make progress")
	case row.err != nil:
	case row.comparison.onlyPrintsDifferently() && row.peer != nil:
		return undecided("only the printed text differs, and platforms vary in how they format it and how much they keep")
	case row.comparison.onlyPrintsDifferently() && r.prints.floats:
		return undecided("only the printed text differs, and it has floats, whose last digits OpenCL leaves open\n" +
			"to compare them within a tolerance, store them in a buffer")
	case r.atomics && r.dependsOnOrder(row):
		return undecided("the result depends on the order in which work-items reach their atomics")
	case r.probe(roundUp).comparison.accountsFor(row.comparison, roundingFactor),
		r.probe(roundDown).comparison.accountsFor(row.comparison, roundingFactor):
		return undecided("rounding that OpenCL leaves open moves this kernel's result as far, on the reference too\n"+
			"the largest relative error is %.2g; if that is as expected, raise --tolerance", r.largestError())
	}
	if open := r.undefined(row); len(open) > 0 {
		return &finding{Kernel, "the kernel is at fault: OpenCL C does not define its result\n" + strings.Join(open, "\n")}
	}
	return nil
}

func (r *round) dependsOnOrder(row *row) bool {
	reversible := !r.seesSubGroups
	for dim, size := range r.launch.Local {
		reversible = reversible && r.launch.Global[dim]%size == 0
	}
	if !reversible && row.setup.isNative() { // there is one more way to keep the reference's order
		inOrder := row.setup
		inOrder.OneThread, inOrder.Width = true, 1
		return !r.onTrefoil(inOrder).wrong()
	}
	return !reversible || r.probe(reverseOrder).comparison.accountsFor(row.comparison, math.Inf(1))
}

// undefined lists the faults of the kernel that may have caused a difference, and that the checker
// does not look for.
func (r *round) undefined(row *row) (open []string) {
	const most = 5
	for _, site := range r.probe(findUndefined).Undefined {
		if r.mayCause(site, row) {
			open = append(open, site)
		}
	}
	args := r.launch.Args
	for i, p := range r.kernel.Params {
		for j := range args {
			if p.Restrict && i != j && (i < j || !r.kernel.Params[j].Restrict) && r.writtenOverlap(&args[i], &args[j]) {
				open = append(open, fmt.Sprintf("%s is restrict, but overlaps %s in memory that is written", p.Name, r.kernel.Params[j].Name))
			}
		}
	}
	return open[:min(len(open), most)]
}

// mayCause reports whether undefined arithmetic can be why a run went wrong.
func (r *round) mayCause(site string, wrong *row) bool {
	if strings.HasSuffix(site, signedOverflow) { // an optimiser assumes that there is none; other code wraps
		return !slices.ContainsFunc(r.rows, func(row *row) bool { return row.sameDevice(wrong) && !row.setup.Optimise && row.wrong() })
	}
	spoiled := r.probe(spoilUndefined) // a kernel may ignore the value
	return spoiled.err != nil || wrong.err == nil && spoiled.comparison.accountsFor(wrong.comparison, math.Inf(1))
}

func (r *round) largestError() (largest float64) {
	for _, row := range r.rows {
		largest = max(largest, row.comparison.largestError())
	}
	return largest
}

func (r *round) writtenOverlap(a, b *capture.Arg) bool {
	from, to := max(a.Offset, b.Offset), min(a.Offset+a.Size, b.Offset+b.Size)
	return a.HasMemory() && b.HasMemory() && a.Memory == b.Memory && from < to &&
		!slices.Equal(r.launch.Memory[a.Memory].Data[from:to], r.reference.Contents[a.Memory][from:to])
}

// blameFrontEnd lets two or more other platforms outvote the reference, if they are all of one mind.
// All of Trefoil's devices share its front end and its built-ins.
func (r *round) blameFrontEnd(guilty []*row) *finding {
	var first *row
	var platforms []string
	for _, row := range r.rows {
		if row.peer == nil || row.refused {
			continue
		}
		if first == nil {
			first = row
		}
		if row.err != nil || !slices.Contains(guilty, row) || !r.compareMemory(first.Results.Contents, row.Results.Contents).agrees() {
			return nil
		}
		if name := row.peer.Device().Platform; !slices.Contains(platforms, name) {
			platforms = append(platforms, name)
		}
	}
	if len(platforms) < 2 {
		return nil
	}
	return &finding{Platform, fmt.Sprintf("Trefoil is at fault%s, in its front end or its built-ins, unless the kernel asks what platform it is on\n"+
		"the other platforms agree with each other: on Trefoil, %v", r.under(), r.compareMemory(first.Results.Contents, r.reference.Contents).first())}
}

func (r *round) blameDevice(rows []*row) finding {
	first := rows[0]
	when := "with and without optimisation"
	if !slices.ContainsFunc(rows, func(row *row) bool { return row.setup.Optimise != first.setup.Optimise }) {
		when = map[bool]string{true: "with optimisation", false: "with -cl-opt-disable"}[first.setup.Optimise]
	}
	if r.standard != "" {
		when += ", under " + r.standard
	}
	var devices []string
	for _, row := range rows {
		devices = append(devices, row.device)
	}
	if first.minor {
		when = "in one variant: " + first.setup.String() + r.under()
	}
	text := fmt.Sprintf("%s (%s) is at fault, %s\n%s", first.who, strings.Join(slices.Compact(devices), ", "), when, first.symptom())
	switch {
	case first.peer == nil:
		text += "\nthe fault is in " + r.bisect(first.setup)
	case first.timedOut():
		text += "\nif it is only slow, raise --timeout"
	case first.err == nil && !slices.ContainsFunc(r.rows, func(row *row) bool { return row.peer != nil && row.err == nil && !row.wrong() }):
		text += "\nthis rests on Trefoil's reading of the kernel, which no other platform here confirms"
	}
	if r.unchecked != nil {
		text += fmt.Sprint("\nbut the checker did not finish: ", r.unchecked)
	}
	return finding{Platform, text}
}
