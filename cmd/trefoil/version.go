package main

// This file is trefoil version.

import (
	"fmt"
	goruntime "runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/trefoil-cl/trefoil/internal/runtime"
)

// version gives the release, and the commit where Go has recorded one.
func version() string {
	built := goruntime.Version()
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		built = info.Main.Version + ", " + built
	}
	return fmt.Sprintf("%s %s/%s (%s)", runtime.Version, goruntime.GOOS, goruntime.GOARCH, built)
}

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print Trefoil's version",
		Args:  cobra.NoArgs,
		Run:   func(*cobra.Command, []string) { fmt.Println("trefoil", version()) },
	}
}
