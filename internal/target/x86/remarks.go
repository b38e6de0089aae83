package x86

// Remarks tell a kernel's author which lines keep it from full speed.

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/widen"
)

// Remark is a note on a place in the source.
type Remark struct {
	Pos  diag.Pos
	Text string
}

const (
	gathers  = "gather: neighbouring work-items read addresses that are not neighbours"
	scatters = "scatter: neighbouring work-items write addresses that are not neighbours"
	diverges = "diverges: work-items that run together may go different ways, and then both ways run"
	spills   = "spills: the loop needs more registers here than there are"
)

func (u *unit) remark(pos diag.Pos, text string) {
	if pos != 0 {
		u.remarks = append(u.remarks, Remark{pos, text})
	}
}

// remarkHere is about the value being selected.
func (s *selector) remarkHere(text string) {
	if s.listing && !s.blocks[s.current].cold {
		s.remark(s.f.Instr(s.origin).Pos, text)
	}
}

// remarkOnSpills leaves out general registers, whose spills hide behind the work on vectors.
func (a *allocator) remarkOnSpills() {
	for b, code := range a.code {
		if block := &a.fn.blocks[b]; block.cold || block.loop == nil || !block.loop.innermost {
			continue
		}
		for _, in := range code {
			if in.rm.area == areaSpill && in.op.has(writes) && in.origin != ir.None && (in.reg >= ymm0 || a.fn.leeway.Width == 1) {
				a.fn.remark(a.fn.source.Instr(in.origin).Pos, spills)
			}
		}
	}
}

// collectRemarks gives the kernel's width, and then each remark once for a line.
func (u *unit) collectRemarks(kernel diag.Pos, choice widen.Choice) []Remark {
	width := fmt.Sprintf("width %d with %s", choice.Width, u.Name())
	if choice.Reason != "" {
		width += ", since " + choice.Reason
	}
	slices.SortFunc(u.remarks, func(x, y Remark) int {
		return cmp.Or(cmp.Compare(x.Pos.File(), y.Pos.File()), x.Pos.Line()-y.Pos.Line(), cmp.Compare(x.Text, y.Text), x.Pos.Column()-y.Pos.Column())
	})
	return append([]Remark{{kernel, width}}, slices.CompactFunc(u.remarks, func(x, y Remark) bool {
		return x.Text == y.Text && x.Pos.Line() == y.Pos.Line() && x.Pos.File() == y.Pos.File()
	})...)
}
