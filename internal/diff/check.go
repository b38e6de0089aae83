package diff

// This file asks the checker first: no compiler can be blamed for a kernel that has a fault.

import (
	"fmt"
	"strings"
	"time"

	"github.com/trefoil-cl/trefoil/internal/check"
	"github.com/trefoil-cl/trefoil/internal/diag"
)

// check has any bad news confirmed without the optimiser: the checks are compiled like any kernel, so
// a pass that is wrong would have them accuse the kernel.
func (r *round) check() {
	const toConfirm = 10 * time.Second // after which the first answer stands
	o := r.onTrefoil(setup{Check: true, Optimise: true})
	if len(o.Faults) > 0 || o.err != nil && !o.timedOut() {
		if plain := r.onTrefoilWithin(min(r.Limit, toConfirm), setup{Check: true}); plain.err == nil {
			o = plain
		}
	}
	r.faults, r.unchecked = o.Faults, o.err
	for _, f := range r.faults {
		fmt.Fprint(r.reports, f)
	}
	switch {
	case len(r.faults) > 0:
		fmt.Fprintf(r.out, "checker: %s\n", diag.Count(len(r.faults), "fault"))
	case o.err != nil:
		fmt.Fprintf(r.out, "checker: did not finish: %v\n", o.err)
	default:
		fmt.Fprintln(r.out, "checker: no faults")
	}
}

func (r *round) blameFaults() finding {
	lines := []string{"the kernel is at fault" + r.under()}
	for _, f := range r.faults {
		lines = append(lines, describeFault(f))
	}
	return finding{Kernel, strings.Join(lines, "\n")}
}

func describeFault(f check.Finding) string {
	text := fmt.Sprintf("%s: %s", f.Where(), f.Kind)
	if f.Other != nil && f.Other.Where() != f.Where() {
		text += ", with " + f.Other.Where()
	}
	return text
}
