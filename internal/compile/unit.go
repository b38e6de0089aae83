package compile

// This file runs the front end on one source.

import (
	"github.com/trefoil-cl/trefoil/internal/clc"
	"github.com/trefoil-cl/trefoil/internal/clc/pp"
	"github.com/trefoil-cl/trefoil/internal/clc/token"
	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/spirv"
	"io/fs"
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
	// FS, unless nil, is the file system. A Unit does not keep it.
	FS fs.FS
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
	return compileUnit(source, options, false)
}

// compileUnit leaves out of a whole program what no kernel reaches.
func compileUnit(source Source, options *Options, whole bool) (unit *Unit, log string, err error) {
	options = options.orDefault()
	if source.Name == "" {
		source.Name = "<source>"
	}
	dump := newDump(source.Name)
	dump.put("source.cl", func() string { return source.Text })
	dump.put("options.txt", func() string { return options.String() + "\n" })

	r := &diag.Reporter{NoWarnings: options.Lang.NoWarnings, WarningsAreErrors: options.Lang.WarningsAreErrors}
	finder := newHeaderFinder(source, options)
	cache := unitCache{finder: finder, options: options, whole: whole, off: DiskCache == nil || dump != nil}
	var module *ir.Module
	guard(r, "the front end", func() {
		if cache.read(source.Text) {
			return
		}
		tokens := preprocess(source, options, cache.find, func() { cache.off = true }, r)
		if whole {
			module = clc.CompileProgram(tokens, &options.Lang, r)
		} else {
			module = clc.Compile(tokens, &options.Lang, r)
		}
	})
	source.Files, source.FS = finder.read, nil
	if cache.module != nil {
		return &Unit{Module: cache.module, Source: source, Options: options}, cache.log, nil
	}
	dump.putHeaders(source)
	if log = r.Log(); log != "" {
		dump.put("log.txt", func() string { return log })
	}
	if r.HasErrors() {
		return nil, log, newFailure(r, log, nil)
	}
	dump.put("unit.ir", module.String)
	cache.save(module, log)
	return &Unit{Module: module, Source: source, Options: options, files: r.Files(), dump: dump}, log, nil
}

func preprocess(source Source, options *Options, include func(pp.Include) (pp.Source, error), readsClock func(), r *diag.Reporter) []token.Token {
	return pp.Run(pp.Source{Name: source.Name, Text: source.Text}, &pp.Options{
		Lang: &options.Lang, Macros: options.Macros, Include: include, ReadsClock: readsClock,
		HasAttribute: clc.HasAttribute, HasBuiltin: clc.HasBuiltin,
	}, r)
}

// readFiles returns the files for messages to quote. A unit from the cache has yet to read them.
func (u *Unit) readFiles() []*diag.File {
	if u.files != nil || u.Source.Text == "" {
		return u.files
	}
	var r diag.Reporter
	preprocess(u.Source, u.Options, newHeaderFinder(u.Source, u.Options).find, nil, &r)
	return r.Files()
}
