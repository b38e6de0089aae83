package x86

// Selection holds a lane of 8 or 16 bits in 32, which suits code that soon widens it. Arithmetic that
// stays narrow does two or four times as much with its lanes side by side, as they are in memory. So
// each web of such operations becomes one on words, if that saves more than converting at its edges costs.

import (
	"math"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/opt"
)

// packedForms gives the instructions for bytes and for words, beside those of narrowForms.
var packedForms = [ir.NumOps][2]opcode{ir.OpAdd: {opVpaddb, opVpaddw}, ir.OpSub: {opVpsubb, opVpsubw}}

func canPack(f *ir.Func, v ir.Value) bool {
	t := f.AccessType(v)
	if !t.IsVector() || !t.IsInt() || t.Bits() > 16 || t.Size() < 16 || f.Instr(v).Block == ir.NoBlock {
		return false
	}
	switch op := f.Op(v); op {
	case ir.OpLoad, ir.OpStore, ir.OpPhi, ir.OpSplat, ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpAdd, ir.OpSub:
		return true
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		return f.Op(f.Arg(v, 1)) == ir.OpConst
	case ir.OpMul:
		return t.Bits() == 16
	case ir.OpSelect, ir.OpSExt:
		test := f.Arg(v, 0)
		return f.Op(test).Info().Class == ir.ClassIntCompare && f.Type(f.Arg(test, 0)) == t
	default:
		return narrowForms[op][t.Bits()/16] != opNone
	}
}

// packedOperands looks through the comparison that a select or an extension takes in.
func packedOperands(f *ir.Func, v ir.Value) []ir.Value {
	args := f.Args(v)
	if f.Op(v) == ir.OpSelect || f.Op(v) == ir.OpSExt {
		return slices.Concat(f.Args(args[0]), args[1:])
	}
	return args
}

type packer struct {
	*Target
	f    *ir.Func
	web  []ir.Value // by value that can be packed: another of its web, which leads to one that names it
	gain map[ir.Value]float64
}

func packNarrowLanes(target *Target, f *ir.Func) {
	p := packer{Target: target, f: f}
	if !p.findWebs() || !p.weighWebs() {
		return
	}
	phis := p.twinPhis()
	f.Rewrite(func(b *ir.Builder, v ir.Value) ir.Value {
		switch {
		case !p.isChosen(v) || f.Op(v) == ir.OpPhi:
			return v
		case f.Op(v) == ir.OpStore:
			f.SetArg(v, 1, asWords(b, f.Arg(v, 1)))
			return v
		}
		return b.Convert(ir.OpBitcast, f.Type(v), packedOp(b, v))
	})
	for _, phi := range phis {
		for i, pred := range f.Blocks[f.Instr(phi).Block].Preds {
			f.SetArg(phi, i, asWords(ir.NewBuilder(f, pred), f.Arg(phi, i)))
		}
	}
	opt.DeadCode(f)
}

// nameOf returns the value that names v's web, or None.
func (p *packer) nameOf(v ir.Value) ir.Value {
	for int(v) < len(p.web) && p.web[v] != ir.None {
		if p.web[v] == v {
			return v
		}
		p.web[v] = p.web[p.web[v]]
		v = p.web[v]
	}
	return ir.None
}

func (p *packer) isChosen(v ir.Value) bool { return p.gain[p.nameOf(v)] > 0 }

func (p *packer) findWebs() (found bool) {
	p.f.EachValue(func(v ir.Value) {
		if canPack(p.f, v) {
			if p.web == nil {
				p.web = make([]ir.Value, p.f.NumValues())
			}
			p.web[v] = v
		}
	})
	if p.web == nil {
		return false
	}
	p.f.EachValue(func(v ir.Value) {
		if p.web[v] == ir.None {
			return
		}
		for _, arg := range packedOperands(p.f, v) {
			if p.web[arg] != ir.None {
				p.web[p.nameOf(arg)] = p.nameOf(v)
			}
		}
	})
	return true
}

// weighWebs counts the instructions that each web would save, and reports whether any would.
func (p *packer) weighWebs() (gains bool) {
	const packing, unpacking = 3, 2 // for each register of 32-bit lanes
	f, loops := p.f, ir.FindLoops(p.f, ir.Dominators(p.f))
	p.gain = map[ir.Value]float64{}
	add := func(member, at ir.Value, each, packed float64) {
		if t, b := f.AccessType(member), f.Instr(at).Block; !f.Blocks[b].Cold {
			registers := func(bytes int) float64 { return float64(max(1, bytes/p.RegisterBytes())) }
			p.gain[p.nameOf(member)] += math.Pow(8, float64(min(loops.Depth(b), 6))) * (each*registers(4*t.Lanes()) + packed*registers(t.Size()))
		}
	}
	unpacked, testedApart := make([]bool, len(p.web)), make([]bool, len(p.web))
	f.EachValue(func(v ir.Value) {
		for _, arg := range f.Args(v) {
			testedApart[arg] = testedApart[arg] || p.web[v] == ir.None
		}
	})
	p.f.EachValue(func(v ir.Value) {
		inWeb, operands := p.web[v] != ir.None, f.Args(v)
		if inWeb {
			operands = packedOperands(f, v)
		}
		switch op := f.Op(v); {
		case op.Info().Class == ir.ClassIntCompare && !testedApart[v]:
			return
		case !inWeb || op == ir.OpPhi || op == ir.OpSplat:
		case op == ir.OpSelect || op == ir.OpSExt:
			add(v, v, 3, -5)
		case op == ir.OpLoad:
			add(v, v, 1, 0)
		case op == ir.OpStore:
			add(v, v, 2, 0)
		default:
			add(v, v, 1, -1)
		}
		for _, arg := range operands {
			switch {
			case inWeb && p.web[arg] == ir.None && f.Type(arg).IsVector() && f.Op(arg) != ir.OpConst && f.Op(arg) != ir.OpUndef:
				add(v, v, -packing, 0)
			case !inWeb && p.web[arg] != ir.None && !unpacked[arg]:
				unpacked[arg] = true
				add(arg, arg, -unpacking, 0)
			}
		}
	})
	for _, gain := range p.gain {
		gains = gains || gain > 0
	}
	return gains
}

func wordsOf(t ir.Type) ir.Type { return ir.I32.Vec(t.Size() / 4) }

// twinPhis replaces the chosen phis with ones of words, whose operands are yet to be converted.
func (p *packer) twinPhis() (twins []ir.Value) {
	f := p.f
	for b := range ir.BlockID(len(f.Blocks)) {
		var casts []ir.Value
		for _, phi := range slices.Clone(f.Phis(b)) {
			if p.isChosen(phi) {
				twin := f.NewPhi(b, wordsOf(f.Type(phi)), slices.Clone(f.Args(phi))...)
				twins, casts = append(twins, twin), append(casts, phi, f.NewValue(ir.Instr{Op: ir.OpBitcast, Type: f.Type(phi), Block: b}, twin))
			}
		}
		after := len(f.Phis(b))
		for pair := range slices.Chunk(casts, 2) {
			f.Blocks[b].Values = slices.Insert(f.Blocks[b].Values, after, pair[1])
			f.Replace(pair[0], pair[1])
		}
	}
	f.ResolveAliases()
	return twins
}

// filling returns what a narrow value is multiplied by to fill a word with it.
func filling(t ir.Type) uint64 { return math.MaxUint32 / t.Ones() }

func asWords(b *ir.Builder, v ir.Value) ir.Value {
	f, t := b.F, b.F.Type(v)
	switch in := f.Instr(v); {
	case in.Op == ir.OpConst:
		return f.Const(wordsOf(t), in.Aux*filling(t))
	case in.Op == ir.OpUndef:
		return f.Undef(wordsOf(t))
	case in.Op == ir.OpBitcast && f.Type(f.Arg(v, 0)) == wordsOf(t):
		return f.Arg(v, 0)
	}
	return b.Convert(ir.OpBitcast, wordsOf(t), v)
}

func inParts(b *ir.Builder, op ir.Op, of ir.Type, x, y ir.Value) ir.Value {
	return b.Emit(ir.OpInParts, wordsOf(of), ir.Parts{Op: op, Bits: of.Bits()}.Aux(), x, y)
}

// packedTest gives ones in the parts where a comparison holds. It needs no mask of another size:
// x < y where x differs from the greater of the two.
func packedTest(b *ir.Builder, test ir.Value) ir.Value {
	f, op := b.F, b.F.Op(test)
	t := f.Type(f.Arg(test, 0))
	x, y := asWords(b, f.Arg(test, 0)), asWords(b, f.Arg(test, 1))
	if op == ir.OpSLe || op == ir.OpULe {
		x, y = y, x
	}
	switch op {
	case ir.OpSLt, ir.OpSLe:
		y = inParts(b, ir.OpSMax, t, x, y)
	case ir.OpULt, ir.OpULe:
		y = inParts(b, ir.OpUMax, t, x, y)
	}
	ones := f.Const(wordsOf(t), filling(t))
	differs := inParts(b, ir.OpUMin, t, b.Op(ir.OpXor, x, y), ones)
	if op == ir.OpEq || op == ir.OpSLe || op == ir.OpULe {
		return inParts(b, ir.OpSub, t, differs, ones)
	}
	return inParts(b, ir.OpSub, t, f.Const(wordsOf(t), 0), differs)
}

// packedOp does v's operation on words.
func packedOp(b *ir.Builder, v ir.Value) ir.Value {
	f, in := b.F, *b.F.Instr(v)
	t, words, x, y := in.Type, wordsOf(in.Type), f.Arg(v, 0), f.Arg(v, len(f.Args(v))-1)
	everywhere := func(bits uint64) ir.Value { return f.Const(words, bits&t.Ones()*filling(t)) }
	switch in.Op {
	case ir.OpLoad:
		return b.Flag(b.Load(words, x, int(in.Aux)), in.Flags)
	case ir.OpSplat:
		return b.Splat(b.OpImm(ir.OpMul, b.Convert(ir.OpZExt, ir.I32, x), int64(filling(t))), words.Lanes())
	case ir.OpAnd, ir.OpOr, ir.OpXor:
		return b.Op(in.Op, asWords(b, x), asWords(b, y))
	case ir.OpSelect, ir.OpSExt:
		holds := packedTest(b, x)
		if in.Op == ir.OpSExt {
			return holds
		}
		otherwise := asWords(b, y)
		return b.Op(ir.OpXor, b.Op(ir.OpAnd, b.Op(ir.OpXor, asWords(b, f.Arg(v, 1)), otherwise), holds), otherwise)
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
	default:
		return inParts(b, in.Op, t, asWords(b, x), asWords(b, y))
	}
	count := f.Instr(y).Aux % uint64(t.Bits())
	switch {
	case in.Op == ir.OpShl:
		return b.Op(ir.OpAnd, b.OpImm(ir.OpShl, asWords(b, x), int64(count)), everywhere(t.Ones()<<count))
	case t.Bits() == 16:
		return inParts(b, in.Op, t, asWords(b, x), everywhere(count))
	}
	shifted := b.Op(ir.OpAnd, b.OpImm(ir.OpLShr, asWords(b, x), int64(count)), everywhere(t.Ones()>>count))
	if sign := everywhere(0x80 >> count); in.Op == ir.OpAShr {
		return inParts(b, ir.OpSub, t, b.Op(ir.OpXor, shifted, sign), sign)
	}
	return shifted
}
