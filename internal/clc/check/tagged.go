package check

// This file declares structs, unions and enums.

import (
	"math"

	"github.com/trefoil-cl/trefoil/internal/clc/syntax"
	"github.com/trefoil-cl/trefoil/internal/clc/typed"
	"github.com/trefoil-cl/trefoil/internal/clc/types"
	"github.com/trefoil-cl/trefoil/internal/diag"
)

// taggedType returns the type of a struct, union or enum specifier. One that stands alone in its
// declaration, like one with a body, declares its tag in the innermost scope.
func (c *checker) taggedType(t *syntax.Tagged, alone bool) types.Type {
	s := c.tag(t, alone || t.HasBody)
	if s == nil {
		return types.Type{}
	}
	if t.HasBody {
		s.defined = true
		layout := c.attributes(onTag, t.Attrs).layout
		if t.Kind == syntax.EnumTag {
			c.defineEnum(s, t, layout.Packed)
		} else {
			layout.MaxAlign = t.Pack
			c.defineRecord(s, t, layout)
		}
	}
	return s.typ
}

// tag finds or makes the symbol for a specifier. It returns nil after an error.
func (c *checker) tag(t *syntax.Tagged, declares bool) *symbol {
	fresh, name := symbol{kind: tagSymbol, tagKind: t.Kind, name: t.Name}, ""
	if t.Name != syntax.NoTok {
		name = c.text(t.Name)
		switch old := c.binding(t.Name).tag; {
		case old == nil && !t.HasBody && c.doubtful(t.Name):
			return nil
		case old == nil || declares && old.level != c.level:
		case old.tagKind != t.Kind:
			c.errorf(t.Name, "'%s' is declared as %s, not as %s", name, old.tagKind, t.Kind).
				Notef(c.loc(old.name), "previous declaration is here")
			return nil
		case old.defined && t.HasBody:
			c.redefinition(t.Name, old, tagSymbol)
		default:
			return old
		}
	}
	if t.Kind == syntax.EnumTag {
		fresh.typ = types.EnumOf(&types.Enum{Tag: name}, types.UInt)
	} else {
		fresh.typ = types.NewRecord(name, t.Kind == syntax.UnionTag)
	}
	if t.Name == syntax.NoTok {
		return c.symbols.New(fresh)
	}
	return c.bind(fresh)
}

func (c *checker) defineRecord(s *symbol, t *syntax.Tagged, layout types.Layout) {
	fields := make([]types.Field, 0, len(t.Members))
	for _, d := range t.Members {
		fields = c.appendFields(fields, d)
	}
	for i, f := range fields {
		if f.Type.Kind == types.Array && f.Type.Len() == types.Unsized && (i < len(fields)-1 || t.Kind == syntax.UnionTag) {
			c.report.Errorf(f.Loc, "flexible array member '%s' is not at the end of a struct", f.Name)
		}
	}
	record := s.typ.Record()
	record.Define(fields, layout)
	if len(fields) > 1 {
		c.distinctMembers(record)
	}
	if record.Size > types.MaxSize {
		c.errorf(t.At, "%s exceeds the limit of %d bytes", t.Kind, int64(types.MaxSize))
	}
	if s.typ = c.withinDepth(s.typ, t.At); record.Size > types.MaxSize || t.Broken {
		s.typ = types.Type{}
	}
}

func (c *checker) distinctMembers(record *types.Record) {
	seen := make(map[string]diag.Loc, len(record.Fields))
	for f := range record.Members() {
		if first, again := seen[f.Name]; again {
			c.report.Errorf(f.Loc, "duplicate member '%s'", f.Name).Notef(first, "previous declaration is here")
		}
		seen[f.Name] = f.Loc
	}
}

func (c *checker) appendFields(fields []types.Field, decl *syntax.Decl) []types.Field {
	if decl.Assert != nil {
		c.staticAssert(decl.Assert)
		return fields
	}
	c.onlyType(&decl.Specs, "a member")
	base := c.specType(decl)
	if len(decl.Declarators) == 0 {
		if base.Kind == types.Struct && decl.Tagged != nil && decl.Tagged.Name == syntax.NoTok {
			layout := c.attributes(onField, decl.Attrs).layout
			return append(fields, types.Field{Type: base, Loc: c.loc(decl.At), Layout: layout})
		}
		if base.Valid() && base.Enum() == nil {
			c.warnf(decl.At, "declaration does not declare anything")
		}
	}
	for _, d := range decl.Declarators {
		t := c.declaredType(base, d, nil)
		if !c.validField(t, d.Name) {
			t = types.Type{}
		}
		layout := c.attributes(onField, decl.Attrs, d.Attrs).layout
		fields = append(fields, types.Field{Name: c.text(d.Name), Type: t, Loc: c.loc(d.Name), Layout: layout})
	}
	return fields
}

func (c *checker) validField(t types.Type, name syntax.Tok) bool {
	switch kind := t.Innermost().Kind; {
	case !t.Valid():
	case kind == types.Func || kind == types.Event || kind == types.Sampler || kind.IsImage():
		c.errorf(name, "a member cannot have type %s", t.Quoted())
	case !t.Complete() && t.Kind != types.Array:
		c.errorf(name, "member has incomplete type %s", t.Quoted())
	case t.Quals().HasSpace():
		c.errorf(name, "a member cannot have an address space")
	default:
		return true
	}
	return false
}

// defineEnum gives an enum the first of uint, int, ulong and long that holds its values, or if it
// is packed the first of all the integers. An enumerator is an int if it fits one.
func (c *checker) defineEnum(s *symbol, t *syntax.Tagged, packed bool) {
	if t.Underlying != nil {
		c.defineFixedEnum(s, t)
		return
	}
	enum := s.typ.Enum()
	var next, least, most int64
	var wide []*symbol
	for _, d := range t.Enumerators {
		kind := types.Long
		if d.Init != nil {
			if x := c.integerExpr(d.Init); x.Op == typed.Const {
				next, kind = x.Int(), x.Type.Kind
			}
		}
		if kind == types.ULong && next < 0 {
			most = math.MaxInt64
		} else if least, most = min(least, next), max(most, next); fits(next, types.Int) {
			kind = types.Int
		}
		enumerator := c.bindNew(symbol{kind: enumeratorSymbol, name: d.Name, typ: types.Basic(kind), value: next})
		if kind != types.Int {
			wide = append(wide, enumerator)
		}
		enum.Values = append(enum.Values, next)
		next++
	}
	kind := types.Int
	if packed {
		kind = types.Char
	}
	if least == 0 {
		kind = kind.Unsigned()
	}
	for !fits(least, kind) || !fits(most, kind) {
		kind += types.Short - types.Char
	}
	s.typ = types.EnumOf(enum, kind)
	for _, enumerator := range wide {
		enumerator.typ = types.Basic(kind)
	}
}

// defineFixedEnum defines an enum that names its kind of integer, which its enumerators have too.
func (c *checker) defineFixedEnum(s *symbol, t *syntax.Tagged) {
	enum, underlying := s.typ.Enum(), c.typeName(t.Underlying)
	if !underlying.IsInteger() {
		if underlying.Valid() {
			c.errorf(t.Underlying.At, "an enum must be based on an integer, not on %s", underlying.Quoted())
		}
		underlying = types.Basic(types.Long)
	}
	s.typ = types.EnumOf(enum, underlying.Kind)
	var next int64
	for _, d := range t.Enumerators {
		if d.Init != nil {
			next, _ = c.integerConstant(d.Init)
		}
		if underlying.Kind != types.ULong && !fits(next, underlying.Kind) {
			c.errorf(d.Name, "enumerator value %d does not fit %s", next, underlying.Quoted())
		}
		c.bindNew(symbol{kind: enumeratorSymbol, name: d.Name, typ: s.typ, value: next})
		enum.Values = append(enum.Values, next)
		next++
	}
}

// fits reports whether an integer of kind k can hold n.
func fits(n int64, k types.Kind) bool {
	if k.IsSigned() {
		return n>>(k.Bits()-1) == n>>63
	}
	return n >= 0 && n>>k.Bits() == 0
}
