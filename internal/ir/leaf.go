package ir

// This file has the leaves: constants, parameters and addresses, which are values in no block.

import (
	"math"
	"slices"
)

// leafTable is an open-addressed set of a function's leaves, so that equal leaves are one Value.
type leafTable struct {
	entries []Value
	count   int
}

func (f *Func) leafEntry(op Op, t Type, aux uint64) *Value {
	key := aux ^ uint64(op)<<56 ^ uint64(t.Kind)<<48 ^ uint64(t.extra)<<32
	mask := uint64(len(f.leaves.entries) - 1)
	for i := (key ^ key>>32) * 0x9e3779b97f4a7c15 >> 32; ; i++ {
		entry := &f.leaves.entries[i&mask]
		if *entry == None {
			return entry
		}
		if in := &f.instrs[*entry]; in.Aux == aux && in.Op == op && in.Type == t {
			return entry
		}
	}
}

// leaf returns the one value for a leaf. A leaf that was replaced or deleted is made anew.
func (f *Func) leaf(op Op, t Type, aux uint64) Value {
	if 2*f.leaves.count >= len(f.leaves.entries) {
		old := f.leaves.entries
		f.leaves.entries = make([]Value, max(32, 4*len(old)))
		for _, v := range old {
			if v != None && f.Op(v).Has(Leaf) {
				in := &f.instrs[v]
				*f.leafEntry(in.Op, in.Type, in.Aux) = v
			}
		}
	}
	entry := f.leafEntry(op, t, aux)
	if *entry == None {
		*entry = f.NewValue(Instr{Op: op, Type: t, Aux: aux, Block: NoBlock})
		f.leaves.count++
	}
	return *entry
}

// Const returns the constant with those bits in every lane. Bits beyond a lane are dropped.
func (f *Func) Const(t Type, bits uint64) Value { return f.leaf(OpConst, t, bits&t.Ones()) }

// ConstInt returns the integer constant n.
func (f *Func) ConstInt(t Type, n int64) Value { return f.Const(t, uint64(n)) }

// ConstBool returns true or false.
func (f *Func) ConstBool(truth bool) Value {
	if truth {
		return f.Const(Bool, 1)
	}
	return f.Const(Bool, 0)
}

// ConstFloat returns the constant of the float type t that is nearest to x.
func (f *Func) ConstFloat(t Type, x float64) Value { return f.Const(t, FloatBits(t, x)) }

// Undef returns the undefined value of type t.
func (f *Func) Undef(t Type) Value { return f.leaf(OpUndef, t, 0) }

// Param returns the value of parameter i.
func (f *Func) Param(i int) Value { return f.leaf(OpParam, f.Params[i].Type, uint64(i)) }

// GlobalAddr returns the address of g.
func (f *Func) GlobalAddr(g *Global) Value {
	i := f.findGlobal(g)
	if i < 0 {
		i, f.globals = len(f.globals), append(f.globals, g)
		if f.globalIndex != nil {
			f.globalIndex[g] = i
		}
	}
	return f.leaf(OpGlobal, Ptr(g.Space), uint64(i))
}

func (f *Func) findGlobal(g *Global) int {
	if len(f.globals) <= shortList {
		return slices.Index(f.globals, g)
	}
	if f.globalIndex == nil {
		f.globalIndex = make(map[*Global]int, len(f.globals))
		for i, known := range slices.Backward(f.globals) {
			f.globalIndex[known] = i
		}
	}
	if i, ok := f.globalIndex[g]; ok {
		return i
	}
	return -1
}

// NewSlot adds a private variable and returns its address.
func (f *Func) NewSlot(slot Slot) Value {
	f.Slots = append(f.Slots, slot)
	return f.SlotAddr(len(f.Slots) - 1)
}

// SlotAddr returns the address of Slots[i].
func (f *Func) SlotAddr(i int) Value { return f.leaf(OpSlot, Ptr(SpacePrivate), uint64(i)) }

// ConstBits returns the bits of each lane of v, if v is an OpConst.
func (f *Func) ConstBits(v Value) (bits uint64, ok bool) {
	in := &f.instrs[v]
	return in.Aux, in.Op == OpConst
}

// ConstSigned is ConstBits, sign-extended.
func (f *Func) ConstSigned(v Value) (n int64, ok bool) {
	if in := &f.instrs[v]; in.Op == OpConst {
		return in.Type.Signed(in.Aux), true
	}
	return 0, false
}

// IsConst reports whether v is the constant with those bits, cut to its width.
func (f *Func) IsConst(v Value, bits uint64) bool {
	in := &f.instrs[v]
	return in.Op == OpConst && in.Aux == bits&in.Type.Ones()
}

// FloatBits rounds x to the float type t and returns its bits.
func FloatBits(t Type, x float64) uint64 {
	switch t.Kind {
	case KindF16:
		return halfBits(x)
	case KindF32:
		return uint64(math.Float32bits(float32(x)))
	}
	return math.Float64bits(x)
}

// FloatValue returns the number that bits stand for in the float type t.
func FloatValue(t Type, bits uint64) float64 {
	switch t.Kind {
	case KindF16:
		return halfValue(bits)
	case KindF32:
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

func halfBits(x float64) uint64 {
	sign := math.Float64bits(x) >> 48 & 0x8000
	size := math.Abs(x)
	switch {
	case math.IsNaN(x):
		return sign | 0x7e00 | math.Float64bits(x)>>42&0x3ff
	case size >= 65520:
		return sign | 0x7c00
	case size < 0x1p-14:
		return sign | uint64(math.RoundToEven(size*0x1p24))
	}
	fraction, exponent := math.Frexp(size)
	// The leading bit, and any carry out of the rounding, add to the exponent field.
	return sign | (uint64(exponent+13)<<10 + uint64(math.RoundToEven(fraction*2048)))
}

func halfValue(bits uint64) float64 {
	sign, exponent, fraction := bits&0x8000<<48, bits>>10&31, bits&0x3ff
	switch exponent {
	case 0:
		return math.Float64frombits(sign | math.Float64bits(float64(fraction)*0x1p-24))
	case 31:
		return math.Float64frombits(sign | 0x7ff<<52 | fraction<<42)
	}
	return math.Float64frombits(sign | (exponent+1008)<<52 | fraction<<42)
}
