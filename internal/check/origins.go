package check

// This file finds which objects each pointer may lead to, by merging into one class all pointers and objects that
// meet (Steensgaard, 1996).

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// node is a set of pointers. Node 0 is those that are kept in memory or in integers.
type node int32

const kept node = 0

// origins is the result of the analysis.
type origins struct {
	*prepared
	parents []node
	classes []*class          // by node, for those that stand for their class
	first   map[*ir.Func]node // that of value 0; the value's own place stands for the function's result

	shared, private []*object // by the index in their tags, from 1
	ofGlobal        map[*ir.Global]*object
	ofParam         []*object
	ofSlot          map[*ir.Func][]*object

	finds       bool // some pointer comes from memory or from an integer
	findsShared bool // and may lead to any buffer or variable of the program
	subGroups   bool
	copies      bool
	fences      bool
	logs        bool // atomics may order other accesses
}

// situation is what instrumented code depends on in a launch.
type situation struct {
	// aliases lists the pairs of parameters whose memory overlaps, as 16-bit numbers.
	aliases string
	// fresh has a byte for each parameter, which is 1 for a buffer that has never been written.
	fresh string
	// irregular: some pointer argument is not at the start of its object, or is not well aligned.
	irregular bool
}

func (o *origins) find(n node) node {
	for o.parents[n] != n {
		o.parents[n] = o.parents[o.parents[n]]
		n = o.parents[n]
	}
	return n
}

func (o *origins) merge(a, b node) {
	a, b = o.find(a), o.find(b)
	o.parents[max(a, b)] = min(a, b)
}

func (o *origins) newNodes(count int) node {
	first := node(len(o.parents))
	for i := range node(count) {
		o.parents = append(o.parents, first+i)
	}
	return first
}

func (o *origins) nodeOf(f *ir.Func, v ir.Value) node { return o.first[f] + node(v) }

func (o *origins) classAt(n node) *class {
	n = o.find(n)
	if o.classes[n] == nil {
		o.classes[n] = &class{reach: otherGroup, granule: maxGranule, align: 1}
	}
	return o.classes[n]
}

func (o *origins) classOf(f *ir.Func, v ir.Value) *class { return o.classAt(o.nodeOf(f, v)) }

func (o *origins) isKept(object *object) bool { return o.find(object.node) == kept }

func (o *origins) add(object *object) *object {
	list := &o.shared
	if object.space == ir.SpacePrivate {
		list = &o.private
	}
	object.node, object.index = o.newNodes(1), uint64(len(*list))
	*list = append(*list, object)
	return object
}

func (o *origins) variable(g *ir.Global) *object {
	if o.ofGlobal[g] == nil {
		// A variable of a function is named function.variable, perhaps with a number after that.
		parts := strings.Split(strings.TrimRight(g.Name, "0123456789"), ".")
		name := g.Name[strings.LastIndexByte(g.Name, '.')+1:]
		if len(parts) > 1 && parts[len(parts)-1] == "" {
			name = parts[len(parts)-2]
		}
		o.ofGlobal[g] = o.add(&object{name: name, space: g.Space, size: g.Size, decl: g.Decl, param: -1, global: g})
	}
	return o.ofGlobal[g]
}

// findOrigins takes all the program's variables, since memory may hold the address of any.
func findOrigins(p *prepared, variables []*ir.Global, s situation) *origins {
	o := &origins{
		prepared: p, parents: []node{kept}, first: map[*ir.Func]node{}, shared: []*object{nil}, private: []*object{nil},
		ofGlobal: map[*ir.Global]*object{}, ofSlot: map[*ir.Func][]*object{},
	}
	for _, f := range p.funcs {
		for i := range f.Params {
			f.Param(i)
		}
		for i := range f.Slots {
			f.SlotAddr(i)
		}
		o.first[f] = o.newNodes(f.NumValues())
	}
	o.addArguments(s)
	for _, f := range p.funcs {
		for i, slot := range f.Slots {
			variable := o.add(&object{name: slot.Name, size: slot.Size, decl: slot.Decl, param: -1})
			o.ofSlot[f] = append(o.ofSlot[f], variable)
			o.merge(variable.node, o.nodeOf(f, f.SlotAddr(i)))
		}
		f.EachValue(func(v ir.Value) { o.connect(f, v) })
	}
	if o.findsShared {
		o.keepAllShared(variables)
	}
	o.classes = make([]*class, len(o.parents))
	for _, list := range [][]*object{o.private, o.shared} {
		for _, object := range list[1:] {
			c := o.classAt(object.node)
			c.objects = append(c.objects, object)
			c.private = c.private || object.space == ir.SpacePrivate
			c.local = c.local || object.space == ir.SpaceLocal
			c.global = c.global || object.space == ir.SpaceGlobal || object.space == ir.SpaceConstant
			c.fresh = c.fresh || object.param >= 0 && s.fresh[object.param] != 0
		}
	}
	if o.findsShared {
		o.classAt(kept).global = true // shared virtual memory
	}
	o.survey()
	return o
}

func (o *origins) addArguments(s situation) {
	kernel := o.kernel()
	o.ofParam = make([]*object, len(kernel.Params))
	for i := range kernel.Params {
		param := &kernel.Params[i]
		if !param.Type.IsPtr() {
			continue
		}
		target := o.add(&object{name: param.Name, space: param.Type.Space, decl: param.Decl, param: i})
		if abi.InBlock(param) {
			target.size = param.Decl.Size
		} else if param.Decl != nil && param.Decl.Kind == ir.DeclPointer {
			target.decl = param.Decl.Elem
		}
		o.ofParam[i] = target
		o.merge(target.node, o.nodeOf(kernel, kernel.Param(i)))
	}
	for pair := range slices.Chunk([]byte(s.aliases), 4) {
		o.merge(o.ofParam[binary.LittleEndian.Uint16(pair)].node, o.ofParam[binary.LittleEndian.Uint16(pair[2:])].node)
	}
}

func (o *origins) keepAllShared(variables []*ir.Global) {
	for _, g := range variables {
		if g.Space != ir.SpaceLocal && !g.Imported {
			o.variable(g)
		}
	}
	for _, object := range o.shared[1:] {
		if object.space != ir.SpaceLocal && !object.isImage() && !o.inBlock(object) {
			o.merge(object.node, kept)
		}
	}
}

// inBlock reports whether an object is a struct that was passed to the kernel by value.
func (o *origins) inBlock(object *object) bool {
	return object.param >= 0 && abi.InBlock(&o.kernel().Params[object.param])
}

// connect merges the pointers that one instruction brings together.
func (o *origins) connect(f *ir.Func, v ir.Value) {
	own, op := o.nodeOf(f, v), f.Op(v)
	role, isCall := o.roleOf(f, v)
	for i, arg := range f.Args(v) {
		if !f.Type(arg).IsPtr() || f.Op(arg) == ir.OpConst || f.Op(arg) == ir.OpUndef {
			continue
		}
		from := o.nodeOf(f, arg)
		if f.Op(arg) == ir.OpGlobal {
			o.merge(from, o.variable(f.Global(arg)).node)
		}
		switch {
		case isCall && role == roleUser:
			o.merge(from, o.nodeOf(f.Callee(v), f.Callee(v).Param(i)))
		case op == ir.OpReturn:
			o.merge(from, o.first[f])
		case op == ir.OpPtrToInt, op == ir.OpSubGroupShuffle, i > 0 && (op == ir.OpStore || op == ir.OpAtomicStore):
			o.merge(from, kept)
		case op == ir.OpPhi, op == ir.OpSelect, op == ir.OpPtrAdd, op == ir.OpSpaceCast:
			o.merge(from, own)
		}
	}
	switch t := f.Type(v); {
	case !t.IsPtr(), op == ir.OpPhi, op == ir.OpSelect, op == ir.OpPtrAdd, op == ir.OpSpaceCast, isCall && role == roleUnset:
	case isCall && role == roleUser:
		o.merge(own, o.first[f.Callee(v)])
	default:
		o.merge(own, kept)
		if op != ir.OpIntToPtr || pointerBehind(f, f.Arg(v, 0)) == ir.None {
			o.finds = true
			o.findsShared = o.findsShared || t.Space != ir.SpacePrivate && t.Space != ir.SpaceLocal
		}
	}
}

// pointerBehind returns the pointer that an integer is plainly computed from, or None.
func pointerBehind(f *ir.Func, address ir.Value) ir.Value {
	const maxSteps = 32
	found, work := ir.None, []ir.Value{address}
	for steps := 0; len(work) > 0; steps++ {
		v := work[len(work)-1]
		switch work = work[:len(work)-1]; f.Op(v) {
		case ir.OpPtrToInt:
			if found != ir.None {
				return ir.None
			}
			found = f.Arg(v, 0)
		case ir.OpAdd, ir.OpSub, ir.OpAnd, ir.OpOr:
			if work = append(work, f.Args(v)...); steps > maxSteps {
				return ir.None
			}
		case ir.OpConst, ir.OpQuery, ir.OpMul, ir.OpShl, ir.OpSExt, ir.OpZExt:
		default:
			return ir.None // it may be another address
		}
	}
	return found
}

// pixelBytes is the size of the digest that stands for a pixel when races are sought.
const pixelBytes = 4
