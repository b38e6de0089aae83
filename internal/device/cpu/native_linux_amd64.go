package cpu

// This file is the engine that runs kernels as generated x86-64 code.

import (
	"encoding/binary"
	"errors"

	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/hostmem"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/jit"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
	"github.com/trefoil-cl/trefoil/internal/target/x86"
)

func nativeEngines() (engines []*engine) {
	for _, target := range x86.Native() {
		engines = append(engines, &engine{
			name: target.Name(), vectorBytes: target.RegisterBytes(),
			build:       func(r *request) (executable, error) { return buildNative(target, r) },
			axisCosts:   func(p *compile.Program, f *ir.Func) [3]float64 { return p.AxisCosts(target, f) },
			buildCached: func(r *request) (executable, compile.Summary, error) { return buildCached(target, r) },
		})
	}
	return engines
}

type native struct {
	generated *x86.Code
	mapped    *jit.Code
	variables []byte // the table of their addresses, for code that holds none
	copies    *lender
}

func buildNative(target *x86.Target, r *request) (executable, error) {
	generated, err := r.source.X86(target, r.module, r.facts, r.address, false)
	if err != nil {
		return nil, err
	}
	return mapCode(generated, r.kernel.Name, nil)
}

func buildCached(target *x86.Target, r *request) (executable, compile.Summary, error) {
	movable, err := r.source.CachedX86(target, r.kernel, r.facts)
	if err != nil {
		return nil, compile.Summary{}, err
	}
	var table []byte
	for _, g := range movable.Variables {
		address, err := r.address(g)
		if err != nil {
			return nil, compile.Summary{}, err
		}
		table = binary.LittleEndian.AppendUint64(table, address)
	}
	code, err := mapCode(movable.Code, r.kernel.Name, table)
	return code, movable.Summary, err
}

func mapCode(generated *x86.Code, kernel string, variables []byte) (executable, error) {
	mapped, err := jit.Load(generated.Bytes)
	if err != nil {
		return nil, err
	}
	generated.Bytes = nil
	name := func(code *jit.Code) {
		if jit.Profiled() {
			nameFunctions(code, generated.Symbols, kernel)
		}
	}
	name(mapped)
	return native{generated, mapped, variables, &lender{original: mapped, name: name}}, nil
}

// nameFunctions names a callee with its kernel, since each kernel has its own copy.
func nameFunctions(mapped *jit.Code, symbols []x86.Symbol, kernel string) {
	for i, s := range symbols {
		name := kernel
		if i < len(symbols)-1 {
			name += ":" + s.Name
		}
		mapped.Name(s.Start, s.End, name)
	}
}

func (n native) privateBytes([3]uint64) int { return n.generated.Stack + jit.StackOverhead }

func (n native) run(t *thread) (err error) {
	code := n.mapped
	if t.brake != nil {
		if code, err = n.copies.lend(t); err != nil {
			return err
		}
	}
	t.Group.Variables = hostmem.Address(n.variables)
	if err = t.Call(code); err == nil {
		return nil
	}
	if fault, ok := errors.AsType[*jit.Fault](err); ok {
		if n.generated.IsBrokenSeal(fault.Offset) {
			fault.Kind = jit.PrivateOverrun
		}
		return &device.Fault{Pos: n.generated.Position(fault.Offset), Problem: fault.Problem()}
	}
	return err
}

func (n native) free() {
	n.copies.free()
	n.mapped.Free()
}

func (n native) leeway() abi.Leeway { return n.generated.Leeway }
