package printf

// This file serves %s for strings in private or local memory. The standard asks only for literals, but
// people print such strings while debugging, and they are gone by the time the host formats. So the
// record holds a copy, as a vector of bytes.

import (
	"strings"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// maxCopied is the most bytes that are printed of such a string.
const maxCopied = 255

// copiedLengths returns, for each operand of a call, how many bytes of the string that it points to
// must be copied, or 0.
func copiedLengths(f *ir.Func, call ir.Value) []int {
	args := f.Args(call)
	lengths := make([]int, len(args))
	if f.Op(args[0]) != ir.OpGlobal {
		return lengths
	}
	// A dry run, in which each * stands for the most.
	reader := formatter{rest: string(f.Global(args[0]).Init), args: make([]argument, len(args)-1)}
	for i := range reader.args {
		reader.args[i] = argument{ir.I8, []byte{maxCopied}}
	}
	for found := true; found; {
		_, reader.rest, found = strings.Cut(reader.rest, "%")
		s := reader.spec()
		if !s.converts() || len(reader.args) == 0 {
			continue
		}
		i := len(args) - len(reader.args)
		reader.args = reader.args[1:]
		if t := f.Type(args[i]); s.verb == 's' && t.IsPtr() && t.Space != ir.SpaceConstant && t.Space != ir.SpaceGlobal {
			lengths[i] = int(min(uint(s.precision), maxCopied))
		}
	}
	return lengths
}

// newCopier returns a function (to, from, length) that copies at least one byte, and stops after a
// zero or at the length.
func newCopier() *ir.Func {
	f := &ir.Func{Name: "printf.copy", Linkage: ir.Internal, Inline: ir.InlineNever, Params: []ir.Param{
		{Name: "to", Type: ir.Ptr(ir.SpaceGlobal)}, {Name: "from", Type: ir.Ptr(ir.SpaceGeneric)}, {Name: "length", Type: ir.I64},
	}}
	b := ir.NewBuilder(f, f.NewBlock())
	loop, done := f.NewBlock(), f.NewBlock()
	b.Jump(loop)
	b.Block = loop
	i := f.NewPhi(loop, ir.I64, f.ConstInt(ir.I64, 0))
	c := b.Load(ir.I8, b.Op(ir.OpPtrAdd, f.Param(1), i), 1)
	b.Store(b.Op(ir.OpPtrAdd, f.Param(0), i), c, 1)
	next := b.OpImm(ir.OpAdd, i, 1)
	b.Branch(b.Op(ir.OpAnd, b.OpImm(ir.OpNe, c, 0), b.Op(ir.OpULt, next, f.Param(2))), loop, done)
	f.AddArg(i, next)
	b.Block = done
	b.Return(ir.None)
	return f
}
