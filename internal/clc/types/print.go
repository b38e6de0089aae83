package types

// This file spells types, for messages, argument info and the names of overloads.

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// style says how to spell a type.
type style struct {
	typedefs bool // by their names
	bare     bool // no qualifiers
	compact  bool // no space before *
}

// String spells the type as it was declared: "const global real *".
func (t Type) String() string { return style{typedefs: true}.spell(t, "") }

// Quoted spells the type for a message, with what its typedefs stand for: "'real' (aka 'float')".
func (t Type) Quoted() string {
	declared, plain := t.String(), style{}.spell(t, "")
	if declared == plain {
		return "'" + declared + "'"
	}
	return "'" + declared + "' (aka '" + plain + "')"
}

// Canonical spells the type without typedefs, as the names of overloads do: "const global float*".
func (t Type) Canonical() string { return style{compact: true}.spell(t, "") }

// Bare spells the type without typedefs and qualifiers: "float*".
func (t Type) Bare() string { return style{bare: true, compact: true}.spell(t, "") }

// ArgName spells the type as CL_KERNEL_ARG_TYPE_NAME does: "real*".
func (t Type) ArgName() string { return style{typedefs: true, bare: true, compact: true}.spell(t, "") }

// Declare spells a declaration of name with type t.
func (t Type) Declare(name string) string { return style{typedefs: true}.spell(t, name) }

// spell wraps the declarator inner in those of t.
func (s style) spell(t Type, inner string) string {
	pointee := false
	for !s.typedefs || !t.mod.named {
		switch t.Kind {
		case Pointer:
			inner = strings.TrimRight("*"+s.quals(t.Quals(), pointee)+inner, " ")
			t, pointee = t.Elem(), true
			continue
		case Array, Func:
			if strings.HasPrefix(inner, "*") {
				inner = "(" + inner + ")"
			}
			inner += s.suffix(t)
			if t.Kind == Array {
				t = t.Elem()
			} else {
				t = t.Signature().Result
			}
			continue
		}
		break
	}
	text := s.quals(t.Quals(), pointee) + s.base(t)
	if inner == "" || inner[0] == '[' || s.compact {
		return text + inner
	}
	return text + " " + inner
}

func (s style) suffix(t Type) string {
	switch {
	case t.Kind == Array && t.Len() == Unsized:
		return "[]"
	case t.Kind == Array:
		return "[" + strconv.FormatInt(t.Len(), 10) + "]"
	}
	var params []string
	for _, p := range t.Signature().Params {
		params = append(params, s.spell(p, ""))
	}
	if t.Signature().Variadic {
		params = append(params, "...")
	}
	return "(" + strings.Join(params, ", ") + ")"
}

// quals spells qualifiers, each with a space after it. Private goes without saying but in a pointee.
func (s style) quals(q Quals, pointee bool) string {
	if s.bare {
		return ""
	}
	text := ""
	for i, word := range [...]string{"const ", "volatile ", "restrict "} {
		if q&(1<<i) != 0 {
			text += word
		}
	}
	if pointee || q.Space() != ir.SpacePrivate {
		text += q.Space().String() + " "
	}
	return text
}

func (s style) base(t Type) string {
	switch {
	case s.typedefs && t.mod.named:
		return t.info.typedef
	case t.Kind == Struct && t.Record().Union:
		return tagged("union", t.Record().Tag, t.Record().Typedef)
	case t.Kind == Struct:
		return tagged("struct", t.Record().Tag, t.Record().Typedef)
	case t.Enum() != nil:
		return tagged("enum", t.Enum().Tag, t.Enum().Typedef)
	case t.IsVector():
		return t.Kind.String() + strconv.Itoa(int(t.Lanes))
	case t.Access() != ir.AccessNone && !s.bare:
		return [...]string{"", "read_only ", "write_only ", "read_write "}[t.Access()] + t.Kind.String()
	}
	return t.Kind.String()
}

func tagged(keyword, tag, typedef string) string {
	if tag == "" && typedef != "" {
		return typedef
	}
	return keyword + " " + cmp.Or(tag, "(unnamed)")
}
