package main

// This file is trefoil exec.

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/trefoil-cl/trefoil/internal/check"
)

func newExecCommand(buildArgs []string) *cobra.Command {
	c := &cobra.Command{
		Use:   "exec -- PROGRAM [ARGS...]",
		Short: "Run an OpenCL program on Trefoil",
		Long: `Run a program with Trefoil as its only OpenCL platform, and exit with its status.

` + libraryHelp,
		Example: "  trefoil exec -- clinfo",
		RunE: func(c *cobra.Command, args []string) error {
			if len(args) == 0 {
				return fmt.Errorf("which program? usage: %s", c.UseLine())
			}
			if len(buildArgs) > 0 { // which would be lost
				return fmt.Errorf("put -- before a program that has options: trefoil exec -- %s", args[0])
			}
			return runOnTrefoil(args, os.Stdout, check.Switch+"=0")
		},
	}
	c.Flags().SetInterspersed(false)
	return c
}
