package spirvir

// This file writes addresses and accesses. The IR counts in bytes. An offset that is plainly a
// multiple of an element's size is written as an index, which is what drivers optimise best.

import (
	"bytes"
	"math/bits"

	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/spirv"
)

// longestCopiedFill is the most bytes that are filled by a copy from a constant, and not by a loop.
const longestCopiedFill = 256

// scaled splits an offset into an index and a constant factor.
func (e *funcExporter) scaled(offset ir.Value) (index ir.Value, factor int64) {
	if op := e.f.Op(offset); (op == ir.OpMul || op == ir.OpShl) && e.f.Type(offset) == ir.I64 {
		if n, known := e.f.ConstSigned(e.f.Arg(offset, 1)); known && op == ir.OpMul {
			return e.f.Arg(offset, 0), n
		} else if known {
			return e.f.Arg(offset, 0), 1 << (n & 63)
		}
	}
	return offset, 1
}

// findOffsets marks the products that only addresses use.
func (e *funcExporter) findOffsets() {
	f := e.f
	e.onlyOffset = make([]bool, f.NumValues())
	for b := range f.Blocks {
		for _, v := range f.Blocks[b].Values {
			index, _ := e.scaled(v)
			e.onlyOffset[v] = index != v
		}
	}
	for b := range f.Blocks {
		for _, v := range f.Blocks[b].Values {
			if f.Op(v) != ir.OpPtrAdd {
				for _, arg := range f.Args(v) {
					e.onlyOffset[arg] = false
				}
			}
		}
	}
}

// pointing returns the pointer p as one to elem.
func (e *funcExporter) pointing(p outValue, elem *outType) outValue {
	if p.t.elem == elem {
		return p
	}
	return e.emit(spirv.OpBitcast, e.pointerTo(elem, p.t.class), p.id)
}

// address returns a value that must be a pointer.
func (e *funcExporter) address(v ir.Value) outValue {
	p := e.value(v)
	if p.t.op != spirv.OpTypePointer {
		e.fail("an image is used as a pointer")
	}
	return p
}

func (e *funcExporter) memory(v ir.Value) outValue {
	in, args := e.f.Instr(v), e.f.Args(v)
	p := e.address(args[0])
	access := []uint32{uint32(spirv.MemoryAccessAligned), uint32(max(in.Aux, 1))}
	if in.Flags&ir.Volatile != 0 {
		access[0] |= uint32(spirv.MemoryAccessVolatile)
	}
	switch in.Op {
	case ir.OpPtrAdd:
		return e.offset(p, args[1])
	case ir.OpSpaceCast:
		return e.castSpace(p, e.classOf(in.Type.Space))
	case ir.OpInSpace:
		cast := e.castChecked(p, ir.Space(in.Aux))
		address := func(p outValue) uint32 { return e.emit(spirv.OpConvertPtrToU, e.typeOf(ir.I64), p.id).id }
		return e.emit(spirv.OpINotEqual, e.typeOf(ir.Bool), address(cast), address(e.null(cast.t)))
	case ir.OpLoad:
		t := p.t.elem
		if e.isEvent[v] {
			t = e.eventType()
		} else if fits := in.Type.IsPtr() && t.op == spirv.OpTypePointer && t.class == e.classOf(in.Type.Space); !fits && !t.isImageOrSampler() {
			t = e.typeOf(in.Type)
		}
		return e.emit(spirv.OpLoad, t, e.pointing(p, t).id, access[0], access[1])
	case ir.OpStore:
		if t := p.t.elem; t.isImageOrSampler() {
			return e.emit(spirv.OpStore, nil, p.id, e.as(args[1], t), access[0], access[1])
		}
		x := e.value(args[1])
		if x.t.isImageOrSampler() {
			e.fail("an image or sampler cannot be kept in memory")
		}
		return e.emit(spirv.OpStore, nil, e.pointing(p, x.t).id, x.id, access[0], access[1])
	case ir.OpCopy:
		e.copyBytes(p, e.address(args[1]), args[2], access)
	default:
		e.fill(p, args[1], args[2], access)
	}
	return outValue{}
}

// offset adds bytes to a pointer. The chain is not InBounds, since a sum may be split in any order.
func (e *funcExporter) offset(p outValue, offset ir.Value) outValue {
	index, factor := e.scaled(offset)
	if n, known := e.f.ConstSigned(offset); known {
		index, factor = ir.None, n
	}
	unit := p.t.elem
	for factor%unit.size != 0 && unit.op == spirv.OpTypeArray {
		unit = unit.elem
	}
	if factor%unit.size != 0 || unit.op == spirv.OpTypeEvent {
		if unit = e.stored(ir.I32); factor%unit.size != 0 {
			unit = e.stored(ir.I8)
		}
	}
	var steps uint32
	switch count := uint64(factor / unit.size); {
	case index == ir.None:
		steps = e.constant(ir.I64, count).id
	case count == 1:
		steps = e.id(index)
	default:
		steps = e.emit(spirv.OpIMul, e.typeOf(ir.I64), e.id(index), e.constant(ir.I64, count).id).id
		e.qualify(steps, e.f.Instr(offset))
	}
	p = e.pointing(p, unit)
	return e.emit(spirv.OpPtrAccessChain, p.t, p.id, steps)
}

func (e *funcExporter) castSpace(p outValue, to spirv.StorageClass) outValue {
	const generic, constant = spirv.StorageClassGeneric, spirv.StorageClassUniformConstant
	switch from, t := p.t.class, e.pointerTo(p.t.elem, to); {
	case from == to:
		return p
	case to == generic && from != constant:
		return e.emit(spirv.OpPtrCastToGeneric, t, p.id)
	case from == generic && to != constant:
		return e.emit(spirv.OpGenericCastToPtr, t, p.id)
	default:
		return e.emit(spirv.OpConvertUToPtr, t, e.emit(spirv.OpConvertPtrToU, e.typeOf(ir.I64), p.id).id)
	}
}

// castChecked gives a generic pointer as one into a space, or null if it points elsewhere.
func (e *funcExporter) castChecked(p outValue, space ir.Space) outValue {
	t := e.typeOf(ir.Ptr(space))
	return e.emit(spirv.OpGenericCastToPtrExplicit, t, e.pointing(p, t.elem).id, uint32(t.class))
}

func (e *funcExporter) copyBytes(to, from outValue, size ir.Value, access []uint32) {
	if !e.f.IsConst(size, 0) {
		unit := e.stored(ir.I8)
		e.emit(spirv.OpCopyMemorySized, nil, e.pointing(to, unit).id, e.pointing(from, unit).id, e.id(size), access[0], access[1])
	}
}

// fill stands in for the instruction that SPIR-V lacks.
func (e *funcExporter) fill(to outValue, value, size ir.Value, access []uint32) {
	filler, knownFiller := e.f.ConstBits(value)
	if n, _ := e.f.ConstSigned(size); n > 0 && knownFiller && filler == 0 && e.Exact { // other drivers store each byte
		zeros := e.null(e.arrayOf(e.stored(ir.I8), n))
		e.emit(spirv.OpStore, nil, e.pointing(to, zeros.t).id, zeros.id, access[0], access[1])
		return
	}
	if n, known := e.f.ConstBits(size); known && knownFiller && n <= longestCopiedFill {
		access[1] = min(access[1], 16)
		e.copyBytes(to, e.use(e.variable(e.filler(byte(filler)))), size, access)
		return
	}
	word, item, count := e.typeOf(ir.I64), e.value(value), e.id(size)
	if n, known := e.f.ConstBits(size); known && knownFiller {
		width := 1 << bits.TrailingZeros64(n|uint64(access[1])|8)
		item, count = e.constant(ir.Int(8*width), filler*0x0101010101010101), e.constant(ir.I64, n/uint64(width)).id
	}
	to = e.pointing(to, item.t)
	before, test, body, after, i, next := e.label, e.newID(), e.newID(), e.newID(), e.newID(), e.newID()
	e.emit(spirv.OpBranch, nil, test)
	e.begin(test)
	e.code.add(spirv.OpPhi, word.id, i, e.constant(ir.I64, 0).id, before, next, body)
	e.emit(spirv.OpBranchConditional, nil, e.emit(spirv.OpULessThan, e.typeOf(ir.Bool), i, count).id, body, after)
	e.begin(body)
	e.emit(spirv.OpStore, nil, e.emit(spirv.OpPtrAccessChain, to.t, to.id, i).id, item.id, access[0], uint32(item.t.size))
	e.code.add(spirv.OpIAdd, word.id, next, i, e.constant(ir.I64, 1).id)
	e.emit(spirv.OpBranch, nil, test)
	e.begin(after)
}

// filler returns the constant that short fills with that byte are copied from.
func (x *exporter) filler(value byte) *ir.Global {
	if x.fillers[value] == nil {
		x.fillers[value] = &ir.Global{
			Space: ir.SpaceConstant, Linkage: ir.Internal, ReadOnly: true,
			Size: longestCopiedFill, Align: 16, Init: bytes.Repeat([]byte{value}, longestCopiedFill),
		}
	}
	return x.fillers[value]
}
