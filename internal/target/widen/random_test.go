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
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		passed := t.Run(fmt.Sprint(seed), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(seed, 1))
			in, sizes, items := make([]uint32, inputWords), ranges[rng.IntN(len(ranges))], 1
			for i := range in {
				in[i] = rng.Uint32()
			}
			for _, size := range sizes[0] {
				items *= size
			}
			source := randomKernel(seed)
			defer func() {
				if t.Failed() {
					t.Logf("global and local sizes %v of:\n%s", sizes, source)
				}
			}()
			kerneltest.Run(t, kerneltest.Launch{
				Source: source, Options: "-cl-std=CL3.0 -w", Global: sizes[0], Local: sizes[1], EveryWidth: true, Indirect: seed%3 == 0,
				Args: []any{make([]uint32, fields*items), make([]uint32, fields*items), make([]uint8, 5*items), make([]uint32, 9), in, rng.Uint32N(100)},
			})
		})
		if !passed {
			break
		}
	}
}
