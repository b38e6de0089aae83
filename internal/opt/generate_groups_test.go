package opt_test

// What random kernels do as many work-items: barriers, shuffles, atomics, and the strided accesses
// that widening turns into vector loads and stores.

import "github.com/trefoil-cl/trefoil/internal/ir"

const (
	columnRows  = 4
	totalsBytes = 16
	maxStride   = 4
	maxElement  = 32 // bytes, in strided accesses
)

// launch is the shape that a kernel is generated for.
type launch struct {
	local, global [2]int
	together      bool // the kernel may hold barriers
}

func launchFor(seed uint64) *launch {
	local := [][2]int{{16, 1}, {16, 1}, {32, 1}, {8, 2}, {4, 4}, {1, 1}, {3, 1}, {12, 1}, {5, 3}, {1, 8}}[seed%10]
	return &launch{local: local, global: [2]int{3 * local[0], local[1] * (1 + int(seed/10%2))}, together: seed/20%2 == 0}
}

func (l *launch) groupSize() int { return l.local[0] * l.local[1] }
func (l *launch) items() int     { return l.global[0] * l.global[1] }

// The sizes of the buffers that only such kernels have.
func (l *launch) rowBytes() int     { return l.items() * maxElement }
func (l *launch) stridedBytes() int { return (maxStride + 1) * (l.items() + 8) * maxElement }

// The parameters after the first four.
const (
	paramStrided = 4 + iota // only read
	paramColumns            // rows with an element for each work-item
	paramTotals             // only changed by atomics
)

// linearID computes it in 32 or 64 bits, as programs do.
func (g *generator) linearID(kind ir.QueryKind, t ir.Type) ir.Value {
	b, flags := g.b, pick(g, 0, ir.NoSignedWrap)
	x := b.Resize(t, b.Query(kind, 0), false)
	if g.launch == nil || g.launch.global[1] == 1 && g.oneIn(2) {
		return x
	}
	width := b.Query(ir.QueryGlobalSize, 0)
	if kind == ir.QueryLocalID {
		width = b.Query(ir.QueryLocalSize, 0)
	}
	row := b.Flag(b.Op(ir.OpMul, b.Resize(t, b.Query(kind, 1), false), b.Resize(t, width, false)), flags)
	return b.Flag(b.Op(ir.OpAdd, row, x), flags)
}

func (g *generator) element(base, index ir.Value, size int) ir.Value {
	return g.b.Op(ir.OpPtrAdd, base, g.b.OpImm(ir.OpMul, g.b.Resize(ir.I64, index, g.oneIn(2)), int64(size)))
}

// stridedLoad reads at an index that is, or nearly is, a linear function of the id.
func (g *generator) stridedLoad(t ir.Type) ir.Value {
	b, word, last := g.b, pick(g, ir.I32, ir.I32, ir.I64), int64(g.launch.items()-1)
	index := g.linearID(pick(g, ir.QueryGlobalID, ir.QueryGlobalID, ir.QueryLocalID), word)
	switch g.IntN(8) {
	case 0:
		index = b.OpImm(ir.OpSMin, b.OpImm(ir.OpSMax, b.OpImm(ir.OpSub, index, 2), 0), max(last-4, 0))
	case 1:
		index = b.OpImm(pick(g, ir.OpURem, ir.OpSRem, ir.OpAnd, ir.OpLShr, ir.OpUDiv), index, int64(pick(g, 1, 7, 15, 20)))
	case 2:
		index = b.Op(ir.OpSub, g.f.ConstInt(word, last), index)
	case 3:
		index = b.Resize(word, b.Resize(ir.I8, b.OpImm(ir.OpAdd, index, 250), false), false)
		index = b.OpImm(ir.OpUMin, index, last)
	}
	index = b.OpImm(ir.OpMul, index, int64(pick(g, 1, 1, 1, 2, 3, maxStride)))
	shift := g.f.ConstInt(word, int64(g.IntN(8)))
	if len(g.counters) > 0 && g.oneIn(2) {
		shift = b.Resize(word, b.Load(ir.I32, pick(g, g.counters...).slot, 4), true)
	}
	index = b.Flag(b.Op(ir.OpAdd, index, shift), pick(g, 0, ir.NoSignedWrap))
	return b.Load(t, g.element(g.f.Param(paramStrided), index, t.Size()), t.ElemSize())
}

// column points to the work-item's own element of a row, which has the row's one type.
func (g *generator) column() (ptr ir.Value, t ir.Type) {
	row := g.IntN(columnRows)
	t = g.columnTypes[row]
	base := g.b.Offset(g.f.Param(paramColumns), int64(row*g.launch.rowBytes()))
	return g.element(base, g.linearID(ir.QueryGlobalID, pick(g, ir.I32, ir.I64)), t.Size()), t
}

// inLaunch reports whether the code goes into the kernel of a launch with many work-items.
func (g *generator) inLaunch() bool { return g.launch != nil && g.f.Kernel != nil }

func (g *generator) groupStatement() {
	b := g.b
	switch kind := g.IntN(6); {
	case kind <= 1 && g.uniform:
		g.exchange()
	case kind == 2 && g.uniform && g.launch.groupSize()%8 == 0:
		t := g.anyType().Elem()
		g.values = append(g.values, b.Emit(ir.OpSubGroupShuffle, t, 0, g.value(t, 2), b.OpImm(ir.OpAnd, g.value(ir.I32, 1), 7)))
	case kind == 3:
		which := g.IntN(totalsBytes / 4)
		sync := ir.Sync{Scope: ir.ScopeDevice, RMW: []ir.RMW{ir.RMWAdd, ir.RMWXor, ir.RMWSMax, ir.RMWUMin}[which]}
		b.Emit(ir.OpAtomicRMW, ir.I32, sync.Aux(), b.Offset(g.f.Param(paramTotals), int64(4*which)), g.operand(ir.I32, 2))
	default:
		ptr, t := g.column()
		if g.oneIn(3) {
			g.values = append(g.values, b.Load(t, ptr, t.ElemSize()))
		}
		b.Store(ptr, g.storable(g.value(t, 2)), t.ElemSize())
	}
}

// exchange passes a value to another work-item through local memory.
func (g *generator) exchange() {
	b := g.b
	barrier := ir.Sync{Order: ir.SeqCst, Scope: ir.ScopeWorkGroup, Fenced: ir.FenceLocal}.Aux()
	cell := func(index ir.Value) ir.Value {
		return g.element(g.f.GlobalAddr(g.shared), b.OpImm(ir.OpURem, index, int64(g.launch.groupSize())), 4)
	}
	own := g.linearID(ir.QueryLocalID, ir.I32)
	b.Store(g.element(g.f.GlobalAddr(g.shared), own, 4), g.value(ir.I32, 2), 4)
	b.Emit(ir.OpBarrier, ir.Void, barrier)
	if g.oneIn(4) {
		b.Emit(ir.OpAtomicRMW, ir.I32, ir.Sync{Scope: ir.ScopeWorkGroup, RMW: ir.RMWAdd}.Aux(), cell(g.operand(ir.I32, 1)), g.value(ir.I32, 1))
		b.Emit(ir.OpBarrier, ir.Void, barrier)
	}
	x := b.Load(ir.I32, cell(pick(g, b.OpImm(ir.OpAdd, own, 1), g.operand(ir.I32, 2))), 4)
	b.Emit(ir.OpBarrier, ir.Void, barrier)
	g.values = append(g.values, x, x)
}
