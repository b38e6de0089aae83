package clstd

// This file has the signature of one overload, and its name in the IR.

import (
	"fmt"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// Signature is one overload of a built-in. Its Params are shared and must not be changed.
type Signature struct {
	Name   string
	Params []Type
	Result Type
}

// String gives the name of the overload's declaration in the IR: "clamp(int4,int,int)".
func (s Signature) String() string {
	text := append(append(make([]byte, 0, 96), s.Name...), '(')
	for i, p := range s.Params {
		if i > 0 {
			text = append(text, ',')
		}
		text = p.append(text)
	}
	return string(append(text, ')'))
}

// Declare returns a new declaration of the overload, for an OpCall.
func (s Signature) Declare() *ir.Func {
	f := &ir.Func{Name: s.String(), Linkage: ir.Builtin, Result: s.Result.IR()}
	f.Params = make([]ir.Param, len(s.Params))
	for i, p := range s.Params {
		f.Params[i].Type = p.IR()
	}
	return f
}

// KeepsPointee reports whether the result points to the same type, with the same qualifiers, as the
// argument does. That is so of to_global, to_local and to_private, which the table lists for void.
func (s Signature) KeepsPointee() bool { return s.Result.Pointer && s.Result.Kind == Void }

// Parse reads what String wrote. The text does not hold the result, so that is left void.
func Parse(text string) (Signature, error) {
	t, err := ParseTemplate("void " + text)
	if err != nil {
		return Signature{}, err
	}
	if t.Generic() || slices.ContainsFunc(t.params, func(p pattern) bool { return p.choices() > 1 }) {
		return Signature{}, fmt.Errorf("%q stands for more than one signature", text)
	}
	return t.Expand(nil, Type{})[0], nil
}

// Find returns the one of overloads that has those parameters.
func Find(overloads []Signature, params []Type) (Signature, bool) {
	for _, s := range overloads {
		if slices.Equal(s.Params, params) {
			return s, true
		}
	}
	return Signature{}, false
}
