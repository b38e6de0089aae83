package ptx

// This file selects loads and stores. The hardware faults on a misaligned access, so one is cut into
// pieces as wide as its known alignment allows, up to 16 bytes.

import (
	"fmt"
	"iter"
	"math/bits"
	"slices"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// piece is one instruction of an access: count registers of unit bytes each.
type piece struct {
	offset, unit, count int
}

func pieces(t ir.Type, align int) iter.Seq[piece] {
	return func(yield func(piece) bool) {
		for offset := 0; offset < t.Size(); {
			size := min(max(align, 1), BufferAlign, 1<<(bits.Len(uint(t.Size()-offset))-1))
			unit := min(size, max(t.ElemSize(), 4))
			if !yield(piece{offset, unit, size / unit}) {
				return
			}
			offset += size
		}
	}
}

// shape returns the instruction's suffix, and the places for its registers.
func (p piece) shape() (suffix, places string) {
	if p.count == 1 {
		return fmt.Sprintf(".u%d", 8*p.unit), "_"
	}
	return fmt.Sprintf(".v%d.u%d", p.count, 8*p.unit), "{_" + strings.Repeat(", _", p.count-1) + "}"
}

// isVolatile is false in the memories that no other work-item can change.
func isVolatile(in *ir.Instr, w window) bool { return in.Flags&ir.Volatile != 0 && w <= shared }

// access writes a load or store. The masks that stacking makes are the same in every lane.
func (f *function) access(v ir.Value, results int, format string, operands []operand) {
	if f.Op(v) == ir.OpLoad || f.Op(v) == ir.OpStore {
		f.write(results, format, operands...)
		return
	}
	// Into a register with no value yet, the driver takes a guarded load to run always, and reuses it
	// under other guards.
	if f.Op(v) == ir.OpMaskedLoad {
		for _, x := range operands[:len(operands)-1] {
			f.move(x, constant(x.class, 0))
		}
	}
	f.write(results, "@_ "+format, slices.Insert(operands, 0, f.scalar(f.Arg(v, len(f.Args(v))-1)))...)
	// The guard is read, so it belongs after the results.
	mentioned := f.mentioned[f.lines[len(f.lines)-1].registers:]
	mentioned[0], mentioned[results] = mentioned[results], mentioned[0]
}

func (f *function) load(v ir.Value) []operand {
	in, ptr := f.Instr(v), f.Arg(v, 0)
	a, t := f.address(ptr), in.Type
	opcode := "ld" + a.window.suffix()
	if isVolatile(in, a.window) {
		opcode = "ld.volatile" + a.window.suffix()
	} else if a.window == global && f.immutable(ptr) {
		opcode += ".nc"
	}
	if a.window == global && t.Lanes() == 3 && !isVolatile(in, a.window) && int(in.Aux) > t.Size() {
		t = t.Vec(4) // one instruction, and the last lane cannot be on another page
	}
	var lanes, pending []operand
	for p := range pieces(t, int(in.Aux)) {
		loaded := make([]operand, p.count)
		for i := range loaded {
			if loaded[i] = f.newRegister(classOf(ir.Int(8 * p.unit))); p.unit == t.ElemSize() && p.unit < 4 {
				loaded[i].extended = zeroExtended
			}
		}
		results := p.count
		if isVolatile(in, a.window) {
			results = 0
		}
		suffix, places := p.shape()
		f.access(v, results, opcode+suffix+" "+places+", "+a.at(p.offset), append(loaded, a.base))
		if pending = append(pending, loaded...); len(pending)*p.unit >= t.ElemSize() {
			lanes, pending = append(lanes, f.regroup(pending, 8*p.unit, t.Bits())...), nil
		}
	}
	return lanes[:in.Type.Lanes()]
}

func (f *function) store(v ir.Value) {
	in, value := f.Instr(v), f.Arg(v, 1)
	a, t, lanes := f.address(f.Arg(v, 0)), f.Type(value), f.lanes(value)
	opcode := "st" + a.window.suffix()
	switch {
	case a.window == arguments || a.window == tables:
		opcode, a = "st", address{base: f.scalar(f.Arg(v, 0))} // an error of the program, which faults if it runs
	case isVolatile(in, a.window):
		opcode = "st.volatile" + a.window.suffix()
	}
	for p := range pieces(t, int(in.Aux)) {
		size := t.ElemSize()
		parts := f.regroup(lanes[p.offset/size:][:max(p.unit*p.count/size, 1)], t.Bits(), 8*p.unit)
		if parts = parts[p.offset%size/p.unit:][:p.count]; p.unit < 4 {
			parts = []operand{f.narrow(parts[0])}
		}
		suffix, places := p.shape()
		f.access(v, 0, opcode+suffix+" "+a.at(p.offset)+", "+places, slices.Concat([]operand{a.base}, parts))
	}
}
