// Package interp is the reference interpreter. It runs any valid IR on host memory, one work-item at
// a time, and serves as the oracle for the other targets and as the target of hosts that have none.
//
// Since IR has no recursion, each lane of each value has one register for the whole program, and each
// slot one place in private memory. A work-item is then no more than its registers and a list of
// return points, and so can stop at a barrier and go on later.
package interp

import (
	"fmt"
	"math"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// Options says what surrounds a program.
type Options struct {
	// Address places a variable of the global or constant space.
	Address func(*ir.Global) (uint64, error)
	// SubGroupSize is abi.SubGroupSize if zero.
	SubGroupSize int
}

// Program is a decoded function, with all that it calls. Any number of Machines may run it at once.
type Program struct {
	entry *function
	steps []step
	pos   []diag.Pos // of each step

	argOffsets   []int       // if entry is a kernel
	registers    []uint64    // as a work-item starts
	slots, local []placement // registers that hold addresses in private and in local memory
	privateBytes int         // of one work-item
	privateAlign int
	localBytes   int

	subGroupSize            int
	hasBarrier, hasSubGroup bool
}

// register is the index of the first lane of a value. No value has register 0.
type register int32

type placement struct {
	register register
	offset   uint64
}

type function struct {
	*ir.Func
	start    int32
	params   []register
	result   register
	subGroup bool // it reaches an operation of the sub-group
}

// step is an instruction, ready to run. Every op that only rearranges lanes has become moves.
type step struct {
	action       action
	op           ir.Op
	typ, from    ir.Type // of the result, or what is stored; and of the first operand
	lanes        int32
	to           register
	a, b, c, d   register
	next, orElse int32 // where a jump, branch or call leads
	aux          uint64
}

type action uint8

const (
	doOp       action = iota // what op says
	doLaneWise               // what ir.Eval says
	doMove
	doRejoin // wait for the rest of the sub-group at the end of a loop's iteration
)

// undefined is the value of OpUndef: one that shows up in a result which depends on it.
const undefined = 0xa5a5a5a5a5a5a5a4

// Decode readies entry, one of the functions of m. Local variables are placed as
// abi.LocalLayout has them for m.
func Decode(m *ir.Module, entry *ir.Func, options Options) (*Program, error) {
	p := &Program{subGroupSize: options.SubGroupSize, registers: make([]uint64, 1), privateAlign: abi.MaxAlign}
	if p.subGroupSize == 0 {
		p.subGroupSize = abi.SubGroupSize
	}
	d := decoder{Program: p, address: options.Address, functions: map[*ir.Func]*function{}}
	d.localOffsets, p.localBytes = abi.LocalLayout(m)
	for _, f := range ir.Reachable(entry).Funcs {
		if !f.Defined() {
			return nil, fmt.Errorf("function '%s' is not defined", f.Name)
		}
		if d.function(f); d.err != nil {
			return nil, d.err
		}
	}
	if entry.Kernel != nil {
		p.argOffsets, _ = abi.ArgLayout(entry)
	}
	p.entry, p.hasSubGroup = d.functions[entry], d.functions[entry].subGroup
	p.privateBytes = abi.AlignUp(p.privateBytes, p.privateAlign)
	return p, nil
}

type decoder struct {
	*Program
	address      func(*ir.Global) (uint64, error)
	localOffsets map[*ir.Global]int
	functions    map[*ir.Func]*function
	err          error

	f        *function
	homes    []register // of each value
	incoming []register // of each phi: where predecessors leave its next value
	at       diag.Pos
}

func (d *decoder) newRegister(t ir.Type) register {
	d.registers = append(d.registers, make([]uint64, t.Lanes())...)
	return register(len(d.registers) - t.Lanes())
}

func (d *decoder) emit(s step) {
	d.steps, d.pos = append(d.steps, s), append(d.pos, d.at)
}

func (d *decoder) move(to, from register, lanes int) {
	d.emit(step{action: doMove, to: to, a: from, lanes: int32(lanes)})
}

// home returns the register of v.
func (d *decoder) home(v ir.Value) register {
	if d.homes[v] != 0 {
		return d.homes[v]
	}
	in := d.f.Instr(v)
	if in.Op == ir.OpParam {
		return d.f.params[in.Aux]
	}
	r := d.newRegister(in.Type)
	d.homes[v] = r
	switch in.Op {
	case ir.OpConst:
		fill(d.registers[r:], in.Aux)
	case ir.OpUndef:
		fill(d.registers[r:], undefined&in.Type.Ones())
	case ir.OpSlot:
		d.placeSlot(r, &d.f.Slots[in.Aux])
	case ir.OpGlobal:
		if g := d.f.Global(v); g.Space == ir.SpaceLocal {
			d.local = append(d.local, placement{r, uint64(d.localOffsets[g])})
		} else if address, err := d.address(g); err != nil {
			d.err = err
		} else {
			d.registers[r] = address
		}
	}
	return r
}

func (d *decoder) placeSlot(r register, slot *ir.Slot) {
	offset := abi.AlignUp(d.privateBytes, slot.Align)
	if slot.Size > int64(math.MaxInt/(2*abi.MaxGroupSize)-offset) {
		d.err = fmt.Errorf("%s: '%s' is too large for private memory", slot.Pos, slot.Name)
		return
	}
	d.slots = append(d.slots, placement{r, uint64(offset)})
	d.privateBytes, d.privateAlign = offset+int(slot.Size), max(d.privateAlign, slot.Align)
}

func fill[T any](items []T, with T) {
	for i := range items {
		items[i] = with
	}
}

func (d *decoder) function(f *ir.Func) {
	d.f = &function{Func: f, start: int32(len(d.steps)), result: d.newRegister(f.Result)}
	d.functions[f] = d.f
	for i := range f.Params {
		d.f.params = append(d.f.params, d.newRegister(f.Params[i].Type))
	}
	d.homes, d.incoming = make([]register, f.NumValues()), make([]register, f.NumValues())
	for b := range f.Blocks {
		for _, v := range f.Blocks[b].Values {
			if f.Op(v) == ir.OpPhi {
				d.incoming[v] = d.newRegister(f.Type(v))
			}
			d.f.subGroup = d.f.subGroup || d.meets(v)
		}
	}
	d.blocks()
}

// meets reports whether the work-items of a sub-group may wait for each other at v.
func (d *decoder) meets(v ir.Value) bool {
	op := d.f.Op(v)
	return op == ir.OpSubGroupShuffle || op == ir.OpSubGroupBarrier || op == ir.OpCall && d.functions[d.f.Callee(v)].subGroup
}

// blocks lays the function out so that, of two work-items of a sub-group, the one at the earlier
// step is the one that must catch up: edges lead forward, each loop is contiguous, and its back edges
// meet in a doRejoin at its end. A loop in which nothing meets has none: those who left it might go back
// by a goto, and seem to be behind those who wait there.
func (d *decoder) blocks() {
	f := d.f.Func
	dom := ir.Dominators(f)
	order := dom.Order
	loops := &ir.LoopForest{Of: make([]*ir.Loop, len(f.Blocks))}
	if d.f.subGroup {
		loops = ir.FindLoops(f, dom)
		order = contiguousLoops(dom, loops)
	}
	starts, rejoins := make([]int32, len(f.Blocks)), make([]int32, len(f.Blocks))
	ends, meetsIn := make([]int, len(f.Blocks)), make([]bool, len(f.Blocks)) // the second by header
	for i, b := range order {
		starts[b] = int32(len(d.steps))
		for _, v := range f.Blocks[b].Values {
			d.instruction(v)
		}
		ends[b] = len(d.steps) - 1
		meets := loops.Of[b] != nil && slices.ContainsFunc(f.Blocks[b].Values, d.meets)
		for loop := loops.Of[b]; loop != nil; loop = loop.Parent {
			meetsIn[loop.Header] = meetsIn[loop.Header] || meets
			if meetsIn[loop.Header] && (i+1 == len(order) || !loops.Contains(loop, order[i+1])) {
				rejoins[loop.Header] = int32(len(d.steps))
				d.emit(step{action: doRejoin})
				d.emit(step{op: ir.OpJump, next: starts[loop.Header]})
			}
		}
	}
	for _, b := range order {
		targets := [...]*int32{&d.steps[ends[b]].next, &d.steps[ends[b]].orElse}
		for i, succ := range f.Blocks[b].Succs {
			*targets[i] = starts[succ]
			if rejoins[succ] != 0 && dom.Dominates(succ, b) {
				*targets[i] = rejoins[succ]
			}
		}
	}
}

// contiguousLoops sorts blocks by the rank in reverse postorder of the headers around them,
// outermost first, and then by their own.
func contiguousLoops(dom *ir.DomTree, loops *ir.LoopForest) []ir.BlockID {
	rank, keys := make([]int, len(loops.Of)), make([][]int, len(loops.Of))
	for i, b := range dom.Order {
		rank[b], keys[b] = i, []int{i}
		for loop := loops.Of[b]; loop != nil; loop = loop.Parent {
			keys[b] = append(keys[b], rank[loop.Header])
		}
		slices.Reverse(keys[b])
	}
	return slices.SortedFunc(slices.Values(dom.Order), func(a, b ir.BlockID) int { return slices.Compare(keys[a], keys[b]) })
}

func (d *decoder) instruction(v ir.Value) {
	f := d.f.Func
	in, args := f.Instr(v), f.Args(v)
	d.at = in.Pos
	s := step{op: in.Op, typ: in.Type, aux: in.Aux}
	if in.Type != ir.Void {
		s.to = d.home(v)
	}
	for i, operand := range [...]*register{&s.a, &s.b, &s.c, &s.d} {
		if *operand = s.a; i < len(args) {
			*operand = d.home(args[i])
		}
	}
	if len(args) > 0 {
		s.from = f.Type(args[0])
	}
	if d.rearrange(v, &s) {
		return
	}
	switch in.Op {
	case ir.OpSelect:
		if s.from.Lanes() < s.typ.Lanes() {
			condition := d.newRegister(s.typ)
			d.splat(condition, s.a, s.typ.Lanes())
			s.a = condition
		}
	case ir.OpStore, ir.OpMaskedStore, ir.OpAtomicStore:
		s.typ = f.Type(args[1])
	case ir.OpScatter:
		s.typ, s.from = f.Type(args[2]), f.Type(args[1])
	case ir.OpGather:
		s.from = f.Type(args[1])
	case ir.OpBarrier:
		d.hasBarrier = true
	case ir.OpPrintf:
		d.err = fmt.Errorf("%s: printf was not lowered", in.Pos)
	case ir.OpCall:
		d.call(v, s.to)
		return
	case ir.OpReturn:
		d.move(d.f.result, s.a, f.Result.Lanes())
	case ir.OpJump, ir.OpBranch:
		d.feedPhis(in.Block)
	}
	if s.lanes = int32(s.typ.Lanes()); in.Op.LaneWise() && in.Op != ir.OpBitcast {
		s.action = doLaneWise
	}
	d.emit(s)
}

// feedPhis serves both sides of a branch: a phi reads its incoming register only on entry to its block.
func (d *decoder) feedPhis(b ir.BlockID) {
	f := d.f.Func
	for _, succ := range f.Blocks[b].Succs {
		for _, phi := range f.Phis(succ) {
			d.move(d.incoming[phi], d.home(f.Arg(phi, f.PredIndex(succ, b))), f.Type(phi).Lanes())
		}
	}
}

func (d *decoder) call(v ir.Value, to register) {
	callee := d.functions[d.f.Callee(v)]
	for i, arg := range d.f.Args(v) {
		d.move(callee.params[i], d.home(arg), d.f.Type(arg).Lanes())
	}
	d.emit(step{op: ir.OpCall, next: callee.start})
	if callee.Result != ir.Void {
		d.move(to, callee.result, callee.Result.Lanes())
	}
}

func (d *decoder) splat(to, from register, lanes int) {
	for lane := range register(lanes) {
		d.move(to+lane, from, 1)
	}
}

// rearrange emits moves for v, if that is all it takes.
func (d *decoder) rearrange(v ir.Value, s *step) bool {
	lanes, fromLanes := s.typ.Lanes(), s.from.Lanes()
	switch s.op {
	case ir.OpPhi:
		d.move(s.to, d.incoming[v], lanes)
	case ir.OpVector:
		for i, arg := range d.f.Args(v) {
			d.move(s.to+register(i*fromLanes), d.home(arg), fromLanes)
		}
	case ir.OpSplat:
		d.splat(s.to, s.a, lanes)
	case ir.OpExtract:
		d.move(s.to, s.a+register(s.aux), lanes)
	case ir.OpInsert:
		d.move(s.to, s.a, lanes)
		d.move(s.to+register(s.aux), s.b, 1)
	case ir.OpShuffle:
		for lane, index := range d.f.Indices(v) {
			from := s.a + register(index)
			if int(index) >= fromLanes {
				from = s.b + register(int(index)-fromLanes)
			}
			d.move(s.to+register(lane), from, 1)
		}
	default:
		return false
	}
	return true
}
