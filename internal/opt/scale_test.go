package opt_test

// This file times the passes on a huge kernel.

import (
	"fmt"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// BenchmarkHugeKernel shows whether the time for each instruction grows with the function.
func BenchmarkHugeKernel(b *testing.B) {
	for _, statements := range []int{100, 1000, 10000} {
		m := generateSized(1, launchFor(0), statements)
		instructions := 0
		for _, block := range kernelOf(m).Blocks {
			instructions += len(block.Values)
		}
		b.Run(fmt.Sprintf("%d-instructions-%d-blocks", instructions, len(kernelOf(m).Blocks)), func(b *testing.B) {
			program := compile.Program{Module: m, Optimise: true}
			for b.Loop() {
				if _, err := program.Kernel(kernelOf(m), abi.Facts{SmallIDs: true, NoAlias: true}); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*instructions), "ns/instruction")
		})
	}
}
