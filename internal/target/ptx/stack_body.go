package ptx

// This file writes the instructions of a block for a stack of groups.

import (
	"cmp"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// body writes b but for its terminator. A block that several paths reach before they meet is written once
// for each, which a barrier does not allow.
func (s *stacker) body(b ir.BlockID, phis []copies, in scope) {
	if s.failed = s.failed || s.F.NumValues() > 2*maxStackedSize || s.done[b] && s.synchronises(b); s.failed {
		return
	}
	s.done[b] = true
	values := s.source.Blocks[b].Values
	for i, v := range values[:len(values)-1] {
		if s.Pos = s.source.Instr(v).Pos; i < len(phis) {
			s.values[v] = phis[i]
		} else {
			s.values[v] = s.instruction(v, in)
		}
	}
}

func (s *stacker) instruction(v ir.Value, in scope) copies {
	old := s.source.Instr(v)
	if s.belongsToGroup(s.source, v) {
		if old.Query().Kind == ir.QueryGroupID {
			return s.spaced(s.firstGroup(), 1)
		}
		return s.globalIDs()
	}
	hasEffect := old.Op.Has(ir.Reads|ir.Writes) && len(s.source.Args(v)) > 0 || old.Op == ir.OpCall
	if runsForEach(old) || slices.ContainsFunc(s.source.Args(v), func(arg ir.Value) bool { return !s.values[arg].same() }) {
		return s.each(func(i int) ir.Value {
			if hasEffect && in.masks != nil {
				return s.masked(v, i, in.masks[i])
			}
			return s.copy(v, i)
		})
	}
	if hasEffect && in.maybeNone {
		return s.shared(s.masked(v, 0, s.any(in.masks)))
	}
	return s.shared(s.copy(v, 0))
}

func (s *stacker) operands(v ir.Value, group int) []ir.Value {
	args := slices.Clone(s.source.Args(v))
	for i, arg := range args {
		args[i] = s.values[arg][group]
	}
	return args
}

func (s *stacker) copy(v ir.Value, group int) ir.Value {
	in := s.F.Import(s.source, v)
	return s.Flag(s.Emit(in.Op, in.Type, in.Aux, s.operands(v, group)...), in.Flags)
}

func (s *stacker) masked(v ir.Value, group int, mask ir.Value) ir.Value {
	in, args := s.source.Instr(v), s.operands(v, group)
	switch {
	case s.F.IsConst(mask, 1):
		return s.copy(v, group)
	case in.Op == ir.OpLoad:
		return s.Flag(s.Emit(ir.OpMaskedLoad, in.Type, in.Aux, args[0], s.Splat(mask, in.Type.Lanes())), in.Flags)
	case in.Op == ir.OpStore:
		return s.Flag(s.Emit(ir.OpMaskedStore, in.Type, in.Aux, args[0], args[1], s.Splat(mask, s.F.Type(args[1]).Lanes())), in.Flags)
	}
	results := s.either(mask, func() []copies {
		if result := s.copy(v, group); in.Type != ir.Void {
			return []copies{s.shared(result)}
		}
		return nil
	}, nil)
	if results == nil {
		return ir.None
	}
	return results[0][0]
}

// query gives the answer in 32 bits, which SmallIDs allows.
func (s *stacker) query(kind ir.QueryKind, limit uint32) ir.Value {
	return s.Convert(ir.OpTrunc, ir.I32, s.Emit(ir.OpQuery, ir.I64, ir.Query{Kind: kind, Dim: s.facts.Stack.Dim, Limit: limit}.Aux()))
}

// firstGroup builds on the hardware's id, which now counts stacks.
func (s *stacker) firstGroup() ir.Value {
	count, dim, items := uint32(s.facts.Stack.Count), s.facts.Stack.Dim, cmp.Or(s.facts.GlobalSize[s.facts.Stack.Dim], abi.SmallIDLimit)
	return s.OpImm(ir.OpMul, s.query(ir.QueryGroupID, (items-1)/(s.facts.LocalSize[dim]*count)+1), int64(count))
}

func (s *stacker) spaced(first ir.Value, distance uint32) copies {
	return s.each(func(i int) ir.Value {
		return s.Convert(ir.OpSExt, ir.I64, s.OpImm(ir.OpAdd, first, int64(i)*int64(distance)))
	})
}

func (s *stacker) globalIDs() copies {
	size := s.facts.LocalSize[s.facts.Stack.Dim]
	first := s.Op(ir.OpAdd, s.OpImm(ir.OpMul, s.firstGroup(), int64(size)), s.query(ir.QueryLocalID, size))
	if !s.facts.ZeroOffset {
		first = s.Op(ir.OpAdd, first, s.query(ir.QueryGlobalOffset, abi.SmallIDLimit))
	}
	return s.spaced(first, size)
}

// Unmask makes plain accesses of those whose masks have turned out to be true.
func Unmask(f *ir.Func) {
	f.EachValue(func(v ir.Value) {
		in, args := f.Instr(v), f.Args(v)
		if in.Op != ir.OpMaskedLoad && in.Op != ir.OpMaskedStore || !f.IsConst(args[len(args)-1], 1) {
			return
		}
		if f.SetArgs(v, args[:len(args)-1]...); in.Op == ir.OpMaskedLoad {
			in.Op = ir.OpLoad
		} else {
			in.Op = ir.OpStore
		}
	})
}
