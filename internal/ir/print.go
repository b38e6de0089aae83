package ir

// This file writes the text form, which parse.go describes.

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Show selects detail that the text form leaves out by default.
type Show uint8

// The details.
const (
	ShowPositions Show = 1 << iota
	// ShowIDs names each instruction by its Value. Otherwise they are numbered as they appear, so
	// that equal functions have equal text.
	ShowIDs
)

// The words of the text form, indexed by what they stand for.
var (
	linkageWords = []string{"external", "internal", "weak", "builtin"}
	inlineWords  = []string{"inline", "alwaysinline", "noinline"}
	flagWords    = []string{"nsw", "volatile", "contracted", "finite", "nsz", "unsafe", "settled"} // by bit
	fencedWords  = []string{"localmem", "globalmem", "imagemem"}                                   // by bit
	orderWords   = []string{"relaxed", "acquire", "release", "acqrel", "seqcst"}
	scopeWords   = []string{"workitem", "subgroup", "workgroup", "device", "alldevices"}
	rmwWords     = []string{"exchange", "add", "sub", "and", "or", "xor", "smin", "smax", "umin", "umax"}
	spaceWords   = []string{"private", "global", "constant", "local", "generic"}
	queryWords   = []string{
		"globalid", "localid", "groupid", "globalsize", "globaloffset", "numgroups", "localsize",
		"enqueuedlocalsize", "workdim", "subgroupsize", "printfbuffer",
	}
)

func (m *Module) String() string { return m.Text(0) }

func (f *Func) String() string { return f.Text(0) }

// Text returns the module's text form.
func (m *Module) Text(show Show) string {
	p := newPrinter(show)
	for _, g := range m.Globals {
		p.global(g)
	}
	for _, f := range m.Funcs {
		if p.Len() > 0 {
			p.WriteByte('\n')
		}
		p.function(f)
	}
	return p.String()
}

// Text returns the function's text form, without the globals and callees that it names.
func (f *Func) Text(show Show) string {
	p := newPrinter(show)
	p.function(f)
	return p.String()
}

// printer also serves the verifier's messages, so it trusts the function as little as it can.
type printer struct {
	strings.Builder
	show    Show
	symbols map[any]string // of each *Func and *Global
	taken   nameSet

	f             *Func
	numbers       []int // of each listed instruction, from 1
	params, slots []string
}

func newPrinter(show Show) *printer {
	return &printer{show: show, symbols: map[any]string{}, taken: nameSet{}}
}

func (p *printer) printf(format string, args ...any) { fmt.Fprintf(p, format, args...) }

// nameSet counts the claims to each name.
type nameSet map[string]int

// claim returns sigil and name, with a suffix if the name was taken, in quotes if it needs them.
func (s nameSet) claim(sigil, name string) string {
	for base := name; s[name] > 0; s[base]++ {
		name = base + "." + strconv.Itoa(s[base])
	}
	s[name]++
	if name == "" || strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(wordEnders, r) }) {
		name = strconv.Quote(name)
	}
	return sigil + name
}

func (p *printer) symbol(object any, name string) string {
	if _, ok := p.symbols[object]; !ok {
		p.symbols[object] = p.taken.claim("@", name)
	}
	return p.symbols[object]
}

func (p *printer) word(words []string, i int) {
	if i < len(words) {
		p.printf(" %s", words[i])
	} else {
		p.printf(" ?%d", i)
	}
}

func (p *printer) wordIf(condition bool, word string) {
	if condition {
		p.printf(" %s", word)
	}
}

func (p *printer) bitWords(words []string, set uint8) {
	for i, word := range words {
		p.wordIf(set>>i&1 != 0, word)
	}
}

func (p *printer) global(g *Global) {
	p.printf("global %s %s size %d align %d", p.symbol(g, g.Name), g.Space, g.Size, g.Align)
	p.wordIf(g.Linkage != External, linkageWords[g.Linkage])
	p.wordIf(g.Imported, "imported")
	p.wordIf(g.ReadOnly, "readonly")
	if text := strings.TrimRight(string(g.Init), "\x00"); text != "" {
		if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' && r != '\n' && r != '\t' || r > '~' }) {
			p.printf(" hex %x", text)
		} else {
			p.printf(" text %q", text)
		}
	}
	for _, r := range g.Relocs {
		p.printf(" reloc %d %s %d", r.Offset, p.symbol(r.Target, r.Target.Name), r.Addend)
	}
	p.WriteByte('\n')
}

// enter names the function's values. Slots that nothing uses get no name.
func (p *printer) enter(f *Func) {
	p.f, p.numbers = f, make([]int, f.NumValues())
	p.params, p.slots = make([]string, len(f.Params)), make([]string, len(f.Slots))
	paramNames, slotNames := nameSet{}, nameSet{}
	for i, param := range f.Params {
		name := param.Name
		if name == "" || name[0] >= '0' && name[0] <= '9' {
			name = "arg" + strconv.Itoa(i)
		}
		p.params[i] = paramNames.claim("%", name)
	}
	count := 0
	for b := range f.Blocks {
		for _, v := range f.Blocks[b].Values {
			if !f.holds(v) {
				continue
			}
			if f.Type(v) != Void {
				count++
				p.numbers[v] = count
			}
			for _, arg := range f.Args(v) {
				if !f.holds(arg) || f.Op(arg) != OpSlot {
					continue
				}
				if i := f.instrs[arg].Aux; i < uint64(len(f.Slots)) && p.slots[i] == "" {
					name := f.Slots[i].Name
					if name == "" {
						name = "tmp"
					}
					p.slots[i] = slotNames.claim("$", name)
				}
			}
		}
	}
}

func (f *Func) holds(v Value) bool { return v > None && int(v) < len(f.instrs) }

func (p *printer) function(f *Func) {
	p.enter(f)
	p.header(f)
	if !f.Defined() {
		p.WriteByte('\n')
		return
	}
	p.WriteString(" {\n")
	for i, name := range p.slots {
		if name != "" {
			p.printf("\tslot %s size %d align %d\n", name, f.Slots[i].Size, f.Slots[i].Align)
		}
	}
	for b, block := range f.Blocks {
		p.printf("b%d:", b)
		p.wordIf(block.Cold, "cold")
		if block.Unroll != UnrollDefault {
			p.printf(" unroll %d", block.Unroll)
		}
		p.WriteByte('\n')
		for _, v := range block.Values {
			p.WriteByte('\t')
			p.instruction(BlockID(b), v)
			p.WriteByte('\n')
		}
	}
	p.WriteString("}\n")
}

func (p *printer) header(f *Func) {
	keyword := "func"
	if f.Kernel != nil {
		keyword = "kernel"
	}
	p.printf("%s %s(", keyword, p.symbol(f, f.Name))
	for i, param := range f.Params {
		if i > 0 {
			p.WriteString(", ")
		}
		p.printf("%s %s", p.params[i], param.Type)
		p.wordIf(param.NoAlias, "noalias")
		if d := param.Decl; d != nil && (d.Kind == DeclStruct || d.Kind == DeclUnion) {
			p.printf(" struct %d %d", d.Size, d.Align)
		}
	}
	p.WriteByte(')')
	p.wordIf(f.Result != Void, f.Result.String())
	p.wordIf(f.Linkage != External, linkageWords[f.Linkage])
	p.wordIf(f.Inline != InlineDefault, inlineWords[f.Inline])
	if k := f.Kernel; k != nil {
		if size := k.RequiredSize; size != [3]int{} {
			p.printf(" size %d %d %d", size[0], size[1], size[2])
		}
		p.wordIf(k.NonUniform, "nonuniform")
	}
}

func (p *printer) instruction(b BlockID, v Value) {
	f := p.f
	if !f.holds(v) {
		p.operand(v, Void)
		return
	}
	in := f.Instr(v)
	if in.Type == Void {
		p.WriteString(in.Op.String())
	} else {
		p.operand(v, Void)
		p.printf(" = %s %s", in.Op, in.Type)
	}
	if in.Op == OpCall && in.Aux < uint64(len(f.callees)) {
		p.printf(" %s", p.symbol(f.Callee(v), f.Callee(v).Name))
	}
	separator := " "
	args, preds := f.Args(v), f.Blocks[b].Preds
	labelled := in.Op == OpPhi && len(args) == len(preds)
	order := make([]int, len(args))
	for i := range order {
		order[i] = i
	}
	if labelled {
		slices.SortFunc(order, func(i, j int) int { return int(preds[i] - preds[j]) })
	}
	for _, i := range order {
		p.WriteString(separator)
		separator = ", "
		if labelled {
			p.printf("b%d: ", preds[i])
		}
		p.operand(args[i], impliedType(f, v, args[:i]))
	}
	if in.Op.Has(Terminator) {
		for _, succ := range f.Blocks[b].Succs {
			p.printf("%sb%d", separator, succ)
			separator = ", "
		}
	}
	p.aux(v)
	p.bitWords(flagWords, uint8(in.Flags))
	if p.show&ShowPositions != 0 && in.Pos != 0 {
		p.printf(" at %q %d %d", in.Pos.File(), in.Pos.Line(), in.Pos.Column())
	}
}

func (p *printer) aux(v Value) {
	in := p.f.Instr(v)
	switch in.Op {
	case OpLoad, OpStore, OpCopy, OpFill:
		p.printf(" align %d", in.Aux)
	case OpMaskedLoad, OpMaskedStore:
		if in.Aux != 0 {
			p.printf(" align %d", in.Aux)
		}
	case OpInParts:
		p.printf(" parts %d", in.Aux)
	case OpContext:
		p.printf(" offset %d", in.Aux)
	case OpExtract, OpInsert:
		p.printf(" lane %d", in.Aux)
	case OpGather, OpScatter:
		p.printf(" scale %d", in.Aux)
	case OpShuffle:
		p.WriteString(" lanes")
		if in.Aux < uint64(len(p.f.indices)) {
			for _, lane := range p.f.Indices(v) {
				p.printf(" %d", lane)
			}
		}
	case OpEstimate:
		if p.word(estimateWords, int(Estimate(in.Aux).Function())); Estimate(in.Aux)&Rough != 0 {
			p.printf(" rough")
		}
	case OpInSpace:
		p.word(spaceWords, int(uint8(in.Aux)))
	case OpQuery:
		q := in.Query()
		p.word(queryWords, int(q.Kind))
		if q.Kind <= QueryEnqueuedLocalSize {
			p.printf(" %d", q.Dim)
		}
		if q.Limit != 0 {
			p.printf(" below %d", q.Limit)
		}
	case OpAtomicLoad, OpAtomicStore, OpAtomicRMW, OpAtomicCAS, OpFence, OpBarrier, OpSubGroupBarrier:
		sync := in.Sync()
		if in.Op == OpAtomicRMW {
			p.word(rmwWords, int(sync.RMW))
		}
		p.word(orderWords, int(sync.Order))
		p.word(scopeWords, int(sync.Scope))
		p.bitWords(fencedWords, uint8(sync.Fenced))
	}
}

// impliedType returns the type of a literal without one, as the operand of v that follows those
// before; or Void where a literal must name its type.
func impliedType(f *Func, v Value, before []Value) Type {
	in, i := f.Instr(v), len(before)
	first := Void
	if i > 0 && f.holds(before[0]) {
		first = f.Type(before[0])
	}
	switch in.Op.Info().Class {
	case ClassInt, ClassBitwise, ClassFloat:
		return in.Type
	case ClassIntCompare, ClassFloatCompare:
		return first
	}
	var types []Type
	switch in.Op {
	case OpPhi, OpAlias, OpEstimate:
		return in.Type
	case OpVector, OpSplat:
		return in.Type.Elem()
	case OpShuffle:
		return first
	case OpBranch:
		return Bool
	case OpReturn:
		return f.Result
	case OpCall:
		if in.Aux < uint64(len(f.callees)) && i < len(f.Callee(v).Params) {
			return f.Callee(v).Params[i].Type
		}
	case OpSelect:
		types = []Type{Bool, in.Type, in.Type}
	case OpInsert:
		types = []Type{in.Type, in.Type.Elem()}
	case OpPtrAdd:
		types = []Type{in.Type, in.Type.WithElem(I64)}
	case OpCopy:
		types = []Type{Void, Void, I64}
	case OpFill:
		types = []Type{Void, I8, I64}
	case OpAtomicRMW, OpAtomicCAS:
		types = []Type{Void, in.Type, in.Type}
	case OpSubGroupShuffle:
		types = []Type{in.Type, I32}
	}
	if i < len(types) {
		return types[i]
	}
	return Void
}

func (p *printer) operand(v Value, implied Type) {
	f := p.f
	if !f.holds(v) {
		p.printf("%%?%d", v)
		return
	}
	switch in := f.Instr(v); {
	case in.Op == OpConst || in.Op == OpUndef:
		if in.Type != implied {
			p.printf("%s ", in.Type)
		}
		p.WriteString(literal(in))
	case in.Op == OpParam && in.Aux < uint64(len(p.params)):
		p.WriteString(p.params[in.Aux])
	case in.Op == OpSlot && in.Aux < uint64(len(p.slots)):
		p.WriteString(p.slots[in.Aux])
	case in.Op == OpGlobal && in.Aux < uint64(len(f.globals)):
		p.WriteString(p.symbol(f.Global(v), f.Global(v).Name))
	case p.show&ShowIDs != 0:
		p.printf("%%%d", v)
	case p.numbers[v] == 0:
		p.printf("%%?%d", v)
	default:
		p.printf("%%%d", p.numbers[v])
	}
}

func literal(in *Instr) string {
	t := in.Type
	switch {
	case in.Op == OpUndef:
		return "undef"
	case t.IsBool():
		return strconv.FormatBool(in.Aux != 0)
	case t.IsPtr() && in.Aux == 0:
		return "null"
	case t.IsFloat():
		x := FloatValue(t, in.Aux)
		if math.IsNaN(x) {
			return fmt.Sprintf("#%x", in.Aux)
		}
		text := strconv.FormatFloat(x, 'g', -1, max(t.Bits(), 32))
		if !strings.ContainsAny(text, ".eI") {
			text += ".0"
		}
		return text
	}
	if n := t.Signed(in.Aux); n > -1<<20 && n < 1<<20 {
		return strconv.FormatInt(n, 10)
	}
	return fmt.Sprintf("%#x", in.Aux)
}
