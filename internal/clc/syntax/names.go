package syntax

// This file tells keywords, type names and other identifiers apart.

import (
	"github.com/trefoil-cl/trefoil/internal/clc/lang"
	"github.com/trefoil-cl/trefoil/internal/clc/token"
	"github.com/trefoil-cl/trefoil/internal/clc/types"
)

type keyword uint8

// The keywords. Those from kwVoid onward begin a declaration.
const (
	notKeyword keyword = iota
	kwIf
	kwElse
	kwSwitch
	kwCase
	kwDefault
	kwWhile
	kwDo
	kwFor
	kwGoto
	kwContinue
	kwBreak
	kwReturn
	kwAsm
	kwSizeof
	kwAlignof
	kwVecStep
	kwGenericSelection
	kwTrue
	kwFalse
	kwExtension
	kwStaticAssert

	kwVoid
	kwBool
	kwChar
	kwShort
	kwInt
	kwLong
	kwHalf
	kwFloat
	kwDouble
	kwSigned
	kwUnsigned
	kwStruct
	kwUnion
	kwEnum
	kwTypeof
	kwPipe
	kwUnsupportedType

	kwConst
	kwVolatile
	kwRestrict
	kwPrivate // this and the next four are in the order of ir.Space
	kwGlobal
	kwConstant
	kwLocal
	kwGeneric
	kwReadOnly // this and the next two are in the order of ir.Access
	kwWriteOnly
	kwReadWrite

	kwTypedef // this and the next two are in the order of Storage
	kwExtern
	kwStatic
	kwAutoOrRegister
	kwInline
	kwKernel
	kwNoreturn
	kwAlignas
	kwAttribute
)

var keywords = [...]struct {
	text  string
	key   keyword
	since lang.Version
}{
	{"if", kwIf, 0}, {"else", kwElse, 0}, {"switch", kwSwitch, 0}, {"case", kwCase, 0},
	{"default", kwDefault, 0}, {"while", kwWhile, 0}, {"do", kwDo, 0}, {"for", kwFor, 0},
	{"goto", kwGoto, 0}, {"continue", kwContinue, 0}, {"break", kwBreak, 0}, {"return", kwReturn, 0},
	{"__asm", kwAsm, 0}, {"__asm__", kwAsm, 0},
	{"sizeof", kwSizeof, 0}, {"vec_step", kwVecStep, 0}, {"_Generic", kwGenericSelection, 0},
	{"_Alignof", kwAlignof, 0}, {"__alignof", kwAlignof, 0}, {"__alignof__", kwAlignof, 0},
	{"true", kwTrue, 0}, {"false", kwFalse, 0},
	{"__extension__", kwExtension, 0}, {"_Static_assert", kwStaticAssert, 0},

	{"void", kwVoid, 0}, {"bool", kwBool, 0}, {"_Bool", kwBool, 0}, {"char", kwChar, 0},
	{"short", kwShort, 0}, {"int", kwInt, 0}, {"long", kwLong, 0},
	{"half", kwHalf, 0}, {"_Float16", kwHalf, 0}, {"__fp16", kwHalf, 0},
	{"float", kwFloat, 0}, {"double", kwDouble, 0}, {"unsigned", kwUnsigned, 0},
	{"signed", kwSigned, 0}, {"__signed", kwSigned, 0}, {"__signed__", kwSigned, 0},
	{"struct", kwStruct, 0}, {"union", kwUnion, 0}, {"enum", kwEnum, 0},
	{"typeof", kwTypeof, 0}, {"__typeof", kwTypeof, 0}, {"__typeof__", kwTypeof, 0},
	{"pipe", kwPipe, lang.CL20},
	{"_Complex", kwUnsupportedType, 0}, {"_Imaginary", kwUnsupportedType, 0}, {"__int128", kwUnsupportedType, 0},

	{"const", kwConst, 0}, {"__const", kwConst, 0}, {"__const__", kwConst, 0},
	{"volatile", kwVolatile, 0}, {"__volatile", kwVolatile, 0}, {"__volatile__", kwVolatile, 0},
	{"restrict", kwRestrict, 0}, {"__restrict", kwRestrict, 0}, {"__restrict__", kwRestrict, 0},
	{"private", kwPrivate, 0}, {"__private", kwPrivate, 0}, {"global", kwGlobal, 0}, {"__global", kwGlobal, 0},
	{"constant", kwConstant, 0}, {"__constant", kwConstant, 0}, {"local", kwLocal, 0}, {"__local", kwLocal, 0},
	{"generic", kwGeneric, lang.CL20}, {"__generic", kwGeneric, 0},
	{"read_only", kwReadOnly, 0}, {"__read_only", kwReadOnly, 0},
	{"write_only", kwWriteOnly, 0}, {"__write_only", kwWriteOnly, 0},
	{"read_write", kwReadWrite, 0}, {"__read_write", kwReadWrite, 0},

	{"typedef", kwTypedef, 0}, {"extern", kwExtern, 0}, {"static", kwStatic, 0},
	{"auto", kwAutoOrRegister, 0}, {"register", kwAutoOrRegister, 0},
	{"inline", kwInline, 0}, {"__inline", kwInline, 0}, {"__inline__", kwInline, 0},
	{"kernel", kwKernel, 0}, {"__kernel", kwKernel, 0}, {"_Noreturn", kwNoreturn, 0},
	{"_Alignas", kwAlignas, 0}, {"__attribute__", kwAttribute, 0}, {"__attribute", kwAttribute, 0},
}

// meaning is what the innermost declaration makes of an identifier.
type meaning uint8

const (
	unseen meaning = iota // not classified yet
	undeclared
	object
	typeName
)

// name is what the parser knows of one spelling.
type name struct {
	key      keyword
	meaning  meaning
	doubtful bool
}

// shadowed is a meaning to restore when a scope ends.
type shadowed struct {
	id      uint32
	meaning meaning
}

// name returns the entry for an identifier. Each spelling is classified once, when first met.
func (p *Parser) name(t *token.Token) *name {
	n := &p.names[t.ID]
	if n.meaning == unseen {
		p.classify(n, t.Text)
	}
	return n
}

func (p *Parser) classify(n *name, text string) {
	n.meaning = undeclared
	for i := range keywords {
		if k := &keywords[i]; len(k.text) == len(text) && k.text[0] == text[0] && k.text == text && p.config.Version >= k.since {
			n.key = k.key
			return
		}
	}
	if t, since := types.Predeclared(text); t.Valid() && p.config.Version >= since {
		n.meaning = typeName
	}
}

func (p *Parser) declare(at Tok, m meaning) {
	if at == NoTok {
		return
	}
	t := &p.tokens[at]
	n := p.name(t)
	if n.meaning != m {
		p.shadowed = append(p.shadowed, shadowed{t.ID, n.meaning})
		n.meaning = m
	}
}

func (p *Parser) openScope() int { return len(p.shadowed) }

func (p *Parser) closeScope(scope int) {
	for i := len(p.shadowed) - 1; i >= scope; i-- {
		p.names[p.shadowed[i].id].meaning = p.shadowed[i].meaning
	}
	p.shadowed = p.shadowed[:scope]
}

// keywordAt returns the keyword that a token is, if any.
func (p *Parser) keywordAt(at Tok) keyword {
	if t := &p.tokens[at]; t.Kind == token.Ident {
		return p.name(t).key
	}
	return notKeyword
}

// meaningAt returns the meaning of an identifier, and unseen for a keyword or any other token.
func (p *Parser) meaningAt(at Tok) meaning {
	if t := &p.tokens[at]; t.Kind == token.Ident && p.name(t).key == notKeyword {
		return p.names[t.ID].meaning
	}
	return unseen
}

// startsType reports whether the token can begin a type name or a declaration.
func (p *Parser) startsType(at Tok) bool {
	t := &p.tokens[at]
	if t.Kind != token.Ident {
		return false
	}
	n := p.name(t)
	return n.key >= kwVoid || n.meaning == typeName
}

// unknownTypeAt reports whether the token is an undeclared identifier that can only be meant as a
// type, as in "flaot x" or "(flaot *)p".
func (p *Parser) unknownTypeAt(at Tok) bool {
	if p.meaningAt(at) != undeclared {
		return false
	}
	next := p.after(at)
	if p.tokens[next].Kind == token.Ident {
		return true
	}
	if p.tokens[next].Kind != token.Star {
		return false
	}
	for p.tokens[next].Kind == token.Star {
		next = p.after(next)
	}
	if p.tokens[next].Kind == token.RParen || p.keywordAt(next) >= kwConst {
		return true
	}
	return p.meaningAt(next) == undeclared && p.tokens[p.after(next)].Kind != token.LParen
}

// NumNames is one more than the largest ID of any identifier.
func (p *Parser) NumNames() int { return len(p.names) }

// Doubtful reports whether an identifier occurred in text that was skipped after an error, and so
// may have been declared there.
func (p *Parser) Doubtful(id uint32) bool { return p.names[id].doubtful }
