package ir

// This file has functions, their blocks and their instructions.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/diag"
)

// Value names an instruction, and its result, within one function. Values are dense, so a pass
// keeps what it knows of them in slices of length Func.NumValues.
type Value int32

// None is no value.
const None Value = 0

// BlockID indexes Func.Blocks. The entry is block 0 and has no predecessor.
type BlockID int32

// NoBlock is the block of a leaf.
const NoBlock BlockID = -1

// Instr is an instruction. It holds no Go pointer, so the collector never scans a function's body.
type Instr struct {
	Op       Op
	Flags    Flags
	argCount uint16
	Type     Type
	Block    BlockID
	argStart uint32
	Aux      uint64
	Pos      diag.Pos
}

// MaxArgs is the most operands that an instruction can have.
const MaxArgs = 1<<16 - 1

// Unroll is what the source asked of a loop: one of the constants, or a count above 1.
type Unroll int32

// The requests other than a count.
const (
	UnrollDefault Unroll = 0
	UnrollNever   Unroll = 1
	UnrollFully   Unroll = -1
)

// Block is a basic block: phis, then other instructions, then a terminator.
type Block struct {
	Values []Value
	Preds  []BlockID
	Succs  []BlockID
	Unroll Unroll // on a loop's header
	Cold   bool   // rarely runs

	hints predHints `snapshot:"-"`
}

// Inline is what the source asked about inlining a function.
type Inline uint8

// The requests.
const (
	InlineDefault Inline = iota
	InlineAlways
	InlineNever
)

// Func is a function. It refers to callees and globals by pointer, so it needs no module to be
// understood, and a finished one may be shared by many modules.
type Func struct {
	Name    string
	Linkage Linkage
	Inline  Inline
	Serial  bool        // the work-items of a vector call it one after another; it is InlineNever
	Kernel  *KernelInfo // nil for other functions
	Params  []Param
	Result  Type
	Pos     diag.Pos

	Blocks []Block // none in a declaration
	Slots  []Slot

	instrs  []Instr
	args    []Value
	callees []*Func
	globals []*Global
	// globalIndex is made once globals is too long to search.
	globalIndex map[*Global]int `snapshot:"-"`
	indices     [][]int16
	leaves      leafTable
}

// Defined reports whether the function has a body.
func (f *Func) Defined() bool { return len(f.Blocks) > 0 }

// NumValues is one more than the largest Value.
func (f *Func) NumValues() int { return max(len(f.instrs), 1) }

// Instr returns v's instruction. The pointer is good until the next value is made.
func (f *Func) Instr(v Value) *Instr { return &f.instrs[v] }

// Op returns v's operation.
func (f *Func) Op(v Value) Op { return f.instrs[v].Op }

// Type returns v's type.
func (f *Func) Type(v Value) Type { return f.instrs[v].Type }

// Args returns v's operands. Writing to them changes v, until the next value is made; after that
// the slice may be a stale copy.
func (f *Func) Args(v Value) []Value {
	in := &f.instrs[v]
	end := in.argStart + uint32(in.argCount)
	return f.args[in.argStart:end:end]
}

// Arg returns operand i of v.
func (f *Func) Arg(v Value, i int) Value { return f.args[int(f.instrs[v].argStart)+i] }

// SetArg changes operand i of v.
func (f *Func) SetArg(v Value, i int, arg Value) { f.args[int(f.instrs[v].argStart)+i] = arg }

// SetArgs gives v new operands.
func (f *Func) SetArgs(v Value, args ...Value) {
	in := &f.instrs[v]
	switch {
	case len(args) <= int(in.argCount):
		copy(f.args[in.argStart:], args)
	case len(args) > MaxArgs:
		panic("ir: an instruction has more than 65535 operands")
	default:
		in.argStart = uint32(len(f.args))
		f.args = append(f.args, args...)
	}
	in.argCount = uint16(len(args))
}

// spare marks room after an instruction's operands that AddArg has set aside.
const spare Value = -1

// AddArg appends an operand to v, in amortised constant time.
func (f *Func) AddArg(v, arg Value) {
	in := &f.instrs[v]
	if end := int(in.argStart) + int(in.argCount); end < len(f.args) && f.args[end] == spare && in.argCount < MaxArgs {
		f.args[end] = arg
		in.argCount++
		return
	}
	f.SetArgs(v, append(f.Args(v), arg)...)
	for range in.argCount / 2 {
		f.args = append(f.args, spare)
	}
}

// Reserve makes room for n more values.
func (f *Func) Reserve(n int) {
	f.instrs = slices.Grow(f.instrs, n+1)
	f.args = slices.Grow(f.args, 2*n)
}

// NewValue makes an instruction. The caller lists it among the Values of in.Block.
func (f *Func) NewValue(in Instr, args ...Value) Value {
	if len(f.instrs) == 0 {
		f.instrs = append(f.instrs, Instr{Block: NoBlock})
	}
	in.argStart, in.argCount = 0, 0
	v := Value(len(f.instrs))
	f.instrs = append(f.instrs, in)
	f.SetArgs(v, args...)
	return v
}

// Replace makes v stand for another value, in constant time. Its users still name v, and it stays
// listed in its block, until ResolveAliases.
func (f *Func) Replace(v, with Value) {
	in := &f.instrs[v]
	in.Op, in.Flags, in.Aux = OpAlias, 0, 0
	f.SetArgs(v, with)
}

// Delete drops v, which must have no users left. It stays listed in its block until ResolveAliases.
func (f *Func) Delete(v Value) {
	in := &f.instrs[v]
	in.Op, in.argCount = OpInvalid, 0
}

// Resolve follows aliases to the value that v stands for.
func (f *Func) Resolve(v Value) Value {
	root := v
	for f.instrs[root].Op == OpAlias {
		root = f.Arg(root, 0)
	}
	for v != root {
		next := f.Arg(v, 0)
		f.SetArg(v, 0, root)
		v = next
	}
	return root
}

// ResolveAliases completes every Replace and Delete.
func (f *Func) ResolveAliases() {
	for b := range f.Blocks {
		block := &f.Blocks[b]
		kept := block.Values[:0]
		for _, v := range block.Values {
			if op := f.instrs[v].Op; op == OpAlias || op == OpInvalid {
				continue
			}
			args := f.Args(v)
			for i, arg := range args {
				if f.instrs[arg].Op == OpAlias {
					args[i] = f.Resolve(arg)
				}
			}
			kept = append(kept, v)
		}
		block.Values = kept
	}
}

// Callee returns the function that the OpCall v calls.
func (f *Func) Callee(v Value) *Func { return f.callees[f.instrs[v].Aux] }

// CalleeAux returns an Aux for a call of callee.
func (f *Func) CalleeAux(callee *Func) uint64 { return recentIndex(&f.callees, callee) }

// Global returns the variable whose address the OpGlobal v is.
func (f *Func) Global(v Value) *Global { return f.globals[f.instrs[v].Aux] }

// Indices returns the lanes that the OpShuffle v picks. They must not be changed.
func (f *Func) Indices(v Value) []int16 { return f.indices[f.instrs[v].Aux] }

// IndicesAux returns an Aux for a shuffle, which keeps the slice.
func (f *Func) IndicesAux(indices []int16) uint64 {
	for i := len(f.indices) - 1; i >= max(0, len(f.indices)-recentEntries); i-- {
		if slices.Equal(f.indices[i], indices) {
			return uint64(i)
		}
	}
	f.indices = append(f.indices, indices)
	return uint64(len(f.indices) - 1)
}

// recentEntries bounds the search for an entry to share, which keeps building linear.
const recentEntries = 32

func recentIndex[T comparable](table *[]T, entry T) uint64 {
	from := max(0, len(*table)-recentEntries)
	if i := slices.Index((*table)[from:], entry); i >= 0 {
		return uint64(from + i)
	}
	*table = append(*table, entry)
	return uint64(len(*table) - 1)
}

// Retarget passes every callee and global that f refers to through the functions, either of which
// may be nil. A replacement global must be in the same space.
func (f *Func) Retarget(callee func(*Func) *Func, global func(*Global) *Global) {
	if callee != nil {
		for i, c := range f.callees {
			f.callees[i] = callee(c)
		}
	}
	if global != nil {
		f.globalIndex = nil
		for i, g := range f.globals {
			f.globals[i] = global(g)
		}
	}
}
