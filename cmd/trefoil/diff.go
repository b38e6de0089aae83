package main

// This file is trefoil diff.

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/trefoil-cl/trefoil/internal/array"
	"github.com/trefoil-cl/trefoil/internal/clhost"
	"github.com/trefoil-cl/trefoil/internal/diff"
)

type diffCommand struct {
	launchFlags
	options   diff.Options
	tolerance float64
	platforms []string
}

func newDiffCommand(buildArgs []string) *cobra.Command {
	d := &diffCommand{launchFlags: launchFlags{buildArgs: buildArgs}}
	d.options.Tolerance = diff.DefaultTolerance()
	c := &cobra.Command{
		Use:   "diff FILE [run's arguments]",
		Short: "Find out whether a kernel or a compiler is at fault",
		Long: `Check one launch, and run it on the interpreter, on each of Trefoil's devices and on every other OpenCL
platform that is installed, with and without optimisation. FILE is a capture, or what 'trefoil run' takes.

The exit status gives the verdict: 0 if all agree, 2 if the kernel is at fault, 3 if a platform is, and
4 if they differ in a way that OpenCL allows.`,
		Example: `  trefoil diff captures/blur-1.zip
  trefoil diff examples/saxpy.cl --global 8 a=2 x=range y=ones --std CL2.0,CL3.0`,
		Args: needsFile,
		RunE: func(c *cobra.Command, args []string) error {
			if c.Flags().Changed("tolerance") {
				d.options.Tolerance = array.Tolerance{Half: d.tolerance, Float: d.tolerance, Double: d.tolerance}
			}
			return d.run(args[0], args[1:])
		},
	}
	d.declare(c)
	f, t := c.Flags(), d.options.Tolerance
	f.StringSliceVar(&d.options.Standards, "std", nil, "also compare under these `VERSIONS` of -cl-std, as in CL2.0,CL3.0")
	f.Float64Var(&d.tolerance, "tolerance", 0,
		fmt.Sprintf("let floats have this relative `ERROR` (default: %g, but %g for double and %g for half)", t.Float, t.Double, t.Half))
	f.DurationVar(&d.options.Limit, "timeout", time.Minute, "give each build and each run this much `TIME`")
	f.StringSliceVar(&d.platforms, "platform", nil, "of the other platforms, take only those with `WORD` in their name or their device's; trefoil for none")
	f.BoolVar(&d.options.KeepGoing, "keep-going", false, "compare even if the checker finds a fault")
	return c
}

func (d *diffCommand) run(path string, values []string) error {
	if d.tolerance < 0 || math.IsNaN(d.tolerance) || d.options.Limit <= 0 {
		return errors.New("--tolerance cannot be below 0, and --timeout must be above it")
	}
	context, device, err := newContext()
	if err != nil {
		return err
	}
	j, err := d.read(context, device, path, values)
	if err != nil {
		return err
	}
	peers, err := d.findPeers()
	if err != nil {
		return err
	}
	for _, peer := range peers {
		client := clhost.NewClient(peer)
		defer client.Close()
		d.options.Peers = append(d.options.Peers, client)
	}
	defer status.Start("comparing " + j.kernel.Name)()
	blame, err := diff.Run(j.launch, d.options, status.Above(os.Stdout), status.Above(os.Stderr))
	if err != nil {
		return err
	}
	if blame == diff.AllAgree {
		return nil
	}
	return [...]exitStatus{diff.Kernel: 2, diff.Platform: 3, diff.Undecided: 4}[blame]
}

func (d *diffCommand) findPeers() ([]clhost.Device, error) {
	wanted := slices.DeleteFunc(slices.Clone(d.platforms), func(word string) bool { return strings.EqualFold(word, "trefoil") })
	if len(wanted) == 0 && len(d.platforms) > 0 {
		return nil, nil
	}
	const leastToLoad = 10 * time.Second
	all, problems := clhost.Devices(max(d.options.Limit, leastToLoad))
	for _, problem := range problems {
		fmt.Fprintln(os.Stderr, "trefoil: warning:", problem)
	}
	matches := func(peer clhost.Device, word string) bool {
		return strings.Contains(strings.ToLower(peer.String()+" "+peer.Platform+" "+peer.Name), strings.ToLower(word))
	}
	for _, word := range wanted {
		if !slices.ContainsFunc(all, func(peer clhost.Device) bool { return matches(peer, word) }) {
			return nil, fmt.Errorf("--platform %s matches none of the other platforms, which are %q", word, all)
		}
	}
	return slices.DeleteFunc(all, func(peer clhost.Device) bool {
		return len(wanted) > 0 && !slices.ContainsFunc(wanted, func(word string) bool { return matches(peer, word) })
	}), nil
}
