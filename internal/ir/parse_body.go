package ir

// This file reads the text form of a function's body. A first pass makes the blocks and
// instructions, so that the second can read operands that are defined further down.

import (
	"slices"
	"strconv"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/diag"
)

type bodyParser struct {
	*parser
	f             *Func
	values, slots map[string]Value
	labels        map[string]BlockID
}

func define[T any](l *line, table map[string]T, sigil, name string, item T) {
	if _, taken := table[name]; taken {
		l.fail("%s%s is defined twice", sigil, name)
	}
	table[name] = item
}

func (p *parser) body(f *Func, lines []*line) {
	b := &bodyParser{p, f, map[string]Value{}, map[string]Value{}, map[string]BlockID{}}
	for i, param := range f.Params {
		b.values[param.Name] = f.Param(i)
	}
	made := make([]Value, len(lines))
	for i, l := range lines {
		switch {
		case len(l.words) > 1 && l.words[1] == ":":
			b.label(l)
		case l.accept("slot"):
			slot := Slot{Name: l.name("$"), Pos: p.pos(l)}
			slot.Size, slot.Align = l.extent()
			define(l, b.slots, "$", slot.Name, f.NewSlot(slot))
			l.end()
		default:
			made[i] = b.newInstruction(l)
		}
	}
	// Phis come last, since they need the edges.
	for _, phis := range []bool{false, true} {
		for i, v := range made {
			if v != None && (f.Op(v) == OpPhi) == phis {
				b.operands(lines[i], v)
				b.attributes(lines[i], v)
			}
		}
	}
}

func (b *bodyParser) label(l *line) {
	id := b.f.NewBlock()
	define(l, b.labels, "", l.next(), id)
	l.expect(":")
	block := &b.f.Blocks[id]
	block.Cold = l.accept("cold")
	if l.accept("unroll") {
		block.Unroll = Unroll(l.integer())
	}
	l.end()
}

// newInstruction reads: [%name "="] op [type].
func (b *bodyParser) newInstruction(l *line) Value {
	f := b.f
	if !f.Defined() {
		b.labels["entry"] = f.NewBlock()
	}
	named, name := strings.HasPrefix(l.peek(), "%"), ""
	if named {
		name = l.name("%")
		l.expect("=")
	}
	word := l.next()
	op := slices.IndexFunc(ops[:], func(info OpInfo) bool { return info.Name == word })
	if op <= 0 || Op(op).Has(Leaf) {
		l.fail("unknown op %s", word)
	}
	in := Instr{Op: Op(op), Block: BlockID(len(f.Blocks) - 1), Pos: b.pos(l)}
	if named {
		if in.Type = l.typ(); in.Type == Void {
			l.fail("expected the type of %%%s, found %q", name, l.peek())
		}
	}
	v := f.NewValue(in)
	f.Blocks[in.Block].Values = append(f.Blocks[in.Block].Values, v)
	if named {
		define(l, b.values, "%", name, v)
	}
	return v
}

func (b *bodyParser) operands(l *line, v Value) {
	f, in := b.f, *b.f.Instr(v)
	var args []Value
	switch in.Op {
	case OpPhi:
		args = b.phiOperands(l, in)
	case OpJump:
		f.AddEdge(in.Block, b.block(l))
	case OpBranch:
		args = []Value{b.operand(l, Bool)}
		for range 2 {
			l.expect(",")
			f.AddEdge(in.Block, b.block(l))
		}
	case OpCall:
		f.Instr(v).Aux = f.CalleeAux(lookUp(l, b.funcs, "@", l.name("@")))
		fallthrough
	default:
		if in.Op.Info().Arity == 0 || !l.more() || l.peek() == "at" {
			break
		}
		for more := true; more; more = l.accept(",") {
			if len(args) == MaxArgs {
				l.fail("too many operands")
			}
			args = append(args, b.operand(l, impliedType(f, v, args)))
		}
	}
	f.SetArgs(v, args...)
}

func (b *bodyParser) block(l *line) BlockID { return lookUp(l, b.labels, "", l.next()) }

func (b *bodyParser) phiOperands(l *line, phi Instr) []Value {
	args := make([]Value, len(b.f.Blocks[phi.Block].Preds))
	for more := l.more(); more; more = l.accept(",") {
		label := l.peek()
		i := b.f.PredIndex(phi.Block, b.block(l))
		if i < 0 {
			l.fail("%s is not a predecessor", label)
		}
		l.expect(":")
		args[i] = b.operand(l, phi.Type)
	}
	if slices.Contains(args, None) {
		l.fail("the phi needs an operand for each predecessor")
	}
	return args
}

func (b *bodyParser) operand(l *line, implied Type) Value {
	switch word := l.peek(); {
	case strings.HasPrefix(word, "%"):
		return lookUp(l, b.values, "%", l.name("%"))
	case strings.HasPrefix(word, "$"):
		return lookUp(l, b.slots, "$", l.name("$"))
	case strings.HasPrefix(word, "@"):
		return b.f.GlobalAddr(lookUp(l, b.globals, "@", l.name("@")))
	}
	t := l.typ()
	if t == Void {
		t = implied
	}
	word := l.next()
	if t == Void {
		l.fail("%s needs a type in front", word)
	}
	if word == "undef" {
		return b.f.Undef(t)
	}
	bits, ok := literalBits(t, word)
	if !ok {
		l.fail("%s is not a literal of type %s", word, t)
	}
	return b.f.Const(t, bits)
}

func literalBits(t Type, word string) (bits uint64, ok bool) {
	switch {
	case word[0] == '#':
		bits, err := strconv.ParseUint(word[1:], 16, t.Bits())
		return bits, err == nil
	case t.IsBool():
		return boolBits(word == "true"), word == "true" || word == "false"
	case t.IsPtr() && word == "null":
		return 0, true
	case t.IsFloat():
		x, err := strconv.ParseFloat(word, max(t.Bits(), 32))
		return FloatBits(t, x), err == nil
	case word[0] == '-':
		n, err := strconv.ParseInt(word, 0, t.Bits())
		return uint64(n), err == nil
	}
	bits, err := strconv.ParseUint(word, 0, t.Bits())
	return bits, err == nil
}

// attributes reads what follows the operands: Aux, flags and position, in any order.
func (b *bodyParser) attributes(l *line, v Value) {
	f, in := b.f, b.f.Instr(v)
	switch in.Op {
	case OpLoad:
		in.Aux = uint64(in.Type.ElemSize())
	case OpStore:
		if args := f.Args(v); len(args) == 2 {
			in.Aux = uint64(f.Type(args[1]).ElemSize())
		}
	case OpCopy, OpFill:
		in.Aux = 1
	}
	for l.more() {
		var bit uint8
		switch {
		case oneOf(l, flagWords, &bit):
			in.Flags |= 1 << bit
		case l.accept("at"):
			in.Pos = diag.MakePos(diag.NameFile(l.name("")), int(l.integer()), int(l.integer()))
		case !b.aux(l, in):
			l.unexpected()
		}
	}
}

func (b *bodyParser) aux(l *line, in *Instr) bool {
	var keyword string
	switch in.Op {
	case OpLoad, OpStore, OpCopy, OpFill, OpMaskedLoad, OpMaskedStore:
		keyword = "align"
	case OpInParts:
		keyword = "parts"
	case OpContext:
		keyword = "offset"
	case OpExtract, OpInsert:
		keyword = "lane"
	case OpGather, OpScatter:
		keyword = "scale"
	case OpShuffle:
		l.expect("lanes")
		var indices []int16
		for l.atNumber() {
			indices = append(indices, int16(l.integer()))
		}
		in.Aux = b.f.IndicesAux(indices)
		return true
	case OpEstimate:
		var kind Estimate
		found := oneOf(l, estimateWords, &kind)
		if found && l.accept("rough") {
			kind |= Rough
		}
		in.Aux = uint64(kind)
		return found
	case OpInSpace:
		var space Space
		found := oneOf(l, spaceWords, &space)
		in.Aux = uint64(space)
		return found
	case OpQuery:
		return queryAux(l, in)
	case OpAtomicLoad, OpAtomicStore, OpAtomicRMW, OpAtomicCAS, OpFence, OpBarrier, OpSubGroupBarrier:
		return syncAux(l, in)
	default:
		return false
	}
	l.expect(keyword)
	in.Aux = uint64(l.integer())
	return true
}

func queryAux(l *line, in *Instr) bool {
	var q Query
	if !oneOf(l, queryWords, &q.Kind) {
		return false
	}
	if l.atNumber() {
		q.Dim = uint8(l.integer())
	}
	if l.accept("below") {
		q.Limit = uint32(l.integer())
	}
	in.Aux = q.Aux()
	return true
}

func syncAux(l *line, in *Instr) bool {
	sync := in.Sync()
	var bit uint8
	switch {
	case oneOf(l, fencedWords, &bit):
		sync.Fenced |= 1 << bit
	case oneOf(l, orderWords, &sync.Order), oneOf(l, scopeWords, &sync.Scope):
	case in.Op == OpAtomicRMW && oneOf(l, rmwWords, &sync.RMW):
	default:
		return false
	}
	in.Aux = sync.Aux()
	return true
}
