package check

// This file checks calls of printf, and their arguments against a literal format.

import (
	"strconv"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/clc/syntax"
	"github.com/trefoil-cl/trefoil/internal/clc/typed"
	"github.com/trefoil-cl/trefoil/internal/clc/types"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

func (c *checker) printf(e *syntax.Expr) *typed.Expr {
	args := c.arguments(e)
	if len(args) == 0 {
		c.errorf(e.Last, "'printf' needs a format")
		return c.bad()
	}
	args[0] = c.assigned(args[0], types.PointerTo(types.Basic(types.Char).With(types.Const|types.In(ir.SpaceConstant))), passing)
	for i, x := range args {
		switch t := x.Type; {
		case t.IsInteger():
			args[i] = c.promoted(x)
		case t.IsArithmetic():
			args[i] = c.convert(x, types.Basic(types.Double))
		case t.Valid() && !t.IsVector() && t.Kind != types.Pointer:
			c.errorIn(x, "cannot pass %s to 'printf'", t.Quoted())
			args[i] = c.bad()
		}
	}
	if anyBad(args...) {
		return c.bad()
	}
	if format, ok := c.literalText(args[0]); ok {
		c.checkFormat(args[0], format, args[1:])
	}
	x := c.newExpr(typed.Printf, types.Basic(types.Int), e.At)
	x.Parts = c.parts.New(typed.Parts{Args: args})
	return x
}

// checkFormat warns of the first way in which the arguments do not suit the format.
func (c *checker) checkFormat(at *typed.Expr, format string, args []*typed.Expr) {
	for {
		start := strings.IndexByte(format, '%')
		if start < 0 {
			break
		}
		spec := readSpec(format[start:])
		format = format[start+len(spec.text):]
		switch {
		case spec.text == "%%":
			continue
		case !spec.wants.Valid():
			c.warnIn(at, "invalid conversion '%s' in format", spec.text)
			return
		case len(args) <= spec.stars:
			c.warnIn(at, "format has more conversions than there are arguments")
			return
		}
		if x := args[spec.stars]; !spec.takes(x.Type) {
			c.warnIn(x, "'%s' needs %s, but the argument has type %s", spec.text, spec.wants.Quoted(), x.Type.Quoted())
			return
		}
		args = args[spec.stars+1:]
	}
	if len(args) > 0 {
		c.warnIn(args[0], "argument is not used by the format")
	}
}

// formatSpec is one conversion specification.
type formatSpec struct {
	text  string
	stars int        // widths and precisions that are arguments
	wants types.Type // invalid if the specification is
}

// readSpec reads %[flags][width][.precision][vector][length]conversion.
func readSpec(text string) formatSpec {
	rest := strings.TrimLeft(text[1:], "-+ #0123456789.*")
	spec := formatSpec{stars: strings.Count(text[:len(text)-len(rest)], "*")}
	lanes := 1
	if digits, ok := strings.CutPrefix(rest, "v"); ok {
		rest = strings.TrimLeft(digits, "0123456789")
		lanes, _ = strconv.Atoi(digits[:len(digits)-len(rest)])
	}
	last := strings.TrimLeft(rest, "hlzjt")
	length := rest[:len(rest)-len(last)]
	if last == "" {
		spec.text = text
		return spec
	}
	spec.text = text[:len(text)-len(last)+1]
	if lanes != 1 && !types.ValidLanes(lanes) {
		return spec
	}
	kind := types.Long
	switch length {
	case "hh":
		kind = types.Char
	case "h":
		kind = types.Short
	case "", "hl":
		kind = types.Int
	}
	switch conversion := last[:1]; {
	case strings.Contains("dic", conversion):
		spec.wants = types.Vector(kind, lanes)
	case strings.Contains("ouxX", conversion):
		spec.wants = types.Vector(kind.Unsigned(), lanes)
	case strings.Contains("fFeEgGaA", conversion):
		spec.wants = types.Vector(types.Half+(max(kind, types.Short)-types.Short)/2, lanes)
	case conversion == "s":
		spec.wants = types.PointerTo(types.Basic(types.Char).With(types.In(ir.SpaceConstant)))
	case conversion == "p":
		spec.wants = types.PointerTo(types.Basic(types.Void))
	}
	return spec
}

// takes reports whether a promoted argument suits the specification. Signs may differ.
func (s *formatSpec) takes(t types.Type) bool {
	switch want := s.wants; {
	case want.Kind == types.Pointer || t.Kind == types.Pointer:
		return want.Kind == t.Kind
	case want.Lanes != t.Lanes || want.Kind.IsFloat() != t.Kind.IsFloat():
		return false
	case t.IsVector():
		return want.Kind.Bits() == t.Kind.Bits()
	default:
		return t.Kind.IsFloat() || want.Kind.Promoted().Bits() == t.Kind.Bits()
	}
}
