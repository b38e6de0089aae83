package check

// This file finds the values that may be uninitialised, so that the others need no shadow; the
// variables that such a value may come from; and the bytes of a type that need never be set.

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// isSource reports whether a value may be uninitialised though its operands are not.
func (o *origins) isSource(f *ir.Func, v ir.Value) bool {
	switch role, isCall := o.roleOf(f, v); {
	case isCall:
		return role == roleUnset || role == roleUser
	case f.Op(v) == ir.OpParam:
		return f != o.kernel()
	case f.Op(v).Has(ir.Reads) && f.Type(v) != ir.Void && f.Op(v) != ir.OpPrintf:
		c := o.classOf(f, f.Arg(v, 0))
		return c.hasShadow() || c.fresh
	}
	return f.Op(v) == ir.OpUndef
}

// spreads reports whether a value is uninitialised if an operand is. An access is refused instead.
func (o *origins) spreads(f *ir.Func, v ir.Value) bool {
	if role, isCall := o.roleOf(f, v); isCall {
		return role == rolePure || role == roleLaneWise
	}
	return !f.Op(v).Has(ir.Reads | ir.Writes)
}

// findDoubtful marks the values of f that may be uninitialised.
func (o *origins) findDoubtful(f *ir.Func) []bool {
	marked := make([]bool, f.NumValues())
	// Each value's users are a list through these two.
	type use struct {
		user ir.Value
		next int32
	}
	uses, firstUse := []use{{}}, make([]int32, f.NumValues())
	var work []ir.Value
	mark := func(v ir.Value) {
		if !marked[v] {
			marked[v], work = true, append(work, v)
		}
	}
	f.EachValue(func(v ir.Value) {
		if o.isSource(f, v) {
			mark(v)
		}
		for _, arg := range f.Args(v) {
			if f.Op(arg).Has(ir.Leaf) && o.isSource(f, arg) {
				mark(arg)
			}
			if o.spreads(f, v) {
				uses, firstUse[arg] = append(uses, use{v, firstUse[arg]}), int32(len(uses))
			}
		}
	})
	for i := 0; i < len(work); i++ {
		for u := firstUse[work[i]]; u != 0; u = uses[u].next {
			mark(uses[u].user)
		}
	}
	return marked
}

// suspects returns the scalar variables, and then the objects, from which a value may have come
// uninitialised, nearest first.
func (o *origins) suspects(f *ir.Func, v ir.Value) (names []string, objects []*object) {
	type value struct {
		f *ir.Func
		v ir.Value
	}
	work, seen := []value{{f, v}}, map[value]bool{}
	for i := 0; i < len(work); i++ {
		f, v := work[i].f, work[i].v
		if seen[work[i]] {
			continue
		}
		seen[work[i]] = true
		switch role, isCall := o.roleOf(f, v); {
		case isCall && role == roleUnset:
			names = append(names, f.Callee(v).Name)
		case isCall && role == roleUser:
			callee := f.Callee(v)
			callee.EachValue(func(last ir.Value) {
				if callee.Op(last) == ir.OpReturn {
					work = append(work, value{callee, callee.Arg(last, 0)})
				}
			})
		case f.Op(v) == ir.OpParam:
			for _, caller := range o.funcs {
				caller.EachValue(func(call ir.Value) {
					if caller.Op(call) == ir.OpCall && caller.Callee(call) == f {
						work = append(work, value{caller, caller.Arg(call, int(f.Instr(v).Aux))})
					}
				})
			}
		case o.spreads(f, v):
			for _, arg := range f.Args(v) {
				work = append(work, value{f, arg})
			}
		case o.isSource(f, v):
			c := o.classOf(f, f.Arg(v, 0))
			for _, object := range c.objects {
				if (c.fresh || object.tag(0)&(tagPrivate|tagLocal) != 0) && !slices.Contains(objects, object) {
					objects = append(objects, object)
				}
			}
		}
	}
	return names, objects
}

// isFiller reports whether member i of a struct is padding that is spelled out: by its name, or as the
// nameless array of bytes that SPIR-V has for it.
func isFiller(field ir.DeclField, i int) bool {
	switch strings.ToLower(strings.Trim(field.Name, "_0123456789")) {
	case "pad", "padding", "dummy", "unused", "reserved":
		return true
	}
	return field.Type.Kind == ir.DeclArray && field.Type.Elem.Size == 1 && field.Name == "m"+strconv.Itoa(i)
}

// patterns holds the first shadow of each type.
type patterns map[*ir.DeclType][]byte

// maxPattern bounds the size of a struct whose padding is told from its members. In a larger one, in
// memory of no known type, and in the struct that SPIR-V has for a union, any byte may be padding.
const maxPattern = 1 << 20

// of returns bytes that, repeated, are the shadow of a new variable.
func (p patterns) of(t *ir.DeclType) []byte {
	for t != nil && t.Kind == ir.DeclArray {
		t = t.Elem
	}
	if t == nil || t.Kind == ir.DeclVoid || t.Size <= 0 || t.Size > maxPattern || t.Kind == ir.DeclStruct && strings.HasPrefix(t.Name, "union ") {
		return []byte{paddingByte}
	}
	if p[t] != nil {
		return p[t]
	}
	pattern := bytes.Repeat([]byte{unsetByte}, int(t.Size))
	pad := func(from, to int64) { copy(pattern[from:to], bytes.Repeat([]byte{paddingByte}, int(to-from))) }
	p[t] = []byte{paddingByte}
	switch t.Kind {
	case ir.DeclStruct, ir.DeclUnion:
		end := int64(0)
		for i, field := range t.Fields {
			if isFiller(field, i) {
				continue
			}
			inner, start := p.of(field.Type), min(field.Offset, t.Size)
			if start > end {
				pad(end, start)
			}
			end = min(start+field.Type.Size, t.Size)
			for i := range pattern[start:end] {
				pattern[start+int64(i)] &= inner[i%len(inner)]
			}
			if t.Kind == ir.DeclUnion {
				pad(end, t.Size)
			}
		}
		pad(end, t.Size)
	default:
		if t.Count == 3 {
			pad(t.Size/4*3, t.Size)
		}
	}
	if bytes.Count(pattern, pattern[:1]) == len(pattern) {
		pattern = pattern[:1]
	}
	p[t] = pattern
	return pattern
}
