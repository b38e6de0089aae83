// Package kernelgen makes random OpenCL C kernels that have one right result, and reduces them.
//
// A kernel is a tree of templates. Each template is safe whatever its holes are filled with: it does
// its own masking, bounds its own loop and brings its own barriers. That keeps out undefined and
// unspecified behaviour, races, and any dependence on the order of work-items, both here and in the
// reducer, which only ever swaps what is in a hole.
package kernelgen

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// Name is that of the one kernel in each source.
const Name = "generated"

// Kernel is a program and the one launch for which it is safe.
type Kernel struct {
	Seed            uint64
	Source, Options string
	// A dimension beyond Dims has size 1 and offset 0. Local need not divide Global.
	Dims                  int
	Global, Local, Offset [3]uint64
	Args                  []Arg

	root *node
}

// Arg is an argument of the kernel. It is a buffer, a value or local memory.
type Arg struct {
	Name string
	Kind ArgKind
	// Data is a value or the first contents of a buffer. Only its length matters for local memory.
	Data []byte
	// Same is, for an Alias, the index of the earlier argument whose buffer it is.
	Same int
	// ElementSize is that of the scalars in Data. If they are Float, all NaNs are the same result.
	ElementSize int
	Float       bool
}

// ArgKind says how an argument is passed.
type ArgKind uint8

// The kinds of argument. An Input is a buffer that the kernel only reads.
const (
	Value ArgKind = iota
	Input
	Output
	Alias
	Local
)

// Generate returns the kernel for a seed.
func Generate(seed uint64) *Kernel { return newGenerator(seed).program() }

// Features returns the names of the constructs that the kernel has.
func (k *Kernel) Features() map[string]bool {
	found := map[string]bool{}
	k.root.walk(func(n *node) {
		for _, name := range n.features {
			found[name] = true
		}
		if n.role == value {
			found[n.typ.element().name] = true
			if n.typ.lanes > 1 {
				found[fmt.Sprint("vector of ", n.typ.lanes)] = true
			}
		}
	})
	return found
}

// String gives the source, after a comment that describes the launch.
func (k *Kernel) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "// seed %d: global %v, local %v, offset %v, options %s\n", k.Seed, k.Global[:k.Dims], k.Local[:k.Dims], k.Offset[:k.Dims], k.Options)
	for _, a := range k.Args {
		switch a.Kind {
		case Value:
			fmt.Fprintf(&text, "// %s has the bytes %x\n", a.Name, a.Data)
		case Alias:
			fmt.Fprintf(&text, "// %s is %s\n", a.Name, k.Args[a.Same].Name)
		}
	}
	return text.String() + k.Source
}

type generator struct {
	*rand.Rand
	kernel *Kernel
	style
	scope

	declarations *node // at program scope
	parameters   []string
	helpers      []*helper
	digests      []*ctype // that have their function
	tables       []object
	names        int
	budget       int // of statements
	count        int // the value of the argument of that name
	// Outputs in which a work-item has a row of scalars, or a column, with the length of that.
	rows, columns []input
	fault         Fault // to plant, if it has a Kind
}

// style is what a kernel leans towards. Kernels that each use a few things heavily find more than
// kernels that use everything a little (Groce et al., "Swarm Testing", 2012).
type style struct {
	palette    []*ctype // of scalars and vectors
	aggregates []*ctype
	idType     *ctype
	weights    []int // of statementForms
	depth      int   // of expressions
	modern     bool  // OpenCL C 3.0, not 1.2
	generic    bool
	barriers   bool
	pointers   bool
	disguised  bool // some values are the same for a work-group in ways that a compiler can hardly see
	indexed    bool // most operands come from buffers
}

func newGenerator(seed uint64) *generator {
	return &generator{Rand: rand.New(rand.NewPCG(seed, 0x7265666f696c)), kernel: &Kernel{Seed: seed}, declarations: &node{role: list}}
}

func pick[T any](g *generator, from ...T) T { return from[g.IntN(len(from))] }

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

// name returns a new identifier. None is ever shadowed, so a use without its declaration cannot compile.
func (g *generator) name(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

func (g *generator) chooseStyle() {
	g.modern, g.barriers, g.indexed = !g.oneIn(3), g.IntN(5) < 2, g.oneIn(2)
	g.generic, g.pointers = g.modern && !g.oneIn(3), g.oneIn(3)
	g.idType = pick(g, tInt, tInt, tInt, tUint, tUint, tUlong, tLong)
	g.disguised = g.oneIn(3)
	g.depth = pick(g, 1, 2, 2, 3)
	g.palette = []*ctype{pick(g, tInt, tUint)}
	vectors, floats := g.IntN(5) < 2, g.oneIn(2)
	for range 1 + g.IntN(3) {
		t := pick(g, integers...)
		if floats && !g.oneIn(3) {
			t = pick(g, tFloat, tFloat, tFloat, tDouble, tDouble, tHalf)
		}
		if vectors && !g.oneIn(3) {
			t = t.vector(pick(g, 2, 2, 2, 3, 3, 4, 4, 4, 4, 4, 8, 8, 16))
		}
		g.palette = append(g.palette, t)
	}
	for range pick(g, 0, 0, 1, 2, 3) {
		g.aggregates = append(g.aggregates, g.aggregate())
	}
	for _, form := range statementForms() {
		g.weights = append(g.weights, form.weight*pick(g, 0, 1, 1, 3))
	}
	g.weights[0]++
}
