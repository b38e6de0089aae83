package ptx

// This file writes a function's signature, leaves and calls. A vector is one operand for
// each lane, so moving lanes about takes no instruction.

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

type function struct {
	*generator
	*ir.Func
	text
	name string

	flow    *divergence
	origins []ir.Value
	usage   []usage // by origin
	windows []window

	values [][]operand
	phis   []phi
	// masks and arriving hold, by block, the lanes that run it and the register in which an edge leaves
	// them. They are nil if nothing needs them.
	masks, arriving []operand
	context         operand // the generic address of the argument block
}

func newFunction(g *generator, source *ir.Func, index int) *function {
	f := &function{generator: g, Func: source, name: g.symbolName("function", index)}
	splitExits(source)
	f.flow = findDivergence(source, func(v ir.Value) bool { return differsInGroup(source, v, f.isKernel()) })
	f.findUsage()
	f.protectCounters()
	return f
}

func (f *function) isKernel() bool { return f.Func == f.kernel }

// splitExits keeps the moves for phis after a loop out of the loop, and sorts the blocks.
func splitExits(f *ir.Func) {
	_, loops := ir.CanonicalLoops(f)
	for b := range ir.BlockID(len(f.Blocks)) {
		for _, succ := range f.Blocks[b].Succs {
			if !loops.Contains(loops.Of[b], succ) && len(f.Phis(succ)) > 0 {
				f.SplitEdge(b, succ)
			}
		}
	}
	f.SortBlocks()
}

func (f *function) generate() {
	f.findWindows()
	f.phis = make([]phi, f.NumValues())
	start := f.out.Len()
	if f.draft(); f.dropCopies() {
		f.out.Truncate(start)
		f.draft()
	}
	f.writeTo(&f.out)
	f.printf("}\n")
}

func (f *function) draft() {
	f.text, f.values = text{}, make([][]operand, f.NumValues())
	if usesLanes(f.Func) {
		f.masks, f.arriving = make([]operand, len(f.Blocks)), make([]operand, len(f.Blocks))
	}
	f.signature()
	f.printf("{\n")
	f.leaves()
	for b := range ir.BlockID(len(f.Blocks)) {
		f.block(b)
	}
}

func (f *function) signature() {
	if f.isKernel() {
		f.printf("\n.visible .entry %s(.param .align %d .b8 %s[%d])\n", f.code.Entry, BufferAlign, blockName, f.code.BlockBytes)
		if size := f.Facts.LocalSize; size[0] != 0 {
			f.printf(".reqntid %d, %d, %d\n", size[0], size[1], size[2])
		} else {
			f.printf(".maxntid %d\n", MaxGroupSize)
		}
		f.context = f.op(long, "cvta.param.u64", f.compute(long, "mov.u64 _, "+blockName))
		return
	}
	f.printf("\n// %+q\n.func ", f.Name)
	if f.Result != ir.Void {
		f.printf("(%s) ", declareParam("result", f.Result))
	}
	f.printf("%s(.param .b64 context", f.name)
	for i := range f.Params {
		f.printf(", %s", declareParam("param"+strconv.Itoa(i), f.Params[i].Type))
	}
	f.printf(")\n")
	f.context = f.compute(long, "ld.param.b64 _, [context]")
}

// passedSize is the bytes that a lane takes in a call: those of its register, or a word for a bool.
func passedSize(t ir.Type) int { return max(t.ElemSize(), 4) }

func declareParam(name string, t ir.Type) string {
	return fmt.Sprintf(".param .align %d .b8 %s[%d]", passedSize(t), name, passedSize(t)*t.Lanes())
}

func (f *function) storeParam(name string, v ir.Value) {
	for i, x := range f.lanes(v) {
		if x.class == predicate {
			x = f.op(word, "selp.b32", number(1), number(0), f.inRegister(x))
		}
		f.effect(fmt.Sprintf("st.param%s [%s+%d], _", classes[x.class].suffix, name, i*passedSize(f.Type(v))), x)
	}
}

func (f *function) loadParam(name string, t ir.Type) []operand {
	lanes, c := make([]operand, t.Lanes()), max(classOf(t), word)
	for i := range lanes {
		if lanes[i] = f.compute(c, fmt.Sprintf("ld.param%s _, [%s+%d]", classes[c].suffix, name, i*passedSize(t))); t.IsBool() {
			lanes[i] = f.op(predicate, "setp.ne.b32", lanes[i], number(0))
		}
	}
	return lanes
}

func (f *function) call(v ir.Value) (result []operand) {
	t, names := f.Type(v), []string{"given"}
	f.raw("\t{")
	f.effect(".param .b64 given")
	f.effect("st.param.b64 [given], _", f.context)
	for i, arg := range f.Args(v) {
		name := "arg" + strconv.Itoa(i)
		f.effect(declareParam(name, f.Type(arg)))
		f.storeParam(name, arg)
		names = append(names, name)
	}
	target := f.functions[f.Callee(v)].name + ", (" + strings.Join(names, ", ") + ")"
	if t == ir.Void {
		f.effect("call " + target)
	} else {
		f.effect(declareParam("returned", t))
		f.effect("call (returned), " + target)
		result = f.loadParam("returned", t)
	}
	f.raw("\t}")
	return result
}

// leaves computes the parameters and the addresses of variables that the function names.
func (f *function) leaves() {
	f.EachValue(func(user ir.Value) {
		for _, v := range f.Args(user) {
			if f.values[v] == nil && f.Op(v).Has(ir.Leaf) {
				f.values[v] = f.leaf(v)
			}
		}
	})
}

func (f *function) leaf(v ir.Value) []operand {
	in := f.Instr(v)
	switch in.Op {
	case ir.OpConst, ir.OpUndef:
		x := constant(classOf(in.Type), in.Aux)
		if x.class == predicate {
			x = f.op(predicate, "setp.ne.b32", number(int(in.Aux)), number(0))
		}
		return slices.Repeat([]operand{x}, in.Type.Lanes())
	case ir.OpSlot:
		slot := &f.Slots[in.Aux]
		f.printf("\t.local .align %d .b8 slot%d[%d];\n", variableAlign(slot.Size, slot.Align), in.Aux, max(slot.Size, 1))
		return []operand{f.symbol(fmt.Sprint("slot", in.Aux), 0)}
	case ir.OpGlobal:
		switch p := f.places[f.Global(v)]; p.window {
		case shared:
			return []operand{f.symbol(sharedName, p.at)}
		case tables:
			return []operand{f.symbol(f.symbolName("table", p.at), 0)}
		default:
			return []operand{f.fromBlock(long, f.code.VariablesAt+8*p.at)}
		}
	}
	if !f.isKernel() {
		return f.loadParam(fmt.Sprint("param", in.Aux), in.Type)
	}
	switch at := f.code.Args[in.Aux]; f.windows[v] {
	case arguments:
		return []operand{f.symbol(blockName, at)}
	case shared:
		return []operand{f.op(word, "add.s32", f.symbol(sharedName, 0), f.fromBlock(word, at))}
	default:
		return f.argument(in.Type, at)
	}
}

func (f *function) symbol(name string, offset int) operand {
	start := f.compute(word, "mov.u32 _, "+name)
	if offset == 0 {
		return start
	}
	return f.op(word, "add.s32", start, number(offset))
}

func (f *function) argument(t ir.Type, at int) []operand {
	lanes := make([]operand, t.Lanes())
	for i := range lanes {
		lanes[i] = f.compute(classOf(t), fmt.Sprintf("ld.param.u%d _, [%s+%d]", t.Bits(), blockName, at+i*t.ElemSize()))
	}
	return lanes
}

// fromBlock reads the argument block, which only the kernel can name.
func (f *function) fromBlock(c class, at int) operand {
	if f.isKernel() {
		return f.compute(c, fmt.Sprintf("ld.param%s _, [%s+%d]", classes[c].suffix, blockName, at))
	}
	return f.compute(c, fmt.Sprintf("ld%s _, [_+%d]", classes[c].suffix, at), f.context)
}

// held returns the operands of v, in which a pointer may be an offset.
func (f *function) held(v ir.Value) []operand { return f.values[v] }

// lanes returns the operands of v, in which a pointer is a generic address.
func (f *function) lanes(v ir.Value) []operand {
	if w := f.windows[v]; w.short() {
		return []operand{f.toGeneric(w, f.values[v][0])}
	}
	return f.values[v]
}

func (f *function) scalar(v ir.Value) operand { return f.lanes(v)[0] }

// heldLike returns the operands of v in the form of a pointer derived from it.
func (f *function) heldLike(v, derived ir.Value) []operand {
	if f.windows[derived].short() {
		return f.held(v)
	}
	return f.lanes(v)
}
