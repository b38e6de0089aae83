package check

// This file picks the overload that a call means. OpenCL leaves the rules to the compiler, and
// programs rely on clang's, which are those of C++ with more ranks for what only C allows.

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/clc/syntax"
	"github.com/trefoil-cl/trefoil/internal/clc/typed"
	"github.com/trefoil-cl/trefoil/internal/clc/types"
	"github.com/trefoil-cl/trefoil/internal/clstd"
	"github.com/trefoil-cl/trefoil/internal/diag"
)

// rank says how well an argument suits a parameter. Lower is better.
type rank uint8

const (
	exact rank = iota
	promotion
	conversion
	widening   // of a scalar to a vector
	onlyInC    // a void pointer to another
	suspicious // a pointer that draws a warning
	unsuited
)

// match is a rank, with what breaks a tie: the qualifiers that a pointer gains.
type match struct {
	rank  rank
	gains types.Quals
}

// becomesGeneric is among the gains of a pointer that forgets its address space.
const becomesGeneric = types.Restrict << 1

// compare is negative if a is better than b, and zero if neither is better.
func (a match) compare(b match) int {
	switch {
	case a.rank != b.rank:
		return cmp.Compare(a.rank, b.rank)
	case a.gains == b.gains:
	case a.gains&b.gains == a.gains:
		return -1
	case a.gains&b.gains == b.gains:
		return 1
	}
	return 0
}

func (c *checker) match(x *typed.Expr, to types.Type) match {
	from := x.Type
	switch pointers := from.Kind == types.Pointer && to.Kind == types.Pointer; {
	case from.IsVector():
		if from.Kind == to.Kind && from.Lanes == to.Lanes {
			return match{rank: exact}
		}
		return match{rank: unsuited}
	case from.Kind.IsNumber() && to.Kind.IsNumber():
		return match{rank: numberRank(from, to)}
	case pointers && !c.isNull(x):
		return pointerMatch(from.Elem(), to.Elem())
	case pointers && to.Elem().Kind == types.Void && from.Elem().Space() != to.Elem().Space():
		return match{rank: onlyInC}
	case c.fit(x, to) != assignable:
		return match{rank: unsuited}
	case types.Identical(from, to):
		return match{rank: exact}
	}
	return match{rank: conversion}
}

func numberRank(from, to types.Type) rank {
	switch {
	case to.IsVector():
		return widening
	case from.Kind == to.Kind && from.Enum() == to.Enum():
		return exact
	case to.Enum() != nil:
		return conversion
	case from.Kind.IsInteger() && to.Kind == from.Kind.Promoted(), from.Kind == types.Float && to.Kind == types.Double:
		return promotion
	}
	return conversion
}

func pointerMatch(from, to types.Type) (m match) {
	switch how := pointeeFit(from, to); {
	case how >= wrongSpace:
		return match{rank: unsuited}
	case how != assignable || from.Quals().WithoutSpace()&^to.Quals() != 0:
		return match{rank: suspicious}
	case types.Identical(from, to):
	case to.Kind == types.Void:
		m.rank = conversion
	default:
		return match{rank: onlyInC}
	}
	if m.gains = to.Quals().WithoutSpace() &^ from.Quals(); from.Space() != to.Space() {
		m.gains |= becomesGeneric
	}
	return m
}

// candidate is a function of the program, or else a built-in.
type candidate struct {
	user    *typed.Func
	builtin *clstd.Signature
	matches []match // one for each argument
}

func (f *candidate) arity() int {
	if f.user != nil {
		return len(f.user.Type.Signature().Params)
	}
	return len(f.builtin.Params)
}

func (f *candidate) param(i int) types.Type {
	if f.user != nil {
		return f.user.Type.Signature().Params[i]
	}
	return builtinType(f.builtin.Params[i])
}

// beats reports whether f is a better choice than g.
func (f *candidate) beats(g *candidate) bool {
	// Avoiding a suspicious pointer outweighs everything else.
	better := false
	for i, m := range f.matches {
		if mine, theirs := m.rank == suspicious, g.matches[i].rank == suspicious; mine != theirs {
			if mine {
				return false
			}
			better = true
		}
	}
	if better {
		return true
	}
	for i, m := range f.matches {
		order := m.compare(g.matches[i])
		if order > 0 {
			return false
		}
		better = better || order < 0
	}
	return better || f.user != nil && g.user == nil
}

// candidates yields the program's functions, and then the built-ins.
func candidates(funcs []*typed.Func, builtins []clstd.Signature) iter.Seq[candidate] {
	return func(yield func(candidate) bool) {
		for _, f := range funcs {
			if !yield(candidate{user: f}) {
				return
			}
		}
		for i := range builtins {
			if !yield(candidate{builtin: &builtins[i]}) {
				return
			}
		}
	}
}

// suitsExactly reports whether no other candidate could be better than f.
func (c *checker) suitsExactly(f *candidate, args []*typed.Expr) bool {
	if f.arity() != len(args) {
		return false
	}
	for i, arg := range args {
		if c.match(arg, f.param(i)) != (match{}) {
			return false
		}
	}
	return true
}

// resolver keeps its memory from one call to the next.
type resolver struct {
	viable  []candidate
	matches []match
}

// consider adds f to the viable candidates if it is one.
func (c *checker) consider(f candidate, args []*typed.Expr) {
	if f.arity() != len(args) {
		return
	}
	r := &c.matching
	start := len(r.matches)
	for i, arg := range args {
		m := c.match(arg, f.param(i))
		if m.rank == unsuited {
			r.matches = r.matches[:start]
			return
		}
		r.matches = append(r.matches, m)
	}
	f.matches = r.matches[start:]
	r.viable = append(r.viable, f)
}

// resolve calls the best of some overloads.
func (c *checker) resolve(
	e *syntax.Expr, name string, args []*typed.Expr, funcs []*typed.Func, builtins []clstd.Signature,
) *typed.Expr {
	if anyBad(args...) {
		return c.bad()
	}
	for f := range candidates(funcs, builtins) {
		if c.suitsExactly(&f, args) {
			return c.callOf(c.candidateFunc(&f), args, e)
		}
	}
	r := &c.matching
	r.viable, r.matches = r.viable[:0], r.matches[:0]
	for f := range candidates(funcs, builtins) {
		c.consider(f, args)
	}
	if len(r.viable) == 0 {
		d := c.errorf(e.At, "no overload of '%s' takes (%s)", name, typeList(args))
		c.noteCandidates(d, slices.Collect(candidates(funcs, builtins)), args)
		return c.bad()
	}
	best := &r.viable[0]
	for i := range r.viable {
		if r.viable[i].beats(best) {
			best = &r.viable[i]
		}
	}
	for i := range r.viable {
		if other := &r.viable[i]; other != best && !best.beats(other) {
			c.ambiguous(e, name, args)
			return c.bad()
		}
	}
	return c.callOf(c.candidateFunc(best), args, e)
}

func (c *checker) candidateFunc(f *candidate) *typed.Func {
	if f.user != nil {
		return f.user
	}
	return c.builtinFunc(f.builtin)
}

func typeList(args []*typed.Expr) string {
	var names []string
	for _, arg := range args {
		names = append(names, arg.Type.String())
	}
	return strings.Join(names, ", ")
}

// shownCandidates bounds the notes on one failed call.
const shownCandidates = 4

func (c *checker) ambiguous(e *syntax.Expr, name string, args []*typed.Expr) {
	d := c.errorf(e.At, "call of '%s' with (%s) is ambiguous; cast the arguments to choose an overload", name, typeList(args))
	viable := c.matching.viable
	unbeaten := slices.DeleteFunc(slices.Clone(viable), func(f candidate) bool {
		return slices.ContainsFunc(viable, func(g candidate) bool { return g.beats(&f) })
	})
	c.noteCandidates(d, unbeaten, args)
}

// noteCandidates lists the candidates that come nearest to the arguments, with what is wrong with each.
func (c *checker) noteCandidates(d *diag.Diagnostic, all []candidate, args []*typed.Expr) {
	slices.SortStableFunc(all, func(f, g candidate) int { return cmp.Compare(c.distanceOf(&f, args), c.distanceOf(&g, args)) })
	shown := min(len(all), shownCandidates)
	// One that is much further off than the nearest would only distract.
	for len(all) > shownCandidates && shown > 1 && c.distanceOf(&all[shown-1], args) >= c.distanceOf(&all[0], args)+int(suspicious) {
		shown--
	}
	for _, f := range all[:shown] {
		function := c.candidateFunc(&f)
		d.Notef(function.Loc, "candidate '%s'%s", function.Type.Declare(function.Name), c.objection(&f, args))
	}
	if more := len(all) - shown; more > 0 {
		d.Notef(0, "and %s", count(more, "other candidate"))
	}
}

// distanceOf measures how unlike the arguments a candidate's parameters are.
func (c *checker) distanceOf(f *candidate, args []*typed.Expr) int {
	const mismatch = 2 * int(unsuited)
	distance := mismatch * max(f.arity()-len(args), len(args)-f.arity())
	for i, arg := range args[:min(len(args), f.arity())] {
		from, to := arg.Type, f.param(i)
		r := c.match(arg, to).rank
		if distance += int(r); r != unsuited {
			continue
		}
		if from.Kind == types.Pointer && to.Kind == types.Pointer {
			from, to = from.Elem(), to.Elem()
		}
		if from.Kind != to.Kind {
			distance++
		}
		if from.Lanes != to.Lanes {
			distance += 2
		}
	}
	return distance
}

func (c *checker) objection(f *candidate, args []*typed.Expr) string {
	if f.arity() != len(args) {
		return " takes " + count(f.arity(), "argument")
	}
	for i, arg := range args {
		if c.match(arg, f.param(i)).rank == unsuited {
			return " cannot take " + arg.Type.Quoted() + " as argument " + strconv.Itoa(i+1)
		}
	}
	return ""
}
