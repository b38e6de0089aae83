package opt

// Alias analysis. Two accesses are apart if they are in different spaces, in different objects, or
// at different constant offsets from one base. Types play no part, so punning is always right.

import (
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// anyObject is the origin of a pointer that may lead anywhere its space allows.
const anyObject ir.Value = -1

// aliases knows the object behind each pointer of a function.
type aliases struct {
	f       *ir.Func
	origins []ir.Value // by value: a slot, global or parameter, anyObject, or None before the walk gets there
	escapes []bool     // by slot: whether a pointer of unknown origin may reach it
}

// maxOriginTries bounds the guesses that a pointer stays in its object all round a loop.
const maxOriginTries = 3

// findAliases needs the blocks sorted.
func findAliases(f *ir.Func) *aliases {
	a := &aliases{f: f, origins: make([]ir.Value, f.NumValues()), escapes: make([]bool, len(f.Slots))}
	for tries := 1; !a.traceOrigins(tries < maxOriginTries); tries++ {
		continue
	}
	if len(f.Slots) > 0 {
		a.findEscapes()
	}
	return a
}

func (a *aliases) origin(ptr ir.Value) ir.Value {
	switch op := a.f.Op(ptr); {
	case op == ir.OpSlot || op == ir.OpGlobal || op == ir.OpParam:
		return ptr
	case op.Has(ir.Leaf) || int(ptr) >= len(a.origins):
		return anyObject
	}
	return a.origins[ptr]
}

// noteCopy records that a pointer made since the analysis is equal to an older one.
func (a *aliases) noteCopy(ptr, of ir.Value) {
	for int(ptr) >= len(a.origins) {
		a.origins = append(a.origins, anyObject)
	}
	a.origins[ptr] = a.origin(of)
}

func (a *aliases) commonOrigin(ptrs []ir.Value) ir.Value {
	common := ir.None
	for _, ptr := range ptrs {
		switch o := a.origin(ptr); {
		case common == ir.None:
			common = o
		case o != ir.None && o != common:
			return anyObject
		}
	}
	return common
}

// traceOrigins reports whether its guesses about loops held.
func (a *aliases) traceOrigins(guess bool) (held bool) {
	f := a.f
	var guessed []ir.Value
	for b := range ir.BlockID(len(f.Blocks)) {
		for _, v := range f.Blocks[b].Values {
			if !f.Type(v).IsPtr() {
				continue
			}
			origin := anyObject
			switch f.Op(v) {
			case ir.OpPtrAdd, ir.OpSpaceCast:
				origin = a.origin(f.Arg(v, 0))
			case ir.OpSelect:
				origin = a.commonOrigin(f.Args(v)[1:])
			case ir.OpPhi:
				if guess || !f.IsLoopHeader(b) {
					origin = a.commonOrigin(f.Args(v))
					guessed = append(guessed, v)
				}
			}
			a.origins[v] = origin
		}
	}
	for _, phi := range guessed {
		if a.origins[phi] != anyObject && a.origins[phi] != a.commonOrigin(f.Args(phi)) {
			return false
		}
	}
	return true
}

func (a *aliases) findEscapes() {
	f := a.f
	for b := range f.Blocks {
		for _, v := range f.Blocks[b].Values {
			for i, arg := range f.Args(v) {
				if !f.Type(arg).IsPtr() {
					continue
				}
				slot, op := a.origin(arg), f.Op(v)
				if slot == anyObject || f.Op(slot) != ir.OpSlot {
					continue
				}
				contained := a.origins[v] == slot || op.Info().Class == ir.ClassIntCompare || op == ir.OpInSpace ||
					hasAddress(op) && (i == 0 || op == ir.OpCopy)
				if !contained {
					a.escapes[f.Instr(slot).Aux] = true
				}
			}
		}
	}
}

// hasAddress reports whether the op accesses the memory that its first operand leads to.
func hasAddress(op ir.Op) bool {
	return op >= ir.OpLoad && op <= ir.OpAtomicCAS || op >= ir.OpMaskedLoad && op <= ir.OpScatter
}

// location is the memory that an access may touch.
type location struct {
	origin ir.Value
	base   ir.Value // None if the access may be anywhere in its origin
	offset int64
	size   int64
	space  ir.Space
}

// locate returns the location behind operand i of an access.
func (a *aliases) locate(access ir.Value, i int) location {
	f := a.f
	ptr := f.Resolve(f.Arg(access, i))
	l := location{origin: a.origin(ptr), space: f.Type(ptr).Space}
	if l.origin != anyObject && l.space == ir.SpaceGeneric {
		l.space = f.Type(l.origin).Space
	}
	fixed := true
	switch op := f.Op(access); op {
	case ir.OpLoad, ir.OpStore, ir.OpCopy, ir.OpFill:
		l.size, fixed = accessSize(f, access)
	case ir.OpMaskedLoad:
		l.size = int64(f.Type(access).Size())
	case ir.OpMaskedStore:
		l.size = int64(f.Type(f.Arg(access, 1)).Size())
	default:
		fixed = false
		if l.origin == anyObject {
			l.space = ir.SpaceGeneric // the indices of a gather may be whole addresses
		}
	}
	if base, offset := f.SplitOffset(ptr); fixed && smallOffset(offset) {
		l.base, l.offset = base, offset
	}
	return l
}

// covers reports whether l is sure to hold all of inner.
func (l location) covers(inner location) bool {
	return l.base != ir.None && l.base == inner.base && l.offset <= inner.offset && inner.offset+inner.size <= l.offset+l.size
}

// immutable reports whether nothing writes l while a kernel runs.
func (a *aliases) immutable(l location) bool {
	switch {
	case l.space == ir.SpaceConstant:
		return true
	case l.origin == anyObject:
		return false
	case a.f.Op(l.origin) == ir.OpGlobal:
		return a.f.Global(l.origin).ReadOnly
	}
	return a.isImage(l.origin)
}

// isImage reports whether ptr leads to the description of an image.
func (a *aliases) isImage(ptr ir.Value) bool {
	in := a.f.Instr(ptr)
	return in.Op == ir.OpParam && a.f.Params[in.Aux].Access != ir.AccessNone
}

// confined reports whether l is in a slot that only known pointers reach.
func (a *aliases) confined(l location) bool {
	return l.origin != anyObject && a.f.Op(l.origin) == ir.OpSlot && !a.escapes[a.f.Instr(l.origin).Aux]
}

// overlap reports whether two accesses may touch a byte in common, other than by both reading it.
func (a *aliases) overlap(x, y location) bool {
	switch {
	case x.base != ir.None && x.base == y.base:
		return x.offset < y.offset+y.size && y.offset < x.offset+x.size
	case x.space != y.space && x.space != ir.SpaceGeneric && y.space != ir.SpaceGeneric:
		return false
	case x.origin == y.origin:
		return true
	case x.origin == anyObject || y.origin == anyObject:
		return !a.confined(x) && !a.confined(y)
	}
	return a.mayCoincide(x.origin, y.origin) && a.mayCoincide(y.origin, x.origin)
}

// mayCoincide reports whether the origin x lets itself be the same object as another.
func (a *aliases) mayCoincide(x, other ir.Value) bool {
	switch in := a.f.Instr(x); in.Op {
	case ir.OpParam:
		return !a.f.Params[in.Aux].NoAlias
	case ir.OpGlobal:
		return a.f.Op(other) == ir.OpParam
	}
	return false
}

// cannotFault reports whether size bytes at ptr may be read wherever ptr is known.
func cannotFault(f *ir.Func, ptr ir.Value, size int64) bool {
	base, offset := f.SplitOffset(ptr)
	var limit int64
	switch in := f.Instr(base); in.Op {
	case ir.OpSlot:
		limit = f.Slots[in.Aux].Size
	case ir.OpGlobal:
		limit = f.Global(base).Size
	case ir.OpParam:
		if param := &f.Params[in.Aux]; abi.InBlock(param) {
			limit = param.Decl.Size
		}
	}
	return offset >= 0 && offset <= limit-size
}

// writeSet stands for what some instructions may write. Its size is bounded: it grows coarser instead.
type writeSet struct {
	locations []location
	shared    bool // all that other work-items reach, as at a barrier
	reachable bool // all that a callee reaches
	all       bool
}

const (
	maxExactWrites = 32
	maxWrites      = 64
)

func (w *writeSet) reset() { *w = writeSet{locations: w.locations[:0]} }

// add includes what the instruction v may write.
func (w *writeSet) add(a *aliases, v ir.Value) {
	op := a.f.Op(v)
	switch {
	case !op.Has(ir.Writes):
		return
	case op == ir.OpCall || op == ir.OpPrintf:
		w.reachable = true
	case op.Has(ir.Reads) && op != ir.OpCopy:
		w.shared = true // an atomic or a fence may publish the writes of others
	}
	if hasAddress(op) {
		w.addLocation(a.locate(v, 0))
	}
}

func (w *writeSet) addLocation(l location) {
	if len(w.locations) >= maxExactWrites {
		l.base = ir.None
		for i, other := range w.locations {
			if other.origin == l.origin && other.space == l.space {
				w.locations[i] = l
				return
			}
		}
	}
	if len(w.locations) == maxWrites {
		w.all = true
		return
	}
	w.locations = append(w.locations, l)
}

// touches reports whether any of the writes may change l.
func (w *writeSet) touches(a *aliases, l location) bool {
	switch {
	case a.immutable(l):
		return false
	case w.all, w.reachable && !a.confined(l), w.shared && l.space != ir.SpacePrivate:
		return true
	}
	for _, written := range w.locations {
		if a.overlap(written, l) {
			return true
		}
	}
	return false
}
