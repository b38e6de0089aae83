package compile

// This file checks all that the kernels reach: it is defined, does not recurse, and is within the
// limits that passes rely on. What no kernel reaches is never compiled, and large programs carry
// plenty of it.

import (
	"slices"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// MaxCallDepth bounds a chain of calls, and with it the recursion of every pass that follows one.
const MaxCallDepth = 4096

// onPath is the depth of a function whose callees are being visited.
const onPath = -1

type reachChecker struct {
	*linker
	path    []*ir.Func
	depths  map[*ir.Func]int // the longest chain of calls from each
	loops   map[*ir.Func]int // the deepest nest of loops in each, with those of its callees
	visited map[*ir.Global]bool
}

func (l *linker) checkReachable() {
	c := reachChecker{linker: l, depths: map[*ir.Func]int{}, loops: map[*ir.Func]int{}, visited: map[*ir.Global]bool{}}
	for _, kernel := range l.module.Kernels() {
		if c.depths[kernel] == 0 {
			c.visit(kernel)
		}
	}
}

// locIn returns the location of a position within a function of the module.
func (c *reachChecker) locIn(f *ir.Func, pos diag.Pos) diag.Loc {
	if pos == 0 {
		pos = f.Pos
	}
	if u := c.origins[f]; u != nil {
		return c.loc(u, pos)
	}
	return c.loc(c.units[0], pos)
}

func (c *reachChecker) visit(f *ir.Func) {
	c.path, c.depths[f] = append(c.path, f), onPath
	depth, loops, nests := 0, 0, loopDepths(f)
	for b := range f.Blocks {
		around, inner := 0, 0
		if nests != nil {
			around = int(nests[b])
		}
		for _, v := range f.Blocks[b].Values {
			if f.Op(v) == ir.OpCall && f.Callee(v).Linkage != ir.Builtin {
				depth = max(depth, c.call(f, f.Callee(v), f.Instr(v).Pos))
				inner = max(inner, c.loops[f.Callee(v)])
			}
			for _, arg := range f.Args(v) {
				if f.Op(arg) == ir.OpGlobal && !c.visited[f.Global(arg)] {
					c.variable(f, f.Global(arg), f.Instr(v).Pos)
				}
			}
		}
		if loops <= MaxLoopDepth && inner <= MaxLoopDepth && around+inner > MaxLoopDepth {
			c.r.Errorf(c.locOfBlock(f, b), "loops are nested deeper than the limit of %d, with those of called functions", MaxLoopDepth)
		}
		loops = max(loops, around+inner)
	}
	if c.path, c.depths[f] = c.path[:len(c.path)-1], depth+1; loops > 0 {
		c.loops[f] = loops
	}
}

func (c *reachChecker) locOfBlock(f *ir.Func, b int) diag.Loc {
	values := f.Blocks[b].Values
	return c.locIn(f, f.Instr(values[len(values)-1]).Pos)
}

// call checks a call, and returns the callee's depth.
func (c *reachChecker) call(f, callee *ir.Func, pos diag.Pos) int {
	switch depth := c.depths[callee]; {
	case c.r.Full():
	case depth == onPath:
		var names []string
		for _, step := range c.path[slices.Index(c.path, callee):] {
			names = append(names, step.Name)
		}
		c.r.Errorf(c.locIn(f, pos), "OpenCL C does not allow recursion: %s -> %s", strings.Join(names, " -> "), callee.Name)
	case len(c.path)+max(depth, 1) > MaxCallDepth:
		c.r.Errorf(c.locIn(f, pos), "calls are nested deeper than the limit of %d", MaxCallDepth)
		return 0
	case depth > 0:
	case callee.Defined():
		c.visit(callee)
	default:
		c.depths[callee] = 1
		c.r.Errorf(c.locIn(f, pos), "undefined reference to function '%s'", callee.Name).
			Notef(c.locIn(callee, callee.Pos), "it is declared here, but no unit defines it")
	}
	return c.depths[callee]
}

// variable checks a variable that f uses, and those that its initialiser points to.
func (c *reachChecker) variable(f *ir.Func, g *ir.Global, pos diag.Pos) {
	c.visited[g] = true
	for work := []*ir.Global{g}; len(work) > 0; {
		g, work = work[len(work)-1], work[:len(work)-1]
		if g.Imported {
			c.r.Errorf(c.locIn(f, pos), "undefined reference to variable '%s'", g.Name)
		}
		for _, reloc := range g.Relocs {
			if !c.visited[reloc.Target] {
				c.visited[reloc.Target] = true
				work = append(work, reloc.Target)
			}
		}
	}
}
