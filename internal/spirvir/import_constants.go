package spirvir

// This file works out constants, specialised or not.

import (
	"encoding/binary"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/spirv/grammar"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
	"github.com/trefoil-cl/trefoil/spirv"
)

// Limits on all the constants of a module that are not null. They share their parts, so a small
// module can describe huge ones.
const (
	maxConstantBytes = 128 << 20
	maxConstantParts = 1 << 24 // that are written out or copied
	partsPerAddress  = 8       // for the room that one takes
)

func (im *importer) spendParts(n int64) {
	if im.constantParts += n; im.constantParts > maxConstantParts {
		im.fail("constants exceed the limit of %d parts in a module", maxConstantParts)
	}
}

// constant is a value that is known before the program runs. The zero constant is null in every type.
type constant struct {
	bits  uint64      // of a scalar
	base  *ir.Global  // if not nil, a scalar is this address plus bits
	parts []*constant // of a composite that is not null
	undef bool

	home *ir.Global // of an aggregate, once a function has needed it in memory
}

func (c *constant) part(i int) *constant {
	if c.parts == nil {
		return &constant{undef: c.undef}
	}
	return c.parts[i]
}

func (im *importer) constant(id uint32) (*constant, *typ) {
	e := im.entry(spirv.ID(id))
	if e.constant == nil {
		im.fail("%%%d must be a constant that has been declared", id)
	}
	return e.constant, e.typ
}

// number returns the value of an integer constant.
func (im *importer) number(id uint32) uint64 {
	c, t := im.constant(id)
	if t.op != spirv.OpTypeInt || c.base != nil {
		im.fail("%%%d must be an integer constant", id)
	}
	return c.bits
}

func (im *importer) declareConstant(e *entry, in *spirv.Instruction) *constant {
	t := e.typ
	switch in.Op {
	case spirv.OpUndef:
		return &constant{undef: true}
	case spirv.OpConstantNull:
		return &constant{}
	case spirv.OpConstantFalse, spirv.OpSpecConstantFalse:
		return &constant{bits: min(im.specialise(e, 0), 1)}
	case spirv.OpConstantTrue, spirv.OpSpecConstantTrue:
		return &constant{bits: min(im.specialise(e, 1), 1)}
	case spirv.OpConstant, spirv.OpSpecConstant:
		return &constant{bits: im.specialise(e, literal(in.Args)) & t.value.Ones()}
	case spirv.OpConstantSampler:
		sampler := choose(im, samplerAddressings[:], grammar.SamplerAddressingMode, in.Args[0]) |
			choose(im, samplerFilters[:], grammar.SamplerFilterMode, in.Args[2])
		if in.Args[1] != 0 {
			sampler |= abi.SamplerNormalized
		}
		return &constant{bits: uint64(sampler)}
	case spirv.OpConstantComposite, spirv.OpSpecConstantComposite:
		if int64(len(in.Args)) != t.count {
			im.fail("%s has %d parts, not %d", t.decl.Name, t.count, len(in.Args))
		}
		c := &constant{parts: make([]*constant, len(in.Args))}
		for i, id := range in.Args {
			want, _ := t.part(int64(i))
			c.parts[i] = im.constantOfType(id, want)
		}
		return c
	case spirv.OpSpecConstantOp:
		return im.operate(e, &spirv.Instruction{Op: spirv.Op(in.Args[0]), Type: in.Type, Result: in.Result, Args: in.Args[1:]})
	}
	im.unsupported(in.Op)
	return nil
}

func (im *importer) constantOfType(id uint32, want *typ) *constant {
	c, t := im.constant(id)
	if limit := im.entry(spirv.ID(id)).limit; limit != unlimited {
		im.needs64Bits(limit.String())
	}
	if t != want && (t.isAggregate() || t.value != want.value) {
		im.fail("%%%d must have the type %s, not %s", id, want.decl.Name, t.decl.Name)
	}
	return c
}

// literal reads a number of one or two words.
func literal(words []uint32) uint64 {
	if len(words) > 1 {
		return uint64(words[0]) | uint64(words[1])<<32
	}
	return uint64(words[0])
}

// specialise returns the bits that the user gave for a constant, or else its own.
func (im *importer) specialise(e *entry, bits uint64) uint64 {
	id, ok := e.decoration(spirv.DecorationSpecId)
	if !ok {
		return bits
	}
	given, ok := im.specialised[id[0]]
	if !ok {
		return bits
	}
	if int64(len(given)) != e.typ.size {
		im.fail("specialisation constant %d takes %d bytes, and was given %d", id[0], e.typ.size, len(given))
	}
	var word [8]byte
	copy(word[:], given)
	return binary.LittleEndian.Uint64(word[:])
}

// operate gives the value of an OpSpecConstantOp. But for composites, it translates the operation as
// in a function and runs the result.
func (im *importer) operate(e *entry, in *spirv.Instruction) *constant {
	switch {
	case in.Op == spirv.OpCompositeExtract:
		c, t := im.constant(in.Args[0])
		for _, i := range in.Args[1:] {
			t, _ = im.part(t, int64(i))
			c = c.part(int(i))
		}
		return c
	case in.Op == spirv.OpCompositeInsert:
		c, t := im.constant(in.Args[1])
		return im.withPart(c, t, in.Args[2:], in.Args[0])
	case in.Op == spirv.OpSelect && e.typ.isAggregate():
		if condition, _ := im.constant(in.Args[0]); condition.bits != 0 {
			return im.constantOfType(in.Args[1], e.typ)
		}
		return im.constantOfType(in.Args[2], e.typ)
	}
	f := &ir.Func{}
	im.body = body{Builder: ir.Builder{F: f, Block: f.NewBlock(), Pos: im.Pos}}
	result := im.compute(e, in)
	if result == ir.None {
		im.fail("%v does not give a constant", in.Op)
	}
	values := make([][]constant, f.NumValues())
	for v := ir.Value(1); int(v) < len(values); v++ {
		values[v] = im.fold(v, values)
	}
	lanes := values[result]
	if len(lanes) == 1 {
		return &lanes[0]
	}
	c := &constant{}
	for i := range lanes {
		c.parts = append(c.parts, &lanes[i])
	}
	return c
}

// withPart returns c with the constant id at the end of a path.
func (im *importer) withPart(c *constant, t *typ, path []uint32, id uint32) *constant {
	if len(path) == 0 {
		return im.constantOfType(id, t)
	}
	inner, _ := im.part(t, int64(path[0]))
	const mostParts = 1 << 16 // as OpConstantComposite can have
	if t.count > mostParts {
		im.fail("a constant that is not null may have at most %d parts", mostParts)
	}
	im.spendParts(t.count)
	parts := slices.Clone(c.parts)
	if parts == nil {
		parts = slices.Repeat([]*constant{c.part(0)}, int(t.count))
	}
	parts[path[0]] = im.withPart(parts[path[0]], inner, path[1:], id)
	return &constant{parts: parts}
}

// fold gives the lanes of v from those of the values before it.
func (im *importer) fold(v ir.Value, values [][]constant) []constant {
	f := im.F
	in, args := f.Instr(v), f.Args(v)
	arg := func(i, lane int) constant {
		if i >= len(args) {
			return constant{}
		}
		return values[args[i]][min(lane, len(values[args[i]])-1)]
	}
	bitsOf := func(c constant) uint64 {
		if c.base != nil {
			im.unsupported("this operation on an address in a constant")
		}
		return c.bits
	}
	lanes := make([]constant, in.Type.Lanes())
	if in.Op == ir.OpBitcast {
		from, to := make([]uint64, len(values[args[0]])), make([]uint64, len(lanes))
		for i := range from {
			from[i] = bitsOf(arg(0, i))
		}
		ir.EvalBitcast(in.Type, f.Type(args[0]), to, from)
		for i := range lanes {
			lanes[i].bits = to[i]
		}
		return lanes
	}
	for i := range lanes {
		switch lane := &lanes[i]; in.Op {
		case ir.OpConst, ir.OpUndef:
			lane.bits = in.Aux
		case ir.OpGlobal:
			lane.base = f.Global(v)
		case ir.OpSplat, ir.OpSpaceCast, ir.OpPtrToInt, ir.OpIntToPtr:
			*lane = arg(0, i)
		case ir.OpVector:
			*lane = arg(i, 0)
		case ir.OpExtract:
			*lane = arg(0, int(in.Aux))
		case ir.OpShuffle:
			index, count := int(f.Indices(v)[i]), len(values[args[0]])
			*lane = arg(index/count, index%count)
		case ir.OpSelect:
			*lane = arg(2-int(arg(0, i).bits&1), i)
		case ir.OpPtrAdd, ir.OpAdd:
			*lane = constant{bits: (arg(0, i).bits + bitsOf(arg(1, i))) & in.Type.Ones(), base: arg(0, i).base}
		default:
			if !in.Op.LaneWise() {
				im.unsupported("this operation in a constant")
			}
			lane.bits = ir.Eval(in.Op, in.Type.Elem(), f.Type(args[0]).Elem(), bitsOf(arg(0, i)), bitsOf(arg(1, i)), bitsOf(arg(2, i)))
		}
	}
	return lanes
}

// materialise gives a constant's value at the builder's place, or an aggregate's address.
func (im *importer) materialise(c *constant, t *typ) ir.Value {
	f := im.F
	switch {
	case t.isAggregate() && c.undef:
		return im.temporary(t)
	case t.isAggregate():
		if c.home == nil {
			c.home = &ir.Global{
				Name: im.privateName("", "constant", spirv.ID(len(im.module.Globals))), Space: ir.SpaceConstant,
				Linkage: ir.Internal, Size: t.size, Align: t.align, ReadOnly: true, Decl: t.decl,
			}
			im.initialise(c.home, c, t)
			im.module.Globals = append(im.module.Globals, c.home)
		}
		return f.GlobalAddr(c.home)
	case t.value == ir.Void:
		im.fail("there are no values of the type %s", t.decl.Name)
	case c.undef:
		return f.Undef(t.value)
	case c.parts != nil:
		lanes := make([]ir.Value, len(c.parts))
		for i, part := range c.parts {
			lanes[i] = im.materialise(part, t.elem)
		}
		if slices.Min(lanes) == slices.Max(lanes) {
			return im.Splat(lanes[0], len(lanes))
		}
		return im.Vector(lanes...)
	case c.base != nil:
		address := im.Offset(f.GlobalAddr(c.base), int64(c.bits))
		if t.value.IsPtr() {
			return im.Convert(ir.OpSpaceCast, t.value, address)
		}
		return im.Convert(ir.OpPtrToInt, t.value, address)
	case t.value.IsPtr() && c.bits != 0:
		return im.Convert(ir.OpIntToPtr, t.value, f.Const(ir.I64, c.bits))
	}
	return f.Const(t.value, c.bits)
}
