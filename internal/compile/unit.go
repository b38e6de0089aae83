package compile

// This file runs the front end on one source.

import (
	"runtime/debug"

	"github.com/trefoil-cl/trefoil/internal/clc"
	"github.com/trefoil-cl/trefoil/internal/clc/lang"
	"github.com/trefoil-cl/trefoil/internal/clc/pp"
	"github.com/trefoil-cl/trefoil/internal/clc/token"
	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/spirv"
)

// Source is the text of a translation unit.
type Source struct {
	// Name is a path, beside which quoted headers are sought; or, for text that came from no file,
	// empty or a word in angle brackets.
	Name string
	Text string
	// Headers holds embedded headers by the names that #include gives. They come before files.
	Headers map[string]string
	// Files, unless nil, stands in for the file system: it holds the text of each path.
	Files map[string]string
}

// Unit is a compiled translation unit. Nothing changes it, so it may be linked many times.
type Unit struct {
	Module *ir.Module
	// Source has in its Files all that was included, so it compiles again with Options anywhere.
	Source  Source
	Options *Options
	// SPIRV is the module that the unit was imported from, if it was. Source then has only a name,
	// unless both came from a program binary.
	SPIRV       *spirv.Module
	Specialised map[uint32][]byte // as Import was given it

	files []*diag.File
	dump  *Dump
}

// Compile compiles a source. The log may hold warnings even without an error.
func Compile(source Source, options *Options) (unit *Unit, log string, err error) {
	return compileWith(clc.Compile, source, options)
}

// frontEnd is one of the entry points of package clc.
type frontEnd func([]token.Token, *lang.Config, *diag.Reporter) *ir.Module

func compileWith(translate frontEnd, source Source, options *Options) (unit *Unit, log string, err error) {
	options = options.orDefault()
	if source.Name == "" {
		source.Name = "<source>"
	}
	dump := newDump(source.Name)
	dump.put("source.cl", func() string { return source.Text })
	dump.put("options.txt", func() string { return options.String() + "\n" })

	r := &diag.Reporter{NoWarnings: options.Lang.NoWarnings, WarningsAreErrors: options.Lang.WarningsAreErrors}
	finder := headerFinder{source: source, dirs: options.IncludeDirs, read: map[string]string{}}
	var module *ir.Module
	guard(r, "the front end", func() {
		tokens := pp.Run(pp.Source{Name: source.Name, Text: source.Text}, &pp.Options{
			Lang: &options.Lang, Macros: options.Macros, Include: finder.find,
			HasAttribute: clc.HasAttribute, HasBuiltin: clc.HasBuiltin,
		}, r)
		module = translate(tokens, &options.Lang, r)
	})
	source.Files = finder.read
	dump.putHeaders(source)
	if log = r.Log(); log != "" {
		dump.put("log.txt", func() string { return log })
	}
	if r.HasErrors() {
		return nil, log, ErrBuild
	}
	dump.put("unit.ir", module.String)
	return &Unit{Module: module, Source: source, Options: options, files: r.Files(), dump: dump}, log, nil
}

// guard runs a stage of the compiler, and turns a panic in it into an error.
func guard(r *diag.Reporter, stage string, run func()) {
	defer func() {
		if v := recover(); v != nil {
			r.Errorf(0, "internal compiler error in %s: %v", stage, v).
				Notef(0, "this is a fault in Trefoil; please report it with the source and this trace:\n%s", debug.Stack())
		}
	}()
	run()
}
