package ptx

// This file finds how many low bits of each integer and pointer are zero, up to what the widest access needs.

import (
	"math/bits"

	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

const maxZeros = 4 // of BufferAlign

// alignments holds the zero bits by value.
type alignments []uint8

func (a alignments) of(v ir.Value) int { return 1 << a[v] }

func zerosOf(n uint64) uint8 { return uint8(min(bits.TrailingZeros64(n), maxZeros)) }

// findAlignments starts from the best for each phi and lowers it. launch is nil but for the kernel.
func findAlignments(f *ir.Func, launch *Facts) alignments {
	a := make(alignments, f.NumValues())
	for v := ir.Value(1); int(v) < len(a); v++ {
		if a[v] = maxZeros; f.Op(v).Has(ir.Leaf) {
			a[v] = leafZeros(f, v, launch)
		}
	}
	for changed, sweeps := true, 0; changed; sweeps++ {
		changed = false
		weary := sweptTooLong(f, sweeps)
		f.EachValue(func(v ir.Value) {
			zeros := a.derive(f, v)
			if weary && f.Op(v) == ir.OpPhi {
				zeros = 0
			}
			if zeros < a[v] {
				a[v], changed = zeros, true
			}
		})
	}
	return a
}

func leafZeros(f *ir.Func, v ir.Value, launch *Facts) uint8 {
	switch in := f.Instr(v); {
	case in.Op == ir.OpConst:
		return zerosOf(in.Aux)
	case in.Op == ir.OpSlot:
		return zerosOf(uint64(variableAlign(f.Slots[in.Aux].Size, f.Slots[in.Aux].Align)))
	case in.Op == ir.OpGlobal && f.Global(v).Space == ir.SpaceLocal:
		return zerosOf(uint64(variableAlign(f.Global(v).Size, f.Global(v).Align)))
	case in.Op == ir.OpGlobal:
		return zerosOf(uint64(max(f.Global(v).Align, 1)))
	case in.Op != ir.OpParam || launch == nil || !in.Type.IsPtr() || inBlock(&f.Params[in.Aux]):
	case in.Type.Space == ir.SpaceLocal, launch.AlignedBuffers:
		return zerosOf(abi.MaxAlign)
	}
	return 0
}

func (a alignments) derive(f *ir.Func, v ir.Value) uint8 {
	args := f.Args(v)
	switch f.Op(v) {
	case ir.OpSelect:
		return min(a[args[1]], a[args[2]])
	case ir.OpPhi, ir.OpAdd, ir.OpSub, ir.OpPtrAdd, ir.OpOr, ir.OpXor, ir.OpSMin, ir.OpSMax, ir.OpUMin, ir.OpUMax,
		ir.OpSpaceCast, ir.OpPtrToInt, ir.OpIntToPtr, ir.OpTrunc, ir.OpZExt, ir.OpSExt:
		zeros := uint8(maxZeros)
		for _, arg := range args {
			zeros = min(zeros, a[arg])
		}
		return zeros
	case ir.OpAnd:
		return max(a[args[0]], a[args[1]])
	case ir.OpMul:
		return min(a[args[0]]+a[args[1]], maxZeros)
	case ir.OpShl:
		if n, fixed := f.ConstBits(args[1]); fixed {
			return min(a[args[0]]+uint8(n%uint64(f.Type(v).Bits())), maxZeros)
		}
		return a[args[0]]
	}
	return 0
}
