// Command trefoil builds and runs OpenCL C kernels, with no host program and no OpenCL installation.
package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/diff"
	"github.com/trefoil-cl/trefoil/internal/diskcache"
	"github.com/trefoil-cl/trefoil/internal/progress"
	"github.com/trefoil-cl/trefoil/internal/runtime"
)

// status says what a long command is doing.
var status = progress.On(os.Stderr)

func main() {
	diff.ServeIfChild()
	compile.DiskCache = diskcache.FromEnvironment()
	args, buildArgs := splitBuildOptions(os.Args[1:])
	root := &cobra.Command{
		Use:           "trefoil",
		Short:         "Build and run OpenCL C kernels",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(c *cobra.Command, err error) error {
		return fmt.Errorf("%w; see '%s --help'", err, c.CommandPath())
	})
	root.AddCommand(newBuildCommand(buildArgs), newRunCommand(buildArgs), newDevicesCommand(), newSPIRVCommand(buildArgs))
	root.AddCommand(newCheckCommand(buildArgs), newExecCommand(buildArgs))
	root.AddCommand(newCaptureCommand(buildArgs), newDiffCommand(buildArgs))
	root.AddCommand(newInstallCommand(), newUninstallCommand(), newDoctorCommand(), newVersionCommand())
	root.SetArgs(args)
	if err := root.Execute(); err != nil {
		if status, ok := errors.AsType[exitStatus](err); ok {
			os.Exit(int(status))
		}
		report(err)
		os.Exit(1)
	}
}

// exitStatus ends a command that has said all there is to say.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

func report(err error) {
	if errors.Is(err, compile.ErrBuild) {
		return // the log has said it all
	}
	fmt.Fprintln(os.Stderr, "trefoil:", strings.TrimPrefix(runtime.WithoutCodes(err), "trefoil: "))
}

// splitBuildOptions takes out the options that are spelled as a C compiler's, which a flag parser
// would read as runs of letters.
func splitBuildOptions(all []string) (args, buildArgs []string) {
	args = []string{} // cobra takes nil for os.Args
	for i := 0; i < len(all); i++ {
		switch arg := all[i]; {
		case arg == "--":
			return append(args, all[i:]...), buildArgs
		case compile.TakesValue(arg) && i+1 < len(all):
			buildArgs = append(buildArgs, arg, all[i+1])
			i++
		case len(arg) > 1 && arg[0] == '-' && !strings.ContainsAny(arg[1:2], "-hko0123456789"):
			buildArgs = append(buildArgs, arg)
		default:
			args = append(args, arg)
		}
	}
	return args, buildArgs
}

const buildOptionsHelp = `Build options are OpenCL's: -D NAME[=VALUE], -U NAME, -I DIR, -cl-std=CL3.0,
-cl-fast-relaxed-math, -cl-opt-disable, -w, -Werror and the other -cl-* options.`
