package widen

// An address is taken apart into root + Σ factor×term + offset, to see how it moves from lane to
// lane. Where the object is known to be small, the sum is computed in 32 bits: for a lane that
// makes a valid access that gives the right result whatever the terms were extended from. So an
// int or uint index stays strided, and a gather needs only 32-bit indices.

import "github.com/trefoil-cl/trefoil/internal/ir"

const (
	maxTerms = 4
	// An offset, and a stride across the widest vector, stay within the margin that abi.SmallObjectLimit leaves below 2^31.
	maxOffset, maxStride = 1 << 20, 1 << 19
)

type term struct {
	value  ir.Value // an i64; or in a narrow address, an i32
	factor int64
}

// base is an address without its constant part. Equal bases are equal in every lane.
type base struct {
	root   ir.Value
	terms  [maxTerms]term
	count  int
	narrow bool // the sum is taken modulo 2^32, and sign-extended
}

type address struct {
	base
	offset int64
	shape  shape
}

func (a *analysis) address(ptr ir.Value) address {
	f := a.f
	var steps [maxTerms]ir.Value
	n, root, offset := 0, ptr, int64(0)
	for f.Op(root) == ir.OpSpaceCast || f.Op(root) == ir.OpPtrAdd && n < maxTerms {
		if f.Op(root) == ir.OpPtrAdd {
			if bytes, ok := f.ConstSigned(f.Arg(root, 1)); ok {
				offset += bytes
			} else {
				steps[n] = f.Arg(root, 1)
				n++
			}
		}
		root = f.Arg(root, 0)
	}
	addr := address{base: base{root: root, narrow: a.isSmallObject(root)}, offset: offset}
	for n--; n >= 0; n-- {
		a.addTerm(&addr, steps[n], 1, maxTerms-n, 0)
	}
	if addr.narrow && (addr.offset < -maxOffset || addr.offset > maxOffset) {
		return a.plainAddress(ptr)
	}
	addr.shape = a.shape(root)
	for _, t := range addr.terms[:addr.count] {
		addr.shape = addr.shape.plus(a.shape(t.value), t.factor, ir.I64)
	}
	if addr.narrow && max(addr.shape.stride, -addr.shape.stride) > maxStride {
		addr.shape = varyingShape
	}
	return addr
}

// plainAddress takes only the last step apart, and assumes nothing.
func (a *analysis) plainAddress(ptr ir.Value) address {
	if a.f.Op(ptr) != ir.OpPtrAdd {
		return address{base: base{root: ptr}, shape: a.shape(ptr)}
	}
	root, step := a.f.Arg(ptr, 0), a.f.Arg(ptr, 1)
	return address{
		base:  base{root: root, terms: [maxTerms]term{{step, 1}}, count: 1},
		shape: a.shape(root).plus(a.shape(step), 1, ir.I64),
	}
}

// isSmallObject reports whether whatever is reached from root lies within 2 GiB of it.
func (a *analysis) isSmallObject(root ir.Value) bool {
	switch in := a.f.Instr(root); {
	case in.Op == ir.OpConst || in.Op == ir.OpIntToPtr || in.Op == ir.OpPtrAdd:
		return false // it need not point into the object at all
	case in.Type.Space == ir.SpacePrivate || in.Type.Space == ir.SpaceLocal:
		return true
	}
	return a.smallObjects
}

// addTerm adds factor×v to the address, in at most room terms in all.
func (a *analysis) addTerm(addr *address, v ir.Value, factor int64, room, depth int) {
	f := a.f
	if n, ok := f.ConstSigned(v); ok {
		addr.offset += factor * n
		return
	}
	if op, args := f.Op(v), f.Args(v); depth < 8 && !a.shape(v).isUniform() {
		n, constant := int64(0), false
		if len(args) == 2 {
			n, constant = f.ConstSigned(args[1])
		}
		switch {
		case (op == ir.OpSExt || op == ir.OpZExt) && addr.narrow && f.Type(args[0]) == ir.I32:
			a.addTerm(addr, args[0], factor, room, depth+1)
			return
		case (op == ir.OpMul || op == ir.OpShl) && constant && f.Type(v) == ir.I64:
			by, _ := linearFactor(op, ir.I64, n)
			a.addTerm(addr, args[0], factor*by, room, depth+1)
			return
		case op == ir.OpAdd && constant && max(n, -n) < maxOffset:
			addr.offset += factor * n
			a.addTerm(addr, args[0], factor, room, depth+1)
			return
		case (op == ir.OpAdd || op == ir.OpSub) && addr.count+2 <= room && a.worthSplitting(v):
			a.addTerm(addr, args[0], factor, room-1, depth+1)
			if op == ir.OpSub {
				factor = -factor
			}
			a.addTerm(addr, args[1], factor, room, depth+1)
			return
		}
	}
	addr.add(term{v, factor})
}

func (b *base) add(t term) {
	b.terms[b.count] = t
	b.count++
}

// worthSplitting reports whether a sum may hide extensions from 32 bits.
func (a *analysis) worthSplitting(sum ir.Value) bool {
	return a.f.Type(sum) == ir.I64 && a.shape(sum).kind != strided
}

// scale is the largest size of element, up to 8 bytes, that the terms and the root's stride count in.
func (a *analysis) scale(addr *address) int64 {
	all := 8 | a.shape(addr.root).stride
	for _, t := range addr.terms[:addr.count] {
		all |= t.factor
	}
	return all & -all
}
