package check

// This file binds names to what they stand for.

import (
	"iter"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/clc/syntax"
	"github.com/trefoil-cl/trefoil/internal/clc/typed"
	"github.com/trefoil-cl/trefoil/internal/clc/types"
	"github.com/trefoil-cl/trefoil/internal/clstd"
	"github.com/trefoil-cl/trefoil/internal/diag"
)

type symbolKind uint8

const (
	variableSymbol symbolKind = iota
	functionSymbol
	typedefSymbol
	enumeratorSymbol
	tagSymbol
)

// symbol is one declaration of a name.
type symbol struct {
	kind     symbolKind
	tagKind  syntax.TagKind
	defined  bool // of a tag
	level    int32
	name     syntax.Tok
	shadowed *symbol

	typ      types.Type // of a typedef, enumerator or tag
	value    int64
	variable *typed.Var
	funcs    *[]*typed.Func // shared by all declarations of the name
}

// binding is what one spelling stands for at present.
type binding struct {
	ordinary, tag *symbol
	linked        *symbol // the function or variable of that name that has linkage
	label         *label
}

type scopes struct {
	bindings []binding // by token ID
	bound    []*symbol // in the scopes that are open, outermost first
	level    int32     // 0 is the file
}

func (c *checker) binding(name syntax.Tok) *binding { return &c.bindings[c.tokens[name].ID] }

func (c *checker) slot(s *symbol) **symbol {
	if s.kind == tagSymbol {
		return &c.binding(s.name).tag
	}
	return &c.binding(s.name).ordinary
}

func (c *checker) openScope() { c.level++ }

func (c *checker) closeScope() {
	for n := len(c.bound); n > 0 && c.bound[n-1].level == c.level; n-- {
		s := c.bound[n-1]
		*c.slot(s), c.bound = s.shadowed, c.bound[:n-1]
	}
	c.level--
}

// bind declares a name in the innermost scope, whatever it meant there before.
func (c *checker) bind(declared symbol) *symbol {
	s := c.symbols.New(declared)
	slot := c.slot(s)
	s.level, s.shadowed, *slot = c.level, *slot, s
	c.bound = append(c.bound, s)
	return s
}

// inThisScope returns the ordinary declaration of a name in the innermost scope, or nil.
func (c *checker) inThisScope(name syntax.Tok) *symbol {
	if s := c.binding(name).ordinary; s != nil && s.level == c.level {
		return s
	}
	return nil
}

// bindNew declares a name that the innermost scope may not have yet.
func (c *checker) bindNew(declared symbol) *symbol {
	if old := c.inThisScope(declared.name); old != nil {
		c.redefinition(declared.name, old, declared.kind)
	}
	return c.bind(declared)
}

func (c *checker) redefinition(name syntax.Tok, old *symbol, kind symbolKind) {
	how := ""
	if old.kind != kind {
		how = " as a different kind of symbol"
	}
	c.errorf(name, "redefinition of '%s'%s", c.text(name), how).Notef(c.loc(old.name), "previous definition is here")
}

// doubtful reports whether a name that is not declared needs no error: one was given before, or
// its declaration may have been lost to a syntax error.
func (c *checker) doubtful(name syntax.Tok) bool {
	return c.parser.Doubtful(c.tokens[name].ID) || slices.Contains(c.undeclared, c.tokens[name].ID)
}

// undeclaredName reports a name that has no declaration, and suggests one of the candidates.
func (c *checker) undeclaredName(name syntax.Tok, format string, candidates ...iter.Seq[string]) {
	if c.doubtful(name) || c.report.Full() {
		return
	}
	c.undeclared = append(c.undeclared, c.tokens[name].ID)
	text := c.text(name)
	if why := c.unavailable(text); why != "" {
		c.errorf(name, "'%s' %s", text, why)
		return
	}
	var all []string
	for _, names := range candidates {
		all = slices.AppendSeq(all, names)
	}
	c.errorf(name, format, text).DidYouMean(diag.Closest(text, slices.Values(all)))
}

// unavailable says why the program may not use a name that OpenCL C defines, or returns "".
func (c *checker) unavailable(name string) string {
	switch name {
	case "pipe", "reserve_id_t":
		return "belongs to pipes, which Trefoil does not support"
	case "queue_t", "ndrange_t", "clk_event_t", "kernel_enqueue_flags_t", "clk_profiling_info":
		return "belongs to device-side enqueue, which Trefoil does not support"
	case "generic":
		return "needs OpenCL C 2.0 or later; build with -cl-std=CL2.0"
	}
	if t, since := types.Predeclared(name); t.Valid() && since > c.config.Version {
		return "needs OpenCL C " + since.String() + " or later; build with -cl-std=CL" + since.String()
	}
	return clstd.Unavailable(name, c.config)
}

// visible yields the names of the given kinds that are in scope.
func (c *checker) visible(kinds ...symbolKind) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, s := range c.bound {
			if slices.Contains(kinds, s.kind) && !yield(c.text(s.name)) {
				return
			}
		}
	}
}

// predeclaredEnumerator returns the value of one of the enumerators that every program has.
func predeclaredEnumerator(name string) (value int64, ok bool) {
	switch name {
	case "memory_order_relaxed":
		return clstd.OrderRelaxed, true
	case "memory_order_acquire":
		return clstd.OrderAcquire, true
	case "memory_order_release":
		return clstd.OrderRelease, true
	case "memory_order_acq_rel":
		return clstd.OrderAcqRel, true
	case "memory_order_seq_cst":
		return clstd.OrderSeqCst, true
	case "memory_scope_work_item":
		return clstd.ScopeWorkItem, true
	case "memory_scope_sub_group":
		return clstd.ScopeSubGroup, true
	case "memory_scope_work_group":
		return clstd.ScopeWorkGroup, true
	case "memory_scope_device":
		return clstd.ScopeDevice, true
	case "memory_scope_all_svm_devices", "memory_scope_all_devices":
		return clstd.ScopeAllDevices, true
	}
	return 0, false
}
