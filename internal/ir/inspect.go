package ir

// This file has the questions about a function that passes, targets and the checker all ask.

import "slices"

// EachValue visits the instructions, block by block.
func (f *Func) EachValue(visit func(Value)) {
	for b := range f.Blocks {
		for _, v := range f.Blocks[b].Values {
			visit(v)
		}
	}
}

// AnyValue reports whether some instruction satisfies match.
func (f *Func) AnyValue(match func(Value) bool) bool {
	for b := range f.Blocks {
		if slices.ContainsFunc(f.Blocks[b].Values, match) {
			return true
		}
	}
	return false
}

// IsLoopHeader reports whether an edge leads back to b. The blocks must be sorted.
func (f *Func) IsLoopHeader(b BlockID) bool {
	return slices.ContainsFunc(f.Blocks[b].Preds, func(pred BlockID) bool { return pred >= b })
}

// AccessType is the type that a load, store or atomic operation moves.
func (f *Func) AccessType(v Value) Type {
	if op := f.Op(v); op == OpStore || op == OpAtomicStore {
		return f.Type(f.Arg(v, 1))
	}
	return f.Type(v)
}

// SplitOffset takes the constant offsets off a pointer.
func (f *Func) SplitOffset(ptr Value) (base Value, offset int64) {
	for f.Op(ptr) == OpPtrAdd {
		n, ok := f.ConstSigned(f.Arg(ptr, 1))
		if !ok {
			break
		}
		ptr, offset = f.Arg(ptr, 0), offset+n
	}
	return ptr, offset
}
