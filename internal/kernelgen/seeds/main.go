// Seeds runs generated kernels in several configurations, and reduces and saves those that disagree.
// docs/random-kernels.md describes it.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"time"

	"github.com/trefoil-cl/trefoil/internal/capture"
	"github.com/trefoil-cl/trefoil/internal/clhost"
	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/device/cuda"
	"github.com/trefoil-cl/trefoil/internal/device/cuda/cudatest"
	"github.com/trefoil-cl/trefoil/internal/kernelgen"
)

var (
	first   = flag.Uint64("first", 0, "the first seed")
	count   = flag.Uint64("count", 200, "how many seeds to run")
	on      = flag.String("on", "cpu", "what to compare with the unoptimised interpreter: cpu, gpu, simulated-gpu, or peers (other OpenCL platforms)")
	wanted  regexp.Regexp
	sample  = flag.Int("sample", 0, "run each seed in the first configuration and only `n` of the others, which take turns")
	verify  = flag.Bool("verify", false, "check the IR after every pass")
	reduce  = flag.Bool("reduce", true, "reduce each kernel that fails")
	most    = flag.Int("failures", 3, "stop after this many failures")
	out     = flag.String("o", os.TempDir(), "the `directory` for kernels that fail")
	limit   = flag.Duration("limit", time.Minute, "take a run that lasts longer for a hang")
	show    = flag.Bool("print", false, "print the kernels instead of running them")
	profile = flag.String("cpuprofile", "", "write a profile to this `file`")
)

func main() {
	clhost.ServeIfChild()
	flag.TextVar(&wanted, "only", regexp.MustCompile(""), "run only the configurations whose names match this `regexp`")
	flag.Parse()
	debug.SetGCPercent(2000) // the live heap is tiny
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "seeds:", err)
		os.Exit(1)
	}
}

func run() error {
	if *show {
		for i := range *count {
			fmt.Println(kernelgen.Generate(*first + i))
		}
		return nil
	}
	if *profile != "" {
		file, err := os.Create(*profile)
		if err != nil {
			return err
		}
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	var failures int
	var err error
	switch *on {
	case "cpu":
		failures, err = runOn(kernelgen.OnCPU())
	case "gpu":
		if len(cuda.Cards()) == 0 {
			return errors.New("there is no GPU")
		}
		failures, err = runOn(kernelgen.OnCard(cuda.Cards()[0]))
	case "simulated-gpu":
		failures, err = runOn(kernelgen.OnCard(cudatest.New(1).Cards()[0]))
	case "peers":
		failures, err = runOnPeers()
	default:
		err = fmt.Errorf("cannot run on '%s'", *on)
	}
	if err == nil && failures > 0 {
		err = errors.New("some kernels disagree")
	}
	return err
}

func runOn(all []kernelgen.Configuration) (failures int, err error) {
	if all = slices.DeleteFunc(all, func(c kernelgen.Configuration) bool { return !wanted.MatchString(c.Name) }); len(all) == 0 {
		return 0, errors.New("there is no such configuration")
	}
	reference, runs, seed := kernelgen.Reference(), 0, *first
	for ; seed < *first+*count && failures < *most; seed++ {
		chosen := append([]kernelgen.Configuration{reference}, kernelgen.Sample(all, seed, *sample)...)
		for i := range chosen {
			if chosen[i] = watched(chosen[i], seed); *verify {
				chosen[i] = kernelgen.Verified(chosen[i])
			}
		}
		runs += len(chosen) - 1
		k := kernelgen.Generate(seed)
		if failure := kernelgen.Compare(k, chosen); failure != nil {
			failures++
			if err := report(k, failure, chosen); err != nil {
				return failures, err
			}
		}
	}
	fmt.Printf("seeds %d to %d: %d runs in %d configurations, %d failures\n", *first, seed-1, runs, len(all), failures)
	return failures, nil
}

// watched ends the process if a run hangs, since generated code cannot be interrupted.
func watched(c kernelgen.Configuration, seed uint64) kernelgen.Configuration {
	return kernelgen.Configuration{Name: c.Name, Run: func(l *capture.Launch, p *compile.Program) (capture.Contents, error) {
		defer time.AfterFunc(*limit, func() {
			fmt.Printf("seed %d: %s: still running after %v\n", seed, c.Name, *limit)
			os.Exit(1)
		}).Stop()
		return c.Run(l, p)
	}}
}

// report saves the kernel as source and as a capture, which `trefoil diff` takes.
func report(k *kernelgen.Kernel, failure *kernelgen.Failure, chosen []kernelgen.Configuration) error {
	fmt.Printf("seed %d: %v\n", k.Seed, failure)
	if *reduce {
		k, failure = kernelgen.ReduceFailure(k, failure, chosen)
		fmt.Printf("reduced: %v\n%v", failure, k)
	}
	path := filepath.Join(*out, fmt.Sprint("seed-", k.Seed))
	fmt.Printf("saved as %s.cl and .zip\n", path)
	return errors.Join(os.WriteFile(path+".cl", []byte(k.String()), 0o666), k.Launch().Save(path+".zip"))
}
