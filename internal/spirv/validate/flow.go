// Control flow: branch targets, phis, and that definitions dominate their uses.

package validate

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/spirv/grammar"
	"github.com/trefoil-cl/trefoil/internal/spirv/view"
	"github.com/trefoil-cl/trefoil/spirv"
)

type block struct {
	label                    int // the index of the OpLabel
	successors, predecessors []*block

	postorder   int // from 1; 0 if the block is unreachable
	dominator   *block
	first, size int // the block's subtree, in a preorder of the dominator tree
	lastPhi     int // the index of the last phi that named the block as a parent
}

func (b *block) dominates(c *block) bool { return b.first <= c.first && c.first < b.first+b.size }

type flow struct {
	view.Function
	blockOf []*block // by instruction, from Start; nil before the first block
}

func (v *validator) checkFlow(function view.Function) {
	if !function.Defined {
		return
	}
	f := flow{function, make([]*block, function.End-function.Start)}
	var blocks []*block
	for i := f.Start; i < f.End; i++ {
		if v.Instructions[i].Op == spirv.OpLabel {
			blocks = append(blocks, &block{label: i})
		}
		if len(blocks) > 0 {
			f.blockOf[i-f.Start] = blocks[len(blocks)-1]
		}
	}
	for i := f.Start; i < f.End; i++ {
		v.at(i)
		v.addEdges(&f, blocks[0])
	}
	findDominators(blocks[0])
	for i := f.Start + 1; i < f.End; i++ {
		v.at(i)
		switch b := f.blockOf[i-f.Start]; {
		case v.in.Op == spirv.OpLabel:
			v.prefer(b.dominator == nil || b.dominator.label <= i, "a block must come after the blocks that dominate it")
		case v.in.Op == spirv.OpPhi:
			v.checkPhi(&f, b)
		case !v.isDebug():
			for _, field := range v.Fields(i) {
				if field.Kind.Category() == grammar.ID {
					v.checkUse(&f, field.Start, b, i)
				}
			}
		}
	}
}

// target returns the block that Args[i] names.
func (v *validator) target(f *flow, i int) *block {
	def := v.Index(v.arg(i))
	if def < f.Start || def >= f.End || v.Instructions[def].Op != spirv.OpLabel {
		v.fail("%s must be a block of this function", v.operand(i))
	}
	return f.blockOf[def-f.Start]
}

func (v *validator) addEdges(f *flow, entry *block) {
	fields := v.Fields(v.index)
	switch v.in.Op {
	case spirv.OpLoopMerge:
		v.target(f, 0)
		v.target(f, 1)
		return
	case spirv.OpSelectionMerge:
		v.target(f, 0)
		return
	case spirv.OpBranchConditional, spirv.OpSwitch:
		fields = fields[1:]
	case spirv.OpBranch:
	default:
		return
	}
	from := f.blockOf[v.index-f.Start]
	for _, field := range fields {
		if field.Kind != grammar.IDRef {
			continue
		}
		to := v.target(f, field.Start)
		v.require(to != entry, "a function's first block cannot be the target of a branch")
		if n := len(to.predecessors); n == 0 || to.predecessors[n-1] != from {
			from.successors, to.predecessors = append(from.successors, to), append(to.predecessors, from)
		}
	}
}

// checkUse checks that Args[i] is available in b, before the given instruction.
func (v *validator) checkUse(f *flow, i int, b *block, before int) {
	def := v.Index(v.arg(i))
	switch op := v.Instructions[def].Op; {
	case def < v.Functions[0].Start, op == spirv.OpFunction, op == spirv.OpLabel:
		return
	case def < f.Start || def >= f.End:
		v.fail("%s belongs to another function", v.operand(i))
	}
	home := f.blockOf[def-f.Start]
	if home == nil || b.postorder == 0 {
		return
	}
	if home == b && def >= before || !home.dominates(b) {
		v.fail("the definition of %s does not dominate this use: some path gets here without it", v.operand(i))
	}
}

func (v *validator) checkPhi(f *flow, b *block) {
	for i := 0; i < len(v.in.Args); i += 2 {
		parent := v.target(f, i+1)
		// Predecessors are in the order of their labels.
		if _, found := slices.BinarySearchFunc(b.predecessors, parent.label, func(p *block, label int) int { return p.label - label }); !found {
			v.fail("%s does not branch to this block", v.operand(i+1))
		}
		v.prefer(parent.lastPhi != v.index, "OpPhi must name each parent block only once")
		parent.lastPhi = v.index
		v.checkUse(f, i, parent, f.End)
	}
	for _, parent := range b.predecessors {
		if parent.lastPhi != v.index {
			v.fail("OpPhi has no value for the block at instruction %d, which branches here", parent.label+1)
		}
	}
}

// findDominators follows Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm".
func findDominators(entry *block) {
	order := postorder(entry)
	entry.dominator = entry
	below := order[:len(order)-1]
	sweepDominators(below)
	numberDominators(entry, below)
	// That passed over the edges that go back, and is right if each goes to a dominator. A second
	// sweep would walk the length of every loop.
	if slices.ContainsFunc(below, hasSideEntry) {
		for changed := true; changed; {
			changed = sweepDominators(below)
		}
		numberDominators(entry, below)
	}
}

func hasSideEntry(b *block) bool {
	return slices.ContainsFunc(b.predecessors, func(p *block) bool {
		return p.postorder != 0 && p.postorder < b.postorder && !b.dominates(p)
	})
}

func sweepDominators(below []*block) (changed bool) {
	for _, b := range slices.Backward(below) {
		var dominator *block
		for _, p := range slices.Backward(b.predecessors) { // the deepest first, as a rule, so that each walk is short
			if p.dominator != nil {
				dominator = commonDominator(dominator, p)
			}
		}
		changed = changed || dominator != b.dominator
		b.dominator = dominator
	}
	return changed
}

func numberDominators(entry *block, below []*block) {
	entry.size = 0
	for _, b := range below {
		b.size = 0
	}
	// A block's place is first counted from its dominator's.
	for _, b := range below {
		b.first = b.dominator.size + 1
		b.size++
		b.dominator.size += b.size
	}
	entry.size++
	for _, b := range slices.Backward(below) {
		b.first += b.dominator.first
	}
}

func commonDominator(a, b *block) *block {
	for a != nil && a != b {
		if a.postorder < b.postorder {
			a = a.dominator
		} else {
			b = b.dominator
		}
	}
	return b
}

func postorder(entry *block) []*block {
	type visit struct {
		*block
		next int
	}
	const onStack = -1
	var order []*block
	entry.postorder = onStack
	for stack := []visit{{entry, 0}}; len(stack) > 0; {
		top := &stack[len(stack)-1]
		if top.next == len(top.successors) {
			order, stack = append(order, top.block), stack[:len(stack)-1]
			top.postorder = len(order)
			continue
		}
		b := top.successors[top.next]
		if top.next++; b.postorder == 0 {
			b.postorder, stack = onStack, append(stack, visit{b, 0})
		}
	}
	return order
}
