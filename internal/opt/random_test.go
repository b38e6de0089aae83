package opt_test

// Differential tests: a random kernel must give the same bytes before and after optimisation.

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/hostmem"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/kerneltest"
	"github.com/trefoil-cl/trefoil/internal/opt"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
	"github.com/trefoil-cl/trefoil/internal/target/interp"
)

var (
	seeds     = flag.Uint64("seeds", 400, "the number of random kernels in each test")
	firstSeed = flag.Uint64("first-seed", 0, "the seed of the first random kernel")
)

func eachSeed(t *testing.T, try func(seed uint64) error) {
	t.Helper()
	failures := 0
	for seed := *firstSeed; seed < *firstSeed+*seeds && failures < 3; seed++ {
		if err := try(seed); err != nil {
			t.Errorf("seed %d: %v", seed, err)
			failures++
		}
	}
}

func kernelOf(m *ir.Module) *ir.Func { return m.Funcs[len(m.Funcs)-1] }

// randomInput has words that are small, extreme or arbitrary.
func randomInput(random *rand.Rand, size int) []byte {
	data := make([]byte, size)
	for i := 0; i < size; i += 4 {
		switch random.IntN(5) {
		case 0:
			data[i] = byte(random.IntN(9))
		case 1:
			copy(data[i:], []byte{byte(255 - random.IntN(2)), 255, 255, byte(255 >> random.IntN(2))})
		case 2:
			data[i+3] = byte(128 * random.IntN(2))
		default:
			for j := range 4 {
				data[i+j] = byte(random.Uint32())
			}
		}
	}
	return data
}

// pinned keeps buffers off the stack, which moves.
var pinned [2][]byte

// interpret runs a generated kernel as one work-item, on several inputs.
func interpret(m *ir.Module, seed uint64) (output []byte, err error) {
	caller, err := interp.NewCaller(kernelOf(m))
	if err != nil {
		return nil, err
	}
	random := rand.New(rand.NewPCG(seed, 2))
	for range 4 {
		out, in := randomInput(random, windowBytes), randomInput(random, inputBytes)
		pinned = [2][]byte{out, in}
		_, err := caller.Call(hostmem.Address(out), hostmem.Address(in), random.Uint64()>>random.IntN(64), -(random.Uint64() >> random.IntN(64)))
		if runtime.KeepAlive(in); err != nil {
			return nil, err
		}
		output = append(output, out...)
	}
	return output, nil
}

func agrees(m *ir.Module, seed uint64, want []byte) error {
	if err := ir.Verify(m); err != nil {
		return err
	}
	got, err := interpret(m, seed)
	if err == nil && !bytes.Equal(got, want) {
		err = fmt.Errorf("the results differ")
	}
	return err
}

func TestPipelineKeepsResults(t *testing.T) {
	eachSeed(t, func(seed uint64) error {
		m := generate(seed, nil)
		if err := ir.Verify(m); err != nil {
			return err
		}
		want, err := interpret(m, seed)
		if err != nil {
			return err
		}
		facts := abi.Facts{SmallIDs: seed%2 == 0, NoAlias: seed%3 != 0}
		var last string
		through := func(steps int) (*ir.Module, error) {
			program := compile.Program{Module: m, Optimise: true, Debug: compile.Debug{Verify: true, Skip: func(step int, pass string) bool {
				if step < steps {
					last = pass
				}
				return step >= steps
			}}}
			optimised, err := program.Kernel(kernelOf(m), facts)
			if err != nil {
				return nil, err
			}
			return optimised, agrees(optimised, seed, want)
		}
		if _, err := through(1000); err == nil {
			return nil
		}
		var before *ir.Module
		for steps := 0; ; steps++ {
			after, err := through(steps)
			if err != nil {
				return blame(last, err, before, after)
			}
			before = after
		}
	})
}

func blame(pass string, err error, before, after *ir.Module) error {
	if *seeds == 1 {
		return fmt.Errorf("after %s: %w\nbefore:\n%s\nafter:\n%s", pass, err, before, after)
	}
	return fmt.Errorf("after %s: %w", pass, err)
}

// TestPassesInAnyOrder shows that no pass counts on another having run.
func TestPassesInAnyOrder(t *testing.T) {
	eachSeed(t, func(seed uint64) error {
		m := ir.Reachable(kernelOf(generate(seed+1<<32, nil)))
		want, err := interpret(m, seed)
		if err != nil {
			return err
		}
		random := rand.New(rand.NewPCG(seed, 3))
		for range 8 {
			name := passNames[random.IntN(len(passNames))]
			before := ir.Extract(kernelOf(m))
			if err := runPass(name, m); err != nil {
				return err
			}
			if err := agrees(m, seed, want); err != nil {
				return blame(name, err, before, m)
			}
		}
		return nil
	})
}

// TestKernelsAgreeOnEveryTarget runs whole work-groups, with barriers, optimised and not.
func TestKernelsAgreeOnEveryTarget(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds/4; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random, l := rand.New(rand.NewPCG(seed, 4)), launchFor(seed)
			kerneltest.Run(t, kerneltest.Launch{
				IR: generate(seed, l).String(), Global: l.global[:], Local: l.local[:],
				Args: []any{
					randomInput(random, l.items()*windowBytes), randomInput(random, inputBytes),
					random.Uint32() >> random.IntN(32), -(random.Uint64() >> random.IntN(64)),
					randomInput(random, l.stridedBytes()), randomInput(random, columnRows*l.rowBytes()), randomInput(random, totalsBytes),
				},
			})
		})
	}
}

func TestOutputIsDeterministic(t *testing.T) {
	for seed := range uint64(50) {
		var texts [2]string
		for i := range texts {
			m := generate(seed, launchFor(seed))
			optimised, err := (&compile.Program{Module: m, Optimise: true}).Kernel(kernelOf(m), abi.Facts{})
			if err != nil {
				t.Fatal(err)
			}
			texts[i] = optimised.Text(ir.ShowIDs)
		}
		if texts[0] != texts[1] {
			t.Errorf("seed %d gave\n%s\nand then\n%s", seed, texts[0], texts[1])
		}
	}
}

var functionPasses = map[string]func(*ir.Func){
	"promote": opt.Promote, "simplify": opt.Simplify, "combine": opt.Combine, "expand-divisions": opt.ExpandDivisions,
	"dead-code": opt.DeadCode, "hoist": opt.Hoist, "compact": (*ir.Func).Compact, "unroll": opt.Unroll, "rotate": opt.Rotate,
	"if-convert": opt.IfConvert, "thread-jumps": opt.ThreadJumps, "forward": opt.Forward, "infer-spaces": opt.InferSpaces,
	"select-elements": opt.SelectElements, "keep-accumulators": opt.KeepAccumulators,
	"loosen": opt.Loosen, "unroll-hot": opt.UnrollHot, "simplify-divisions": opt.SimplifyDivisions,
}

var passNames = append(slices.Sorted(maps.Keys(functionPasses)), "promote", "promote", "inline")

func runPass(name string, m *ir.Module) error {
	switch name {
	case "inline":
		return opt.Inline(m)
	case "inline-required":
		return opt.InlineRequired(m)
	}
	pass, ok := functionPasses[name]
	if !ok {
		return fmt.Errorf("no pass is called %q", name)
	}
	for _, f := range m.Funcs {
		if f.Defined() {
			pass(f)
		}
	}
	return nil
}
