package main

// This file has what keeps a hang or another platform's crash from passing in silence.

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/trefoil-cl/trefoil/internal/capture"
	"github.com/trefoil-cl/trefoil/internal/clhost"
	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/kernelgen"
)

// watched ends the process if a run hangs, since generated code cannot be interrupted.
func watched(c kernelgen.Configuration, seed uint64) kernelgen.Configuration {
	return kernelgen.Configuration{Name: c.Name, Run: func(l *capture.Launch, p *compile.Program) (capture.Contents, error) {
		defer time.AfterFunc(*limit+time.Second, func() {
			fmt.Printf("seed %d: %s: still running after %v\n", seed, c.Name, *limit)
			os.Exit(1)
		}).Stop()
		return c.Run(l, p)
	}}
}

// peers returns a configuration for each device of the other platforms. Each runs in a child process.
func peers() ([]kernelgen.Configuration, error) {
	devices, problems := clhost.Devices(*limit)
	var all []kernelgen.Configuration
	for _, d := range devices {
		client := clhost.NewClient(d)
		all = append(all, kernelgen.Configuration{
			Name: strings.ToLower(d.String()),
			Run: func(l *capture.Launch, _ *compile.Program) (capture.Contents, error) {
				result, err := client.Run(l, *limit)
				if err != nil {
					return nil, err
				}
				return result.Contents, nil
			},
		})
	}
	return all, errors.Join(problems...)
}
