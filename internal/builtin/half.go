package builtin

// This file derives a built-in's half form from its float form. Float has more than twice the
// precision, so the second rounding costs almost nothing.

import (
	"github.com/trefoil-cl/trefoil/internal/clstd"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// mapTypes returns sig with each of its types changed.
func mapTypes(sig clstd.Signature, change func(*clstd.Type)) clstd.Signature {
	sig.Params = append([]clstd.Type(nil), sig.Params...)
	for i := range sig.Params {
		change(&sig.Params[i])
	}
	change(&sig.Result)
	return sig
}

// floatForm is sig with float for half. A result through a pointer goes to private memory first.
func floatForm(sig clstd.Signature) clstd.Signature {
	return mapTypes(sig, func(t *clstd.Type) {
		if t.Kind == clstd.Half {
			t.Kind, t.Space = clstd.Float, ir.SpacePrivate
		}
	})
}

func halfOf(sig clstd.Signature, float *ir.Func) *ir.Func {
	b := newFunc(sig)
	const slotSize = 16 * 4
	args := make([]ir.Value, len(sig.Params))
	for i, param := range sig.Params {
		switch args[i] = b.F.Param(i); {
		case param.Kind != clstd.Half:
		case param.Pointer:
			args[i] = b.F.NewSlot(ir.Slot{Size: slotSize, Align: slotSize})
		default:
			args[i] = b.Convert(ir.OpFExt, float.Params[i].Type, args[i])
		}
	}
	result := b.Call(float, args...)
	for i, param := range sig.Params {
		if param.Kind == clstd.Half && param.Pointer {
			t := param.Pointee().IR()
			wide := b.Load(t.WithElem(ir.F32), args[i], slotSize)
			b.Store(b.F.Param(i), b.Convert(ir.OpFTrunc, t, wide), t.ElemSize())
		}
	}
	b.Return(b.Convert(ir.OpFTrunc, b.F.Result, result))
	finish(b.F)
	return b.F
}
