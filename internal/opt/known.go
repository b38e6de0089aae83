package opt

// A kernel that has proved hot is compiled again for the sizes that it keeps being given. Divisors,
// strides and trip counts are then constants, and the code for all but one image format folds away.

import (
	"encoding/binary"
	"unsafe"

	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// maxImageGrowth bounds the instructions that are inlined for the sake of known images.
const maxImageGrowth = 1 << 16

// UseKnownValues makes constants of the integers that Facts.Known and Facts.GlobalSize give. The
// kernel is the module's last function. It comes after the passes that unsafe maths lets change
// results, and stops them from doing more, so that this variant gives the same bits as the first.
func UseKnownValues(m *ir.Module, facts abi.Facts) {
	kernel := m.Funcs[len(m.Funcs)-1]
	inlineImageCalls(kernel, facts.Known)
	for _, f := range m.Funcs {
		for b := range f.Blocks {
			for _, v := range f.Blocks[b].Values {
				switch in := f.Instr(v); {
				case in.Flags&(ir.FiniteMath|ir.NoSignedZeros|ir.UnsafeMath) != 0:
					in.Flags |= ir.Settled
				case in.Op == ir.OpQuery:
					useGlobalSize(f, v, facts)
				}
			}
		}
		f.ResolveAliases()
	}
	b := ir.NewBuilder(kernel, 0)
	rest := kernel.SplitBlock(0, 0)
	for i, p := range kernel.Params {
		if bytes, ok := facts.Known.Bytes(i, 0, p.Type.Size()); ok && p.Type.IsInt() {
			kernel.Replace(kernel.Param(i), integerOf(b, p.Type, bytes))
		}
	}
	b.Jump(rest)
	kernel.SortBlocks()
	kernel.Rewrite(func(b *ir.Builder, v ir.Value) ir.Value {
		if t := kernel.Type(v); kernel.Op(v) == ir.OpLoad && t.IsInt() && !isVolatile(kernel, v) {
			if bytes, ok := knownAt(kernel, facts.Known, kernel.Arg(v, 0), t.Size()); ok {
				return integerOf(b, t, bytes)
			}
		}
		return v
	})
}

// knownAt looks up memory in a struct argument or in the description of an image.
func knownAt(f *ir.Func, known abi.Known, ptr ir.Value, size int) ([]byte, bool) {
	base, offset := f.SplitOffset(ptr)
	if f.Op(base) != ir.OpParam {
		return nil, false
	}
	return known.Bytes(int(f.Instr(base).Aux), offset, size)
}

func integerOf(b *ir.Builder, t ir.Type, bytes []byte) ir.Value {
	lanes := make([]ir.Value, t.Lanes())
	for i := range lanes {
		var word [8]byte
		copy(word[:t.ElemSize()], bytes[i*t.ElemSize():])
		lanes[i] = b.F.Const(t.Elem(), binary.LittleEndian.Uint64(word[:]))
	}
	if len(lanes) == 1 {
		return lanes[0]
	}
	return b.Vector(lanes...)
}

func useGlobalSize(f *ir.Func, v ir.Value, facts abi.Facts) {
	q := f.Instr(v).Query()
	global, local := facts.GlobalSize[q.Dim], facts.LocalSize[q.Dim]
	switch {
	case global == 0:
	case q.Kind == ir.QueryGlobalSize:
		f.Replace(v, f.ConstInt(ir.I64, int64(global)))
	case q.Kind == ir.QueryNumGroups && local != 0:
		f.Replace(v, f.ConstInt(ir.I64, int64(global/local)))
	case q.Kind == ir.QueryGroupID && local != 0:
		q.Limit = global / local
		f.Instr(v).Aux = q.Aux()
	case q.Kind == ir.QueryGlobalID && facts.ZeroOffset:
		q.Limit = global
		f.Instr(v).Aux = q.Aux()
	}
}

// inlineImageCalls inlines the calls that pass an image of known format, and those that they bring.
func inlineImageCalls(kernel *ir.Func, known abi.Known) {
	growth := 0
	wanted := func(call ir.Value, cold bool) bool {
		for _, arg := range kernel.Args(call) {
			in := kernel.Instr(kernel.Resolve(arg))
			if in.Op != ir.OpParam || kernel.Params[in.Aux].Access == ir.AccessNone || cold || growth > maxImageGrowth {
				continue
			}
			if _, ok := known.Bytes(int(in.Aux), int64(unsafe.Offsetof(abi.Image{}.Order)), 4); ok {
				growth += size(kernel.Callee(call))
				return true
			}
		}
		return false
	}
	for inlineWhere(kernel, wanted) {
		continue
	}
}
