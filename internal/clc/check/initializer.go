package check

// This file flattens initialisers, with their designators and elided braces, into a list of stores.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/clc/lang"
	"github.com/trefoil-cl/trefoil/internal/clc/syntax"
	"github.com/trefoil-cl/trefoil/internal/clc/typed"
	"github.com/trefoil-cl/trefoil/internal/clc/types"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// MaxRangeElements bounds the initialisers that all the designators [a ... b] of a unit stand for.
const MaxRangeElements = 1 << 22

// MaxInitialData bounds the bytes that initialisers write, in all the variables of a unit that are not
// private. Those of a variable count up to the last that is given.
const MaxInitialData = 128 << 20

// bytesPerAddress is what an address counts for in that, since it takes more room until the program is loaded.
const bytesPerAddress = 64

// largestPrivateData bounds the private variables whose initial bytes are worked out in advance.
const largestPrivateData = 1 << 20

// initializer collects the stores that initialise one object.
type initializer struct {
	*checker
	inits  []typed.Init
	reach  int64 // the end of the furthest store so far
	chosen map[unionAt]int64
	failed bool
}

// unionAt names one union within the object.
type unionAt struct {
	offset int64
	record *types.Record
}

// cursor is the next member or element to initialise in an aggregate.
type cursor struct {
	aggregate types.Type
	offset    int64
	index     int64
	// A designator [a ... b] stands at a, and its stores from firstInit on are repeated afterwards.
	repeats   int64
	firstInit int
}

func (at *cursor) exhausted() bool {
	if at.aggregate.Kind == types.Array {
		return at.aggregate.Len() != types.Unsized && at.index >= at.aggregate.Len()
	}
	return at.index >= int64(len(at.aggregate.Record().Fields))
}

func (at *cursor) current() (t types.Type, offset int64) {
	if at.aggregate.Kind == types.Array {
		elem := at.aggregate.Elem()
		return elem, at.offset + at.index*elem.Size()
	}
	f := &at.aggregate.Record().Fields[at.index]
	return f.Type, at.offset + f.Offset
}

func (at *cursor) advance() {
	if at.index++; at.aggregate.Kind == types.Struct && at.aggregate.Record().Union {
		at.index = int64(len(at.aggregate.Record().Fields))
	}
}

// initialize checks the initialiser of a variable, which may complete its type.
func (c *checker) initialize(v *typed.Var, e *syntax.Expr) {
	if !v.Type.Valid() || !v.Type.Complete() && v.Type.Kind != types.Array {
		return
	}
	if !v.Static && !v.Type.IsAggregate() && !v.Type.ReadOnly() && e.Kind != syntax.InitList && v.Type.Kind != types.Sampler {
		v.Init = c.inits.Copy(typed.Init{Size: v.Type.Size(), Value: c.initialValue(c.value(e), v.Type)})
		return
	}
	in := initializer{checker: c}
	if length := in.object(v.Type, 0, e); !v.Type.Complete() {
		v.Type = c.sizedArray(v.Type.Elem(), length, e.At)
	}
	if in.failed || !v.Type.Valid() || v.Type.Size() > MaxVariableSize {
		v.Data = &typed.Data{}
		if in.failed {
			v.Type = types.Type{}
		}
		return
	}
	switch cost := in.cost(); {
	case v.Static && c.staticData+cost > MaxInitialData:
		if c.staticData <= MaxInitialData { // once is enough
			c.errorf(e.First, "initializers exceed the limit of %d MiB in a program", MaxInitialData>>20)
		}
		c.staticData, v.Data = MaxInitialData+1, &typed.Data{}
		return
	case v.Static:
		c.staticData += cost
	case v.Type.Size() > largestPrivateData || c.privateData+cost > MaxInitialData:
		v.Init = in.inits
		return
	default:
		c.privateData += cost
	}
	data, culprit := constantData(in.inits, in.reach)
	if v.Data = data; !v.Static {
		v.Init = in.inits
	} else if data == nil {
		c.errorIn(culprit, "the initializer of a variable in the %s address space must be a constant", v.Type.Space())
		v.Data = &typed.Data{}
		return
	}
	unchanging := (v.Type.ReadOnly() || v.Type.Kind == types.Sampler) && v.Type.Quals()&types.Volatile == 0 && v.Linkage != ir.Weak
	if unchanging && len(in.inits) == 1 && !v.Type.IsAggregate() {
		if x := c.folded(in.inits[0].Value); x.Op == typed.Const {
			v.Value = x
		}
	}
}

// cost is the bytes that constantData makes or writes, whichever is more, and what it keeps for addresses.
func (in *initializer) cost() int64 {
	written, addresses := int64(0), 0
	for _, init := range in.inits {
		written += init.Size
		if x := init.Value; x != nil && x.Type.Kind == types.Pointer {
			addresses++
		} else if x != nil && x.Type.IsAggregate() {
			if k, ok := knownValue(x); ok {
				addresses += len(relocsWithin(k.from, k.offset, init.Size))
			}
		}
	}
	return max(written, in.reach) + int64(addresses)*(bytesPerAddress-pointerSize)
}

func (c *checker) initialValue(x *typed.Expr, t types.Type) *typed.Expr {
	if t.Kind.IsAtomic() {
		t = types.Basic(t.Kind.Plain())
	}
	return c.assigned(x, t, initializing)
}

func (c *checker) compoundLiteral(e *syntax.Expr) *typed.Expr {
	t := c.typeName(e.Type)
	var v *typed.Var
	switch {
	case !t.Valid():
		return c.bad()
	case !c.inFunction && c.config.Has(lang.ProgramScopeVariables) && t.Space() != ir.SpaceConstant:
		v = c.staticVar("literal", t.With(types.In(ir.SpaceGlobal)), c.loc(e.At))
	case !c.inFunction || t.Space() == ir.SpaceConstant:
		v = c.staticVar("literal", t.With(types.In(ir.SpaceConstant)), c.loc(e.At))
	case t.Space() != ir.SpacePrivate:
		c.errorf(e.At, "a compound literal within a function cannot be in the %s address space", t.Space())
		return c.bad()
	default:
		v = c.privateVar("", t, c.loc(e.At))
	}
	c.initialize(v, e.X)
	c.needSize(v)
	x := c.newExpr(typed.Literal, v.Type, e.At)
	x.Var, x.Flags = v, typed.Lvalue
	return x
}

// withoutBraces returns the one initialiser that braces hold, and anything else as it is.
func withoutBraces(e *syntax.Expr) *syntax.Expr {
	for e.Kind == syntax.InitList && len(e.List) == 1 && e.List[0].Kind != syntax.Designated {
		e = e.List[0]
	}
	return e
}

func (in *initializer) fail(at syntax.Tok, format string, args ...any) {
	in.errorf(at, format, args...)
	in.failed = true
}

func (in *initializer) store(offset, size int64, x *typed.Expr) {
	in.failed = in.failed || x != nil && x.Op == typed.Bad
	in.inits = append(in.inits, typed.Init{Offset: offset, Size: size, Value: x})
	in.reach = max(in.reach, offset+size)
}

// forget undoes earlier stores to an object that is initialised anew.
func (in *initializer) forget(t types.Type, offset int64) {
	if offset < in.reach {
		in.store(offset, t.Size(), nil)
	}
}

// object initialises a whole object. It returns the number of elements given to an array.
func (in *initializer) object(t types.Type, offset int64, e *syntax.Expr) (length int64) {
	switch inner := withoutBraces(e); {
	case !t.Valid():
		in.failed = true
	case isText(t, inner):
		return in.characters(t, offset, inner)
	case e.Kind != syntax.InitList && t.Kind == types.Array:
		in.fail(e.First, "an array must be initialized with a list in braces")
	case e.Kind != syntax.InitList:
		in.store(offset, t.Size(), in.initialValue(in.value(e), t))
	case t.IsAggregate():
		in.forget(t, offset)
		return in.list(t, offset, e.List)
	case len(e.List) == 0 || t.IsVector() && inner.Kind == syntax.Number && in.text(inner.At) == "0":
		in.store(offset, t.Size(), in.constantAt(t.Unqualified(), 0, e.At))
	case t.IsVector():
		in.store(offset, t.Size(), in.vectorOf(t.Unqualified(), e.List, e.At))
	case e.List[0].Kind == syntax.Designated:
		in.fail(e.List[0].First, "a designator cannot initialize type %s", t.Quoted())
	default:
		if in.object(t, offset, e.List[0]); len(e.List) > 1 {
			in.warnf(e.List[1].First, "excess elements in scalar initializer")
		}
	}
	return 0
}

// isText reports whether e is a string that initialises an array of type t.
func isText(t types.Type, e *syntax.Expr) bool {
	for e.Kind == syntax.Paren {
		e = e.X
	}
	return e.Kind == syntax.String && t.Kind == types.Array && t.Elem().IsInteger() && t.Elem().Size() == 1
}

func (in *initializer) characters(t types.Type, offset int64, e *syntax.Expr) (length int64) {
	x := in.expr(e)
	if x.Op == typed.Bad {
		in.failed = true
		return 0
	}
	if length = x.Type.Len(); t.Complete() {
		if length-1 > t.Len() {
			in.warnIn(x, "string is too long for an array of %d", t.Len())
		}
		length = min(length, t.Len())
		in.forget(t, offset)
	}
	in.store(offset, length, in.wrap(typed.Load, x.Type, x))
	return length
}

// list initialises an aggregate from what one pair of braces holds.
func (in *initializer) list(t types.Type, offset int64, items []*syntax.Expr) (length int64) {
	if len(in.inits) == 0 {
		in.inits = slices.Grow(in.inits, len(items))
	}
	path := append(make([]cursor, 0, 4), cursor{aggregate: t, offset: offset})
	for _, item := range items {
		if item.Kind == syntax.Designated {
			if path = in.designate(path[:1], item.List); path == nil {
				return length
			}
			item = item.X
		}
		if path = in.element(path, item); path == nil {
			return length
		}
		in.repeatRanges(path, item.First)
		length = max(length, path[0].index+1)
		path[len(path)-1].advance()
	}
	return length
}

// element initialises the next object on the path, descending into aggregates whose braces are
// elided. It returns the path to that object, or nil if the list cannot go on.
func (in *initializer) element(path []cursor, e *syntax.Expr) []cursor {
	var x *typed.Expr
	for {
		for path[len(path)-1].exhausted() {
			if len(path) == 1 {
				in.warnf(e.First, "excess elements in initializer of %s", path[0].aggregate.Quoted())
				return nil
			}
			path = path[:len(path)-1]
			path[len(path)-1].advance()
		}
		at := &path[len(path)-1]
		in.chooseMember(at)
		t, offset := at.current()
		if t.Kind == types.Array && !t.Complete() {
			in.fail(e.First, "a flexible array member cannot be initialized")
			return nil
		}
		if e.Kind == syntax.InitList || isText(t, e) {
			in.object(t, offset, e)
			return path
		}
		if x == nil {
			x = in.value(e)
		}
		if x.Op == typed.Bad || !t.IsAggregate() || types.Identical(x.Type, t) {
			in.store(offset, t.Size(), in.initialValue(x, t))
			return path
		}
		if t.Size() == 0 {
			in.fail(e.First, "an empty aggregate must be initialized with its own braces")
			return nil
		}
		path = append(path, cursor{aggregate: t, offset: offset})
	}
}

// chooseMember clears a union when another of its members than before is initialised.
func (in *initializer) chooseMember(at *cursor) {
	if at.aggregate.Kind != types.Struct || !at.aggregate.Record().Union {
		return
	}
	if key := (unionAt{at.offset, at.aggregate.Record()}); in.chosen[key] != at.index {
		if in.chosen == nil {
			in.chosen = map[unionAt]int64{}
		}
		in.chosen[key] = at.index
		in.forget(at.aggregate, at.offset)
	}
}

// designate follows designators from the outermost aggregate. It returns nil after an error.
func (in *initializer) designate(path []cursor, designators []*syntax.Expr) []cursor {
	for i := 0; i < len(designators); {
		d, at := designators[i], &path[len(path)-1]
		switch t := at.aggregate; {
		case d.Kind == syntax.IndexDesignator && t.Kind == types.Array:
			if i++; !in.designateElement(at, d) {
				in.failed = true
				return nil
			}
		case d.Kind == syntax.FieldDesignator && t.Kind == types.Struct:
			if at.index = int64(in.fieldIndex(t, d.At)); at.index < 0 {
				in.failed = true
				return nil
			}
			if t.Record().Fields[at.index].Name != "" {
				i++
			}
		default:
			if in.failed = true; t.Valid() {
				in.errorf(d.At, "this designator cannot initialize type %s", t.Quoted())
			}
			return nil
		}
		if i < len(designators) {
			in.chooseMember(at)
			t, offset := at.current()
			if t.Kind == types.Array && !t.Complete() {
				in.fail(d.At, "a flexible array member cannot be initialized")
				return nil
			}
			path = append(path, cursor{aggregate: t, offset: offset})
		}
	}
	return path
}

func (in *initializer) designateElement(at *cursor, d *syntax.Expr) bool {
	first, ok := in.integerConstant(d.X)
	last := first
	if ok && d.Y != nil {
		last, ok = in.integerConstant(d.Y)
	}
	limit := at.aggregate.Len()
	if limit == types.Unsized {
		limit = MaxVariableSize / max(at.aggregate.Elem().Size(), 1)
	}
	switch {
	case !ok:
	case first < 0 || last >= limit:
		in.errorf(d.X.First, "designator is outside %s", at.aggregate.Quoted())
	case last < first:
		in.errorf(d.X.First, "designator range is empty")
	default:
		at.index, at.repeats, at.firstInit = first, last-first, len(in.inits)
		return true
	}
	return false
}

// repeatRanges gives the other elements of each designator range the stores of its first.
func (in *initializer) repeatRanges(path []cursor, at syntax.Tok) {
	for i := len(path) - 1; i >= 0; i-- {
		cur := &path[i]
		repeats := cur.repeats
		if cur.repeats = 0; repeats == 0 || in.failed {
			continue
		}
		stores := in.inits[cur.firstInit:]
		if slices.ContainsFunc(stores, cannotRepeat) {
			in.fail(at, "a designator range needs a constant or a variable")
			continue
		}
		if in.expanded += int(min(repeats, MaxRangeElements+1)) * max(len(stores), 1); in.expanded > MaxRangeElements {
			in.fail(at, "designator ranges exceed the limit of %d elements", MaxRangeElements)
			continue
		}
		elem := cur.aggregate.Elem()
		in.inits = slices.Grow(in.inits, int(repeats)*len(stores))
		for n := int64(1); n <= repeats; n++ {
			for _, s := range stores {
				in.store(s.Offset+n*elem.Size(), s.Size, s.Value)
			}
		}
		cur.index += repeats
		for inner := i + 1; inner < len(path); inner++ {
			path[inner].offset += repeats * elem.Size()
		}
	}
}

// cannotRepeat reports whether a store's value may differ, or have an effect, each time it is computed.
func cannotRepeat(init typed.Init) bool {
	x := init.Value
	_, ok := knownValue(x)
	return !ok && (x.Op != typed.Load || x.X.Op != typed.Variable)
}
