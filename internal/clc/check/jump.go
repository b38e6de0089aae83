package check

// This file checks labels, switches and the statements that jump.

import (
	"cmp"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/clc/syntax"
	"github.com/trefoil-cl/trefoil/internal/clc/typed"
	"github.com/trefoil-cl/trefoil/internal/clc/types"
	"github.com/trefoil-cl/trefoil/internal/diag"
)

// MaxGotos refuses at once a function whose jumps would take seconds to reach the limit on one place's branches.
const MaxGotos = 65535

// jumps is where the statements of one function may jump to.
type jumps struct {
	breakTo, continueTo typed.Label // or 0
	inSwitch            *switchState
	labels              []*label
	gotos               int
	within              *region
	marks, cases        int  // the labels so far, and the cases of the switches that are open
	lost                bool // statements were lost to a syntax error
}

// region is a statement expression, which no jump may enter. The function's body is nil.
type region struct {
	outer *region
}

type label struct {
	id      typed.Label
	name    syntax.Tok
	defined bool
	within  *region
	gotos   []gotoSite
}

type gotoSite struct {
	at     syntax.Tok
	within *region
}

type switchState struct {
	stmt      *typed.Stmt
	defaultAt diag.Loc
}

func (c *checker) newLabel() typed.Label {
	c.fn.NumLabels++
	return typed.Label(c.fn.NumLabels)
}

func (c *checker) enterStmtExpr() (leave func()) {
	inSwitch, within := c.inSwitch, c.within
	c.inSwitch, c.within = nil, &region{within}
	return func() { c.inSwitch, c.within = inSwitch, within }
}

// jump checks a label, or a statement that goes to one.
func (c *checker) jump(s *syntax.Stmt) *typed.Stmt {
	result := c.newStmt(typed.Goto, s.At)
	switch s.Kind {
	case syntax.Break:
		if result.Label = c.breakTo; c.breakTo == 0 {
			c.errorf(s.At, "'break' is not within a loop or switch")
		}
	case syntax.Continue:
		if result.Label = c.continueTo; c.continueTo == 0 {
			c.errorf(s.At, "'continue' is not within a loop")
		}
	case syntax.Goto:
		if c.gotos++; c.gotos == MaxGotos+1 {
			c.errorf(s.At, "function exceeds the limit of %d 'goto' statements", MaxGotos)
		}
		l := c.label(s.At)
		result.Label, l.gotos = l.id, append(l.gotos, gotoSite{s.At, c.within})
	case syntax.Label:
		l := c.label(s.At)
		if l.defined {
			c.errorf(s.At, "redefinition of label '%s'", c.text(s.At)).Notef(c.loc(l.name), "previous definition is here")
		}
		l.name, l.defined, l.within = s.At, true, c.within
		result.Kind, result.Label = typed.Mark, l.id
		c.marks++
	default:
		result.Kind, result.Label = typed.Mark, c.newLabel()
		c.caseLabel(s, result.Label)
		c.cases++
	}
	return result
}

func (c *checker) label(name syntax.Tok) *label {
	b := c.binding(name)
	if b.label == nil {
		b.label = &label{id: c.newLabel(), name: name}
		c.labels = append(c.labels, b.label)
	}
	return b.label
}

// finishLabels checks the gotos of a function, and forgets its labels.
func (c *checker) finishLabels() {
	c.gotos = 0
	defined := func(yield func(string) bool) {
		for _, l := range c.labels {
			if l.defined && !yield(c.text(l.name)) {
				return
			}
		}
	}
	for _, l := range c.labels {
		c.binding(l.name).label = nil
		if !l.defined && !c.lost && !c.report.Full() {
			c.errorf(l.name, "use of undeclared label '%s'", c.text(l.name)).DidYouMean(diag.Closest(c.text(l.name), defined))
		}
		for _, site := range l.gotos {
			r := site.within
			for r != l.within && r != nil {
				r = r.outer
			}
			if r != l.within {
				c.errorf(site.at, "cannot jump into a statement expression")
			}
		}
	}
}

func (c *checker) switchStmt(s *syntax.Stmt) *typed.Stmt {
	result, x := c.newStmt(typed.Switch, s.At), c.value(s.X)
	enum := x.Type.Enum()
	if x.Type.IsInteger() {
		x = c.promoted(x)
	} else if x.Op != typed.Bad {
		c.errorIn(x, "a switch needs an integer, not %s", x.Type.Quoted())
		x = c.bad()
	}
	result.X, result.Label = x, c.newLabel()
	result.Other = result.Label

	breakTo, inSwitch, cases := c.breakTo, c.inSwitch, c.cases
	c.breakTo, c.inSwitch = result.Label, &switchState{stmt: result}
	// A constant rules out all cases but one.
	dead := deadIf(x, false) + deadIf(x, true)
	c.dead += dead
	result.Body = c.stmt(s.Body)
	c.dead -= dead
	c.breakTo, c.inSwitch, c.cases = breakTo, inSwitch, cases

	order := valueOrder(x.Type)
	slices.SortStableFunc(result.Cases, func(a, b typed.Case) int { return order(a.Low, b.Low) })
	for i := 1; i < len(result.Cases); i++ {
		if a, b := result.Cases[i-1], result.Cases[i]; order(a.High, b.Low) >= 0 {
			c.report.Errorf(b.Loc, "duplicate case value %d", b.Low).Notef(a.Loc, "the other case is here")
		}
	}
	if enum != nil && len(result.Cases) >= len(slices.Compact(slices.Sorted(slices.Values(enum.Values)))) {
		c.fn.TrustEnd = true
	}
	return result
}

// valueOrder returns the comparison of the values of an integer type, as Expr.Int gives them.
func valueOrder(t types.Type) func(a, b int64) int {
	if t.Kind.IsSigned() {
		return cmp.Compare[int64]
	}
	return func(a, b int64) int { return cmp.Compare(uint64(a), uint64(b)) }
}

func (c *checker) caseLabel(s *syntax.Stmt, to typed.Label) {
	state := c.inSwitch
	switch {
	case state == nil:
		c.errorf(s.At, "'%s' is not within a switch", c.text(s.At))
		return
	case s.Kind == syntax.Default:
		if state.defaultAt != 0 {
			c.errorf(s.At, "multiple default labels in one switch").Notef(state.defaultAt, "the other is here")
		}
		state.stmt.Other, state.defaultAt = to, c.loc(s.At)
		return
	}
	t := state.stmt.X.Type
	low := c.convert(c.integerExpr(s.X), t)
	high := low
	if s.Y != nil {
		high = c.convert(c.integerExpr(s.Y), t)
	}
	switch {
	case low.Op != typed.Const || high.Op != typed.Const:
	case valueOrder(t)(low.Int(), high.Int()) > 0:
		c.warnIn(low, "empty case range")
	default:
		state.stmt.Cases = append(state.stmt.Cases, typed.Case{Low: low.Int(), High: high.Int(), Label: to, Loc: c.loc(s.X.First)})
	}
}
