package spirvir

// This file writes constants, and the variables outside functions with their initialisers.

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/spirv"
)

// constant returns the number or truth value with those bits in every lane.
func (x *exporter) constant(t ir.Type, bits uint64) outValue {
	out := x.typeOf(t)
	switch bits &= t.Ones(); {
	case t.IsVector():
		lanes := slices.Repeat([]uint32{x.constant(t.Elem(), bits).id}, t.Lanes())
		return outValue{x.declare(spirv.OpConstantComposite, out.id, lanes...), out}
	case t.IsBool() && bits == 0:
		return outValue{x.declare(spirv.OpConstantFalse, out.id), out}
	case t.IsBool():
		return outValue{x.declare(spirv.OpConstantTrue, out.id), out}
	case t.Bits() == 64:
		return outValue{x.declare(spirv.OpConstant, out.id, uint32(bits), uint32(bits>>32)), out}
	}
	return outValue{x.declare(spirv.OpConstant, out.id, uint32(bits)), out}
}

// word returns the id of a 32-bit constant.
func (x *exporter) word(n uint32) uint32 { return x.constant(ir.I32, uint64(n)).id }

func (x *exporter) null(t *outType) outValue {
	return outValue{x.declare(spirv.OpConstantNull, t.id), t}
}

// variable returns the address of a global. Those that it points to are written first, since an
// initialiser cannot refer forward.
func (x *exporter) variable(root *ir.Global) outValue {
	if v, ok := x.variables[root]; ok {
		return v
	}
	type visit struct {
		g    *ir.Global
		next int
	}
	pos := x.pos
	x.variables[root] = outValue{}
	for path := []visit{{root, 0}}; len(path) > 0; {
		top := &path[len(path)-1]
		if x.pos = top.g.Pos; top.next == len(top.g.Relocs) {
			x.variables[top.g], path = x.defineVariable(top.g), path[:len(path)-1]
			continue
		}
		target := top.g.Relocs[top.next].Target
		top.next++
		if v, seen := x.variables[target]; !seen {
			x.variables[target], path = outValue{}, append(path, visit{target, 0})
		} else if v.id == 0 {
			x.fail("the initialiser of '%s' leads back to its own address; set the pointer in a kernel", target.Name)
		}
	}
	x.pos = pos
	return x.variables[root]
}

func (x *exporter) defineVariable(g *ir.Global) outValue {
	t := x.objectType(g.Decl, g.Size, g.Align)
	misplaced := func(r ir.Reloc) bool { return !t.hasPointerAt(r.Offset) }
	if t.longest > mostExportedParts && len(g.Init) > 0 || slices.ContainsFunc(g.Relocs, misplaced) {
		t = x.piecewiseType(g)
	}
	pointer := x.pointerTo(t, x.classOf(g.Space))
	args := []uint32{uint32(pointer.class)}
	if !g.Imported && g.Space != ir.SpaceLocal {
		args = append(args, x.initialiser(g, t, 0))
	}
	id := x.newID()
	x.addLine(&x.globals, g.Pos)
	x.globals.add(spirv.OpVariable, pointer.id, id, args...)
	for _, r := range g.Relocs {
		x.targets[id] = append(x.targets[id], x.variables[r.Target])
	}
	x.name(id, g.Name)
	x.decorate(id, spirv.DecorationAlignment, uint32(max(int64(g.Align), t.align)))
	if g.ReadOnly {
		x.decorate(id, spirv.DecorationConstant)
	}
	x.link(id, g.Name, g.Linkage, !g.Imported)
	return outValue{id, pointer}
}

func (t *outType) hasPointerAt(offset int64) bool {
	switch {
	case offset >= t.size:
		return false
	case t.op == spirv.OpTypeArray:
		return t.elem.hasPointerAt(offset % t.elem.size)
	case t.op == spirv.OpTypeStruct:
		after, _ := slices.BinarySearchFunc(t.members, offset+1, func(m outMember, at int64) int { return cmp.Compare(m.offset, at) })
		return t.members[after-1].t.hasPointerAt(offset - t.members[after-1].offset)
	}
	return t.op == spirv.OpTypePointer && offset == 0
}

// piecewiseType returns a struct of pointers and runs of words, for a variable whose own type cannot
// hold its initialiser: it is too long for one instruction, or has an address in a union or integer.
func (x *exporter) piecewiseType(g *ir.Global) *outType {
	var members []outMember
	var end int64
	add := func(t *outType) { members, end = append(members, outMember{offset: end, t: t}), end+t.size }
	fillTo := func(offset int64) {
		for end < offset {
			size := offset - end
			if end < int64(len(g.Init)) {
				size = min(size, mostExportedParts&^7)
			}
			add(x.words(size, end|int64(g.Align)))
		}
	}
	for _, r := range g.Relocs {
		fillTo(r.Offset)
		add(x.typeOf(ir.Ptr(r.Target.Space)))
	}
	fillTo(g.Size)
	return x.structOf(members, g.Size)
}

// initialiser returns the constant for the part of g that has type t and starts at offset.
func (x *exporter) initialiser(g *ir.Global, t *outType, offset int64) uint32 {
	end := int64(len(g.Init))
	data := g.Init[min(offset, end):min(offset+t.size, end)]
	next, _ := slices.BinarySearchFunc(g.Relocs, offset, func(r ir.Reloc, at int64) int { return cmp.Compare(r.Offset, at) })
	relocated := next < len(g.Relocs) && g.Relocs[next].Offset < offset+t.size
	var parts []uint32
	switch scalar := t.op == spirv.OpTypeInt || t.op == spirv.OpTypeFloat; {
	case relocated && t.op == spirv.OpTypePointer:
		return x.relocation(g.Relocs[next], t)
	case !scalar && !relocated && !slices.ContainsFunc(data, func(b byte) bool { return b != 0 }):
		return x.null(t).id
	case t.op == spirv.OpTypeStruct:
		for _, m := range t.members {
			parts = append(parts, x.initialiser(g, m.t, offset+m.offset))
		}
	case t.op == spirv.OpTypeArray:
		if t.size/t.elem.size > mostExportedParts {
			x.fail("'%s' has an array of more than %d elements with addresses in it", g.Name, mostExportedParts)
		}
		for at := int64(0); at < t.size; at += t.elem.size {
			parts = append(parts, x.initialiser(g, t.elem, offset+at))
		}
	case t.op == spirv.OpTypeVector:
		for lane := range t.value.Lanes() {
			parts = append(parts, x.initialiser(g, x.stored(t.value.Elem()), offset+int64(lane*t.value.ElemSize())))
		}
	default:
		var padded [8]byte
		copy(padded[:], data)
		bits := binary.LittleEndian.Uint64(padded[:])
		if scalar {
			return x.constant(t.value, bits).id
		}
		return x.constantOp(spirv.OpConvertUToPtr, t, x.constant(ir.I64, bits).id).id
	}
	if !slices.ContainsFunc(parts, func(id uint32) bool { return x.computed[id] }) {
		return x.declare(spirv.OpConstantComposite, t.id, parts...)
	}
	id := x.declare(spirv.OpSpecConstantComposite, t.id, parts...)
	x.computed[id] = true
	return id
}

func (x *exporter) constantOp(op spirv.Op, t *outType, args ...uint32) outValue {
	id := x.declare(spirv.OpSpecConstantOp, t.id, append([]uint32{uint32(op)}, args...)...)
	x.computed[id] = true
	return outValue{id, t}
}

// relocation returns an address as a constant of the pointer type t.
func (x *exporter) relocation(r ir.Reloc, t *outType) uint32 {
	p := x.variables[r.Target]
	pointAt := func(elem *outType) {
		if p.t.elem != elem {
			p = x.constantOp(spirv.OpBitcast, x.pointerTo(elem, p.t.class), p.id)
		}
	}
	if r.Addend != 0 {
		pointAt(x.stored(ir.I8))
		p = x.constantOp(spirv.OpPtrAccessChain, p.t, p.id, x.constant(ir.I64, uint64(r.Addend)).id)
	}
	switch pointAt(t.elem); {
	case p.t == t:
	case t.class == spirv.StorageClassGeneric && r.Target.Space != ir.SpaceConstant:
		p = x.constantOp(spirv.OpPtrCastToGeneric, t, p.id)
	default:
		p = x.constantOp(spirv.OpConvertUToPtr, t, x.constantOp(spirv.OpConvertPtrToU, x.typeOf(ir.I64), p.id).id)
	}
	return p.id
}

// input returns the address of a built-in variable.
func (x *exporter) input(which spirv.BuiltIn, t ir.Type) outValue {
	v, ok := x.inputs[which]
	if !ok {
		v.t = x.pointerTo(x.typeOf(t), spirv.StorageClassInput)
		v.id = x.newID()
		x.globals.add(spirv.OpVariable, v.t.id, v.id, uint32(spirv.StorageClassInput))
		x.name(v.id, "__spirv_BuiltIn"+which.String())
		x.decorate(v.id, spirv.DecorationBuiltIn, uint32(which))
		x.decorate(v.id, spirv.DecorationConstant)
		x.inputs[which] = v
	}
	return v
}
