package compile

// This file reads build options.

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/clc/lang"
	"github.com/trefoil-cl/trefoil/internal/clc/pp"
	"github.com/trefoil-cl/trefoil/internal/diag"
)

// ErrOption is wrapped by every error in build options.
var ErrOption = errors.New("invalid build option")

// Options are the options of a build, a compilation or a link. A nil *Options stands for the defaults.
type Options struct {
	Lang        lang.Config
	Macros      []pp.Macro
	IncludeDirs []string
	Optimise    bool

	CreateLibrary     bool
	EnableLinkOptions bool
}

func (o *Options) orDefault() *Options {
	if o == nil {
		return &Options{Lang: *lang.Default(), Optimise: true}
	}
	return o
}

// switches lists the options that each set one field.
var switches = [...]struct {
	name  string
	field func(*Options) *bool
}{
	{"-cl-single-precision-constant", func(o *Options) *bool { return &o.Lang.SinglePrecisionConstant }},
	{"-cl-denorms-are-zero", func(o *Options) *bool { return &o.Lang.DenormsAreZero }},
	{"-cl-fp32-correctly-rounded-divide-sqrt", func(o *Options) *bool { return &o.Lang.CorrectDivideSqrt }},
	{"-cl-mad-enable", func(o *Options) *bool { return &o.Lang.MadEnable }},
	{"-cl-no-signed-zeros", func(o *Options) *bool { return &o.Lang.NoSignedZeros }},
	{"-cl-unsafe-math-optimizations", func(o *Options) *bool { return &o.Lang.UnsafeMath }},
	{"-cl-finite-math-only", func(o *Options) *bool { return &o.Lang.FiniteMath }},
	{"-cl-fast-relaxed-math", func(o *Options) *bool { return &o.Lang.FastRelaxedMath }},
	{"-cl-uniform-work-group-size", func(o *Options) *bool { return &o.Lang.UniformWorkGroups }},
	{"-cl-kernel-arg-info", func(o *Options) *bool { return &o.Lang.KernelArgInfo }},
	{"-w", func(o *Options) *bool { return &o.Lang.NoWarnings }},
	{"-Werror", func(o *Options) *bool { return &o.Lang.WarningsAreErrors }},
	{"-create-library", func(o *Options) *bool { return &o.CreateLibrary }},
	{"-enable-link-options", func(o *Options) *bool { return &o.EnableLinkOptions }},
}

// ignored lists options that only permit or request what changes no result. Any -W option that is
// not -Werror is ignored too.
var ignored = [...]string{
	"-cl-strict-aliasing", "-cl-no-subgroup-ifp", "-cl-nv-verbose",
	"-g", "-g0", "-g1", "-g2", "-g3", "-O", "-O1", "-O2", "-O3", "-Os",
	"-fno-strict-aliasing", "-fstrict-aliasing", "-pedantic",
}

// ParseOptions reads the options of clBuildProgram or clCompileProgram.
func ParseOptions(text string) (*Options, error) {
	args, err := splitOptions(text)
	if err != nil {
		return nil, err
	}
	return ParseArgs(args)
}

// ParseArgs is ParseOptions for options that a shell has split already.
func ParseArgs(args []string) (*Options, error) {
	o, err := parseArgs(args)
	if err == nil && (o.CreateLibrary || o.EnableLinkOptions) {
		return nil, optionError("-create-library and -enable-link-options are for linking only")
	}
	return o, err
}

// ParseLinkOptions reads the options of clLinkProgram. Programs often pass their compiler options
// again, which is harmless.
func ParseLinkOptions(text string) (*Options, error) {
	args, err := splitOptions(text)
	if err != nil {
		return nil, err
	}
	o, err := parseArgs(args)
	if err == nil && o.EnableLinkOptions && !o.CreateLibrary {
		return nil, optionError("-enable-link-options needs -create-library")
	}
	return o, err
}

func optionError(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrOption, fmt.Sprintf(format, args...))
}

// TakesValue reports whether arg is an option whose value is the next argument.
func TakesValue(arg string) bool { return arg == "-D" || arg == "-U" || arg == "-I" }

func parseArgs(args []string) (*Options, error) {
	o := (*Options)(nil).orDefault()
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if TakesValue(arg) {
			if i++; i == len(args) {
				return nil, optionError("%s needs a value", arg)
			}
			arg += args[i]
		}
		if err := o.apply(arg); err != nil {
			return nil, err
		}
	}
	c := &o.Lang
	if c.FastRelaxedMath {
		c.FiniteMath, c.UnsafeMath = true, true
	}
	if c.UnsafeMath {
		c.NoSignedZeros, c.MadEnable, c.DenormsAreZero = true, true, true
	}
	return o, nil
}

func (o *Options) apply(arg string) error {
	for _, s := range switches {
		if arg == s.name {
			*s.field(o) = true
			return nil
		}
	}
	switch prefix := arg[:min(len(arg), 2)]; {
	case prefix == "-D" || prefix == "-U":
		return o.addMacro(arg[2:], prefix == "-U")
	case prefix == "-I":
		o.IncludeDirs = append(o.IncludeDirs, arg[2:])
	case strings.HasPrefix(arg, "-cl-std="):
		return o.setVersion(strings.TrimPrefix(arg, "-cl-std="))
	case arg == "-cl-opt-disable" || arg == "-O0":
		o.Optimise = false
	case arg == "" || prefix == "-W" || slices.Contains(ignored[:], arg):
	default:
		return unknownOption(arg)
	}
	return nil
}

func (o *Options) addMacro(text string, undefine bool) error {
	name, body, hasBody := strings.Cut(text, "=")
	if !hasBody && !undefine {
		body = "1"
	}
	if name = strings.TrimSpace(name); name == "" || name[0] < 'A' && name[0] != '$' {
		return optionError("'%s' does not start with a macro's name", text)
	}
	o.Macros = append(o.Macros, pp.Macro{Name: name, Body: body, Undefine: undefine})
	return nil
}

func (o *Options) setVersion(name string) error {
	var names []string
	for _, v := range lang.Versions {
		if names = append(names, "CL"+v.String()); strings.EqualFold(name, names[len(names)-1]) {
			o.Lang.Version = v
			return nil
		}
	}
	return optionError("unknown language version '%s'; -cl-std takes %s", name, strings.Join(names, ", "))
}

func unknownOption(arg string) error {
	if arg[0] != '-' {
		return optionError(`'%s' is no option; a value with spaces needs quotes, as in -D A="1 + 2"`, arg)
	}
	names := append([]string{"-cl-opt-disable", "-cl-std=CL1.2"}, ignored[:]...)
	for _, s := range switches {
		names = append(names, s.name)
	}
	if _, version, ok := strings.Cut(arg, "="); ok {
		names = append(names, "-cl-std="+version)
	}
	if near := diag.Closest(arg, slices.Values(names)); near != "" {
		return optionError("unknown option '%s'; did you mean '%s'?", arg, near)
	}
	return optionError("unknown option '%s'", arg)
}

// String returns text that parses to the same options.
func (o *Options) String() string {
	o = o.orDefault()
	args := []string{"-cl-std=CL" + o.Lang.Version.String()}
	if !o.Optimise {
		args = append(args, "-cl-opt-disable")
	}
	for _, s := range switches {
		if *s.field(o) {
			args = append(args, s.name)
		}
	}
	for _, m := range o.Macros {
		if m.Undefine {
			args = append(args, "-U", quoteOption(m.Name))
		} else {
			args = append(args, "-D", quoteOption(m.Name+"="+m.Body))
		}
	}
	for _, dir := range o.IncludeDirs {
		args = append(args, "-I", quoteOption(dir))
	}
	return strings.Join(args, " ")
}

// AddOptions returns the text of options with more after them, which a shell has split.
func AddOptions(text string, more []string) (string, error) {
	args, err := splitOptions(text)
	if err != nil {
		return "", err
	}
	options, err := ParseArgs(append(args, more...))
	return options.String(), err
}
