package main

// This file is trefoil check, for a whole program or for one launch.

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/trefoil-cl/trefoil/internal/bind"
	"github.com/trefoil-cl/trefoil/internal/capture"
	"github.com/trefoil-cl/trefoil/internal/check"
	"github.com/trefoil-cl/trefoil/internal/device/cpu"
	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/platform"
	"github.com/trefoil-cl/trefoil/internal/runtime"
)

type checkCommand struct {
	launchFlags
	json string
}

func newCheckCommand(buildArgs []string) *cobra.Command {
	k := &checkCommand{launchFlags: launchFlags{buildArgs: buildArgs}}
	c := &cobra.Command{
		Use:   "check {-- PROGRAM [ARGS...] | FILE [the arguments of run]}",
		Short: "Find faults in kernels as they run",
		Long: `Run an OpenCL program, or one launch as 'trefoil run' would, and report:

  out-of-bounds       an access outside its object, or a write to a read-only one
  race                two accesses that nothing orders, of which one writes
  divergent-barrier   a barrier that only part of a work-group reaches
  async-copy          a copy that is not waited for, or differs between work-items
  uninitialized       a value that was never set decides a branch or an address, or is stored or printed
  misaligned          an access through a pointer that is not aligned for its type
  api                 a call of OpenCL that fails

Reports go to standard error, and the program goes on. The exit status is that of the program if it
fails, and otherwise 1 if there was a report.

` + libraryHelp,
		Example: `  trefoil check -- python3 simulate.py
  trefoil check examples/saxpy.cl --global 8 a=2 x=range y=ones:7`,
		RunE: k.run,
	}
	k.declare(c)
	k.declareOutputs(c)
	c.Flags().StringVar(&k.json, "json", "", "write the findings as JSON to `FILE`; on standard output, they move all else to standard error")
	c.Flags().Lookup("json").NoOptDefVal = "-"
	return c
}

func (k *checkCommand) run(c *cobra.Command, args []string) (err error) {
	isProgram := c.ArgsLenAtDash() == 0
	switch {
	case len(args) == 0:
		return fmt.Errorf("which program or file? usage: %s", c.UseLine())
	case isProgram && (k.kernel+k.global+k.local+k.offset != "" || len(k.outputs)+len(k.buildArgs) > 0):
		return errors.New("a program makes its own launches: only --json goes before --")
	case !isProgram && k.global == "" && !capture.Is(args[0]) && isCommand(args[0]):
		return fmt.Errorf("put -- before a program: trefoil check -- %s", args[0])
	}
	output := os.Stdout
	if k.json == "-" {
		output = os.Stderr
	} else if _, err := os.Stat(filepath.Dir(k.json)); err != nil { // better now than after a long run
		return fmt.Errorf("--json: %w", err)
	}
	var findings []check.Finding
	if isProgram {
		findings, err = checkProgram(args, output)
	} else {
		findings, err = k.checkLaunch(args[0], args[1:], status.Above(output))
	}
	if _, ran := errors.AsType[exitStatus](err); err != nil && !ran && findings == nil {
		return err
	}
	if k.json != "" {
		var document bytes.Buffer
		encoder := json.NewEncoder(&document)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		err = cmp.Or(encoder.Encode(map[string]any{"findings": append([]check.Finding{}, findings...)}), err)
		err = cmp.Or(bind.WriteFile(k.json, document.Bytes(), os.Stdout), err)
	}
	if len(findings) == 0 {
		return err
	}
	return cmp.Or[error](summarise(findings), err, exitStatus(1))
}

func isCommand(name string) bool {
	_, err := exec.LookPath(name)
	return err == nil
}

func checkProgram(args []string, output io.Writer) ([]check.Finding, error) {
	log, err := os.CreateTemp("", "trefoil-findings")
	if err != nil {
		return nil, err
	}
	defer func() { _, _ = log.Close(), os.Remove(log.Name()) }()
	err = runOnTrefoil(args, output, check.Switch+"=1", check.LogVariable+"="+log.Name())
	if info, _ := log.Stat(); err == nil && info != nil && info.Size() == 0 {
		fmt.Fprintf(os.Stderr, "trefoil: nothing was checked: %s never asked the OpenCL loader for a platform\n", args[0])
	}
	findings, logErr := check.ReadLog(log)
	return findings, cmp.Or(err, logErr)
}

func (k *checkCommand) checkLaunch(path string, values []string, output io.Writer) ([]check.Finding, error) {
	checker := check.New(cpu.New(cpu.Options{}))
	var tally check.Tally
	checker.Report = func(found []check.Finding) {
		for _, f := range tally.Add(found...) {
			fmt.Fprint(status.Above(os.Stderr), f)
		}
	}
	context, device, err := platform.Open(runtime.NewPlatform(checker), "cpu", output)
	if err != nil {
		return nil, err
	}
	j, err := k.read(context, device, path, values)
	if err != nil {
		return nil, err
	}
	_, err = j.run(context, device, 0, output)
	return tally.Take(), err
}

func summarise(findings []check.Finding) error {
	fmt.Fprintf(os.Stderr, "trefoil: %s found\n", diag.Count(len(findings), "fault"))
	table := tabwriter.NewWriter(os.Stderr, 0, 0, 2, ' ', 0)
	for _, f := range findings {
		fmt.Fprintf(table, "  %s\t%s\t%s\n", f.Kind, f.Where(), diag.Count(int(f.Count), "time"))
	}
	return table.Flush()
}
