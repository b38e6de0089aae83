package gotype

import (
	"go/ast"
	"go/parser"
	"reflect"
	"strconv"
	"strings"
	"structs"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

func declare(t *testing.T, members string) *ir.DeclType {
	program, log, err := compile.Build(compile.Source{Text: "struct S " + members + "; kernel void k(global struct S *s) {}"}, nil)
	if err != nil {
		t.Fatal(log)
	}
	return program.Module.Kernels()[0].Params[0].Decl.Elem
}

func TestStructs(t *testing.T) {
	const body = "{ float mass; float3 at; int id; }"
	for _, c := range []struct {
		members string
		value   any
		want    string
	}{
		{body, struct {
			_    structs.HostLayout
			Mass float32
			_    [3]float32
			At   [3]float32
			pad  int32
			ID   int32
			Pad  [3]int32
		}{}, ""},
		{body, struct {
			Mass float32
			At   [4]float32
			ID   int32
		}{}, "it is at offset 4, and member at at 16, so it needs _ [12]byte before it; " +
			"use struct{ Mass float32; _ [12]byte; At [4]float32; Id int32; _ [12]byte }"},
		{"{ float4 a; int b; }", struct {
			A [4]float32
			B int32
		}{}, "struct S has 32 bytes, with its padding"},
		{"{ int a, unused, c; }", struct{ A, _, C int32 }{}, ""},
		{"{ int a, b; }", struct{ First, Second int32 }{}, ""},
		{"{ int a, b; }", struct{ B, A int32 }{}, "out of order"},
		{"{ int a, b; }", struct{ A int32 }{}, "no field for member b"},
		{"{ int a; }", struct{ A, B int32 }{}, "no member for field B"},
		{"{ int a, b; }", struct{ A, B float32 }{}, "float32 is not int"},
		{"{ int a, b; }", [2]int32{}, "is not struct S"},
		{"{ int a[2]; }", struct{ A [3]int32 }{}, "[3]int32 is not int"},
		{"{ float3 a[4]; }", struct{ A [4][3]float32 }{}, "float3 has 16 bytes"},
		{"{ struct { uint n; } in; }", struct{ In struct{ N int32 } }{}, "field N of"},
		{"{ global int *p; }", struct{ P *int32 }{}, "Go pointer"},
		{"{ char c; int i; } __attribute__((packed))", struct {
			C int8
			I int32
		}{}, "use struct{ C int8; I [4]byte }"},
	} {
		err := Rules{}.Value(declare(t, c.members), reflect.TypeOf(c.value))
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s as %T: got %v, want %q", c.members, c.value, err, c.want)
		}
	}
}

func TestAdviceIsAccepted(t *testing.T) {
	for _, members := range []string{
		"{ char a; double3 b; short c; }",
		"{ bool on; global int *p; union { int i; float2 f; } u; }",
		"{ short n; struct { char c; float4 v; } inner[3]; uchar2 tail[2][3]; }",
		"{ int a; char b; } __attribute__((packed))",
		"{ char a; int b __attribute__((aligned(64))); }",
		"{ char a; long b __attribute__((packed)); short _c; }",
	} {
		decl := declare(t, members)
		text := Write(decl)
		parsed, err := parser.ParseExpr(text)
		if err == nil {
			err = Rules{}.Elements(decl, typeOf(parsed))
		}
		if err != nil {
			t.Errorf("%s as %s: %v", members, text, err)
		}
	}
}

func typeOf(e ast.Expr) reflect.Type {
	switch e := e.(type) {
	case *ast.ArrayType:
		n, _ := strconv.Atoi(e.Len.(*ast.BasicLit).Value)
		return reflect.ArrayOf(n, typeOf(e.Elt))
	case *ast.StructType:
		var fields []reflect.StructField
		for _, f := range e.Fields.List {
			field := reflect.StructField{Name: f.Names[0].Name, Type: typeOf(f.Type)}
			if field.Name == "_" {
				field.PkgPath = "main"
			}
			fields = append(fields, field)
		}
		return reflect.StructOf(fields)
	}
	for _, v := range []any{false, int8(0), int16(0), int32(0), int64(0), uint64(0), float32(0), 0.0} {
		if t := reflect.TypeOf(v); t.Name() == e.(*ast.Ident).Name {
			return t
		}
	}
	return reflect.TypeFor[byte]()
}
