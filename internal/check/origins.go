package check

// This file finds which objects each pointer may lead to, by merging into one class all pointers and
// objects that meet (Steensgaard, 1996). What is done to a class decides what its accesses need:
// a buffer that is only read needs no cells, and one that is accessed by words has a cell for each word.

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/clstd"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// object is a variable, or what an argument points to.
type object struct {
	name   string
	space  ir.Space
	size   int64        // unless the launch decides
	decl   *ir.DeclType // of a variable, or of an argument's elements
	param  int          // or -1
	global *ir.Global
	node   node
	index  uint64 // in its tag
}

func (o *object) isImage() bool { return o.decl != nil && o.decl.Kind == ir.DeclImage }

// tag returns the object's tag, had it that size.
func (o *object) tag(size int64) uint64 {
	tag := uint64(size)<<tagSizeShift | o.index
	switch {
	case o.space == ir.SpacePrivate:
		return tag | tagPrivate
	case o.space == ir.SpaceLocal:
		return tag | tagLocal
	case o.space == ir.SpaceConstant, o.global != nil && o.global.ReadOnly:
		return tag | tagReadOnly
	}
	return tag
}

// class sums up the objects of a class, and the accesses to them.
type class struct {
	private, local, global bool
	fresh                  bool  // some buffer has never been written
	modes                  uint8 // a bit for each
	reach                  uint8 // of the atomic operation with the least scope
	granule                int   // every access is made of whole, aligned granules
	align                  int   // the most that an access needs
	objects                []*object
}

const maxGranule = 16

func (c *class) hasShadow() bool { return c.private || c.local }

// rivals returns the modes that an access can race with.
func (c *class) rivals(mode int) uint64 {
	const write, read, atomicWrite, atomicRead = 1 << modeWrite, 1 << modeRead, 1 << modeAtomicWrite, 1 << modeAtomicRead
	set := [modeCount]uint8{write | read | atomicWrite | atomicRead, write | atomicWrite, write | read, write}[mode]
	if c.reach < sameGroup || c.global && c.reach < otherGroup {
		set |= [modeCount]uint8{modeAtomicWrite: atomicWrite | atomicRead, modeAtomicRead: atomicWrite}[mode]
	}
	return uint64(set & c.modes)
}

// tracked reports whether the class's shared objects need cells.
func (c *class) tracked() bool {
	for mode := range modeCount {
		if c.modes>>mode&1 != 0 && (c.rivals(mode) != 0 || c.fresh) {
			return c.local || c.global
		}
	}
	return false
}

// cellBytes is the size of the cells of a granule of local memory.
func (c *class) cellBytes() int64 { return 16 << bits.Len8(uint8(bits.Len8(c.modes|1))-1) }

func (c *class) shift() int { return bits.TrailingZeros(uint(c.granule)) }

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
		eachValue(f, func(v ir.Value) { o.connect(f, v) })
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

// modeOf returns the mode of an access through the first operand. A volatile load counts as a relaxed
// atomic one, which OpenCL 1 has no other way to write.
func modeOf(in *ir.Instr) int {
	switch in.Op {
	case ir.OpLoad:
		if in.Flags&ir.Volatile != 0 {
			return modeAtomicRead
		}
		return modeRead
	case ir.OpAtomicLoad:
		return modeAtomicRead
	case ir.OpAtomicStore, ir.OpAtomicRMW, ir.OpAtomicCAS:
		return modeAtomicWrite
	}
	return modeWrite
}

func isAtomic(op ir.Op) bool { return op >= ir.OpAtomicLoad && op <= ir.OpAtomicCAS }

// reachOf returns the greatest distance over which an access is atomic.
func reachOf(in *ir.Instr) uint8 {
	switch {
	case isAtomic(in.Op):
		return min(uint8(in.Sync().Scope), otherGroup)
	case modeOf(in) == modeAtomicRead:
		return otherGroup
	}
	return ordered
}

func acquires(order ir.Order) bool { return order != ir.Relaxed && order != ir.Release }
func releases(order ir.Order) bool { return order != ir.Relaxed && order != ir.Acquire }

// isWideBarrier reports whether a barrier is also a fence for other work-groups.
func isWideBarrier(in *ir.Instr) bool {
	return (in.Op == ir.OpBarrier || in.Op == ir.OpSubGroupBarrier) && in.Sync().Scope >= ir.ScopeDevice
}

func (c *class) note(mode int, size int64, align int) {
	c.modes |= 1 << mode
	c.granule = min(c.granule, 1<<bits.TrailingZeros64(uint64(size)|uint64(align)))
	c.align = max(c.align, align)
}

// copyElement returns the size and alignment of what an async copy moves.
func copyElement(callee *ir.Func) (size int64, align int) {
	signature, _ := clstd.Parse(callee.Name) // the front end and the importer made the name
	t := signature.Params[0].Pointee().IR()
	return int64(t.ElemSize() << bits.Len(uint(t.Lanes()-1))), t.ElemSize()
}

// pixelBytes is the size of the digest that stands for a pixel when races are sought.
const pixelBytes = 4

// survey notes every access with its class.
func (o *origins) survey() {
	var atomics, acquired, released bool
	for _, f := range o.funcs {
		eachValue(f, func(v ir.Value) {
			in := f.Instr(v)
			operand := func(i int) *class { return o.classOf(f, f.Arg(v, i)) }
			if isAtomic(in.Op) || in.Op == ir.OpFence || isWideBarrier(in) {
				acquired, released = acquired || acquires(in.Sync().Order), released || releases(in.Sync().Order)
				atomics, o.fences = atomics || isAtomic(in.Op), o.fences || !isAtomic(in.Op)
			}
			switch role, _ := o.roleOf(f, v); {
			case in.Op == ir.OpLoad, in.Op == ir.OpStore:
				operand(0).note(modeOf(in), int64(accessType(f, v).Size()), int(in.Aux))
			case isAtomic(in.Op):
				size := accessType(f, v).Size()
				operand(0).note(modeOf(in), int64(size), size)
				operand(0).reach = min(operand(0).reach, reachOf(in))
			case in.Op == ir.OpCopy, in.Op == ir.OpFill:
				size, known := f.ConstSigned(f.Arg(v, 2))
				if !known {
					size = 1
				}
				if operand(0).note(modeWrite, size, int(in.Aux)); in.Op == ir.OpCopy {
					operand(1).note(modeRead, size, int(in.Aux))
				}
			case in.Op == ir.OpSubGroupBarrier, in.Op == ir.OpSubGroupShuffle:
				o.subGroups = true
			case role == roleCopy:
				size, align := copyElement(f.Callee(v))
				operand(0).note(modeWrite, size, align)
				operand(1).note(modeRead, size, align)
				o.copies = true
			case role == roleAligned:
				operand(0).align = max(operand(0).align, int(f.Instr(f.Arg(v, 1)).Aux))
			case role == roleImageRead:
				operand(0).note(modeRead, pixelBytes, pixelBytes)
			case role == roleImageWrite:
				operand(0).note(modeWrite, pixelBytes, pixelBytes)
			}
		})
	}
	o.logs = atomics && acquired && released
}
