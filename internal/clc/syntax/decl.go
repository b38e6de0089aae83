package syntax

// This file parses declarations, declarators and initialisers.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/clc/token"
	"github.com/trefoil-cl/trefoil/internal/clc/types"
)

// context is where a declaration stands.
type context uint8

const (
	atFileScope context = iota
	inBlock
	inRecord
	inParams   // the name may be left out
	inTypeName // there is no name
)

// declaration parses a declaration or a member, with its semicolon, or a function definition.
//
//	Declaration        = Specs [ InitDeclarator { "," InitDeclarator } ] ";" | StaticAssert .
//	InitDeclarator     = Declarator [ "=" Initializer ] .
//	FunctionDefinition = Specs Declarator Block .
func (p *Parser) declaration(where context) *Decl {
	d := p.decls.New(Decl{})
	for p.gotKeyword(kwExtension) {
		continue
	}
	if p.key == kwStaticAssert {
		return p.staticAssert(d)
	}
	p.specs(&d.Specs, where)
	if p.got(token.Semicolon) {
		return d
	}
	if d.Tagged != nil && d.Tagged.HasBody && (p.startsType(p.pos) && p.peek() != token.Semicolon || p.tok == token.RBrace) {
		p.semicolon(d.Tagged.Kind.String())
		return d
	}
	start := p.declarators.begin()
	for more := true; more; more = p.got(token.Comma) {
		declarator := p.declarator(where)
		p.declarators.push(declarator)
		switch {
		case where == inRecord:
			if p.tok == token.Colon {
				p.errorf(p.next(), "bit-fields are not supported in OpenCL C")
				p.conditional()
			}
			continue
		case d.Storage == Typedef:
			p.declare(declarator.Name, typeName)
		default:
			p.declare(declarator.Name, object)
		}
		if p.tok == token.LBrace && declarator.Function() != nil && p.declarators.begin() == start+1 {
			d.Declarators = p.declarators.end(start)
			p.functionBody(d, where)
			return d
		}
		if p.got(token.Assign) {
			declarator.Init = p.initializer()
		}
	}
	d.Declarators = p.declarators.end(start)
	if where == inRecord && p.tok == token.RBrace {
		p.report.Warnf(p.loc(p.last).End(), "expected ';' after the last member").Fix(";")
	} else {
		p.semicolon("declaration")
	}
	return d
}

func (p *Parser) functionBody(d *Decl, where context) {
	if where != atFileScope && p.report.Pos(p.loc(d.At)).Column() == 1 {
		p.pos, p.last = d.At, d.At-1
		p.closeAllBlocks()
		return
	}
	if where != atFileScope {
		p.fail("function definition is not allowed here")
		return
	}
	scope := p.openScope()
	for _, param := range d.Declarators[0].Function().Params {
		p.declare(param.Declarators[0].Name, object)
	}
	d.Body = p.block()
	p.closeScope(scope)
}

// staticAssert parses a static assertion.
//
//	StaticAssert = "_Static_assert" "(" ConstExpr [ "," String ] ")" ";" .
func (p *Parser) staticAssert(d *Decl) *Decl {
	d.At = p.next()
	open := p.want(token.LParen, "after '_Static_assert'")
	d.Assert = p.exprs.New(Expr{Kind: Call, At: d.At, First: d.At, List: p.arguments(open), Last: p.last})
	p.semicolon("'_Static_assert'")
	return d
}

// typeName parses the name of a type, or a parameter.
//
//	TypeName  = Specs AbstractDeclarator .
//	Parameter = Specs ( Declarator | AbstractDeclarator ) .
func (p *Parser) typeName(where context) *Decl {
	p.nest()
	d := p.decls.New(Decl{})
	p.specs(&d.Specs, where)
	d.Declarators = p.declarators.lists.Copy(p.declarator(where))
	p.unnest()
	return d
}

func (p *Parser) declarator(where context) *Declarator {
	d := p.declarators.New(Declarator{At: p.pos, Name: NoTok})
	start := len(p.stepStack)
	p.declaratorSteps(d, where)
	d.Steps = p.steps.Take(&p.stepStack, start)
	return d
}

// declaratorSteps pushes the steps of a declarator, in the order in which they apply.
//
//	Declarator = { "*" { Qualifier } } [ identifier | "(" Declarator ")" ] { ArraySuffix | Parameters } .
func (p *Parser) declaratorSteps(d *Declarator, where context) {
	p.attributes(&d.Attrs)
	for p.tok == token.Star {
		p.stepStack = append(p.stepStack, Step{Kind: PointerStep, At: p.next(), Quals: p.qualifiers(&d.Attrs)})
		p.chain(len(p.stepStack))
	}
	inner := len(p.stepStack)
	switch {
	case p.atIdent() && where != inTypeName:
		d.Name = p.next()
		d.At = d.Name
	case p.tok == token.LParen && (where < inParams || p.peek() != token.RParen && !p.startsType(p.after(p.pos))):
		p.nest()
		open := p.next()
		p.declaratorSteps(d, where)
		p.closing(token.RParen, open)
		p.unnest()
	case p.tok == token.Caret:
		p.refuseBlocks()
	case where < inParams && p.key != notKeyword:
		p.fail("expected identifier, but '%s' is a keyword", p.text(p.pos))
	case where < inParams && p.keywordAt(p.last) >= kwHalf && p.tok == token.Assign:
		p.errorf(p.last, "expected identifier, but '%s' is a keyword", p.text(p.last))
		p.stop()
	case where < inParams:
		p.fail("expected identifier or '('")
	}
	innerSteps := len(p.stepStack) - inner
	for p.tok == token.LBracket || p.tok == token.LParen {
		var step Step
		if p.tok == token.LBracket {
			step = p.arraySuffix(d)
		} else {
			step = p.parameters()
		}
		p.stepStack = append(p.stepStack, step)
		p.chain(len(p.stepStack))
	}
	p.attributes(&d.Attrs)
	// The suffixes apply from right to left, and then whatever was in parentheses.
	slices.Reverse(p.stepStack[inner:])
	slices.Reverse(p.stepStack[len(p.stepStack)-innerSteps:])
}

func (p *Parser) refuseBlocks() {
	p.fail("blocks are not supported: Trefoil has no device-side enqueue")
}

// arraySuffix parses the brackets of an array.
//
//	ArraySuffix = "[" { Qualifier | "static" } [ Assignment ] "]" .
func (p *Parser) arraySuffix(d *Declarator) Step {
	step := Step{Kind: ArrayStep, At: p.next(), Quals: p.qualifiers(&d.Attrs)}
	if p.gotKeyword(kwStatic) {
		step.Quals = step.Quals.With(p.qualifiers(&d.Attrs))
	}
	if p.tok != token.RBracket {
		p.nest()
		step.Length = p.assignment()
		p.unnest()
	}
	p.closing(token.RBracket, step.At)
	return step
}

// parameters parses a list of parameters.
//
//	Parameters = "(" [ "void" | Parameter { "," Parameter } [ "," "..." ] ] ")" .
func (p *Parser) parameters() Step {
	step := Step{Kind: FuncStep, At: p.next()}
	scope, start := p.openScope(), p.decls.begin()
	for more := p.tok != token.RParen; more; more = p.got(token.Comma) {
		if step.Variadic = p.got(token.Ellipsis); step.Variadic {
			break
		}
		if p.tok != token.Ident {
			p.fail("expected parameter declaration")
		}
		param := p.typeName(inParams)
		p.declare(param.Declarators[0].Name, object)
		p.decls.push(param)
	}
	step.Params = p.decls.end(start)
	p.closeScope(scope)
	p.closing(token.RParen, step.At)
	return step
}

// qualifiers parses those that follow a * or a [.
func (p *Parser) qualifiers(attrs *[]Attr) (quals types.Quals) {
	for p.attributes(attrs); p.key >= kwConst && p.key <= kwGeneric; p.attributes(attrs) {
		p.qualifier(&quals)
	}
	return quals
}

// initializer parses an initialiser.
//
//	Initializer = Assignment | "{" [ Element { "," Element } [ "," ] ] "}" .
func (p *Parser) initializer() *Expr {
	if p.tok != token.LBrace {
		return p.assignment()
	}
	p.nest()
	list := p.node(InitList, p.next())
	start := p.exprs.begin()
	for more := true; more && p.tok != token.RBrace; more = p.got(token.Comma) {
		p.exprs.push(p.element())
	}
	list.List = p.exprs.end(start)
	list.Last = p.closing(token.RBrace, list.At)
	p.unnest()
	return list
}

// element parses one element of a braced initialiser.
//
//	Element    = [ Designator { Designator } "=" | identifier ":" ] Initializer .
//	Designator = "." identifier | "[" ConstExpr [ "..." ConstExpr ] "]" .
func (p *Parser) element() *Expr {
	oldStyle := p.atIdent() && p.peek() == token.Colon
	if p.tok != token.Dot && p.tok != token.LBracket && !oldStyle {
		return p.initializer()
	}
	e := p.node(Designated, p.pos)
	start := p.exprs.begin()
	if oldStyle {
		p.exprs.push(p.node(FieldDesignator, p.next()))
		p.next()
	} else {
		for p.tok == token.Dot || p.tok == token.LBracket {
			p.exprs.push(p.designator())
		}
		p.want(token.Assign, "after designator")
	}
	e.List = p.exprs.end(start)
	e.X = p.initializer()
	e.Last = p.last
	return e
}

func (p *Parser) designator() *Expr {
	if p.got(token.Dot) {
		return p.node(FieldDesignator, p.ident())
	}
	e := p.node(IndexDesignator, p.next())
	e.X = p.conditional()
	if p.got(token.Ellipsis) {
		e.Y = p.conditional()
	}
	e.Last = p.closing(token.RBracket, e.At)
	return e
}
