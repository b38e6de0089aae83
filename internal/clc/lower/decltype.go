package lower

// This file describes declared types to the IR.

import (
	"github.com/trefoil-cl/trefoil/internal/clc/types"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

type declTypes struct {
	made map[types.Type]*ir.DeclType
	// Structs may point to one another without bound, so their fields are filled in from a list.
	unfilled []types.Type
}

// of returns the complete description of a type.
func (d *declTypes) of(t types.Type) *ir.DeclType {
	if d.made == nil {
		d.made = map[types.Type]*ir.DeclType{}
	}
	result := d.begin(t)
	for i := 0; i < len(d.unfilled); i++ {
		fields := d.unfilled[i].Record().Fields
		described := make([]ir.DeclField, len(fields))
		for j, f := range fields {
			described[j] = ir.DeclField{Name: f.Name, Offset: f.Offset, Type: d.begin(f.Type)}
		}
		d.made[d.unfilled[i]].Fields = described
	}
	d.unfilled = d.unfilled[:0]
	return result
}

func (d *declTypes) begin(t types.Type) *ir.DeclType {
	t = t.Unqualified()
	if result := d.made[t]; result != nil {
		return result
	}
	result := &ir.DeclType{Kind: declKind(t), Name: t.Bare(), Size: t.Size(), Align: t.Align(), Count: int64(t.Lanes)}
	d.made[t] = result
	switch t.Kind {
	case types.Pointer:
		result.Elem, result.Space = d.begin(t.Elem()), t.Elem().Space()
	case types.Array:
		result.Elem, result.Count = d.begin(t.Elem()), max(t.Len(), 0)
	case types.Struct:
		d.unfilled = append(d.unfilled, t)
	}
	return result
}

func declKind(t types.Type) ir.DeclKind {
	k := t.Kind
	if k.IsAtomic() {
		k = k.Plain()
	}
	switch {
	case k == types.Bool:
		return ir.DeclBool
	case k.IsSigned():
		return ir.DeclSigned
	case k.IsInteger():
		return ir.DeclUnsigned
	case k.IsFloat():
		return ir.DeclFloat
	case k.IsImage():
		return ir.DeclImage
	case k == types.Sampler:
		return ir.DeclSampler
	case k == types.Event:
		return ir.DeclEvent
	case k == types.Pointer:
		return ir.DeclPointer
	case k == types.Array:
		return ir.DeclArray
	case k == types.Struct && t.Record().Union:
		return ir.DeclUnion
	case k == types.Struct:
		return ir.DeclStruct
	}
	return ir.DeclVoid
}
