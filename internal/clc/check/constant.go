package check

// This file evaluates the constant expressions that are more than a folded scalar: vectors,
// addresses, and parts of constant objects.

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/clc/syntax"
	"github.com/trefoil-cl/trefoil/internal/clc/typed"
	"github.com/trefoil-cl/trefoil/internal/clc/types"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// value is a scalar or vector known at compile time.
type value struct {
	lanes [types.MaxLanes]uint64
	base  *typed.Var // if not nil, the value is the address of base plus lanes[0]
}

func isTrue(t types.Type, bits uint64) bool {
	if t.Kind.IsFloat() {
		return ir.FloatValue(t.IR(), bits) != 0
	}
	return bits != 0
}

// convertBits converts one lane.
func convertBits(from, to types.Type, bits uint64) uint64 {
	if to.Kind == types.Bool {
		if isTrue(from, bits) {
			return 1
		}
		return 0
	}
	if from.IR().IsPtr() {
		from = types.Basic(types.ULong)
	}
	if to.IR().IsPtr() {
		to = types.Basic(types.ULong)
	}
	if op := typed.Conversion(from, to); op != ir.OpInvalid {
		return ir.Eval(op, to.IR(), from.IR(), bits, 0, 0)
	}
	return bits
}

// compareBits evaluates one lane of the comparison e.
func compareBits(e *typed.Expr, x, y uint64) uint64 {
	if e.Flags&typed.Reversed != 0 {
		x, y = y, x
	}
	truth := ir.Eval(e.Instr, ir.Bool, e.X.Type.IR(), x, y, 0)
	if e.Type.IsVector() {
		return -truth & e.Type.IR().Ones()
	}
	return truth
}

// folded returns the scalar x as a Const, if it is constant.
func (c *checker) folded(x *typed.Expr) *typed.Expr {
	if x.Op == typed.Const || !x.Type.IsScalar() {
		return x
	}
	if v, ok := evaluate(x); ok && v.base == nil {
		return c.constant(x.Type, int64(v.lanes[0]), x)
	}
	return x
}

// integerExpr checks an integer constant expression. The result is a Const or Bad.
func (c *checker) integerExpr(e *syntax.Expr) *typed.Expr {
	x := c.folded(c.value(e))
	if x.Op != typed.Bad && (x.Op != typed.Const || !x.Type.IsInteger()) {
		c.errorIn(x, "expression is not an integer constant")
		return c.bad()
	}
	return x
}

func (c *checker) integerConstant(e *syntax.Expr) (n int64, ok bool) {
	x := c.integerExpr(e)
	return x.Int(), x.Op == typed.Const
}

// evaluate returns the value of e, which is no aggregate, if it is constant.
func evaluate(e *typed.Expr) (v value, ok bool) {
	switch e.Op {
	case typed.Const:
		for i := range e.Type.Lanes {
			v.lanes[i] = e.Bits
		}
		return v, true
	case typed.Addr:
		v, ok = locate(e.X)
		return v, ok && (v.base == nil || v.base.Static && v.base.Type.Space() != ir.SpaceLocal)
	case typed.Load:
		return read(e.X)
	case typed.Offset:
		return offsetFrom(e, evaluate)
	case typed.Vector:
		lanes := v.lanes[:0]
		for _, arg := range e.Args {
			part, ok := evaluate(arg)
			if !ok || part.base != nil {
				return v, false
			}
			lanes = append(lanes, part.lanes[:arg.Type.Lanes]...)
		}
		return v, true
	case typed.Not, typed.AndAnd, typed.OrOr, typed.Cond:
		return evaluateChoice(e)
	case typed.Assign: // only hold assigns to what is read-only
		if e.X.Op == typed.Variable {
			return read(e.X)
		}
	case typed.Expect:
		return evaluate(e.X)
	case typed.Convert, typed.Bitcast, typed.Splat, typed.Swizzle, typed.Compute, typed.Compare, typed.Select, typed.Comma:
		return evaluateOperator(e)
	}
	return v, false
}

// offsetFrom evaluates the Offset e, whose pointer start evaluates.
func offsetFrom(e *typed.Expr, start func(*typed.Expr) (value, bool)) (v value, ok bool) {
	n, ok := evaluate(e.Y)
	if !ok || n.base != nil {
		return v, false
	}
	v, ok = start(e.X)
	v.lanes[0] += convertBits(e.Y.Type, types.PtrDiff, n.lanes[0]) * e.Bits
	return v, ok
}

func evaluateChoice(e *typed.Expr) (result value, ok bool) {
	test := func(x *typed.Expr) (truth, ok bool) {
		v, ok := evaluate(x)
		return v.base != nil || isTrue(x.Type, v.lanes[0]), ok
	}
	truth, ok := test(e.X)
	switch {
	case !ok:
	case e.Op == typed.Cond && truth:
		return evaluate(e.Y)
	case e.Op == typed.Cond:
		return evaluate(e.Z)
	case e.Op == typed.Not:
		truth = !truth
	case truth == (e.Op == typed.AndAnd):
		truth, ok = test(e.Y)
	}
	if truth {
		result.lanes[0] = 1
	}
	return result, ok
}

// evaluateOperator evaluates the forms that need all of their operands.
func evaluateOperator(e *typed.Expr) (v value, ok bool) {
	var x, y, z value
	if x, ok = evaluate(e.X); ok && e.Y != nil {
		if y, ok = evaluate(e.Y); ok && e.Z != nil {
			z, ok = evaluate(e.Z)
		}
	}
	switch {
	case !ok || e.Op == typed.Comma:
		return y, ok
	case x.base != nil || y.base != nil:
		return addressOperator(e, x, y)
	case e.Type.Kind == types.Void:
		return v, true
	case e.Op == typed.Bitcast:
		var bytes [types.LargestAlign]byte
		x.store(bytes[:], e.X.Type)
		return load(bytes[:], e.Type), true
	}
	t := e.Type.IR()
	for i := range t.Lanes() {
		switch a, b := x.lanes[i], y.lanes[i]; e.Op {
		case typed.Convert:
			v.lanes[i] = convertBits(e.X.Type, e.Type, a)
		case typed.Splat:
			v.lanes[i] = x.lanes[0]
		case typed.Swizzle:
			v.lanes[i] = x.lanes[max(e.Selected(i), 0)]
		case typed.Compare:
			v.lanes[i] = compareBits(e, a, b)
		case typed.Select:
			v.lanes[i] = ir.Eval(ir.OpSelect, t, ir.Bool, a>>(t.Bits()-1), b, z.lanes[i])
		default:
			if e.Instr >= ir.OpSDiv && e.Instr <= ir.OpURem && b == 0 {
				return v, false
			}
			v.lanes[i] = ir.Eval(e.Instr, t, t, a, b, 0)
		}
	}
	return v, true
}

// addressOperator evaluates the little that can be done with an address before it is known.
func addressOperator(e *typed.Expr, x, y value) (v value, ok bool) {
	switch {
	case e.Op == typed.Convert && e.Type.Kind == types.Bool:
		v.lanes[0] = 1
		return v, true
	case e.Op == typed.Convert:
		return x, e.Type.Size() == 8 && !e.Type.Kind.IsFloat()
	case e.Op == typed.Compare && x.base == y.base:
		v.lanes[0] = compareBits(e, x.lanes[0], y.lanes[0])
		return v, true
	case e.Op != typed.Compute:
	case e.Instr == ir.OpAdd && (x.base == nil || y.base == nil):
		v.base, v.lanes[0] = cmp.Or(x.base, y.base), x.lanes[0]+y.lanes[0]
		return v, true
	case e.Instr == ir.OpSub && (y.base == nil || y.base == x.base):
		if v.lanes[0] = x.lanes[0] - y.lanes[0]; y.base == nil {
			v.base = x.base
		}
		return v, true
	}
	return v, false
}

// locate returns the address of the object e, which may be within a private variable.
func locate(e *typed.Expr) (v value, ok bool) {
	switch e.Op {
	case typed.Variable, typed.Literal:
		v.base = e.Var
		return v, true
	case typed.Member:
		v, ok = locate(e.X)
		v.lanes[0] += e.Bits
	case typed.Deref:
		return locatePointee(e.X)
	}
	return v, ok
}

func locatePointee(e *typed.Expr) (v value, ok bool) {
	switch e.Op {
	case typed.Addr:
		return locate(e.X)
	case typed.Offset:
		return offsetFrom(e, locatePointee)
	}
	return evaluate(e)
}

// contents returns the data that holds the object e and its offset there, if e always has that value.
func contents(e *typed.Expr) (data *typed.Data, offset int64, ok bool) {
	at, ok := locate(e)
	v, offset := at.base, int64(at.lanes[0])
	if !ok || v == nil || v.Data == nil || e.Type.Quals()&types.Volatile != 0 || v.Linkage == ir.Weak {
		return nil, 0, false
	}
	unchanged := v.Type.ReadOnly() || e.Op == typed.Literal
	return v.Data, offset, unchanged && offset >= 0 && offset <= v.Type.Size()-e.Type.Size()
}

// read returns the value of the scalar or vector object e.
func read(e *typed.Expr) (v value, ok bool) {
	if e.Op == typed.Swizzle {
		whole, ok := read(e.X)
		for i := range int(e.Type.Lanes) {
			v.lanes[i] = whole.lanes[max(e.Selected(i), 0)]
		}
		return v, ok
	}
	data, offset, ok := contents(e)
	if !ok || e.Type.IsAggregate() {
		return v, false
	}
	if relocs := relocsWithin(data, offset, e.Type.Size()); len(relocs) > 0 {
		v.base, v.lanes[0] = relocs[0].Target, uint64(relocs[0].Addend)
		return v, relocs[0].Offset == offset && e.Type.Kind == types.Pointer
	}
	var bytes [types.LargestAlign]byte
	copy(bytes[:], data.Bytes[min(offset, int64(len(data.Bytes))):])
	return load(bytes[:], e.Type), true
}

const pointerSize = 8

// relocsWithin returns the addresses that overlap size bytes at offset.
func relocsWithin(data *typed.Data, offset, size int64) []typed.Reloc {
	byOffset := func(r typed.Reloc, offset int64) int { return cmp.Compare(r.Offset, offset) }
	first, _ := slices.BinarySearchFunc(data.Relocs, offset-pointerSize+1, byOffset)
	end, _ := slices.BinarySearchFunc(data.Relocs, offset+size, byOffset)
	return data.Relocs[first:max(first, end)]
}

func load(bytes []byte, t types.Type) (v value) {
	size := int(t.Lane().Size())
	for i := range int(t.Lanes) {
		var lane [8]byte
		copy(lane[:size], bytes[i*size:])
		v.lanes[i] = binary.LittleEndian.Uint64(lane[:])
	}
	return v
}

func (v *value) store(bytes []byte, t types.Type) {
	size := int(t.Lane().Size())
	for i := range int(t.Lanes) {
		var lane [8]byte
		binary.LittleEndian.PutUint64(lane[:], v.lanes[i])
		copy(bytes[i*size:], lane[:size])
	}
}

// known is the value of a constant initialiser: a scalar or vector, or a part of another object.
type known struct {
	value
	from   *typed.Data
	offset int64
}

// knownValue takes nil for zeros.
func knownValue(x *typed.Expr) (k known, ok bool) {
	switch {
	case x == nil:
		ok = true
	case !x.Type.IsAggregate():
		k.value, ok = evaluate(x)
	case x.Op == typed.Load:
		k.from, k.offset, ok = contents(x.X)
	}
	return k, ok
}

// constantData returns the size bytes that some initialisers make, or else the first that is not constant.
func constantData(inits []typed.Init, size int64) (_ *typed.Data, culprit *typed.Expr) {
	var data typed.Data
	var makers []int // the initialiser of each address
	ordered, end := true, int64(0)
	for i, init := range inits {
		x := init.Value
		v, ok := knownValue(x)
		if !ok {
			return nil, x
		}
		if data.Bytes == nil && size > 0 {
			data.Bytes = make([]byte, size)
		}
		from, offset := v.from, v.offset
		bytes := data.Bytes[init.Offset:][:init.Size]
		clear(bytes)
		switch {
		case from != nil:
			copy(bytes, from.Bytes[min(offset, int64(len(from.Bytes))):])
			for _, r := range relocsWithin(from, offset, init.Size) {
				data.Relocs = append(data.Relocs, typed.Reloc{Offset: r.Offset - offset + init.Offset, Target: r.Target, Addend: r.Addend})
			}
		case v.base != nil:
			data.Relocs = append(data.Relocs, typed.Reloc{Offset: init.Offset, Target: v.base, Addend: int64(v.lanes[0])})
		case x != nil:
			v.store(bytes, x.Type)
		}
		for len(makers) < len(data.Relocs) {
			makers = append(makers, i)
		}
		ordered, end = ordered && init.Offset >= end, init.Offset+init.Size
	}
	if !ordered && makers != nil {
		data.Relocs = survivors(data.Relocs, makers, inits, size)
	}
	return &typed.Data{Bytes: data.Bytes, Relocs: data.Relocs}, nil
}

// survivors returns, in the order of their offsets, the addresses that no later initialiser overlaps.
func survivors(relocs []typed.Reloc, makers []int, inits []typed.Init, size int64) (kept []typed.Reloc) {
	written, last := make([]bool, size), len(relocs)-1
	for i, init := range slices.Backward(inits) {
		for ; last >= 0 && makers[last] == i; last-- {
			if r := relocs[last]; !slices.Contains(written[max(r.Offset, 0):min(r.Offset+pointerSize, size)], true) {
				kept = append(kept, r)
			}
		}
		for at := range init.Size {
			written[init.Offset+at] = true
		}
	}
	slices.SortFunc(kept, func(a, b typed.Reloc) int { return cmp.Compare(a.Offset, b.Offset) })
	return kept
}
