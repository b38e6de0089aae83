package kernelgen

// These tests count what the generator makes, so that a change cannot quietly stop it testing something.

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

const features = `
	char, uchar, short, ushort, int, uint, long, ulong, half, float, double,
	vector of 2, vector of 3, vector of 4, vector of 8, vector of 16,
	array, struct, nested struct, union, aggregate copy, compound literal, volatile,
	swizzle, swizzled store, splat, shuffle, vector literal, vector with scalar, vector comparison, any and all, vload, vstore,
	wrapping arithmetic, signed arithmetic, promotion, mixed types, bitwise, shift, variable shift, division, division by a constant,
	comparison, short circuit, conditional, select, integer built-in, float arithmetic, float division, fma, float built-in,
	integer conversion, saturating conversion, float to integer, conversion to float, rounding mode, as_type,
	compound assignment, increment, side effect in an expression, work-item function,
	private pointer, global pointer, local pointer, constant pointer, generic pointer, pointer in memory, pointer as an integer, pointer in a table, pointer difference, private table, disguised uniformity,
	cast pointer,
	pointer assignment, pointer comparison, to_global, private store, global store, local store, generic store,
	global load, constant load, constant table, program-scope variable, argument by value, local argument, aliased arguments,
	call, pointer argument, aggregate by value, call with shared memory,
	uniform if, divergent if, uniform switch, divergent switch, uniform loop, divergent loop, while loop, pointer loop, grid-stride loop,
	run-time trip count, accumulation, break, continue, return, goto, divergent exit, irreducible loop,
	barrier, barrier in a loop, barrier in a function, local exchange, global exchange, tree reduction, butterfly, scan, async copy,
	global atomic, local atomic, atomic result, compare and exchange, work-group function, sub-group function,
	unit stride, constant stride, negative stride, run-time stride, row walk, column walk, row of cells, column of cells, transposed store,
	buffer of records, loads side by side, stores side by side,
	clamped index, wrapping index, indirect index, index of mixed types, comparison of indices, bounds guard, guarded load,
	range of 1, range of 2, range of 3, several groups, narrow groups, odd groups, non-uniform groups, offset, huge offset`

func TestNoFeatureIsRare(t *testing.T) {
	t.Parallel()
	const kernels, least = 3000, 30
	counts := map[string]int{}
	for seed := range uint64(kernels) {
		for name := range Generate(seed).Features() {
			counts[name]++
		}
	}
	for name := range strings.SplitSeq(features, ",") {
		name = strings.TrimSpace(name)
		if t.Logf("%5d %s", counts[name], name); counts[name] < least {
			t.Errorf("only %d of %d kernels have the feature %q", counts[name], kernels, name)
		}
		delete(counts, name)
	}
	if len(counts) > 0 {
		t.Errorf("the list lacks %q", slices.Sorted(maps.Keys(counts)))
	}
}

// The generator's own labels could be wrong, or what it writes could be dead. This asks the compiler.
func TestOperationsSurviveOptimisation(t *testing.T) {
	t.Parallel()
	const kernels, least = 800, 1
	var counts [ir.NumOps]int
	irreducible := 0
	for seed := range uint64(kernels) {
		program, log, err := Generate(seed).Launch().Program.Build()
		if err != nil {
			t.Fatalf("seed %d: %s", seed, log)
		}
		m, err := program.Kernel(program.Module.Func(Name), abi.Facts{})
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		var has [ir.NumOps]int
		eachInstruction(m, func(f *ir.Func, v ir.Value) { has[f.Op(v)] = 1 })
		for op, n := range has {
			counts[op] += n
		}
		if slices.ContainsFunc(m.Funcs, func(f *ir.Func) bool { return ir.FindLoops(f, ir.Dominators(f)).Irreducible }) {
			irreducible++
		}
	}
	// Estimates and printf have no one result.
	absent := []ir.Op{ir.OpEstimate, ir.OpPrintf}
	for op := ir.OpAdd; op <= ir.OpCall; op++ {
		if t.Logf("%5d %v", counts[op], op); counts[op] < least && !slices.Contains(absent, op) {
			t.Errorf("only %d of %d optimised kernels have the operation %v", counts[op], kernels, op)
		}
	}
	if irreducible < kernels/50 {
		t.Errorf("only %d of %d optimised kernels have an irreducible loop", irreducible, kernels)
	}
}

func eachInstruction(m *ir.Module, visit func(*ir.Func, ir.Value)) {
	for _, f := range m.Funcs {
		for b := range f.Blocks {
			for _, v := range f.Blocks[b].Values {
				visit(f, v)
			}
		}
	}
}
