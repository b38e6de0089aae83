package cpu

// This file is the engine that runs kernels as generated x86-64 code.

import (
	"errors"
	"fmt"

	"github.com/trefoil-cl/trefoil/internal/jit"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
	"github.com/trefoil-cl/trefoil/internal/target/x86"
)

func nativeEngines() (engines []*engine) {
	for _, target := range x86.Native() {
		build := func(r *request) (executable, error) { return buildNative(target, r) }
		engines = append(engines, &engine{target.Name(), target.RegisterBytes(), build})
	}
	return engines
}

type native struct {
	generated *x86.Code
	mapped    *jit.Code
}

func buildNative(target *x86.Target, r *request) (executable, error) {
	generated, err := r.source.X86(target, r.module, r.facts, r.address, false)
	if err != nil {
		return nil, err
	}
	mapped, err := jit.Load(generated.Bytes)
	if err != nil {
		return nil, err
	}
	generated.Bytes = nil
	if jit.Profiled() {
		nameFunctions(mapped, generated.Symbols, r.kernel.Name)
	}
	return native{generated, mapped}, nil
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

func (n native) run(t *thread) error {
	err := t.Call(n.mapped)
	if err == nil {
		return nil
	}
	if fault, ok := errors.AsType[*jit.Fault](err); ok {
		return fmt.Errorf("%v: %s", n.generated.Position(fault.Offset), fault.Problem())
	}
	return err
}

func (n native) free() { n.mapped.Free() }

func (n native) leeway() abi.Leeway { return n.generated.Leeway }
