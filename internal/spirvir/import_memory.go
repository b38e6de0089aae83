package spirvir

// This file translates variables, addresses and accesses, and the values of composites.

import (
	"github.com/trefoil-cl/trefoil/internal/clstd"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/spirv"
)

func (im *importer) memory(e *entry, in *spirv.Instruction) (ir.Value, bool) {
	args := in.Args
	switch in.Op {
	case spirv.OpVariable, spirv.OpUntypedVariableKHR:
		t, initialiser := im.variable(e, in)
		slot := im.F.NewSlot(ir.Slot{Name: e.name, Size: t.size, Align: im.alignment(e, t), Decl: t.decl, Pos: im.Pos})
		if initialiser != 0 {
			im.store(slot, im.value(initialiser), t, access{align: t.align})
		}
		return slot, true
	case spirv.OpLoad:
		if from := im.operand(args[0]); from.builtIn != 0 && from.typ.elem == e.typ {
			return im.workItemValue(from, e.typ), true
		}
		how, _ := im.access(im.sized(e.typ), args[1:])
		return im.load(im.value(args[0]), e.typ, how), true
	case spirv.OpStore:
		t := im.sized(im.typeOf(args[1]))
		how, _ := im.access(t, args[2:])
		if c := im.operand(args[1]).constant; c != nil && c.parts == nil && t.isAggregate() {
			im.clear(im.writable(args[0]), im.F.ConstInt(ir.I64, t.size), how)
		} else {
			im.store(im.writable(args[0]), im.value(args[1]), t, how)
		}
	case spirv.OpCopyMemory, spirv.OpCopyMemorySized:
		im.copyMemory(in)
	case spirv.OpAccessChain, spirv.OpInBoundsAccessChain:
		return im.chain(args[0], im.typeOf(args[0]).elem, false, args[1:]), true
	case spirv.OpPtrAccessChain, spirv.OpInBoundsPtrAccessChain:
		t := im.typeOf(args[0]).elem
		if len(args) == 2 && e.typ.elem != nil { // the same type, but in the constants of llvm-spirv 19
			if im.physical32 && t.holdsPointer && t.size != e.typ.elem.size {
				im.needs64Bits(asBytes.String())
			}
			t = e.typ.elem
		}
		return im.chain(args[0], t, true, args[1:]), true
	case spirv.OpUntypedAccessChainKHR, spirv.OpUntypedInBoundsAccessChainKHR:
		return im.chain(args[1], im.typ(spirv.ID(args[0])), false, args[2:]), true
	case spirv.OpUntypedPtrAccessChainKHR, spirv.OpUntypedInBoundsPtrAccessChainKHR:
		return im.chain(args[1], im.typ(spirv.ID(args[0])), true, args[2:]), true
	case spirv.OpPtrDiff:
		size := int64(1) // between untyped pointers it counts bytes
		if t := im.typeOf(args[0]).elem; t != nil {
			size = max(im.sized(t).size, 1)
		}
		bytes := im.Op(ir.OpSub, im.addressOf(im.value(args[0])), im.addressOf(im.value(args[1])))
		return im.Resize(e.typ.value, im.OpImm(ir.OpSDiv, bytes, size), true), true
	case spirv.OpSizeOf:
		return im.F.ConstInt(e.typ.value, im.sized(im.typeOf(args[0]).elem).size), true
	default:
		return ir.None, false
	}
	return ir.None, true
}

func isUntypedChain(op spirv.Op) bool {
	return op == spirv.OpUntypedAccessChainKHR || op == spirv.OpUntypedInBoundsAccessChainKHR ||
		op == spirv.OpUntypedPtrAccessChainKHR || op == spirv.OpUntypedInBoundsPtrAccessChainKHR
}

func (im *importer) addressOf(pointer ir.Value) ir.Value {
	return im.Convert(ir.OpPtrToInt, ir.I64, pointer)
}

func (im *importer) writable(id uint32) ir.Value {
	pointer := im.value(id)
	if im.F.Type(pointer) == ir.Ptr(ir.SpaceConstant) {
		im.fail("UniformConstant memory cannot be written")
	}
	return pointer
}

// access is how memory is read or written.
type access struct {
	align int
	flags ir.Flags
}

func (im *importer) assumedAlignment(t *typ) int {
	if im.hasPacked {
		return 1
	}
	return t.align
}

// access reads a set of memory operands, and returns those that follow it.
func (im *importer) access(t *typ, operands []uint32) (how access, rest []uint32) {
	if how.align = 1; t != nil {
		how.align = im.assumedAlignment(t)
	}
	if len(operands) == 0 {
		return how, nil
	}
	mask, rest := spirv.MemoryAccess(operands[0]), operands[1:]
	if mask&spirv.MemoryAccessVolatile != 0 {
		how.flags = ir.Volatile
	}
	if mask&spirv.MemoryAccessAligned != 0 {
		how.align, rest = im.checkAlignment(uint64(rest[0])), rest[1:]
	}
	if mask >= spirv.MemoryAccessMakePointerAvailable { // operands of other environments follow
		rest = nil
	}
	return how, rest
}

func (im *importer) temporary(t *typ) ir.Value {
	return im.F.NewSlot(ir.Slot{Size: t.size, Align: t.align})
}

// duplicate copies an aggregate to a new slot.
func (im *importer) duplicate(from ir.Value, t *typ) ir.Value {
	return im.load(from, t, access{align: im.assumedAlignment(t)})
}

func (im *importer) load(from ir.Value, t *typ, how access) ir.Value {
	switch {
	case t.isAggregate():
		slot := im.temporary(t)
		im.Flag(im.Copy(slot, from, t.size, min(how.align, t.align)), how.flags)
		return slot
	case t.value.IsBool():
		return im.OpImm(ir.OpNe, im.Flag(im.Load(t.value.WithElem(ir.I8), from, how.align), how.flags), 0)
	}
	return im.Flag(im.Load(t.value, from, how.align), how.flags)
}

func (im *importer) store(to, value ir.Value, t *typ, how access) {
	switch {
	case t.isAggregate():
		im.Flag(im.Copy(to, value, t.size, min(how.align, im.assumedAlignment(t))), how.flags)
	case t.value.IsBool():
		im.Flag(im.Store(to, im.Convert(ir.OpZExt, t.value.WithElem(ir.I8), value), how.align), how.flags)
	default:
		im.Flag(im.Store(to, value, how.align), how.flags)
	}
}

func (im *importer) clear(to, size ir.Value, how access) {
	im.Flag(im.Emit(ir.OpFill, ir.Void, uint64(how.align), to, im.F.Const(ir.I8, 0), size), how.flags)
}

func (im *importer) copyMemory(in *spirv.Instruction) {
	to, from := im.typeOf(in.Args[0]).elem, im.typeOf(in.Args[1]).elem
	var t *typ
	var size ir.Value
	operands := in.Args[2:]
	if in.Op == spirv.OpCopyMemorySized {
		if im.physical32 && (to != nil && to.holdsPointer || from != nil && from.holdsPointer) {
			im.needs64Bits(asBytes.String())
		}
		size, operands = im.widen(operands[0], false), operands[1:]
	} else {
		if t = to; t == nil {
			t = from
		}
		size = im.F.ConstInt(ir.I64, im.sized(t).size)
	}
	how, operands := im.access(t, operands)
	if len(operands) > 0 {
		source, _ := im.access(t, operands)
		how = access{min(how.align, source.align), how.flags | source.flags}
	}
	target, source := im.writable(in.Args[0]), im.value(in.Args[1])
	if im.F.Op(source) == ir.OpGlobal && !im.exact { // LLVM's memset is a copy from constant zeros
		if g := im.F.Global(source); g.ReadOnly && g.Linkage == ir.Internal && g.Init == nil {
			im.clear(target, size, how)
			return
		}
	}
	im.Flag(im.Emit(ir.OpCopy, ir.Void, uint64(how.align), target, source, size), how.flags)
}

// widen returns an integer operand as an i64, and a constant as a constant.
func (im *importer) widen(id uint32, signed bool) ir.Value {
	t := im.typeOf(id).value
	if !t.IsInt() || t.IsVector() {
		im.fail("%%%d must be an integer", id)
	}
	bits, ok := im.known(id)
	if !ok {
		return im.Resize(ir.I64, im.value(id), signed)
	}
	if signed {
		bits = uint64(t.Signed(bits))
	}
	return im.F.Const(ir.I64, bits)
}

// chain follows indices from a pointer to a t. If steps is set, the first counts whole objects.
func (im *importer) chain(base uint32, t *typ, steps bool, indices []uint32) ir.Value {
	pointer, offset := im.value(base), int64(0)
	for i, id := range indices {
		index := im.widen(id, true)
		n, known := im.F.ConstSigned(index)
		switch im.sized(t); {
		case i == 0 && steps:
		case t.op == spirv.OpTypeStruct && known:
			member, at := im.part(t, n)
			t, offset = member, offset+at
			continue
		case t.op == spirv.OpTypeArray || t.op == spirv.OpTypeVector:
			t = t.elem
		default:
			im.fail("%%%d cannot index %s", id, t.decl.Name)
		}
		if known {
			offset += n * t.size
			continue
		}
		if t.size != 1 {
			index = im.Flag(im.OpImm(ir.OpMul, index, t.size), ir.NoSignedWrap)
		}
		pointer = im.Op(ir.OpPtrAdd, pointer, index)
	}
	return im.Offset(pointer, offset)
}

func (im *importer) composite(e *entry, in *spirv.Instruction) (ir.Value, bool) {
	t, args := e.typ, in.Args
	switch in.Op {
	case spirv.OpCompositeConstruct:
		return im.construct(t, args), true
	case spirv.OpCompositeExtract:
		whole, value := im.typeOf(args[0]), im.value(args[0])
		part, offset := im.follow(whole, args[1:])
		switch {
		case !whole.isAggregate():
			return im.Extract(value, int(args[1])), true
		case part.isAggregate():
			return im.Offset(value, offset), true
		}
		return im.load(im.Offset(value, offset), part, access{align: im.assumedAlignment(part)}), true
	case spirv.OpCompositeInsert:
		part, offset := im.follow(t, args[2:])
		if !t.isAggregate() {
			return im.Insert(im.value(args[1]), int(args[2]), im.value(args[0])), true
		}
		slot := im.duplicate(im.value(args[1]), t)
		im.store(im.Offset(slot, offset), im.value(args[0]), part, access{align: im.assumedAlignment(part)})
		return slot, true
	case spirv.OpCopyLogical:
		slot := im.temporary(t)
		im.copyParts(slot, t, im.value(args[0]), im.typeOf(args[0]))
		return slot, true
	case spirv.OpVectorShuffle:
		return im.shuffle(im.value(args[0]), im.value(args[1]), args[2:]), true
	case spirv.OpVectorExtractDynamic:
		if from := im.definition(spirv.ID(args[0])); from.Op == spirv.OpLoad {
			// llvm-spirv 15 writes get_global_size(n) so, and OpenCL C defines that for any n.
			if variable := im.entry(spirv.ID(from.Args[0])); variable.builtIn != 0 {
				return im.workItemLane(variable, t.value, im.resized(clstd.UInt, im.value(args[1]))), true
			}
		}
		vector, index := im.value(args[0]), im.value(args[1])
		value := im.Extract(vector, 0)
		for lane := 1; lane < im.F.Type(vector).Lanes(); lane++ {
			value = im.Select(im.OpImm(ir.OpEq, index, int64(lane)), im.Extract(vector, lane), value)
		}
		return value, true
	case spirv.OpVectorInsertDynamic:
		vector, value, index := im.value(args[0]), im.value(args[1]), im.value(args[2])
		return im.byLane(t.value.Lanes(), func(lane int) ir.Value {
			return im.Select(im.OpImm(ir.OpEq, index, int64(lane)), value, im.Extract(vector, lane))
		}), true
	case spirv.OpSelect:
		condition, x, y := im.value(args[0]), im.value(args[1]), im.value(args[2])
		if t.isAggregate() && im.F.Type(x) != im.F.Type(y) { // one is a constant
			x, y = im.duplicate(x, t), im.duplicate(y, t)
		}
		return im.Select(condition, x, y), true
	}
	return ir.None, false
}

// follow returns the type and offset of the part at the end of a path of literal indices.
func (im *importer) follow(t *typ, path []uint32) (_ *typ, offset int64) {
	if len(path) == 0 {
		im.fail("it needs an index")
	}
	for _, i := range path {
		part, at := im.part(t, int64(i))
		t, offset = part, offset+at
	}
	return t, offset
}

func (im *importer) construct(t *typ, ids []uint32) ir.Value {
	var parts []ir.Value
	for _, id := range ids {
		value := im.value(id)
		if t.isAggregate() {
			parts = append(parts, value)
			continue
		}
		for lane := range im.F.Type(value).Lanes() {
			parts = append(parts, im.Extract(value, lane))
		}
	}
	return im.assemble(t, parts...)
}

// assemble makes a composite of a value for each of its parts.
func (im *importer) assemble(t *typ, parts ...ir.Value) ir.Value {
	if int64(len(parts)) != t.count {
		im.fail("%s has %d parts, not %d", t.decl.Name, t.count, len(parts))
	}
	if !t.isAggregate() {
		return im.Vector(parts...)
	}
	slot := im.temporary(t)
	for i, value := range parts {
		part, offset := t.part(int64(i))
		im.store(im.Offset(slot, offset), value, part, access{align: im.assumedAlignment(part)})
	}
	return slot
}

// copyParts copies between types that have the same parts, though one may be packed.
func (im *importer) copyParts(to ir.Value, t *typ, from ir.Value, u *typ) {
	const mostValues = 1 << 22
	switch {
	case t.count != u.count || t.op != u.op || !im.hasPacked && t.size != u.size:
		im.fail("%s and %s do not have the same parts", t.decl.Name, u.decl.Name)
	case t == u || !im.hasPacked || !t.isAggregate() || t.size == 0:
		im.Copy(to, from, t.size, im.assumedAlignment(t))
	default:
		for i := range t.count {
			if im.F.NumValues() > mostValues {
				im.fail("the object has too many parts to copy one by one")
			}
			toPart, toOffset := t.part(i)
			fromPart, fromOffset := u.part(i)
			im.copyParts(im.Offset(to, toOffset), toPart, im.Offset(from, fromOffset), fromPart)
		}
	}
}

func (im *importer) byLane(count int, lane func(int) ir.Value) ir.Value {
	if count == 1 {
		return lane(0)
	}
	lanes := make([]ir.Value, count)
	for i := range lanes {
		lanes[i] = lane(i)
	}
	return im.Vector(lanes...)
}

func (im *importer) shuffle(x, y ir.Value, components []uint32) ir.Value {
	const anyLane = 0xffffffff
	t, u := im.F.Type(x), im.F.Type(y)
	indices := make([]int16, len(components))
	for i, c := range components {
		if c != anyLane {
			if indices[i] = int16(c); int(c) >= t.Lanes()+u.Lanes() {
				im.fail("the vectors have no component %d", c)
			}
		}
	}
	if t == u {
		return im.Shuffle(x, y, indices)
	}
	return im.byLane(len(indices), func(i int) ir.Value {
		if lane := int(indices[i]); lane >= t.Lanes() {
			return im.Extract(y, lane-t.Lanes())
		}
		return im.Extract(x, int(indices[i]))
	})
}
