package compile

// This file keeps the machine code of large kernels in the disk cache. The key has all the IR that the
// kernel reaches, so it does not matter where that came from. The code holds no address: it finds
// variables through a table.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/diskcache"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/printf"
	"github.com/trefoil-cl/trefoil/internal/snapshot"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
	"github.com/trefoil-cl/trefoil/internal/target/x86"
)

// largeKernel is the instructions that take several milliseconds to turn into machine code.
const largeKernel = 2000

// Summary is what a device needs to know of a module from Kernel.
type Summary struct {
	LocalBytes int // for variables
	Prints     bool
	Values     int
}

// Summarise must see the module before a target uses it up.
func Summarise(m *ir.Module) Summary {
	s := Summary{Prints: printf.Prints(m)}
	_, s.LocalBytes = abi.LocalLayout(m)
	for _, f := range m.Funcs {
		s.Values += f.NumValues()
	}
	return s
}

// MovableCode is machine code that expects the addresses of Variables in a table at abi.Group.Variables.
type MovableCode struct {
	Summary
	Code      *x86.Code
	Variables []*ir.Global
}

type savedCode struct {
	MovableCode // without those of its variables that are the program's
	// own has for each variable its place among those that the kernel reaches; or -1 for a table that
	// the compiler added.
	own []int
}

// Caches reports whether CachedX86 should be used for a kernel. It never is where the compiler is being
// watched or steered, or for IR that is not a build's, such as the checker's.
func (p *Program) Caches(kernel *ir.Func) bool {
	if DiskCache == nil || p.dump != nil || len(p.Units) == 0 || p.Debug.Any() {
		return false
	}
	size := 0
	for _, f := range ir.Reachable(kernel).Funcs {
		size += f.NumValues()
	}
	return size >= largeKernel
}

// CachedX86 is Kernel and X86 in one, by way of the disk cache.
func (p *Program) CachedX86(target *x86.Target, kernel *ir.Func, facts abi.Facts) (*MovableCode, error) {
	reached := ir.Reachable(kernel).Globals
	facts.VariableTable = true
	key := diskcache.KeyOf("x86", string(snapshot.Encode(&struct {
		target          *x86.Target
		kernel          *ir.Func
		facts           abi.Facts
		optimise, exact bool
	}{target, kernel, facts, p.Optimise, p.isExact()})))
	if saved, err := snapshot.Decode[savedCode](DiskCache.Get(key)); err == nil {
		for i, place := range saved.own {
			if place >= 0 {
				saved.Variables[i] = reached[place]
			}
		}
		return &saved.MovableCode, nil
	}
	code, err := p.movableX86(target, kernel, facts)
	if err != nil {
		return nil, err
	}
	if saved := code.without(reached); saved != nil {
		DiskCache.Put(key, snapshot.Encode(saved))
	}
	return code, nil
}

func (p *Program) movableX86(target *x86.Target, kernel *ir.Func, facts abi.Facts) (*MovableCode, error) {
	m, err := p.Kernel(kernel, facts)
	if err != nil {
		return nil, err
	}
	code, places := &MovableCode{Summary: Summarise(m)}, map[*ir.Global]uint64{}
	code.Code, err = p.X86(target, m, facts, func(g *ir.Global) (uint64, error) {
		if _, known := places[g]; !known {
			places[g], code.Variables = uint64(len(places)), append(code.Variables, g)
		}
		return places[g], nil
	}, false)
	return code, err
}

// without returns the code as it is saved, or nil if a copy of one of its other variables would not do.
func (c *MovableCode) without(reached []*ir.Global) *savedCode {
	places := make(map[*ir.Global]int, len(reached))
	for i, g := range reached {
		places[g] = i + 1
	}
	saved := &savedCode{MovableCode: *c}
	saved.Variables = slices.Clone(c.Variables)
	for i, g := range c.Variables {
		if saved.own = append(saved.own, places[g]-1); places[g] != 0 {
			saved.Variables[i] = nil
		} else if !g.ReadOnly || len(g.Relocs) > 0 {
			return nil
		}
	}
	return saved
}
