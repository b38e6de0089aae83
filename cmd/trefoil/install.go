package main

// This file is trefoil install and trefoil uninstall.

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/trefoil-cl/trefoil/internal/install"
)

// placeFlags choose where the ICD is registered.
type placeFlags struct {
	system, conda, venv bool
	prefix              string
}

const placeHelp = "Without a flag, that is the active virtualenv, or else the active conda environment, or else the system."

func (f *placeFlags) declare(c *cobra.Command) *cobra.Command {
	c.Flags().BoolVar(&f.system, "system", false, "for every program on the machine, which takes root")
	c.Flags().BoolVar(&f.conda, "conda", false, "for a conda environment")
	c.Flags().BoolVar(&f.venv, "venv", false, "for the Python of a virtualenv")
	c.Flags().StringVar(&f.prefix, "prefix", "", "the environment's `DIR`, if it is not the active one, or the root of another system")
	c.MarkFlagsMutuallyExclusive("system", "conda", "venv")
	return c
}

func (f *placeFlags) place() (*install.Place, error) {
	if runtime.GOOS != "linux" {
		return nil, errors.New("the ICD is for Linux")
	}
	if !f.system && !f.conda && !f.venv {
		if f.prefix != "" {
			return nil, errors.New("--prefix goes with --system, --conda or --venv")
		}
		f.venv, f.conda = os.Getenv("VIRTUAL_ENV") != "", os.Getenv("CONDA_PREFIX") != ""
	}
	open, prefix := install.System, "/"
	switch {
	case f.venv:
		open, prefix = install.Virtualenv, os.Getenv("VIRTUAL_ENV")
	case f.conda:
		open, prefix = install.Conda, os.Getenv("CONDA_PREFIX")
	}
	if f.prefix != "" {
		prefix = f.prefix
	}
	if prefix == "" {
		return nil, errors.New("no such environment is active: activate one, or name it with --prefix")
	}
	f.prefix = prefix
	return open(prefix)
}

func withAdvice(err error) error {
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%w\nRun this with sudo, or in a conda environment or virtualenv of your own", err)
	}
	return err
}

func newInstallCommand() *cobra.Command {
	var f placeFlags
	return f.declare(&cobra.Command{
		Use:   "install",
		Short: "Register Trefoil as an OpenCL platform",
		Long:  "Copy Trefoil's ICD to where OpenCL programs will find it.\n" + placeHelp + "\n\n" + libraryHelp,
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			place, err := f.place()
			if err != nil {
				return err
			}
			library, err := findLibrary()
			if err != nil {
				return err
			}
			if err := place.Install(library); err != nil {
				return withAdvice(err)
			}
			fmt.Printf("Registered Trefoil for %s:\n  %s\n  %s\n", place.Name, place.Library, place.ICDFile())
			if _, err := os.Stat(filepath.Join(f.prefix, "lib", "libOpenCL.so.1")); f.conda && !f.venv && err != nil {
				fmt.Println("The environment has no loader yet. Install conda-forge's package ocl-icd.")
			}
			return nil
		},
	})
}

func newUninstallCommand() *cobra.Command {
	var f placeFlags
	return f.declare(&cobra.Command{
		Use:   "uninstall",
		Short: "Undo 'trefoil install'",
		Long:  "Remove Trefoil's ICD from where 'trefoil install' put it.\n" + placeHelp,
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			place, err := f.place()
			if err != nil {
				return err
			}
			switch found, err := place.Uninstall(); {
			case err != nil:
				return withAdvice(err)
			case found:
				fmt.Printf("Removed Trefoil from %s.\n", place.Name)
			default:
				fmt.Printf("Trefoil was not registered for %s.\n", place.Name)
			}
			return nil
		},
	})
}
