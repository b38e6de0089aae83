package syntax

// This file parses declaration specifiers and attributes.

import (
	"strings"

	"github.com/trefoil-cl/trefoil/internal/clc/lang"
	"github.com/trefoil-cl/trefoil/internal/clc/token"
	"github.com/trefoil-cl/trefoil/internal/clc/types"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// typeWords collects the keywords that spell a basic type, in any order.
type typeWords struct {
	base, size, sign keyword
	other            bool // the type is given in some other way
}

func (w *typeWords) any() bool { return *w != typeWords{} }

// add takes one more keyword, unless it does not go with the others.
func (w *typeWords) add(key keyword) bool {
	next := *w
	slot := &next.base
	switch key {
	case kwShort, kwLong:
		slot = &next.size
	case kwSigned, kwUnsigned:
		slot = &next.sign
	}
	if w.other || *slot != notKeyword && (*slot != key || slot == &next.base) {
		return false
	}
	*slot = key
	if next.kind() == types.Invalid {
		return false
	}
	*w = next
	return true
}

// kind returns the type that the keywords spell. OpenCL C reserves long long and long double, which
// are taken as long and double.
func (w *typeWords) kind() types.Kind {
	kind := types.Int
	switch {
	case w.base == kwChar && w.size == notKeyword:
		kind = types.Char
	case w.base == kwDouble && w.size == kwLong && w.sign == notKeyword:
		return types.Double
	case w.base != notKeyword && w.base != kwInt:
		if w.size != notKeyword || w.sign != notKeyword {
			return types.Invalid
		}
		return [...]types.Kind{
			kwVoid: types.Void, kwBool: types.Bool, kwHalf: types.Half, kwFloat: types.Float, kwDouble: types.Double,
		}[w.base]
	case w.size == kwShort:
		kind = types.Short
	case w.size == kwLong:
		kind = types.Long
	}
	if w.sign == kwUnsigned {
		return kind.Unsigned()
	}
	return kind
}

// specs parses declaration specifiers.
//
//	Specs = { StorageClass | TypeSpecifier | Qualifier | Access | "inline" | "kernel" | Attributes } .
func (p *Parser) specs(s *Specs, where context) {
	s.At, s.Named = p.pos, NoTok
	var words typeWords
	for p.tok == token.Ident && (p.typeSpecifier(s, &words, where) || p.modifier(s)) {
		continue
	}
	switch {
	case words.other:
	case words.any():
		s.Basic = words.kind()
	case p.atIdent() && (p.pos == s.At || s.Kernel):
		p.errorf(p.pos, "a type specifier is required for '%s'", p.text(p.pos))
	case p.atIdent():
		p.report.Warnf(p.loc(p.pos), "type specifier is missing, and taken to be 'int'")
		s.Basic = types.Int
	case p.pos == s.At:
		p.fail("expected a declaration")
	default:
		p.fail("expected a type")
	}
}

// typeSpecifier takes a type specifier, if one comes next.
//
//	TypeSpecifier = "void" | "int" | ... | Tagged | "typeof" "(" ( Expr | TypeName ) ")" | identifier .
func (p *Parser) typeSpecifier(s *Specs, words *typeWords, where context) bool {
	switch key := p.key; {
	case key == notKeyword:
		if words.any() || !p.namesType(where) {
			return false
		}
		s.Named = p.next()
	case key < kwVoid || key > kwUnsupportedType:
		return false
	case key == kwPipe:
		p.fail("pipes are not supported")
	case key == kwUnsupportedType:
		p.fail("'%s' types are not supported in OpenCL C", p.text(p.pos))
	case s.Tagged != nil && s.Tagged.HasBody:
		return false // a semicolon is missing
	case key <= kwUnsigned && words.add(key):
		p.next()
		return true
	case words.any() && key == kwHalf:
		return false // it is meant as a name
	case words.any():
		p.fail("cannot combine '%s' with the type before it", p.text(p.pos))
	case key == kwTypeof:
		p.next()
		open := p.want(token.LParen, "after 'typeof'")
		p.nest()
		if p.startsType(p.pos) {
			s.Typeof = p.typeArg()
		} else {
			s.Typeof = p.expr()
		}
		p.unnest()
		p.closing(token.RParen, open)
	default:
		s.Tagged = p.tagged()
	}
	words.other = true
	return true
}

// namesType reports whether the current identifier stands where the type belongs, and not the name.
func (p *Parser) namesType(where context) bool {
	next := p.peek()
	return p.meaningAt(p.pos) == typeName || where >= inParams || next == token.Ident || next == token.Star
}

// modifier takes any specifier other than a type, if one comes next.
func (p *Parser) modifier(s *Specs) bool {
	switch key := p.key; key {
	case kwConst, kwVolatile, kwRestrict, kwPrivate, kwGlobal, kwConstant, kwLocal, kwGeneric:
		p.qualifier(&s.Quals)
		return true
	case kwAttribute:
		p.attributes(&s.Attrs)
		return true
	case kwAlignas:
		at := p.next()
		s.Attrs = append(s.Attrs, Attr{"aligned", at, p.arguments(p.want(token.LParen, "after '_Alignas'"))})
		return true
	case kwReadOnly, kwWriteOnly, kwReadWrite:
		access := ir.AccessRead + ir.Access(key-kwReadOnly)
		if s.Access != ir.AccessNone && s.Access != access {
			p.errorf(p.pos, "multiple access qualifiers")
		}
		s.Access = access
	case kwTypedef, kwExtern, kwStatic:
		storage := Typedef + Storage(key-kwTypedef)
		if s.Storage != NoStorage && s.Storage != storage {
			p.errorf(p.pos, "cannot combine '%s' with '%s'", p.text(p.pos), p.text(s.StorageAt))
		} else if storage != Typedef && p.config.Version < lang.CL12 {
			p.errorf(p.pos, "OpenCL C %s does not have the '%s' storage class; it needs -cl-std=CL1.2 or later",
				p.config.Version, p.text(p.pos))
		}
		s.Storage, s.StorageAt = storage, p.pos
	case kwAutoOrRegister:
		p.errorf(p.pos, "OpenCL C does not have the '%s' storage class", p.text(p.pos))
	case kwInline:
		s.Inline = true
	case kwKernel:
		s.Kernel = true
	case kwNoreturn:
	default:
		return false
	}
	p.next()
	return true
}

// qualifier adds the current qualifier to a set.
//
//	Qualifier = "const" | "volatile" | "restrict" | "private" | "global" | "constant" | "local" | "generic" .
func (p *Parser) qualifier(quals *types.Quals) {
	if p.key <= kwRestrict {
		*quals |= types.Const << (p.key - kwConst)
		p.next()
		return
	}
	switch space := ir.Space(p.key - kwPrivate); {
	case space == ir.SpaceGeneric && !p.config.Has(lang.GenericAddressSpace):
		p.errorf(p.pos, "the generic address space needs -cl-std=CL2.0 or later")
	case quals.HasSpace() && quals.Space() != space:
		p.errorf(p.pos, "multiple address spaces specified for type")
	default:
		*quals = quals.With(types.In(space))
	}
	p.next()
}

// tagged parses a struct, union or enum specifier.
//
//	Tagged = ( "struct" | "union" ) [ identifier ] [ "{" { Declaration } "}" ]
//	       | "enum" [ identifier ] [ ":" TypeName ] [ "{" Enumerator { "," Enumerator } [ "," ] "}" ] .
func (p *Parser) tagged() *Tagged {
	t := &Tagged{Kind: TagKind(p.key - kwStruct), Name: NoTok, Pack: p.pack}
	t.At = p.next()
	p.attributes(&t.Attrs)
	if p.atIdent() {
		t.Name = p.next()
		t.At = t.Name
	}
	if t.Kind == EnumTag && p.tok == token.Colon && p.startsType(p.after(p.pos)) {
		p.next()
		t.Underlying = p.typeName(inTypeName)
	}
	if t.HasBody = p.tok == token.LBrace; !t.HasBody {
		if t.Name == NoTok {
			p.fail("expected a name or '{' after '%s'", t.Kind)
		}
		return t
	}
	p.nest()
	open := p.next()
	if t.Kind == EnumTag {
		p.enumerators(t)
	} else {
		p.members(t)
	}
	p.closing(token.RBrace, open)
	p.unnest()
	p.attributes(&t.Attrs)
	return t
}

func (p *Parser) members(t *Tagged) {
	start := p.decls.begin()
	for p.tok != token.RBrace && p.tok != token.EOF {
		if first := p.pos; !p.got(token.Semicolon) {
			if d := p.declaration(inRecord); !p.stopped {
				p.decls.push(d)
			} else {
				t.Broken = true
				p.resume(first)
			}
		}
	}
	t.Members = p.decls.end(start)
}

// enumerators parses the body of an enum.
//
//	Enumerator = identifier [ "=" ConstExpr ] .
func (p *Parser) enumerators(t *Tagged) {
	start := p.declarators.begin()
	for {
		name := p.ident()
		d := p.declarators.New(Declarator{At: name, Name: name})
		p.attributes(&d.Attrs)
		if p.got(token.Assign) {
			d.Init = p.conditional()
		}
		if !p.stopped {
			p.declare(name, object)
		}
		p.declarators.push(d)
		if !p.got(token.Comma) || p.tok == token.RBrace {
			break
		}
	}
	t.Enumerators = p.declarators.end(start)
}

// attributes adds any attributes that come next to a list.
//
//	Attributes = { "__attribute__" "(" "(" [ Attribute ] { "," [ Attribute ] } ")" ")" } .
//	Attribute  = identifier [ Arguments ] .
func (p *Parser) attributes(list *[]Attr) {
	for p.gotKeyword(kwAttribute) {
		outer := p.want(token.LParen, "after '__attribute__'")
		inner := p.want(token.LParen, "after '__attribute__('")
		for more := true; more; more = p.got(token.Comma) {
			if p.tok != token.Ident {
				continue
			}
			at := p.next()
			attr := Attr{Name: AttrName(p.text(at)), At: at}
			if p.tok == token.LParen {
				attr.Args = p.arguments(p.next())
			}
			*list = append(*list, attr)
		}
		p.closing(token.RParen, inner)
		p.closing(token.RParen, outer)
	}
}

// AttrName drops the underscores that may surround the name of an attribute.
func AttrName(text string) string {
	if len(text) > 4 && strings.HasPrefix(text, "__") && strings.HasSuffix(text, "__") {
		return text[2 : len(text)-2]
	}
	return text
}
