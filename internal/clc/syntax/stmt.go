package syntax

// This file parses statements.

import "github.com/trefoil-cl/trefoil/internal/clc/token"

// block parses a compound statement.
//
//	Block = "{" { Label | Declaration | Statement } "}" .
func (p *Parser) block() *Stmt {
	p.nest()
	contract, scope, start := p.contract, p.openScope(), p.stmts.begin()
	s := p.stmts.New(Stmt{Kind: Block, At: p.next()})
	for p.tok != token.RBrace && p.tok != token.EOF {
		first := p.pos
		item := p.item()
		if p.stopped {
			*item = Stmt{Kind: BadStmt, At: first}
			p.resume(first)
		}
		p.stmts.push(item)
	}
	s.List = p.stmts.end(start)
	p.closeScope(scope)
	p.contract = contract
	if p.tok == token.EOF && !p.stopped {
		p.closeAllBlocks()
	}
	s.Last = p.next()
	p.unnest()
	return s
}

// body parses the statement that another controls, with any labels in front of it.
//
//	Body = { Label } Statement .
func (p *Parser) body() *Stmt {
	p.nest()
	s := p.item()
	if s.Kind >= Label {
		start := p.stmts.begin()
		for p.stmts.push(s); s.Kind >= Label; p.stmts.push(s) {
			s = p.item()
		}
		s = p.stmts.New(Stmt{Kind: Block, At: s.At, Last: p.last, List: p.stmts.end(start)})
	}
	if s.Kind == DeclStmt {
		p.errorf(s.At, "expected a statement: a declaration needs a block around it")
	}
	p.unnest()
	return s
}

// item parses a label, a declaration or a statement.
//
//	Statement = { Attributes | UnrollPragma } ( Block | If | Switch | While | Do | For | Jump | [ Expr ] ";" ) .
//	Label     = ( identifier | "case" ConstExpr [ "..." ConstExpr ] | "default" ) ":" .
func (p *Parser) item() *Stmt {
	var attrs []Attr
	for p.attributes(&attrs); p.tok == token.PragmaUnroll || p.tok == token.PragmaNoUnroll; p.attributes(&attrs) {
		attrs = append(attrs, p.unrollPragma())
	}
	if p.tok == token.LBrace {
		s := p.block()
		s.Attrs = attrs
		return s
	}
	s := p.stmts.New(Stmt{At: p.pos, Attrs: attrs})
	switch {
	case p.key >= kwIf && p.key <= kwAsm && p.key != kwElse:
		p.keywordStmt(s)
	case p.atIdent() && p.peek() == token.Colon:
		s.Kind = Label
		p.next()
		p.next()
	case p.got(token.Semicolon):
	case p.atAsm():
		p.refuseAsm()
	default:
		p.simpleStmt(s)
	}
	return s
}

// atAsm reports whether inline assembly comes next. Plain asm is no keyword in OpenCL C.
func (p *Parser) atAsm() bool {
	if p.text(p.pos) != "asm" || p.meaningAt(p.pos) != undeclared {
		return false
	}
	return p.peek() == token.LParen || p.keywordAt(p.after(p.pos)) == kwVolatile
}

func (p *Parser) refuseAsm() { p.fail("inline assembly is not supported") }

// unrollPragma parses a request to unroll the next loop.
//
//	UnrollPragma = "#pragma unroll" [ ConstExpr ] | "#pragma nounroll" .
func (p *Parser) unrollPragma() Attr {
	if p.tok == token.PragmaNoUnroll {
		return Attr{Name: "nounroll", At: p.next()}
	}
	attr := Attr{Name: "unroll", At: p.next()}
	if p.tok != token.PragmaEnd {
		attr.Args = p.exprs.lists.Copy(p.conditional())
	}
	if !p.got(token.PragmaEnd) {
		p.fail("expected the end of '#pragma unroll'")
	}
	return attr
}

// simpleStmt parses a declaration or an expression, with its semicolon.
func (p *Parser) simpleStmt(s *Stmt) {
	first := p.pos
	for p.keywordAt(first) == kwExtension {
		first = p.after(first)
	}
	if p.stopped || !p.startsType(first) && p.keywordAt(first) != kwStaticAssert && !p.unknownTypeAt(first) {
		s.Kind, s.X = ExprStmt, p.expr()
		p.semicolon("expression")
		return
	}
	if s.Kind, s.Decl = DeclStmt, p.declaration(inBlock); p.unclosed {
		s.Kind = BadStmt
	}
	s.Decl.Attrs, s.Attrs = append(s.Decl.Attrs, s.Attrs...), nil
}

// keywordStmt parses a statement or label that begins with a keyword.
//
//	Switch = "switch" "(" Expr ")" Body .
//	While  = "while" "(" Expr ")" Body .
//	Do     = "do" Body "while" "(" Expr ")" ";" .
//	Jump   = ( "goto" identifier | "continue" | "break" | "return" [ Expr ] ) ";" .
func (p *Parser) keywordStmt(s *Stmt) {
	key := p.key
	if key == kwAsm {
		p.refuseAsm()
	}
	p.next()
	switch key {
	case kwIf:
		p.ifStmt(s)
	case kwSwitch:
		s.Kind, s.X, s.Body = Switch, p.condition("after 'switch'"), p.body()
	case kwWhile:
		s.Kind, s.X, s.Body = While, p.condition("after 'while'"), p.body()
	case kwDo:
		s.Kind, s.Body = Do, p.body()
		if !p.gotKeyword(kwWhile) {
			p.fail("expected 'while' in do/while loop").Notef(p.loc(s.At), "to match this 'do'")
		}
		s.X = p.condition("after 'while'")
		p.semicolon("do/while statement")
	case kwFor:
		p.forStmt(s)
	case kwGoto:
		s.Kind, s.At = Goto, p.ident()
		p.semicolon("goto statement")
	case kwContinue:
		s.Kind = Continue
		p.semicolon("continue statement")
	case kwBreak:
		s.Kind = Break
		p.semicolon("break statement")
	case kwReturn:
		if s.Kind = Return; p.tok != token.Semicolon {
			s.X = p.expr()
		}
		p.semicolon("return statement")
	case kwCase:
		s.Kind, s.X = Case, p.conditional()
		if p.got(token.Ellipsis) {
			s.Y = p.conditional()
		}
		p.want(token.Colon, "after 'case'")
	case kwDefault:
		s.Kind = Default
		p.want(token.Colon, "after 'default'")
	}
}

func (p *Parser) condition(where string) *Expr {
	open := p.want(token.LParen, where)
	e := p.expr()
	p.closing(token.RParen, open)
	return e
}

// ifStmt parses what follows an if.
//
//	If = "if" "(" Expr ")" Body [ "else" Body ] .
func (p *Parser) ifStmt(s *Stmt) {
	s.Kind, s.X = If, p.condition("after 'if'")
	s.Body = p.body()
	switch {
	case !p.gotKeyword(kwElse):
	case p.key == kwIf:
		p.link()
		s.Else = p.item()
		p.unlink()
	default:
		s.Else = p.body()
	}
}

// forStmt parses what follows a for.
//
//	For = "for" "(" ( Declaration | [ Expr ] ";" ) [ Expr ] ";" [ Expr ] ")" Body .
func (p *Parser) forStmt(s *Stmt) {
	s.Kind = For
	open, scope := p.want(token.LParen, "after 'for'"), p.openScope()
	if !p.got(token.Semicolon) {
		s.Init = p.stmts.New(Stmt{At: p.pos})
		p.simpleStmt(s.Init)
	}
	if p.tok != token.Semicolon {
		s.X = p.expr()
	}
	p.want(token.Semicolon, "in 'for' statement")
	if p.tok != token.RParen {
		s.Y = p.expr()
	}
	p.closing(token.RParen, open)
	s.Body = p.body()
	p.closeScope(scope)
}
