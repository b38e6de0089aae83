package spirvir

// This file translates a function's blocks and control flow, and finds the values of operands.
//
// The IR has aggregates only in memory, so the value of a struct or an array is an address. Each
// instruction that makes one has a slot of its own, which nothing else writes.

import (
	"cmp"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/spirv"
)

// local is what an id stands for within a function.
type local struct {
	owner *ir.Func // the rest holds only while this is being translated
	value ir.Value
	extra ir.Value // a sampled image's sampler, or the slot that an aggregate phi's predecessors fill

	limit  limit32
	hidden *typ // what a pointer that is limited asBytes points to

	first, last ir.BlockID // of a label: where it starts, and where its terminator does
	incoming    uint32     // of a label: what it gives the phi that is being filled
}

// body is the state of the importer within one function.
type body struct {
	ir.Builder
	function *function
	label    *entry   // of the current block
	labels   []*entry // for each block of the IR, the one that it is part of
	phis     []int
	flags    ir.Flags // for the current instruction's float arithmetic
}

func (im *importer) define(f *function) {
	im.body = body{Builder: ir.Builder{F: f.Func}, function: f}
	f.Reserve(f.end - f.start)
	im.findPosition(f)
	order := im.orderBlocks(f)
	im.Block = 0
	var copies []ir.Value
	for i, at := range f.params {
		im.at = at
		e, value := &im.entries[at], f.Param(len(f.Params)-len(f.params)+i)
		if f.Kernel != nil && e.isByValue() { // the argument is shared, and the kernel may change its own
			t := e.typ.elem
			slot := f.NewSlot(ir.Slot{Name: e.name, Size: t.size, Align: im.alignment(e, t), Decl: t.decl})
			copies = append(copies, im.Copy(slot, value, t.size, t.align))
			value = slot
		}
		if e.isByValue() {
			value = im.Convert(ir.OpSpaceCast, e.typ.value, value)
		}
		e.local = local{owner: f.Func, value: value}
	}
	for _, at := range order {
		im.translateBlock(at)
	}
	for _, im.at = range im.phis {
		im.fillPhi()
	}
	f.SortBlocks()
	for _, v := range copies {
		readInPlace(f.Func, v)
	}
	if err := ir.VerifyFunc(f.Func); err != nil {
		im.at, im.Pos = f.start, f.Pos
		im.fail("the function is not valid: %v", err)
	}
}

// findPosition gives a function the line that precedes it, or else its first.
func (im *importer) findPosition(f *function) {
	for im.at = f.start - 1; im.at < f.end; im.at++ {
		if in := im.current(); in.Op == spirv.OpLine {
			im.setLine(in)
			f.Pos = im.Pos
			return
		}
	}
}

// terminator returns the index of the instruction that ends the block of a label.
func (im *importer) terminator(label int) int {
	for im.at = label + 1; im.at < im.function.end && im.current().Op != spirv.OpLabel; im.at++ {
		switch im.current().Op {
		case spirv.OpBranch, spirv.OpBranchConditional, spirv.OpSwitch, spirv.OpReturn, spirv.OpReturnValue, spirv.OpUnreachable:
			return im.at
		}
	}
	im.at = label
	im.fail("the block does not end in a branch or a return")
	return 0
}

// switchCase is a value of a selector, and the label that it leads to.
type switchCase struct {
	value uint64
	label uint32
}

func (im *importer) cases(in *spirv.Instruction) (cases []switchCase) {
	t := im.typ(im.definition(spirv.ID(in.Args[0])).Type).value
	words := (t.Bits() + 31) / 32
	for rest := in.Args[2:]; len(rest) > words; rest = rest[words+1:] {
		cases = append(cases, switchCase{literal(rest[:words]) & t.Ones(), rest[words]})
	}
	return cases
}

func (im *importer) successors(in *spirv.Instruction) []uint32 {
	switch in.Op {
	case spirv.OpBranch:
		return in.Args
	case spirv.OpBranchConditional:
		return in.Args[1:3]
	case spirv.OpSwitch:
		labels := []uint32{in.Args[1]}
		for _, c := range im.cases(in) {
			labels = append(labels, c.label)
		}
		return labels
	}
	return nil
}

// orderBlocks makes the blocks that control can reach, and returns their labels, each after its dominators.
func (im *importer) orderBlocks(f *function) (order []int) {
	for work := []int{f.blocks}; len(work) > 0; {
		at := work[len(work)-1]
		work = work[:len(work)-1]
		if im.label = &im.entries[at]; im.label.owner == f.Func {
			continue
		}
		im.label.local = local{owner: f.Func, first: im.newBlock()}
		order = append(order, at)
		for _, id := range slices.Backward(im.successors(&im.source.Instructions[im.terminator(at)])) {
			next := im.place(spirv.ID(id))
			if next <= f.blocks || next >= f.end || im.source.Instructions[next].Op != spirv.OpLabel {
				im.fail("%%%d must be a block of this function, and not its first", id)
			}
			work = append(work, next)
		}
	}
	return order
}

func (im *importer) newBlock() ir.BlockID {
	im.labels = append(im.labels, im.label)
	return im.F.NewBlock()
}

func (im *importer) blockOf(label uint32) ir.BlockID { return im.entry(spirv.ID(label)).first }

func (im *importer) translateBlock(label int) {
	im.label = &im.entries[label]
	im.Block, im.Pos = im.label.first, 0
	end := im.terminator(label)
	for im.at = label + 1; im.at < end; im.at++ {
		in, e := im.current(), &im.entries[im.at]
		if e.local = (local{}); in.Type != 0 {
			e.typ = im.typ(in.Type)
		}
		e.value = im.compute(e, in)
		im.checkResult(e)
		e.owner = im.F
	}
	im.label.last = im.Block
	im.endBlock(im.current())
}

func (im *importer) checkResult(e *entry) {
	if e.typ == nil || e.typ.value == ir.Void || e.limit != unlimited {
		return
	}
	if e.value == ir.None || im.F.Type(e.value) != e.typ.value {
		im.fail("its operands do not give a result of the type %s", e.typ.decl.Name)
	}
}

func (im *importer) endBlock(in *spirv.Instruction) {
	switch in.Op {
	case spirv.OpBranch:
		im.Jump(im.blockOf(in.Args[0]))
	case spirv.OpBranchConditional:
		im.Branch(im.value(in.Args[0]), im.blockOf(in.Args[1]), im.blockOf(in.Args[2]))
		if never := slices.Index(in.Args[3:], 0); never >= 0 { // a weight
			im.F.Blocks[im.blockOf(in.Args[1+never])].Cold = true
		}
	case spirv.OpSwitch:
		cases := im.cases(in)
		slices.SortFunc(cases, func(a, b switchCase) int { return cmp.Compare(a.value, b.value) })
		im.switchOn(im.value(in.Args[0]), cases, in.Args[1])
	case spirv.OpReturn:
		im.Return(ir.None)
	case spirv.OpReturnValue:
		value := im.value(in.Args[0])
		if t := im.function.result; t.isAggregate() {
			im.Copy(im.F.Param(0), value, t.size, im.assumedAlignment(t))
			value = ir.None
		}
		im.Return(value)
	default:
		im.Unreachable()
	}
}

// switchOn takes sorted cases. If they are many, the edges to each label first meet in a block of their own,
// or each phi there would need an operand for each.
func (im *importer) switchOn(selector ir.Value, cases []switchCase, otherwise uint32) {
	const few = 32
	target := im.blockOf
	if len(cases) > few {
		meetings := map[uint32]ir.BlockID{}
		target = func(label uint32) ir.BlockID {
			if meetings[label] == 0 {
				meetings[label] = im.newBlock()
				(&ir.Builder{F: im.F, Block: meetings[label], Pos: im.Pos}).Jump(im.blockOf(label))
			}
			return meetings[label]
		}
	}
	im.dispatch(selector, cases, target(otherwise), target)
}

// dispatch ends the block with a binary search.
func (im *importer) dispatch(selector ir.Value, cases []switchCase, otherwise ir.BlockID, target func(label uint32) ir.BlockID) {
	switch len(cases) {
	case 0:
		im.Jump(otherwise)
	case 1:
		im.Branch(im.OpImm(ir.OpEq, selector, int64(cases[0].value)), target(cases[0].label), otherwise)
	default:
		half, low, high := len(cases)/2, im.newBlock(), im.newBlock()
		im.Branch(im.OpImm(ir.OpULt, selector, int64(cases[half].value)), low, high)
		im.Block = low
		im.dispatch(selector, cases[:half], otherwise, target)
		im.Block = high
		im.dispatch(selector, cases[half:], otherwise, target)
	}
}

func (im *importer) setUnroll(control spirv.LoopControl, params []uint32) {
	header := &im.F.Blocks[im.label.first]
	switch {
	case control&spirv.LoopControlDontUnroll != 0:
		header.Unroll = ir.UnrollNever
	case control&spirv.LoopControlPartialCount != 0: // the last bit of the core that has a parameter
		if control < spirv.LoopControlPartialCount<<1 {
			header.Unroll = ir.Unroll(min(params[len(params)-1], 1<<16))
		}
	case control&spirv.LoopControlUnroll != 0:
		header.Unroll = ir.UnrollFully
	}
}

// phi starts a phi, which gets its operands when all blocks are done. An aggregate passes through a
// second slot, since the old value may still be needed after a predecessor has given the new one.
func (im *importer) phi(e *entry) ir.Value {
	im.phis = append(im.phis, im.at)
	if t := e.typ; t.isAggregate() {
		e.extra = im.temporary(t)
		return im.duplicate(e.extra, t)
	}
	phi := im.F.NewPhi(im.Block, e.typ.value)
	im.F.Instr(phi).Pos = im.Pos
	return phi
}

func (im *importer) fillPhi() {
	f, e, pairs := im.F, &im.entries[im.at], im.current().Args
	block := ir.NoBlock
	if !e.typ.isAggregate() {
		block, im.Pos = f.Instr(e.value).Block, f.Instr(e.value).Pos
	}
	for pair := range slices.Chunk(pairs, 2) {
		from := im.entry(spirv.ID(pair[1]))
		if from.owner != f { // control cannot reach it
			continue
		}
		if from.incoming = pair[0]; e.typ.isAggregate() {
			im.Block = from.last
			im.Copy(e.extra, im.value(pair[0]), e.typ.size, im.assumedAlignment(e.typ))
		}
	}
	if block != ir.NoBlock {
		args := make([]ir.Value, len(f.Blocks[block].Preds))
		for i, pred := range f.Blocks[block].Preds {
			from := im.labels[pred]
			if from.incoming == 0 {
				im.fail("it needs a value for each block that branches here")
			}
			im.Block = from.last
			args[i] = im.value(from.incoming)
		}
		f.SetArgs(e.value, args...)
	}
	for pair := range slices.Chunk(pairs, 2) {
		im.entry(spirv.ID(pair[1])).incoming = 0
	}
}

// operand returns what is known of a value that the current instruction may use.
func (im *importer) operand(id uint32) *entry {
	e := im.entry(spirv.ID(id))
	if e.constant == nil && e.builtIn == 0 && (e.owner != im.F || e.value == ir.None) {
		im.fail("%%%d is not a value that is defined before this use", id)
	}
	return e
}

func (im *importer) typeOf(id uint32) *typ { return im.operand(id).typ }

// value returns an operand's value, or an aggregate's address.
func (im *importer) value(id uint32) ir.Value {
	e := im.operand(id)
	if e.limit != unlimited {
		im.needs64Bits(e.limit.String())
	}
	return im.valueOf(e, id)
}

func (im *importer) valueOf(e *entry, id uint32) ir.Value {
	switch {
	case e.constant != nil:
		return im.materialise(e.constant, e.typ)
	case e.builtIn != 0:
		t, _ := im.variable(e, im.definition(spirv.ID(id)))
		slot := im.temporary(t)
		im.Store(slot, im.workItemValue(e, t), t.align)
		return slot
	}
	return e.value
}

// known returns the bits of a scalar operand, if it is a constant.
func (im *importer) known(id uint32) (uint64, bool) {
	if c := im.operand(id).constant; c != nil && c.base == nil {
		return c.bits, true
	}
	return 0, false
}

// compute translates an instruction within a block, and returns its value if it has one.
func (im *importer) compute(e *entry, in *spirv.Instruction) ir.Value {
	im.flags = im.mathFlags(e)
	switch in.Op {
	case spirv.OpNop, spirv.OpSelectionMerge, spirv.OpLifetimeStart, spirv.OpLifetimeStop, spirv.OpAssumeTrueKHR,
		spirv.OpUntypedPrefetchKHR:
		return ir.None
	case spirv.OpLine, spirv.OpNoLine:
		im.setLine(in)
		return ir.None
	case spirv.OpLoopMerge:
		im.setUnroll(spirv.LoopControl(in.Args[2]), in.Args[3:])
		return ir.None
	case spirv.OpPhi:
		return im.phi(e)
	case spirv.OpUndef:
		return im.materialise(&constant{undef: true}, e.typ)
	case spirv.OpCopyObject, spirv.OpExpectKHR:
		e.extra = im.operand(in.Args[0]).extra
		return im.value(in.Args[0])
	case spirv.OpFunctionCall:
		return im.call(e, in)
	case spirv.OpExtInst, spirv.OpExtInstWithForwardRefsKHR:
		return im.extended(e.typ, in.Args)
	}
	for _, family := range [...]func(*importer, *entry, *spirv.Instruction) (ir.Value, bool){
		(*importer).memory, (*importer).arithmetic, (*importer).comparison, (*importer).conversion,
		(*importer).composite, (*importer).synchronisation, (*importer).group, (*importer).image,
	} {
		if value, ok := family(im, e, in); ok {
			return value
		}
	}
	im.unsupported(in.Op)
	return ir.None
}
