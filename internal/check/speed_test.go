package check_test

// These benchmarks time the checker on the kernels of bench/yardstick.

import (
	"os"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/compile"
)

var yardstick = []struct{ name, launch string }{
	{"saxpy", "global=1048576 local=256 x=ones:1048576 y=ones:1048576 n=1048576"},
	{"sgemm_tiled", "global=128,128 local=16,16 a=ones:16384 b=ones:16384 c=zeros:16384 n=128"},
	{"scan", "global=131072 local=256 in=ones:131072 out=zeros:131072 totals=zeros:512 n=131072"},
	{"keccak", "global=4096 local=64 in=range:102400 out=zeros:102400 n=4096"},
}

func eachYardstickKernel(b *testing.B, run func(b *testing.B, program *compile.Program, launch string)) {
	for _, k := range yardstick {
		path := "../../bench/yardstick/kernels/" + k.name + ".cl"
		program := build(b, path, string(must(os.ReadFile(path))))
		program.Debug.Verify = false
		b.Run(k.name, func(b *testing.B) { run(b, program, k.launch) })
	}
}

func BenchmarkLaunch(b *testing.B) {
	eachYardstickKernel(b, func(b *testing.B, program *compile.Program, launch string) {
		checker := newBench("", 1)
		replay := must(launchOf(b, program.Module.Kernels()[0], launch).Prepare(checker.context, checker.device, program))
		defer replay.Close()
		for err := replay.Run(); b.Loop(); err = replay.Run() {
			if err != nil || checker.Findings() != nil {
				b.Fatal("the launch failed or has a fault: ", err)
			}
		}
	})
}

func BenchmarkFirstLaunch(b *testing.B) {
	eachYardstickKernel(b, func(b *testing.B, program *compile.Program, launch string) {
		checker, l := newBench("", 1), launchOf(b, program.Module.Kernels()[0], "n=0")
		for b.Loop() {
			must(l.Run(checker.context, checker.device, program))
		}
	})
}
