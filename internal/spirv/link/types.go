// Merging the types and constants that several modules declare.

package link

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/spirv/grammar"
	"github.com/trefoil-cl/trefoil/internal/spirv/view"
	"github.com/trefoil-cl/trefoil/spirv"
)

func isMergeable(op spirv.Op) bool {
	switch op {
	case spirv.OpExtInstImport, spirv.OpConstant, spirv.OpConstantTrue, spirv.OpConstantFalse, spirv.OpConstantNull,
		spirv.OpConstantComposite, spirv.OpConstantSampler:
		return true
	}
	return view.IsType(op)
}

// A pass for each level of pointers would be quadratic. After patientPasses, only a pointer that is used before
// it is defined waits for the next pass.
const patientPasses, maxPasses = 16, 64

// mergeTypes replaces each type and constant by the first one like it.
//
// Structs may refer to each other through pointers. So it starts from the guess
// that all pointers are alike, and each pass tells types apart by what the one
// before found out about pointers, until nothing changes.
func (e *editor) mergeTypes() error {
	decorations := map[spirv.ID][]string{}
	var candidates []int
	first := map[spirv.ID]spirv.ID{}
	for i, in := range e.Instructions {
		if view.SectionOf(in.Op) == view.Annotations {
			decorations[spirv.ID(in.Args[0])] = append(decorations[spirv.ID(in.Args[0])], fmt.Sprint(in.Op, in.Args[1:]))
		} else if isMergeable(in.Op) {
			candidates, first[in.Result] = append(candidates, i), 0
		}
	}
	var previous map[spirv.ID]spirv.ID
	passes := 0
	class := func(id spirv.ID) spirv.ID {
		if passes < patientPasses && isPointer(e.Def(id)) {
			return previous[id]
		}
		if like, ok := first[id]; ok {
			return like
		}
		return id
	}
	for ; !maps.Equal(previous, first); passes++ {
		if passes == maxPasses {
			return fmt.Errorf("a chain of forward pointers exceeds the limit of %d", maxPasses-2)
		}
		previous = maps.Clone(first)
		byKey := map[string]spirv.ID{}
		for _, i := range candidates {
			in := e.Instructions[i]
			id := in.Result
			in.Args = slices.Clone(in.Args)
			rename(&in, e.Fields(i), class)
			key := fmt.Appendf(nil, "%d %d %d %q", in.Op, in.Type, len(in.Args), slices.Sorted(slices.Values(decorations[id])))
			for _, word := range in.Args {
				key = binary.LittleEndian.AppendUint32(key, word)
			}
			if byKey[string(key)] == 0 {
				byKey[string(key)] = id
			}
			first[id] = byKey[string(key)]
		}
	}
	for id, like := range first {
		if like != id {
			e.replace(id, like)
		}
	}
	// The steps that follow compare types by id.
	for i := range e.Instructions {
		in := &e.Instructions[i]
		in.Type = e.final(in.Type)
		if section := view.SectionOf(in.Op); section == view.Names || section == view.Annotations {
			continue // those of a dropped id go with it
		}
		for _, f := range e.Fields(i) {
			if f.Kind.Category() == grammar.ID {
				in.Args[f.Start] = uint32(e.final(spirv.ID(in.Args[f.Start])))
			}
		}
		if in.Op == spirv.OpCopyLogical && in.Type == e.final(e.Def(spirv.ID(in.Args[0])).Type) { // which needs two types
			in.Op = spirv.OpCopyObject
		}
	}
	return nil
}
