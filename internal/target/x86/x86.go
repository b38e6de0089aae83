// Package x86 generates x86-64 code, with AVX2 or AVX-512, for widened kernels.
//
// The code is position-independent. It is to be mapped at a multiple of 64 bytes and entered by
// CALL, with RSP+8 a multiple of 128 and R15 the address of an abi.Group. It keeps R15 and no other
// register.
package x86

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
	"github.com/trefoil-cl/trefoil/internal/target/widen"
)

// maxStack is the most stack that a kernel may need, for all the work-items that it runs at once.
const maxStack = 1 << 30

// Code is a module as machine code.
type Code struct {
	Bytes []byte
	abi.Leeway
	Stack int // the bytes that it needs below the stack pointer, with all that it calls
	// Listing is the code as text, if that was asked for.
	Listing string
	// Remarks comes with the listing.
	Remarks []Remark
	// Symbols lists the functions; the kernel is last.
	Symbols []Symbol

	lines []line
	traps []int32
}

// Position returns where in the source the instruction at an offset comes from.
func (c *Code) Position(offset int) diag.Pos {
	i, found := slices.BinarySearchFunc(c.lines, int32(offset), func(l line, offset int32) int { return cmp.Compare(l.offset, offset) })
	if !found {
		i--
	}
	if i < 0 {
		return 0
	}
	return c.lines[i].pos
}

// unit is one module's way through the target.
type unit struct {
	*Target
	tuning  abi.Tuning
	leeway  abi.Leeway
	listing bool
	remarks []Remark
}

// Compile widens a kernel, the last function of m, and generates its code. It uses m up.
func (t *Target) Compile(m *ir.Module, options widen.Options, listing bool) (*Code, error) {
	options.Machine = t.machine()
	u := &unit{Target: t, tuning: options.Facts.Tuning, listing: listing}
	if listing {
		options.Diverges = func(pos diag.Pos) { u.remark(pos, diverges) }
	}
	pos := m.Funcs[len(m.Funcs)-1].Pos
	wide, choice := widen.Kernel(m, options)
	u.leeway = abi.Leeway{Width: choice.Width, AnyWidth: choice.Free, AnyOrder: choice.AnyOrder, NearScalar: choice.NearScalar, Order: choice.Reorders, Gathers: choice.Tables}
	for _, f := range wide.Funcs {
		if options.Optimise {
			packNarrowLanes(t, f)
		}
		legalise(u, f, options.Optimise && options.Facts.Hot)
	}
	if options.After != nil {
		options.After("legalise", wide)
	}
	code, err := u.generate(wide)
	if err == nil && listing {
		code.Remarks = u.collectRemarks(pos, choice)
	}
	return code, err
}

// AxisCosts is widen.AxisCosts for this target.
func (t *Target) AxisCosts(m *ir.Module, facts abi.Facts) [3]float64 {
	return widen.AxisCosts(m, t.machine(), facts)
}

// generate takes legal IR, in which callees come first and the entry last.
func (u *unit) generate(m *ir.Module) (*Code, error) {
	e := emitter{module: m}
	e.bytes(0xe9) // jmp
	toEntry := e.reference(0)
	if u.listing {
		e.listing = &strings.Builder{}
	}
	constants := &pool{offsets: map[string]int32{}}
	index, stack := make(map[*ir.Func]int, len(m.Funcs)), make([]int, len(m.Funcs))
	for i, f := range m.Funcs {
		index[f] = i
		fn := selectFunc(u, f, constants, index)
		fn.clean()
		a := allocate(fn, constants)
		if u.listing {
			a.remarkOnSpills()
		}
		frame := a.layOutFrame()
		if stack[i] = frame.size + 8 + deepestCall(fn, stack); stack[i] > maxStack {
			err := fmt.Errorf("its private memory comes to %d bytes for the work-items that run together; the limit is %d", stack[i], maxStack)
			if f.Pos != 0 {
				err = fmt.Errorf("%v: %w", f.Pos, err)
			}
			return nil, err
		}
		e.function(a, frame)
	}
	e.align(64)
	poolStart := int32(len(e.encoder.code))
	for _, ref := range e.poolRefs {
		e.patch(ref, poolStart+ref.target)
	}
	last := len(m.Funcs) - 1
	e.patch(toEntry, e.starts[last])
	var overrun [32]byte // a shuffle may read a short constant as a long one
	code := &Code{Bytes: append(append(e.encoder.code, constants.data...), overrun[:]...), Leeway: u.leeway, Stack: stack[last], lines: e.lines, traps: e.traps}
	code.Symbols = e.symbols(int(poolStart))
	if u.listing {
		code.Listing = e.listing.String() + constants.String()
	}
	return code, nil
}

func deepestCall(fn *function, stack []int) (deepest int) {
	for b := range fn.blocks {
		for i := range fn.blocks[b].insts {
			if in := &fn.blocks[b].insts[i]; in.op == opCall {
				deepest = max(deepest, stack[in.imm])
			}
		}
	}
	return deepest
}
