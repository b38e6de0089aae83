package builtin

// This file derives a built-in's vector forms from its scalar body. The common path is repeated with
// vector ops. If any lane leaves that path, or the body has none, the scalar is called for each lane.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/clstd"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/opt"
)

func scalarForm(sig clstd.Signature) clstd.Signature {
	return mapTypes(sig, func(t *clstd.Type) { t.Lanes = 1 })
}

func (lib *library) vectorOf(sig clstd.Signature, scalar *ir.Func) *ir.Func {
	v := vectoriser{Builder: newFunc(sig), scalar: scalar, lanes: int(sig.Result.Lanes), byLane: ir.NoBlock}
	if path := commonPath(scalar); path != nil {
		v.follow(path)
	} else {
		v.byLane = 0
	}
	if v.byLane != ir.NoBlock {
		v.Block = v.byLane
		v.callByLane(sig, lib.outline(scalar))
	}
	opt.Simplify(v.F)
	return v.F
}

// outline returns a copy of f that stays a call, so that sixteen lanes do not make sixteen bodies.
func (lib *library) outline(f *ir.Func) *ir.Func {
	if f.Inline == ir.InlineNever {
		return f
	}
	if lib.outlined[f] == nil {
		c := f.Clone()
		c.Name, c.Inline = "lane_"+f.Name, ir.InlineNever
		lib.outlined[f] = c
	}
	return lib.outlined[f]
}

// commonPath returns the blocks that f runs when it takes no cold branch. It is nil if that leaves a
// choice, or an instruction that cannot be given more lanes.
func commonPath(f *ir.Func) []ir.BlockID {
	path := []ir.BlockID{0}
	for {
		block := &f.Blocks[path[len(path)-1]]
		if slices.ContainsFunc(block.Values, func(v ir.Value) bool { return !canVectorise(f, v) }) {
			return nil
		}
		next := slices.DeleteFunc(slices.Clone(block.Succs), func(b ir.BlockID) bool {
			return len(block.Succs) > 1 && f.Blocks[b].Cold
		})
		switch {
		case len(block.Succs) == 0:
			return path
		case len(next) != 1 || slices.Contains(path, next[0]):
			return nil
		}
		path = append(path, next[0])
	}
}

func canVectorise(f *ir.Func, v ir.Value) bool {
	op := f.Op(v)
	for i, arg := range f.Args(v) {
		// A pointer parameter will point to a vector, so it can only be stored through.
		isResult := f.Op(arg) == ir.OpParam && f.Type(arg).IsPtr()
		if isResult != (op == ir.OpStore && i == 0) || f.Op(arg) == ir.OpSlot || f.Type(arg).IsVector() {
			return false
		}
	}
	return !f.Type(v).IsVector() && op != ir.OpUnreachable &&
		(op == ir.OpStore || op == ir.OpCall || !op.Has(ir.Writes))
}

type vectoriser struct {
	*ir.Builder
	scalar *ir.Func
	lanes  int
	// made holds, for each value of the scalar, one vector, or one scalar that all lanes share, or a
	// scalar for each lane.
	made   [][]ir.Value
	byLane ir.BlockID // where the scalar is called
}

func (v *vectoriser) follow(path []ir.BlockID) {
	s := v.scalar
	v.made = make([][]ir.Value, s.NumValues())
	for step, b := range path {
		for _, x := range s.Blocks[b].Values {
			switch s.Op(x) {
			case ir.OpPhi:
				v.made[x] = v.of(s.Arg(x, s.PredIndex(b, path[step-1])))
			case ir.OpJump:
			case ir.OpBranch:
				leaves := v.vector(s.Arg(x, 0))
				if s.Blocks[b].Succs[0] == path[step+1] {
					leaves = v.Not(leaves)
				}
				v.leaveIfAny(leaves)
			case ir.OpReturn:
				v.Return(v.vector(s.Arg(x, 0)))
			case ir.OpStore:
				v.Store(v.of(s.Arg(x, 0))[0], v.vector(s.Arg(x, 1)), int(s.Instr(x).Aux))
			default:
				v.made[x] = v.repeat(x)
			}
		}
	}
}

func (v *vectoriser) leaveIfAny(leaves ir.Value) {
	if v.byLane == ir.NoBlock {
		v.byLane = v.F.NewBlock()
		v.F.Blocks[v.byLane].Cold = true
	}
	next := v.F.NewBlock()
	v.Branch(reduce(v.Builder, ir.OpOr, leaves), v.byLane, next)
	v.Block = next
}

// repeat does for all lanes what the instruction x does for one.
func (v *vectoriser) repeat(x ir.Value) []ir.Value {
	s, in := v.scalar, v.F.Import(v.scalar, x)
	emit := func(t ir.Type, operand func(ir.Value) ir.Value) ir.Value {
		args := slices.Clone(s.Args(x))
		for i, arg := range args {
			args[i] = operand(arg)
		}
		return v.Flag(v.Emit(in.Op, t, in.Aux, args...), in.Flags)
	}
	varies, laneWise := false, in.Op.Pure() && !in.Type.IsPtr()
	for _, arg := range s.Args(x) {
		made := v.of(arg)
		varies = varies || len(made) > 1 || v.F.Type(made[0]).IsVector()
		laneWise = laneWise && !s.Type(arg).IsPtr()
	}
	switch {
	case !varies:
		return []ir.Value{emit(in.Type, func(arg ir.Value) ir.Value { return v.lane(arg, 0) })}
	case laneWise:
		return []ir.Value{emit(in.Type.Vec(v.lanes), v.vector)}
	}
	lanes := make([]ir.Value, v.lanes)
	for i := range lanes {
		lanes[i] = emit(in.Type, func(arg ir.Value) ir.Value { return v.lane(arg, i) })
	}
	return lanes
}

func (v *vectoriser) of(x ir.Value) []ir.Value {
	switch in := v.scalar.Instr(x); {
	case v.made[x] != nil:
	case in.Op == ir.OpParam:
		v.made[x] = []ir.Value{v.F.Param(int(in.Aux))}
	default:
		v.made[x] = []ir.Value{v.F.ImportLeaf(v.scalar, x)}
	}
	return v.made[x]
}

func (v *vectoriser) vector(x ir.Value) ir.Value {
	switch made := v.of(x); {
	case len(made) > 1:
		return v.Vector(made...)
	case v.F.Type(made[0]).IsVector():
		return made[0]
	default:
		return v.Splat(made[0], v.lanes)
	}
}

func (v *vectoriser) lane(x ir.Value, i int) ir.Value {
	made := v.of(x)
	if len(made) > 1 {
		return made[i]
	}
	return v.Extract(made[0], i)
}

func (v *vectoriser) callByLane(sig clstd.Signature, scalar *ir.Func) {
	args := make([]ir.Value, len(sig.Params))
	v.Return(gather(v.Builder, v.lanes, func(lane int) ir.Value {
		for i, param := range sig.Params {
			if param.Pointer {
				args[i] = v.Offset(v.F.Param(i), int64(lane*param.Kind.Bits()/8))
			} else {
				args[i] = v.Extract(v.F.Param(i), lane)
			}
		}
		return v.Call(scalar, args...)
	}))
}
