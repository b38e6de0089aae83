package hostmem

// This file holds the memory of a program's global and constant variables.

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// Variables gives a program's global and constant variables their memory when they are first asked
// for, since the built-in library adds tables to a kernel only when it is compiled. The zero
// Variables is ready, and safe for concurrent use.
type Variables struct {
	mu     sync.Mutex
	blocks map[*ir.Global]*Block
}

// Address returns the address of g. It and all that it points to are initialised.
func (v *Variables) Address(g *ir.Global) (uint64, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.blocks[g] == nil {
		if err := v.place(g); err != nil {
			return 0, err
		}
	}
	return Address(v.bytes(g)), nil
}

// Read returns the address of g, and a copy of its bytes.
func (v *Variables) Read(g *ir.Global) (uint64, []byte, error) {
	address, err := v.Address(g)
	if err != nil {
		return 0, nil, err
	}
	return address, slices.Clone(Bytes(address, int(g.Size))), nil
}

func (v *Variables) bytes(g *ir.Global) []byte { return Aligned(v.blocks[g].data, max(g.Align, 1)) }

// place allocates first and relocates afterwards, because variables may point to each other.
func (v *Variables) place(root *ir.Global) error {
	if v.blocks == nil {
		v.blocks = map[*ir.Global]*Block{}
	}
	var added []*ir.Global
	for work := []*ir.Global{root}; len(work) > 0; work = work[1:] {
		g := work[0]
		if v.blocks[g] != nil {
			continue
		}
		block, err := allocVariable(g)
		if err != nil {
			for _, g := range added {
				v.blocks[g].Free()
				delete(v.blocks, g)
			}
			return fmt.Errorf("variable '%s': %w", g.Name, err)
		}
		v.blocks[g], added = block, append(added, g)
		for _, r := range g.Relocs {
			work = append(work, r.Target)
		}
	}
	for _, g := range added {
		data := v.bytes(g)
		copy(data, g.Init)
		for _, r := range g.Relocs {
			binary.LittleEndian.PutUint64(data[r.Offset:], Address(v.bytes(r.Target))+uint64(r.Addend))
		}
	}
	return nil
}

func allocVariable(g *ir.Global) (*Block, error) {
	if g.Imported {
		return nil, fmt.Errorf("declared at %s but never defined", g.Pos)
	}
	return Alloc(int(min(max(g.Size, 1)+int64(max(g.Align-Align, 0)), math.MaxInt)))
}

// Free releases all the variables.
func (v *Variables) Free() {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, block := range v.blocks {
		block.Free()
	}
	v.blocks = nil
}
