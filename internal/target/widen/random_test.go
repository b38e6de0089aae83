package widen_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/kerneltest"
)

var (
	seeds     = flag.Uint64("seeds", 40, "the number of random kernels")
	firstSeed = flag.Uint64("first-seed", 0, "the seed of the first random kernel")
)

func TestRandomKernelsAgreeAtEveryWidth(t *testing.T) {
	ranges := [][2][]int{
		{{64}, {32}}, {{40, 4}, {20, 2}}, {{6, 16}, {3, 8}}, {{45}, {16}}, {{16, 5}, {16, 2}}, {{3}, {1}}, {{128}, {128}}, {{9, 2}, {9, 1}},
	}
	eachSeed(t, func(t *testing.T, seed uint64, rng *rand.Rand, in []uint32) {
		sizes, items := ranges[rng.IntN(len(ranges))], 1
		for _, size := range sizes[0] {
			items *= size
		}
		runRandom(t, kerneltest.Launch{
			Source: randomKernel(seed), Global: sizes[0], Local: sizes[1], Indirect: seed%3 == 0,
			Args: []any{make([]uint32, fields*items), make([]uint32, fields*items), make([]uint8, 5*items), make([]uint32, 9), in, rng.Uint32N(100)},
		})
	})
}

// eachSeed runs a subtest with random input for each seed, until one fails.
func eachSeed(t *testing.T, test func(t *testing.T, seed uint64, rng *rand.Rand, in []uint32)) {
	for seed, passed := *firstSeed, true; passed && seed < *firstSeed+*seeds; seed++ {
		rng, in := rand.New(rand.NewPCG(seed, 1)), make([]uint32, inputWords)
		for i := range in {
			in[i] = rng.Uint32()
		}
		passed = t.Run(fmt.Sprint(seed), func(t *testing.T) { test(t, seed, rng, in) })
	}
}

func runRandom(t *testing.T, l kerneltest.Launch) {
	defer func() {
		if t.Failed() {
			t.Logf("global size %v and local size %v of:\n%s", l.Global, l.Local, l.Source)
		}
	}()
	l.Options, l.EveryWidth = "-cl-std=CL3.0 -w", true
	kerneltest.Run(t, l)
}
