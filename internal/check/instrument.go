package check

// This file rewrites a kernel's functions. Each value gets companions: a shadow that says which of its
// bits are uninitialised and, for a pointer, a tag and an offset. They are plain SSA values, so the
// optimiser removes most of them along with the checks that cannot fail.

import (
	"errors"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// action is what happens at a site.
type action uint8

const (
	actRead action = iota
	actWrite
	actAtomicRead
	actAtomicWrite
	actCopyRead
	actCopyWrite
	actImageRead
	actImageWrite
	actLanes

	actBarrier
	actSubGroupBarrier
	actCopy
	actWait

	// These use a value that must be initialised.
	useInBranch
	useInStore
	useInImage
	useInCoordinate
	useInCopy
	useInPrintf
)

// site is a place in the program that can be at fault.
type site struct {
	pos      diag.Pos
	function *ir.Func // as prepared
	value    ir.Value // there, that must be initialised
	action   action
	reach    uint8
	align    int
}

// instrumented is a kernel with its checks. It takes two more arguments: the launchState, and a word
// of local memory.
type instrumented struct {
	*origins
	situation
	entry *ir.Func
	sites []site // from 1

	library   map[string]*ir.Func
	rewritten map[*ir.Func]*ir.Func
	numbers   map[site]int
	doubled   map[*ir.Global]*ir.Global
	patterns  patterns
	tables    map[string]*ir.Global // patterns, by their bytes
}

func instrument(p *prepared, variables []*ir.Global, s situation) (*instrumented, error) {
	lib, err := library()
	if err != nil {
		return nil, err
	}
	k := &instrumented{
		origins: findOrigins(p, variables, s), situation: s, sites: []site{{}}, library: lib,
		rewritten: map[*ir.Func]*ir.Func{}, numbers: map[site]int{}, doubled: map[*ir.Global]*ir.Global{},
		patterns: patterns{}, tables: map[string]*ir.Global{},
	}
	for _, f := range p.funcs {
		k.entry = f.Clone()
		k.rewritten[f] = k.entry
		w := &writer{instrumented: k, source: f, f: k.entry, doubtful: k.findDoubtful(f)}
		w.rewrite()
	}
	if len(k.sites) > siteMask || max(len(k.shared), len(k.private)) > tagIndex/2 {
		return nil, errors.New("it has too many accesses or variables to check")
	}
	return k, nil
}

// companions is what goes with a value.
type companions struct {
	shadow      ir.Value // None if every bit is initialised
	tag, offset ir.Value // of a pointer
	class       *class
	original    ir.Value // in the prepared function
	from        ir.Value // the pointer that the value was loaded through, if it may be uninitialised
}

// writer rewrites one function.
type writer struct {
	*instrumented
	*ir.Builder
	source, f *ir.Func
	doubtful  []bool
	of        []companions

	// Every function has these.
	launch, thread ir.Value
	item           ir.Value // the linear local id, as a record has it
	frame          ir.Value // the innermost of the chain that lists variables
	results        ir.Value // where the companions of the result go

	rounds  []ir.Value // for each block: a digest of the counts of the loops around it
	block   ir.BlockID // that the instruction was in
	scratch [2]ir.Value
}

func (w *writer) at(v ir.Value) *companions {
	if n := int(v) + 1; n > len(w.of) {
		w.of = slices.Grow(w.of, n-len(w.of))[:n]
	}
	return &w.of[v]
}

func (w *writer) rewrite() {
	f, count := w.f, ir.Value(w.source.NumValues())
	for v := range count {
		w.at(v).original = v
	}
	for i := range f.Params {
		f.Params[i].NoAlias = false
	}
	rest := f.SplitBlock(0, 0)
	w.Builder = &ir.Builder{F: f, Pos: f.Pos}
	if w.source == w.kernel() {
		w.beginKernel()
	} else {
		w.beginFunction()
	}
	w.bindVariables()
	w.Jump(rest)
	f.SortBlocks()
	w.countRounds()

	var phis []ir.Value
	f.Rewrite(func(b *ir.Builder, v ir.Value) ir.Value {
		if v >= count {
			return v
		}
		w.Builder, w.block = b, f.Instr(v).Block
		if f.Op(v) == ir.OpPhi {
			phis = append(phis, v)
		}
		if f.Type(v).IsPtr() {
			w.at(v).class = w.classOf(w.source, v)
		}
		with := w.instruction(v)
		if with != v && with != ir.None && !f.Op(with).Has(ir.Leaf) {
			moved := *w.at(v)
			*w.at(with) = moved
		}
		return with
	})
	for _, phi := range phis {
		w.completePhi(phi)
	}
	f.SortBlocks()
}

// instruction returns what takes v's place, as Func.Rewrite has it. It leaves the companions with v.
func (w *writer) instruction(v ir.Value) ir.Value {
	switch op := w.f.Op(v); {
	case op == ir.OpPhi:
		w.beginPhi(v)
	case op == ir.OpLoad:
		return w.load(v)
	case op == ir.OpStore:
		w.store(v)
		return ir.None
	case op == ir.OpCopy, op == ir.OpFill:
		w.copyOrFill(v)
		return ir.None
	case isAtomic(op):
		return w.atomic(v)
	case op == ir.OpFence:
		w.fence(w.f.Instr(v).Sync())
	case op == ir.OpBarrier, op == ir.OpSubGroupBarrier:
		w.barrier(v)
		return ir.None
	case op == ir.OpCall:
		return w.callSite(v)
	case op == ir.OpBranch:
		w.requireSet(w.f.Arg(v, 0), useInBranch)
	case op == ir.OpReturn:
		w.leave(v)
	case op == ir.OpPrintf:
		for _, arg := range slices.Clone(w.f.Args(v)) {
			w.requireSet(arg, useInPrintf)
		}
	case w.f.Type(v) != ir.Void:
		return w.compute(v)
	}
	return v
}

// compute gives companions to a value that touches no memory.
func (w *writer) compute(v ir.Value) ir.Value {
	if w.doubtful[v] {
		shadow := w.propagate(v)
		w.at(v).shadow = shadow
	}
	if w.f.Op(v) == ir.OpPtrToInt || w.f.Op(v) == ir.OpSubGroupShuffle {
		w.letGo(w.f.Arg(v, 0))
	}
	if w.f.Type(v).IsPtr() {
		return w.derive(v)
	}
	return v
}

// companionTypes lists the types of the companions that cross a call or a phi.
func companionTypes(t ir.Type) []ir.Type {
	if t.IsPtr() {
		return []ir.Type{ir.I64, ir.I64, ir.I64}
	}
	return []ir.Type{shadowType(t)}
}

func (w *writer) companionsOf(v ir.Value) []ir.Value {
	if w.f.Type(v).IsPtr() {
		p := w.pointer(v)
		return []ir.Value{w.shadow(v), p.tag, p.offset}
	}
	return []ir.Value{w.shadow(v)}
}

func (w *writer) setCompanions(v ir.Value, values []ir.Value) {
	c := w.at(v)
	if c.shadow = values[0]; len(values) > 1 {
		c.tag, c.offset = values[1], values[2]
	}
}

func (w *writer) beginPhi(v ir.Value) {
	var phis []ir.Value
	for i, t := range companionTypes(w.f.Type(v)) {
		if phis = append(phis, ir.None); i > 0 || w.doubtful[v] {
			phis[i] = w.Emit(ir.OpPhi, t, 0)
		}
	}
	w.setCompanions(v, phis)
}

func (w *writer) completePhi(v ir.Value) {
	c := *w.at(v)
	phis := []ir.Value{c.shadow, c.tag, c.offset}
	for i := range len(w.f.Args(v)) {
		for j, value := range w.companionsOf(w.f.Arg(v, i)) {
			if phis[j] != ir.None {
				w.f.AddArg(phis[j], value)
			}
		}
	}
}

// site numbers a site at the current position. Copies of one access share a number.
func (w *writer) site(s site) int {
	s.pos, s.function = w.Pos, w.source
	key := s
	if s.pos != 0 && s.action < actBarrier {
		if key.value = ir.None; w.numbers[key] != 0 {
			return w.numbers[key]
		}
		w.numbers[key] = len(w.sites)
	}
	w.sites = append(w.sites, s)
	return len(w.sites) - 1
}

// who returns the work-item and site of a record.
func (w *writer) who(site int) ir.Value { return w.OpImm(ir.OpAdd, w.item, int64(site)) }
