package array

import (
	"math"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

func TestCompare(t *testing.T) {
	scalar := func(kind ir.DeclKind, size, lanes int64) *ir.DeclType {
		return &ir.DeclType{Kind: kind, Size: size, Count: lanes}
	}
	float, long := scalar(ir.DeclFloat, 4, 1), scalar(ir.DeclSigned, 8, 1)
	record := &ir.DeclType{Kind: ir.DeclStruct, Size: 48, Fields: []ir.DeclField{
		{Name: "mass", Type: float},
		{Name: "at", Offset: 16, Type: &ir.DeclType{Kind: ir.DeclArray, Size: 32, Count: 2, Elem: scalar(ir.DeclFloat, 16, 3)}},
	}}
	for _, c := range []struct {
		name      string
		decl      *ir.DeclType
		want, got string
		d         Difference
	}{
		{"within", float, "1 2", "1 2.00001", Difference{}},
		{"beyond", float, "1 2 4", "1 2.001 5", Difference{Count: 2, Index: 1, Want: "2", Got: "2.001"}},
		{"cancelled", float, "3 1e-7 5", "3 -1e-7 5", Difference{}},
		{"one huge value hides nothing", float, "1e30 1 2", "1e30 1.5 2", Difference{Count: 1, Index: 1, Want: "1", Got: "1.5"}},
		{"zeros and denormals", float, "0 1e-40 nan", "-0 0 nan", Difference{}},
		{"not a number", float, "1 inf", "nan -inf", Difference{Count: 2, Want: "1", Got: "NaN"}},
		{"from zero", float, "0 0", "0 1e-20", Difference{Count: 1, Index: 1, Want: "0", Got: "1e-20"}},
		{"double", scalar(ir.DeclFloat, 8, 1), "1", "1.000000001", Difference{Count: 1, Want: "1", Got: "1.000000001"}},
		{"integers are exact", long, "9007199254740992", "9007199254740993", Difference{Count: 1, Want: "9007199254740992", Got: "9007199254740993"}},
		{"members have their own scales", record, "1e9 1 1 1 1 1 1", "1e9 1 1 1 1 2 1", Difference{Count: 1, Member: ".at[1].y", Want: "1", Got: "2"}},
	} {
		typ, _ := TypeOf(c.decl)
		want, _ := ParseList(typ, c.want)
		got, _ := ParseList(typ, c.got)
		d := want.Compare(got, Tolerance{Float: 1e-5, Double: 1e-12})
		if c.d.Error = d.Error; d != c.d || !(d.Error > 0) {
			t.Errorf("%s: got %+v, want %+v", c.name, d, c.d)
		}
	}

	typ, _ := TypeOf(record)
	want, got := &Array{Type: typ, Data: make([]byte, 48)}, &Array{Type: typ, Data: make([]byte, 48)}
	got.Data[4], got.Data[28] = 1, 1
	if d := want.Compare(got, Tolerance{}); d != (Difference{}) {
		t.Errorf("padding made the difference %+v", d)
	}
	want.Type, _ = TypeOf(&ir.DeclType{Kind: ir.DeclUnion, Size: 8, Fields: []ir.DeclField{{Name: "f", Type: float}, {Name: "l", Type: long}}})
	if d := want.Compare(got, Tolerance{}); d.Count != 2 || d.Member != ".l" || math.IsNaN(d.Error) {
		t.Errorf("a union's larger member gave %+v", d)
	}
}
