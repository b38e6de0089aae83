package opt

// SSA construction (Cytron and others, 1991). A pass writes gets and sets of variables, which are
// loads and stores without a pointer, and toSSA turns them into values and phis. Promotion makes
// its variables from slots; passes that copy blocks make them from values that the copies redefine.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

type variables struct {
	f    *ir.Func
	vars []variable
	// fromMemory says that the variables may go back there.
	fromMemory bool
	short      *shortLives // in a large function
}

type variable struct {
	t ir.Type
	// home is a block that sets the variable before any get and dominates all its accesses, as a
	// declaration with an initialiser does, or NoBlock. No phi is needed outside of it.
	home     ir.BlockID
	lastSet  ir.BlockID
	accesses int32
	crosses  bool // some get sees a set in another block
	current  ir.Value
}

func (vs *variables) add(t ir.Type) int {
	vs.vars = append(vs.vars, variable{t: t, home: ir.NoBlock, lastSet: ir.NoBlock})
	return len(vs.vars) - 1
}

func (vs *variables) get(b *ir.Builder, id int) ir.Value {
	return b.Emit(ir.OpLoad, vs.vars[id].t, uint64(id))
}

func (vs *variables) set(b *ir.Builder, id int, x ir.Value) {
	b.Emit(ir.OpStore, ir.Void, uint64(id), x)
}

func isGet(f *ir.Func, v ir.Value) bool { return f.Op(v) == ir.OpLoad && len(f.Args(v)) == 0 }
func isSet(f *ir.Func, v ir.Value) bool { return f.Op(v) == ir.OpStore && len(f.Args(v)) == 1 }

// toSSA removes every get and set. It sorts the blocks, and may leave dead phis.
func (vs *variables) toSSA() {
	f := vs.f
	f.SortBlocks()
	if len(vs.vars) > 0 {
		dom := ir.Dominators(f)
		order := dom.Preorder()
		phis := vs.placePhis(dom, vs.survey(dom, order))
		vs.rename(dom, order, &phis)
		vs.vars = vs.vars[:0]
	}
	f.ResolveAliases()
}

// survey returns the blocks that set each variable.
func (vs *variables) survey(dom *ir.DomTree, order []ir.BlockID) lists[ir.BlockID] {
	f := vs.f
	sets := newLists[ir.BlockID](len(vs.vars))
	vs.short = newShortLives(f, len(vs.vars))
	for _, b := range order {
		for _, v := range f.Blocks[b].Values {
			set := isSet(f, v)
			if !set && !isGet(f, v) {
				continue
			}
			id := int(f.Instr(v).Aux)
			x := &vs.vars[id]
			if set && x.accesses == 0 {
				x.home = b
			} else if !dom.Dominates(x.home, b) {
				x.home = ir.NoBlock
			}
			x.accesses++
			switch {
			case x.lastSet == b:
			case set:
				x.lastSet = b
				sets.add(id, b)
			default:
				x.crosses = true
				vs.short.noteGet(id, b)
			}
		}
	}
	return sets
}

// dominanceFrontiers lists, for each block, the joins where its dominance ends.
func dominanceFrontiers(f *ir.Func, dom *ir.DomTree) lists[ir.BlockID] {
	frontiers := newLists[ir.BlockID](len(f.Blocks))
	for _, join := range dom.Order {
		for _, b := range f.Blocks[join].Preds {
			for ; b != dom.Parent[join] && frontiers.latest(int(b)) != join; b = dom.Parent[b] {
				frontiers.add(int(b), join)
			}
		}
	}
	return frontiers
}

type variablePhi struct {
	phi ir.Value
	id  int32
}

// placePhis makes the phis of each block, but does not list them in it.
func (vs *variables) placePhis(dom *ir.DomTree, sets lists[ir.BlockID]) lists[variablePhi] {
	f := vs.f
	frontiers, phis := dominanceFrontiers(f, dom), newLists[variablePhi](len(f.Blocks))
	if vs.fromMemory {
		vs.shelveCostly(dom, &frontiers, &sets)
	}
	var work []ir.BlockID
	var blanks []ir.Value
	for id, x := range slices.Backward(vs.vars) {
		if !x.crosses {
			continue
		}
		vs.short.find(id, &x, &sets)
		for b := range sets.all(id) {
			work = append(work, b)
		}
		for len(work) > 0 {
			for join := range frontiers.all(int(pop(&work))) {
				if last := phis.latest(int(join)); last.phi != ir.None && int(last.id) == id || join == x.home || !dom.Dominates(x.home, join) || vs.short.isDead(join) {
					continue
				}
				blanks = zeroed(blanks, len(f.Blocks[join].Preds))
				phis.add(int(join), variablePhi{f.NewValue(ir.Instr{Op: ir.OpPhi, Type: x.t, Block: join}, blanks...), int32(id)})
				work = append(work, join)
			}
		}
	}
	return phis
}

func (vs *variables) rename(dom *ir.DomTree, order []ir.BlockID, phis *lists[variablePhi]) {
	type change struct {
		id     int32
		before ir.Value
	}
	f := vs.f
	undo := make([]change, 0, 2*len(vs.vars))
	assign := func(id int32, x ir.Value) {
		undo = append(undo, change{id, vs.vars[id].current})
		vs.vars[id].current = x
	}
	value := func(id int32) ir.Value {
		if x := vs.vars[id].current; x != ir.None {
			return x
		}
		return f.Undef(vs.vars[id].t)
	}
	var scopes []scope
	var kept []ir.Value
	for _, b := range order {
		for len(scopes) > 0 && scopes[len(scopes)-1].block != dom.Parent[b] {
			for mark := pop(&scopes).mark; len(undo) > mark; {
				c := pop(&undo)
				vs.vars[c.id].current = c.before
			}
		}
		scopes = append(scopes, scope{b, len(undo)})
		kept = kept[:0]
		for p := range phis.all(int(b)) {
			assign(p.id, p.phi)
			kept = append(kept, p.phi)
		}
		for _, v := range f.Blocks[b].Values {
			switch id := int32(f.Instr(v).Aux); {
			case isSet(f, v):
				assign(id, f.Arg(v, 0))
				f.Delete(v)
			case isGet(f, v):
				f.Replace(v, value(id))
			default:
				kept = append(kept, v)
			}
		}
		f.Blocks[b].Values = append(f.Blocks[b].Values[:0], kept...)
		for _, succ := range f.Blocks[b].Succs {
			edge := -1
			for p := range phis.all(int(succ)) {
				if edge < 0 {
					edge = f.PredIndex(succ, b)
				}
				x := value(p.id)
				f.SetArg(p.phi, edge, x)
			}
		}
	}
}

// demoteEscaping makes a variable of each value that is defined in one region and used outside it,
// so that the regions' blocks may be copied. region numbers the blocks, with 0 for those in none.
// A phi uses its operand at the end of the predecessor.
func (vs *variables) demoteEscaping(region []int32) {
	f := vs.f
	ids := make([]int32, f.NumValues()) // from 1
	var demoted []ir.Value
	variableOf := func(v ir.Value, at ir.BlockID) (id int, escapes bool) {
		home := f.Instr(v).Block
		if home == ir.NoBlock || region[home] == 0 || region[home] == region[at] {
			return 0, false
		}
		if ids[v] == 0 {
			ids[v] = int32(vs.add(f.Type(v))) + 1
			demoted = append(demoted, v)
		}
		return int(ids[v]) - 1, true
	}
	var phis []ir.Value
	rewriteBlocks(f, func(b *ir.Builder, v ir.Value) {
		if f.Op(v) == ir.OpPhi {
			phis = append(phis, v)
			return
		}
		for i := range f.Args(v) {
			if id, escapes := variableOf(f.Arg(v, i), b.Block); escapes {
				f.SetArg(v, i, vs.get(b, id))
			}
		}
	})
	for _, phi := range phis {
		for i, pred := range f.Blocks[f.Instr(phi).Block].Preds {
			if id, escapes := variableOf(f.Arg(phi, i), pred); escapes {
				get := vs.get(&ir.Builder{F: f, Block: pred}, id)
				f.SetArg(phi, i, get)
			}
		}
	}
	// Every get is outside the region, so the end of the defining block is soon enough for the set.
	for _, v := range demoted {
		vs.set(&ir.Builder{F: f, Block: f.Instr(v).Block}, int(ids[v])-1, v)
	}
}
