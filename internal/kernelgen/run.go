package kernelgen

// This file runs a kernel in several configurations and compares the results.

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"

	"github.com/x448/float16"

	"github.com/trefoil-cl/trefoil/internal/capture"
	"github.com/trefoil-cl/trefoil/internal/compile"
)

// Launch describes the kernel as a capture, to be run or saved.
func (k *Kernel) Launch() *capture.Launch {
	l := &capture.Launch{
		Program: capture.SourceProgram("generated.cl", k.Source, k.Options), Kernel: Name,
		Global: k.Global[:k.Dims], Local: k.Local[:k.Dims], Offset: k.Offset[:k.Dims],
	}
	for _, a := range k.Args {
		var arg capture.Arg
		switch a.Kind {
		case Value:
			arg = capture.Arg{Kind: capture.KindValue, Value: a.Data}
		case Local:
			arg = capture.Arg{Kind: capture.KindLocal, Size: uint64(len(a.Data))}
		case Alias:
			arg = l.Args[a.Same]
		case Input:
			arg = l.AddMemory(a.Data)
			arg.Access = capture.ReadOnly
		case Output:
			arg = l.AddMemory(a.Data)
		}
		arg.Name = a.Name
		l.Args = append(l.Args, arg)
	}
	return l
}

// Configuration is one way to run a launch. It is given the program as Trefoil's front end built it.
type Configuration struct {
	Name string
	Run  func(*capture.Launch, *compile.Program) (capture.Contents, error)
}

// Failure says where a kernel went wrong.
type Failure struct {
	Configuration string // or FrontEnd
	Differs       bool   // it ran, and gave another result than the reference
	Err           error
}

// FrontEnd is where a kernel fails that does not build.
const FrontEnd = "front end"

func (f *Failure) Error() string { return f.Configuration + ": " + f.Err.Error() }

// Compare runs a kernel in each configuration, and returns the first to fail or to differ from
// configurations[0], or nil.
func Compare(k *Kernel, configurations []Configuration) *Failure {
	launch := k.Launch()
	program, log, err := launch.Program.Build()
	if err != nil {
		return &Failure{FrontEnd, false, fmt.Errorf("%w:\n%s", err, log)}
	}
	var want capture.Contents
	for i, c := range configurations {
		got, err := c.Run(launch, program)
		if err != nil {
			return &Failure{c.Name, false, err}
		}
		if i == 0 {
			want = got
		}
		for j := range k.Args {
			if arg := &launch.Args[j]; arg.HasMemory() {
				if err := k.Args[j].compare(got.Of(arg), want.Of(arg)); err != nil {
					return &Failure{c.Name, true, err}
				}
			}
		}
	}
	return nil
}

// ReduceFailure shrinks a kernel for as long as it fails in the same configuration and the same way.
func ReduceFailure(k *Kernel, failure *Failure, configurations []Configuration) (*Kernel, *Failure) {
	pair := configurations[:1:1]
	for _, c := range configurations[1:] {
		if c.Name == failure.Configuration {
			pair = append(pair, c)
		}
	}
	if failure.Configuration == FrontEnd {
		return k, failure // every broken program would do
	}
	k = Reduce(k, func(candidate *Kernel) bool {
		f := Compare(candidate, pair)
		if f == nil || f.Configuration != failure.Configuration || f.Differs != failure.Differs {
			return false
		}
		failure = f
		return true
	})
	return k, failure
}

func (a *Arg) compare(got, want []byte) error {
	if bytes.Equal(got, want) {
		return nil
	}
	element := func(data []byte, i int) uint64 {
		var word [8]byte
		copy(word[:a.ElementSize], data[i*a.ElementSize:])
		return binary.LittleEndian.Uint64(word[:])
	}
	for i := range len(want) / a.ElementSize {
		if x, y := element(got, i), element(want, i); x != y && (!a.isNaN(x) || !a.isNaN(y)) {
			return fmt.Errorf("scalar %d of '%s' is %#x, not %#x", i, a.Name, x, y)
		}
	}
	return nil
}

func (a *Arg) isNaN(bits uint64) bool {
	switch {
	case !a.Float:
		return false
	case a.ElementSize == 2:
		return float16.Frombits(uint16(bits)).IsNaN()
	case a.ElementSize == 4:
		return math.IsNaN(float64(math.Float32frombits(uint32(bits))))
	}
	return math.IsNaN(math.Float64frombits(bits))
}
