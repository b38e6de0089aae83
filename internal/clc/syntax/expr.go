package syntax

// This file parses expressions.

import "github.com/trefoil-cl/trefoil/internal/clc/token"

// node returns an expression that so far spans one token.
func (p *Parser) node(kind ExprKind, at Tok) *Expr {
	return p.exprs.New(Expr{Kind: kind, At: at, First: at, Last: at})
}

// operator takes the operator that follows x, and returns an expression with x as its first operand.
func (p *Parser) operator(kind ExprKind, x *Expr) *Expr {
	e := p.exprs.New(Expr{Kind: kind, Op: p.tok, Contract: p.contract, At: p.pos, First: x.First, Last: p.pos, X: x})
	p.next()
	return e
}

// expr parses a full expression.
//
//	Expr = Assignment { "," Assignment } .
func (p *Parser) expr() *Expr {
	e := p.assignment()
	for links := 1; p.tok == token.Comma; links++ {
		e = p.operator(Binary, e)
		p.chain(links)
		e.Y = p.assignment()
		e.Last = p.last
	}
	return e
}

// assignment parses an expression that holds no bare comma.
//
//	Assignment = Conditional [ AssignOp Assignment ] .
func (p *Parser) assignment() *Expr {
	e := p.conditional()
	if p.tok.IsAssign() {
		p.link()
		e = p.operator(Assign, e)
		e.Y = p.assignment()
		e.Last = p.last
		p.unlink()
	}
	return e
}

// conditional parses what the grammar also calls ConstExpr.
//
//	Conditional = Binary [ "?" [ Expr ] ":" Conditional ] .
func (p *Parser) conditional() *Expr {
	e := p.binary(1)
	if p.tok != token.Question {
		return e
	}
	p.link()
	e = p.operator(Cond, e)
	if p.tok != token.Colon {
		e.Y = p.expr()
	}
	if !p.got(token.Colon) {
		p.fail("expected ':'").Notef(p.loc(e.At), "to match this '?'")
	}
	e.Z = p.conditional()
	e.Last = p.last
	p.unlink()
	return e
}

// binary parses operators of at least the given precedence.
//
//	Binary = Unary | Binary BinaryOp Binary .
func (p *Parser) binary(least int) *Expr {
	e := p.unary()
	if p.tok.Precedence() < least {
		return e
	}
	links := 0
	if e.Kind == Paren && e.X == p.lastChain { // it goes on from within the parentheses
		links = p.lastLinks
	}
	for p.tok.Precedence() >= least {
		e = p.operator(Binary, e)
		links++
		p.chain(links)
		e.Y = p.binary(e.Op.Precedence() + 1)
		e.Last = p.last
	}
	p.lastChain, p.lastLinks = e, links
	return e
}

// unary parses prefix operators and casts.
//
//	Unary = Postfix | UnaryOp Unary | "(" TypeName ")" Unary | SizeOp Unary | SizeOp "(" TypeName ")" .
func (p *Parser) unary() (e *Expr) {
	p.nest()
	switch p.tok {
	case token.Inc, token.Dec, token.Not, token.Tilde, token.Plus, token.Minus, token.Star, token.Amp:
		e = p.node(Unary, p.pos)
		e.Op = p.tok
		p.next()
		e.X = p.unary()
		e.Last = p.last
	default:
		switch {
		case p.key >= kwSizeof && p.key <= kwVecStep:
			e = p.sizeOp()
		case p.gotKeyword(kwExtension):
			e = p.unary()
		case p.atParenType():
			e = p.cast(p.parenType())
		default:
			e = p.postfix(p.primary())
		}
	}
	p.unnest()
	return e
}

func (p *Parser) atParenType() bool {
	if p.tok != token.LParen {
		return false
	}
	first := p.after(p.pos)
	if p.startsType(first) || p.unknownTypeAt(first) {
		return true
	}
	// An undeclared name in parentheses is a misspelt type if an operand follows.
	if p.meaningAt(first) != undeclared || p.tokens[first+1].Kind != token.RParen {
		return false
	}
	operand := p.tokens[first+2].Kind
	return operand == token.Ident || operand == token.Number
}

// parenType parses a type name in parentheses, and returns it as a Cast without an operand.
func (p *Parser) parenType() *Expr {
	e := p.node(Cast, p.next())
	e.Type = p.typeName(inTypeName)
	e.Last = p.closing(token.RParen, e.At)
	return e
}

// cast parses what follows a type in parentheses. A vector literal comes out as the cast of a
// comma expression, since only the checker knows which types are vectors.
//
//	CompoundLiteral = "(" TypeName ")" "{" ... "}" .
func (p *Parser) cast(e *Expr) *Expr {
	if p.tok == token.LBrace {
		e.Kind, e.X = Literal, p.initializer()
		e.Last = p.last
		return p.postfix(e)
	}
	e.X = p.unary()
	e.Last = p.last
	return e
}

// sizeOp parses an operator that asks about a type.
//
//	SizeOp = "sizeof" | "_Alignof" | "vec_step" .
func (p *Parser) sizeOp() *Expr {
	e := p.node(Sizeof+ExprKind(p.key-kwSizeof), p.pos)
	p.next()
	if !p.atParenType() {
		e.X = p.unary()
	} else if operand := p.parenType(); p.tok == token.LBrace || p.tok == token.LParen {
		e.X = p.cast(operand)
	} else {
		e.Type = operand.Type
	}
	e.Last = p.last
	return e
}

// postfix parses the operators that follow e.
//
//	Postfix = ( Primary | CompoundLiteral ) { "[" Expr "]" | Arguments | ( "." | "->" ) identifier | "++" | "--" } .
func (p *Parser) postfix(e *Expr) *Expr {
	for links := 0; ; links++ {
		p.chain(links)
		switch p.tok {
		case token.LBracket:
			e = p.operator(Index, e)
			e.Y = p.expr()
			p.closing(token.RBracket, e.At)
		case token.LParen:
			e = p.operator(Call, e)
			e.List = p.arguments(e.At)
			e.At = e.X.At
		case token.Dot, token.Arrow:
			e = p.operator(Member, e)
			e.At = p.ident()
		case token.Inc, token.Dec:
			e = p.operator(Postfix, e)
		default:
			return e
		}
		e.Last = p.last
	}
}

// arguments parses what follows the parenthesis at open. Some built-ins and attributes take types.
//
//	Arguments = "(" [ Argument { "," Argument } ] ")" .
//	Argument  = Assignment | TypeName .
func (p *Parser) arguments(open Tok) []*Expr {
	start := p.exprs.begin()
	for more := p.tok != token.RParen; more; more = p.got(token.Comma) {
		if !p.stopped && p.startsType(p.pos) {
			p.exprs.push(p.typeArg())
		} else {
			p.exprs.push(p.assignment())
		}
	}
	p.closing(token.RParen, open)
	return p.exprs.end(start)
}

func (p *Parser) typeArg() *Expr {
	e := p.node(TypeArg, p.pos)
	e.Type = p.typeName(inTypeName)
	e.Last = p.last
	return e
}

// primary parses an operand.
//
//	Primary = identifier | number | char | string { string } | "true" | "false"
//	        | "(" Expr ")" | "(" Block ")" | Generic .
func (p *Parser) primary() *Expr {
	switch {
	case p.atIdent() && p.meaningAt(p.pos) == typeName:
		p.fail("expected expression, but '%s' is a type", p.text(p.pos))
	case p.atIdent():
		return p.node(Name, p.next())
	case p.tok == token.Number:
		return p.node(Number, p.next())
	case p.tok == token.Char:
		return p.node(CharConst, p.next())
	case p.tok == token.String:
		e := p.node(String, p.next())
		for p.tok == token.String {
			e.Last = p.next()
		}
		return e
	case p.tok == token.LParen:
		e := p.node(Paren, p.next())
		if p.tok == token.LBrace {
			e.Kind, e.Body = StmtExpr, p.block()
		} else {
			e.X = p.expr()
		}
		e.Last = p.closing(token.RParen, e.At)
		return e
	case p.key == kwTrue:
		return p.node(True, p.next())
	case p.key == kwFalse:
		return p.node(False, p.next())
	case p.key == kwGenericSelection:
		return p.generic()
	case p.tok == token.Caret:
		p.refuseBlocks()
	default:
		p.fail("expected expression")
	}
	return p.node(BadExpr, p.pos)
}

// generic parses a generic selection.
//
//	Generic = "_Generic" "(" Assignment { "," ( TypeName | "default" ) ":" Assignment } ")" .
func (p *Parser) generic() *Expr {
	e := p.node(Generic, p.next())
	open := p.want(token.LParen, "after '_Generic'")
	e.X = p.assignment()
	start := p.exprs.begin()
	for p.got(token.Comma) {
		association := p.node(Association, p.pos)
		if !p.gotKeyword(kwDefault) {
			association.Type = p.typeName(inTypeName)
		}
		p.want(token.Colon, "after the type")
		association.X = p.assignment()
		p.exprs.push(association)
	}
	e.List = p.exprs.end(start)
	e.Last = p.closing(token.RParen, open)
	return e
}
