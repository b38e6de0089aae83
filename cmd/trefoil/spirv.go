package main

// This file has the commands that work on SPIR-V modules.

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/trefoil-cl/trefoil/internal/bind"
	"github.com/trefoil-cl/trefoil/internal/load"
	"github.com/trefoil-cl/trefoil/internal/spirv/link"
	"github.com/trefoil-cl/trefoil/internal/spirv/validate"
	"github.com/trefoil-cl/trefoil/spirv"
)

type spirvCommand struct {
	output, version string
	rawIDs, library bool
}

func newSPIRVCommand(buildArgs []string) *cobra.Command {
	s := new(spirvCommand)
	root := &cobra.Command{
		Use:   "spirv",
		Short: "Read, write, check and link SPIR-V modules",
		Long:  "Read, write, check and link SPIR-V modules. Each command takes binary modules and assembly text.",
		Args:  cobra.NoArgs,
		RunE:  func(c *cobra.Command, _ []string) error { return c.Help() },
	}
	add := func(use, short, more string, run func(paths []string) error) *cobra.Command {
		c := &cobra.Command{
			Use: use, Short: short, Long: strings.TrimSpace(short + ".\n\n" + more), Args: needsFile,
			RunE: func(c *cobra.Command, paths []string) error {
				if len(buildArgs) > 0 {
					return fmt.Errorf("unknown flag: %s; see '%s --help'", buildArgs[0], c.CommandPath())
				}
				if c.Name() != "opt" { // whose result serves wherever its input did
					if err := s.checkOutput(paths); err != nil {
						return err
					}
				}
				return run(paths)
			},
		}
		c.Flags().StringVarP(&s.output, "output", "o", "", "write to `FILE`; - is standard output")
		root.AddCommand(c)
		return c
	}
	add("dis FILE... [-o OUT]", "Show modules as assembly text", "", s.disassemble).
		Flags().BoolVar(&s.rawIDs, "raw-id", false, "show ids as numbers, so that the text assembles to the same words")
	add("as FILE... [-o OUT]", "Turn assembly text into binary modules", "Without -o, NAME.spvasm becomes NAME.spv.", s.assemble).
		Flags().StringVar(&s.version, "spirv-version", "", "mark the module as SPIR-V `1.N` (default: the text's \"; Version:\" comment, or the lowest that serves)")
	add("val FILE...", "Check modules against the rules of SPIR-V for OpenCL", validate.Rules, s.validate)
	add("info FILE...", "List a module's kernels and needs, and warn of what other drivers trip on", "", s.info)
	add("link FILE... -o OUT", "Join modules into one", "An OUT that ends in .spvasm gets text.", s.link).
		Flags().BoolVar(&s.library, "library", false, "allow imports that no module defines")
	add("opt FILE... -o OUT", "Rewrite a module so that other drivers run it",
		"Remove functions that share a kernel's name, and make Physical32 addressing Physical64.\n"+
			"Several files are linked first. An OUT that ends in .spvasm gets text.", s.optimize)
	return root
}

func (s *spirvCommand) checkOutput(paths []string) error {
	output, _ := os.Stat(s.output) // nil if it is new
	for _, path := range paths {
		if input, err := os.Stat(path); err == nil && input.Mode().IsRegular() && os.SameFile(input, output) {
			return fmt.Errorf("-o %s would replace the input", s.output)
		}
	}
	return nil
}

// report writes what describe says of each module, and goes on after a fault.
// A file of results is written only if there is none.
func (s *spirvCommand) report(paths []string, separator, footer string, describe func(*load.Module) (string, error)) error {
	var texts []string
	var faults []error
	for _, path := range paths {
		f, err := readModule(path)
		if err == nil {
			var text string
			if text, err = describe(f); text != "" {
				texts = append(texts, text)
			}
			err = f.Locate(err)
		}
		faults = append(faults, err)
	}
	fault := errors.Join(faults...)
	if len(texts) == 0 || fault != nil && s.output != "" {
		return fault
	}
	return errors.Join(fault, bind.WriteFile(cmp.Or(s.output, "-"), []byte(strings.Join(texts, separator)+footer), os.Stdout))
}

func (s *spirvCommand) disassemble(paths []string) error {
	return s.report(paths, "\n", "", func(f *load.Module) (string, error) {
		text, err := f.Disassemble(&spirv.DisassembleOptions{RawIDs: s.rawIDs})
		if len(paths) > 1 {
			return fmt.Sprintf("; %q\n%s", f.Name, text), err
		}
		return string(text), err
	})
}

func (s *spirvCommand) validate(paths []string) error {
	const footer = "Checked: form, layout, ids, capabilities, types, linkage and OpenCL's rules; 'trefoil spirv val --help' says how far.\n"
	return s.report(paths, "", footer, func(f *load.Module) (string, error) {
		err := validate.Strict(f.Module)
		if fault, ok := errors.AsType[*validate.Error](err); ok && fault.Tolerated {
			fault.Rule += " (Trefoil lets this pass; other drivers may not)"
		}
		if err != nil {
			return "", err
		}
		return fmt.Sprintf("%s: valid SPIR-V %v for OpenCL\n", f.Name, f.Version), nil
	})
}

func (s *spirvCommand) info(paths []string) error { return s.report(paths, "\n", "", describeModule) }

func (s *spirvCommand) assemble(paths []string) error {
	if s.output != "" && len(paths) > 1 {
		return errors.New("-o takes one module; leave it out to get a .spv file for each, or join them with 'trefoil spirv link'")
	}
	var version spirv.Version
	for v := spirv.Version10; v <= spirv.Version16; v += spirv.Version11 - spirv.Version10 {
		if v.String() == s.version {
			version = v
		}
	}
	if version == 0 && s.version != "" {
		return fmt.Errorf("--spirv-version takes %v to %v, not '%s'", spirv.Version10, spirv.Version16, s.version)
	}
	for _, path := range paths {
		f, err := readModule(path)
		if err != nil {
			return err
		}
		output := s.output
		if output == "" {
			if output = strings.TrimSuffix(path, filepath.Ext(path)) + ".spv"; output == path || path == "-" {
				return fmt.Errorf("name the output for %s with -o", f.Name)
			}
		}
		f.Version = cmp.Or(version, f.Version)
		if err := writeModule(output, f.Module); err != nil {
			return err
		}
	}
	return nil
}

// join reads modules, and links them if there are several or if it must.
func (s *spirvCommand) join(paths []string, always bool) (*load.Module, error) {
	if s.output == "" {
		return nil, errors.New("name the output with -o")
	}
	var inputs []link.Input
	for _, path := range paths {
		f, err := readValidModule(path)
		if err != nil || len(paths) == 1 && !always {
			return f, err
		}
		inputs = append(inputs, link.Input{Name: f.Name, Module: f.Module})
	}
	m, err := link.Link(inputs, s.library)
	return &load.Module{Module: m, Name: "the linked module"}, err
}

func (s *spirvCommand) link(paths []string) error {
	f, err := s.join(paths, true)
	if err != nil {
		return err
	}
	return writeModule(s.output, f.Module)
}

func (s *spirvCommand) optimize(paths []string) error {
	f, err := s.join(paths, false)
	if err != nil {
		return err
	}
	m, changes, err := link.Portable(f.Module)
	if err != nil {
		return f.Locate(err)
	}
	if err := writeModule(s.output, m); err != nil {
		return err
	}
	if changes == nil {
		changes = []string{"found nothing to cure"}
	}
	for _, change := range changes {
		fmt.Fprintf(os.Stderr, "%s: %s\n", f.Name, change)
	}
	return nil
}
