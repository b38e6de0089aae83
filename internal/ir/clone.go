package ir

// This file copies functions, and extracts a kernel with all that it reaches.

import "slices"

// Clone returns a copy of f with the same Values and BlockIDs. It shares f's callees and globals.
func (f *Func) Clone() *Func {
	c := *f
	c.Params, c.Slots = slices.Clone(f.Params), slices.Clone(f.Slots)
	c.instrs, c.args = slices.Clone(f.instrs), slices.Clone(f.args)
	c.callees, c.globals = slices.Clone(f.callees), slices.Clone(f.globals)
	c.indices, c.leaves.entries = slices.Clone(f.indices), slices.Clone(f.leaves.entries)
	c.Blocks, c.globalIndex = slices.Clone(f.Blocks), nil
	values, edges := 0, 0
	for b := range f.Blocks {
		values += len(f.Blocks[b].Values)
		edges += len(f.Blocks[b].Preds) + len(f.Blocks[b].Succs)
	}
	valueStore, edgeStore := make([]Value, 0, values), make([]BlockID, 0, edges)
	for b := range c.Blocks {
		block := &c.Blocks[b]
		block.Values = copyInto(&valueStore, block.Values)
		block.Preds = copyInto(&edgeStore, block.Preds)
		block.Succs = copyInto(&edgeStore, block.Succs)
	}
	return &c
}

func copyInto[T any](store *[]T, items []T) []T {
	start := len(*store)
	*store = append(*store, items...)
	return slices.Clip((*store)[start:])
}

// Import returns the instruction v of another function as f would hold it: ready for NewValue,
// once the caller has set its Block.
func (f *Func) Import(from *Func, v Value) Instr {
	in := from.instrs[v]
	if from != f {
		switch in.Op {
		case OpCall:
			in.Aux = f.CalleeAux(from.Callee(v))
		case OpShuffle:
			in.Aux = f.IndicesAux(from.Indices(v))
		}
	}
	return in
}

// ImportLeaf returns f's value for a constant, undef or global of another function, or a new slot
// like its slot.
func (f *Func) ImportLeaf(from *Func, v Value) Value {
	in := from.instrs[v]
	switch in.Op {
	case OpConst, OpUndef:
		return f.leaf(in.Op, in.Type, in.Aux)
	case OpGlobal:
		return f.GlobalAddr(from.Global(v))
	case OpSlot:
		return f.NewSlot(from.Slots[in.Aux])
	}
	panic("ir: cannot import " + in.Op.String())
}

// Reachable returns a module of the roots and all that they refer to, not copied. Each function
// comes after those that it calls.
func Reachable(roots ...*Func) *Module {
	r := reacher{funcs: map[*Func]bool{}, globals: map[*Global]bool{}}
	for _, root := range roots {
		r.addFunc(root)
	}
	for i := 0; i < len(r.module.Globals); i++ {
		for _, reloc := range r.module.Globals[i].Relocs {
			r.addGlobal(reloc.Target)
		}
	}
	return &r.module
}

type reacher struct {
	module  Module
	funcs   map[*Func]bool
	globals map[*Global]bool
}

func (r *reacher) addFunc(f *Func) {
	if r.funcs[f] {
		return
	}
	r.funcs[f] = true
	for b := range f.Blocks {
		for _, v := range f.Blocks[b].Values {
			if f.Op(v) == OpCall {
				r.addFunc(f.Callee(v))
			}
			for _, arg := range f.Args(v) {
				if f.Op(arg) == OpGlobal {
					r.addGlobal(f.Global(arg))
				}
			}
		}
	}
	r.module.Funcs = append(r.module.Funcs, f)
}

func (r *reacher) addGlobal(g *Global) {
	if !r.globals[g] {
		r.globals[g] = true
		r.module.Globals = append(r.module.Globals, g)
	}
}

// Extract is Reachable with every function copied, so that passes may change the result.
func Extract(roots ...*Func) *Module {
	m := Reachable(roots...)
	copies := make(map[*Func]*Func, len(m.Funcs))
	for i, f := range m.Funcs {
		m.Funcs[i] = f.Clone()
		copies[f] = m.Funcs[i]
	}
	for _, f := range m.Funcs {
		f.Retarget(func(callee *Func) *Func {
			if c, ok := copies[callee]; ok {
				return c
			}
			return callee
		}, nil)
	}
	return m
}
