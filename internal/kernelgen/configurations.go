package kernelgen

// This file lists the ways in which Trefoil can run a kernel.

import (
	"fmt"

	"github.com/trefoil-cl/trefoil/internal/capture"
	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/device/cpu"
	"github.com/trefoil-cl/trefoil/internal/runtime"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
	"github.com/trefoil-cl/trefoil/internal/target/ptx"
)

// On returns a configuration that runs on any device. change may alter its copy of the program.
func On(name string, d device.Device, change func(*compile.Program) error) Configuration {
	return onPlatform(name, runtime.NewPlatform(d), change)
}

// onPlatform runs on a platform's only device.
func onPlatform(name string, platform *runtime.Platform, change func(*compile.Program) error) Configuration {
	devices, _ := platform.Devices(cl.DeviceTypeAll)                                                     // without any, there is no context either
	context, contextErr := platform.NewContext(devices, runtime.ContextOptions{Notify: func(string) {}}) // errors say as much
	return Configuration{name, func(l *capture.Launch, built *compile.Program) (capture.Contents, error) {
		if contextErr != nil {
			return nil, contextErr
		}
		program := *built
		if err := change(&program); err != nil {
			return nil, err
		}
		return l.Run(context, devices[0], &program)
	}}
}

// Reference is the interpreter, without optimisation.
func Reference() Configuration {
	return On("interp-unoptimised", cpu.New(cpu.Options{Target: "interp", Threads: 1}), unoptimised)
}

func asBuilt(*compile.Program) error { return nil }

func unoptimised(p *compile.Program) error {
	p.Optimise = false
	return nil
}

// OnCard returns the configurations of a GPU: optimised, unoptimised, through SPIR-V, and hot with
// its groups stacked.
func OnCard(card device.Card) []Configuration {
	p, name := runtime.NewPlatform().WithCards(runtime.Cards{Find: func() []device.Card { return []device.Card{card} }}), card.Info().Target
	all := []Configuration{onPlatform(name, p, asBuilt), onPlatform(name+"-unoptimised", p, unoptimised), onPlatform(name+"-spirv", p, throughSPIRV)}
	for _, stack := range []ptx.Stack{{Count: 2}, {Count: 3}, {Count: 2, Dim: 1}} {
		all = append(all, onPlatform(fmt.Sprintf("%s-stacked-%c%d", name, "xy"[stack.Dim], stack.Count), p, func(p *compile.Program) error {
			p.Debug.Hot, p.Debug.Stack = true, stack
			return nil
		}))
	}
	return all
}

// OnCPU returns the configurations of every target that this machine can run: each variant of a
// kernel that a program may be given, and each width.
func OnCPU() []Configuration {
	var all []Configuration
	for i, target := range cpu.Targets() {
		d := cpu.New(cpu.Options{Target: target, Threads: 1, Poison: true})
		add := func(suffix string, debug compile.Debug) {
			all = append(all, On(target+suffix, d, func(p *compile.Program) error {
				verify := p.Debug.Verify
				p.Debug = debug
				p.Debug.Verify = verify
				return nil
			}))
		}
		if add("", compile.Debug{}); i == 0 {
			all = append(all, On(target+"-spirv", d, throughSPIRV))
		}
		if target == "interp" {
			continue
		}
		all = append(all, On(target+"-unoptimised", d, unoptimised))
		add("-general", compile.Debug{General: true})
		add("-hot", compile.Debug{Hot: true})
		for _, width := range abi.Widths {
			add(fmt.Sprint("-width-", width), compile.Debug{Width: width})
			tuning := abi.OtherChoices(width)
			add(fmt.Sprint("-hot-tuned-", width), compile.Debug{Hot: true, Eager: true, Tuning: tuning})
		}
	}
	return all
}

// Verified is c with the IR checked after every pass.
func Verified(c Configuration) Configuration {
	return Configuration{c.Name, func(l *capture.Launch, built *compile.Program) (capture.Contents, error) {
		program := *built
		program.Debug.Verify = true
		return c.Run(l, &program)
	}}
}

// throughSPIRV writes the program as a module, validates that, and reads it back.
func throughSPIRV(p *compile.Program) error {
	back, err := p.RoundTrip()
	if err == nil {
		*p = *back
	}
	return err
}

// Sample returns the first configuration and n of the others, which take turns from seed to seed.
// If n is 0 it returns all.
func Sample(all []Configuration, seed uint64, n int) []Configuration {
	others := len(all) - 1
	if n <= 0 || n >= others {
		return all
	}
	chosen := all[:1:1]
	for i := range n {
		chosen = append(chosen, all[1+(int(seed%uint64(others))+i*others/n)%others])
	}
	return chosen
}
