package check

// This file checks statements other than jumps.

import (
	"github.com/trefoil-cl/trefoil/internal/clc/syntax"
	"github.com/trefoil-cl/trefoil/internal/clc/token"
	"github.com/trefoil-cl/trefoil/internal/clc/typed"
	"github.com/trefoil-cl/trefoil/internal/clc/types"
)

// sequence builds a list of statements.
type sequence struct {
	first, last *typed.Stmt
}

func (q *sequence) add(s *typed.Stmt) {
	switch {
	case s == nil:
	case q.first == nil:
		q.first, q.last = s, s
	default:
		q.last.Next, q.last = s, s
	}
}

func (c *checker) newStmt(kind typed.StmtKind, at syntax.Tok) *typed.Stmt {
	return c.stmts.New(typed.Stmt{Kind: kind, Loc: c.loc(at)})
}

// items checks the contents of a block, in the innermost scope.
func (c *checker) items(list []*syntax.Stmt, at syntax.Tok) *typed.Stmt {
	var q sequence
	dead := c.dead
	for _, s := range list {
		if s.Kind == syntax.DeclStmt {
			c.declaration(s.Decl, &q)
			continue
		}
		result := c.stmt(s)
		q.add(result)
		if leaves(result) {
			c.dead = dead + 1
		} else if result != nil && result.Entered {
			c.dead = dead
		}
	}
	c.dead = dead
	block := c.newStmt(typed.Sequence, at)
	block.Body = q.first
	return block
}

// leaves reports whether s is a jump, or an if that a constant decides in favour of one.
func leaves(s *typed.Stmt) bool {
	if s != nil && s.Kind == typed.If && deadIf(s.X, true) != 0 {
		if s = s.Body; s != nil && s.Kind == typed.Sequence {
			s = s.Body
			for s != nil && s.Next != nil {
				s = s.Next
			}
		}
	}
	return s != nil && (s.Kind == typed.Return || s.Kind == typed.Goto)
}

func (c *checker) stmt(s *syntax.Stmt) (result *typed.Stmt) {
	if s == nil || !c.descend(s.At) {
		return nil
	}
	if len(s.Attrs) > 0 && (s.Kind < syntax.While || s.Kind > syntax.For) {
		c.attributes(onOther, s.Attrs)
	}
	entries := c.marks + c.cases
	switch s.Kind {
	case syntax.Block:
		c.openScope()
		result = c.items(s.List, s.At)
		c.closeScope()
	case syntax.DeclStmt:
		result = c.items([]*syntax.Stmt{s}, s.At)
	case syntax.ExprStmt:
		result = c.newStmt(typed.Evaluate, s.At)
		result.X = c.discarded(s.X)
	case syntax.If:
		result = c.ifStmt(s)
	case syntax.While, syntax.Do, syntax.For:
		result = c.loop(s)
	case syntax.Switch:
		result = c.switchStmt(s)
	case syntax.Return:
		result = c.returnStmt(s)
	case syntax.BadStmt:
		c.lost = true
	case syntax.Empty:
	default:
		result = c.jump(s)
	}
	if result != nil {
		result.Entered = c.marks+c.cases > entries
	}
	c.depth--
	return result
}

// discarded checks an expression whose value is not used.
func (c *checker) discarded(e *syntax.Expr) *typed.Expr {
	x := c.value(e)
	if e.Kind == syntax.Binary && e.Op == token.Eq && x.Op != typed.Bad && !c.loc(e.At).FromMacro() {
		c.warnf(e.At, "result of comparison is unused; use '=' to assign").Fix("=")
	}
	return x
}

// condition checks the expression that controls a statement.
func (c *checker) condition(e *syntax.Expr) *typed.Expr {
	x := c.value(e)
	switch {
	case x.Op == typed.Bad:
	case x.Type.IsVector():
		c.errorIn(x, "a condition must be a scalar, not %s; test a vector with any() or all()", x.Type.Quoted())
	case !x.Type.IsScalar():
		c.errorIn(x, "a condition must be a scalar, not %s", x.Type.Quoted())
	case e.Kind == syntax.Assign && e.Op == token.Assign:
		c.warnf(e.At, "assignment used as a condition; use '==' to compare, or parentheses if it is meant").Fix("==")
	}
	return x
}

// deadIf returns 1, the amount to add to c.dead, if x is a constant with the given truth.
func deadIf(x *typed.Expr, truth bool) int {
	if x != nil && x.Op == typed.Const && x.Type.IsScalar() && isTrue(x.Type, x.Bits) == truth {
		return 1
	}
	return 0
}

// stmtUnless checks a statement that does not run if cond is the constant truth.
func (c *checker) stmtUnless(cond *typed.Expr, truth bool, s *syntax.Stmt) *typed.Stmt {
	dead := deadIf(cond, truth)
	c.dead += dead
	result := c.stmt(s)
	c.dead -= dead
	return result
}

func (c *checker) ifStmt(s *syntax.Stmt) *typed.Stmt {
	result := c.newStmt(typed.If, s.At)
	result.X = c.condition(s.X)
	// A semicolon that is set apart from the parenthesis, or left by an empty macro, is meant.
	if body := s.Body; body.Kind == syntax.Empty && s.Else == nil && c.loc(body.At).End() == c.loc(body.At-1).End()+1 {
		c.warnf(body.At, "if statement has an empty body")
	}
	result.Body = c.stmtUnless(result.X, false, s.Body)
	result.Else = c.stmtUnless(result.X, true, s.Else)
	return result
}

func (c *checker) loop(s *syntax.Stmt) *typed.Stmt {
	loop := c.newStmt(typed.While, s.At)
	loop.Label, loop.Other = c.newLabel(), c.newLabel()
	loop.Unroll = c.attributes(onLoop, s.Attrs).unroll
	c.openScope()
	init := c.stmt(s.Init)
	if s.Kind != syntax.Do && s.X != nil {
		loop.X = c.condition(s.X)
	}
	if s.Y != nil {
		loop.Y = c.discarded(s.Y)
	}

	breakTo, continueTo := c.breakTo, c.continueTo
	c.breakTo, c.continueTo = loop.Label, loop.Other
	loop.Body = c.stmtUnless(loop.X, false, s.Body)
	c.breakTo, c.continueTo = breakTo, continueTo

	if s.Kind == syntax.Do {
		loop.Kind, loop.X = typed.DoWhile, c.condition(s.X)
	}
	c.closeScope()
	if init == nil {
		return loop
	}
	loop.Entered = loop.Body != nil && loop.Body.Entered
	both := c.newStmt(typed.Sequence, s.At)
	both.Body, init.Next = init, loop
	return both
}

func (c *checker) returnStmt(s *syntax.Stmt) *typed.Stmt {
	result, t := c.newStmt(typed.Return, s.At), c.fn.Type.Signature().Result
	if s.X == nil {
		if t.Valid() && t.Kind != types.Void {
			c.errorf(s.At, "non-void function '%s' should return a value", c.fn.Name)
		}
		return result
	}
	switch x := c.value(s.X); {
	case t.Kind != types.Void:
		c.warnOfDanglingResult(x)
		result.X = c.assigned(x, t, returning)
	case x.Type.Valid() && x.Type.Kind != types.Void:
		c.underline(c.errorf(s.At, "void function '%s' should not return a value", c.fn.Name), x)
	default:
		result.X = x
	}
	return result
}

func (c *checker) warnOfDanglingResult(x *typed.Expr) {
	if x.Op == typed.Addr && c.fn.Type.Signature().Result.Kind == types.Pointer {
		if v := rootVariable(x.X); v != nil && !v.Static {
			c.warnIn(x, "address of private variable '%s' is returned", v.Name)
		}
	}
}

// stmtExpr checks a statement expression, whose value is that of its last statement.
func (c *checker) stmtExpr(e *syntax.Expr) *typed.Expr {
	if !c.inFunction {
		c.errorf(e.At, "a statement expression is not allowed outside a function")
		return c.bad()
	}
	list := e.Body.List
	for len(list) > 0 && list[len(list)-1].Kind == syntax.Empty {
		list = list[:len(list)-1]
	}
	var last *syntax.Stmt
	if n := len(list); n > 0 && (list[n-1].Kind == syntax.ExprStmt || list[n-1].Kind == syntax.BadStmt) {
		last, list = list[n-1], list[:n-1]
	}
	leave := c.enterStmtExpr()
	defer leave()
	c.openScope()
	defer c.closeScope()

	x := c.newExpr(typed.Block, types.Basic(types.Void), e.At)
	x.Parts = c.parts.New(typed.Parts{Body: c.items(list, e.At)})
	if last != nil {
		if last.X == nil {
			return c.bad()
		}
		if x.X = c.value(last.X); x.X.Op == typed.Bad {
			return x.X
		}
		x.Type = x.X.Type
	}
	return x
}
