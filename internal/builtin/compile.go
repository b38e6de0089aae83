package builtin

// This file compiles one overload from the library's text.

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/clc"
	"github.com/trefoil-cl/trefoil/internal/clc/lang"
	"github.com/trefoil-cl/trefoil/internal/clc/pp"
	"github.com/trefoil-cl/trefoil/internal/clstd"
	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/opt"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// definitionName replaces the function's own, which its body needs for other overloads.
const definitionName = "__definition"

var dialect = lang.Config{Version: lang.CL30, Library: true, NoWarnings: true}

func (lib *library) compile(source *item, sig clstd.Signature, generic clstd.Type) (*ir.Func, error) {
	u := unit{index: lib.source, source: source, sig: sig, generic: generic, gpu: lib.gpu}
	u.text.WriteString("#pragma OPENCL FP_CONTRACT OFF\n")
	u.addNamedIn(source.text)
	u.text.WriteString(strings.Replace(source.text, source.name+"(", definitionName+"(", 1))

	reporter := diag.Reporter{NoWarnings: true}
	tokens := pp.Run(pp.Source{Name: "<built-in>", Text: u.text.String()},
		&pp.Options{Lang: &dialect, Macros: u.macros}, &reporter)
	m := clc.CompileLibrary(tokens, &dialect, &reporter, lib.signatures)
	if m == nil {
		return nil, errors.New(reporter.Log())
	}
	f := m.Func(definitionName)
	if f.Result != sig.Result.IR() {
		return nil, errors.New("the definition has the wrong result")
	}
	f.Retarget(nil, lib.shareTable)
	if source.noInline {
		f.Inline = ir.InlineNever
	}

	l := linker{find: lib.find}
	if err := l.link(f); err != nil {
		return nil, err
	}
	finish(f)
	return f, nil
}

// shareTable gives all the functions that name a table the same copy.
func (lib *library) shareTable(g *ir.Global) *ir.Global {
	if lib.source.items[g.Name] == nil {
		return g
	}
	if lib.tables[g.Name] == nil {
		lib.tables[g.Name] = g
	}
	return lib.tables[g.Name]
}

// finish makes a linked function ready for use.
func finish(f *ir.Func) {
	opt.InlineCalls(f, func(callee *ir.Func) bool { return callee.Inline != ir.InlineNever })
	opt.Promote(f)
	opt.Simplify(f)
	if flatten(f) {
		opt.Simplify(f)
	}
	// Without a position of its own, an inlined instruction takes that of the user's call.
	f.Pos = 0
	for v := 1; v < f.NumValues(); v++ {
		f.Instr(ir.Value(v)).Pos = 0
	}
}

// unit gathers the text and macros that one function needs.
type unit struct {
	index   *index
	source  *item
	sig     clstd.Signature
	generic clstd.Type // the zero Type if the function is not generic
	gpu     bool

	text   strings.Builder
	macros []pp.Macro
	added  []string
}

func (u *unit) addNamedIn(text string) {
	eachName(text, func(name string) {
		if slices.Contains(u.added, name) {
			return
		}
		if body := u.macro(name); body != "" {
			u.added = append(u.added, name)
			u.macros = append(u.macros, pp.Macro{Name: name, Body: body})
		} else if it := u.index.items[name]; it != nil && it.header == "" {
			u.added = append(u.added, name)
			u.addNamedIn(it.text)
			u.text.WriteString(it.text)
			u.text.WriteByte('\n')
		}
	})
}

// macro returns what a word of the template stands for, or "" for any other name.
func (u *unit) macro(name string) string {
	switch name {
	case "SPACE", "ANY_SPACE", "SHARED_SPACE":
		return u.paramWith(name).Space.String()
	case "READABLE", "WRITABLE", "ANY_ACCESS":
		access, _, _ := strings.Cut(u.paramWith(name).String(), " ")
		return access
	case "MAX_SUB_GROUPS":
		if u.gpu {
			return strconv.Itoa(gpuSubGroups)
		}
		return strconv.Itoa(abi.MaxGroupSize / abi.SubGroupSize)
	}
	t := u.generic
	if t.Kind == clstd.Void {
		return ""
	}
	switch name {
	case "T", "S", "I", "U", "W", "C", "F":
		return t.Derive(name[0]).String()
	case "as_T", "as_I", "as_U", "atomic_T":
		last := len(name) - 1
		return name[:last] + t.Derive(name[last]).String()
	case "BITS":
		return strconv.Itoa(t.Kind.Bits())
	case "T_MIN", "T_MAX":
		if name == "T_MIN" && !t.Kind.IsSigned() {
			return "0"
		}
		return strings.ToUpper(strings.Replace(t.Kind.String(), "short", "shrt", 1)) + name[1:]
	}
	return ""
}

// paramWith returns the first parameter whose declaration has a word.
func (u *unit) paramWith(word string) clstd.Type {
	for i, declaration := range strings.Split(u.source.header, ",") {
		found := false
		eachName(declaration, func(name string) { found = found || name == word })
		if found {
			return u.sig.Params[i]
		}
	}
	panic("builtin: " + word + " is not in " + u.source.header)
}
