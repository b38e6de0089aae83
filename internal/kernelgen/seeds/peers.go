package main

// This file checks the front end, which all of Trefoil's configurations share, against other platforms.
// They have faults of their own and lack some features, so a kernel fails only if one of them gives
// another result and none gives the same.

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/capture"
	"github.com/trefoil-cl/trefoil/internal/child"
	"github.com/trefoil-cl/trefoil/internal/clhost"
	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/kernelgen"
)

// peers returns two configurations for each device of the other platforms: optimised, and not.
func peers() (all [][2]kernelgen.Configuration, err error) {
	devices, problems := clhost.Devices(*limit)
	for _, d := range devices {
		client := clhost.NewClient(d)
		with := func(options string) kernelgen.Configuration {
			return kernelgen.Configuration{Name: d.String() + options, Run: func(l *capture.Launch, _ *compile.Program) (capture.Contents, error) {
				changed, unit := *l, l.Program.Units[0]
				changed.Program = capture.SourceProgram(unit.Source.Name, unit.Source.Text, unit.Options+options)
				result, err := client.Run(&changed, *limit)
				if err != nil {
					return nil, err
				}
				return result.Contents, nil
			}}
		}
		if wanted.MatchString(d.String()) {
			all = append(all, [2]kernelgen.Configuration{with(""), with(" -cl-opt-disable")})
		}
	}
	if len(all) == 0 {
		problems = append(problems, errors.New("no other OpenCL platform was found"))
	}
	return all, errors.Join(problems...)
}

func outcome(failure *kernelgen.Failure) string {
	switch {
	case failure == nil:
		return "agrees"
	case failure.Differs:
		return "differs"
	}
	if _, is := errors.AsType[*child.Failure](failure.Err); is {
		return "crashes or hangs"
	}
	return "refuses"
}

func runOnPeers() (failures int, err error) {
	all, err := peers()
	if err != nil {
		return 0, err
	}
	reference, tally := kernelgen.Reference(), map[string]int{}
	for seed := *first; seed < *first+*count && failures < *most; seed++ {
		k, confirmed := kernelgen.Generate(seed), false
		var difference *kernelgen.Failure
		var differing []kernelgen.Configuration
		for _, peer := range all {
			for _, c := range peer {
				pair := []kernelgen.Configuration{reference, c}
				failure := kernelgen.Compare(k, pair)
				if tally[c.Name+": "+outcome(failure)]++; failure == nil {
					confirmed = true
					break
				}
				fmt.Printf("seed %d: %v\n", seed, failure)
				if failure.Differs {
					difference, differing = failure, pair
				} else if outcome(failure) == "refuses" {
					break
				}
			}
		}
		switch {
		case confirmed:
			tally["kernels confirmed"]++
		case difference == nil:
			tally["kernels that none could run"]++
		default:
			failures++
			if err := report(k, difference, differing); err != nil {
				return failures, err
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(tally)) {
		fmt.Printf("%5d %s\n", tally[name], name)
	}
	return failures, nil
}
