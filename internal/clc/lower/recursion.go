package lower

// This file refuses recursion, which OpenCL C forbids and the IR cannot express.

import "github.com/trefoil-cl/trefoil/internal/diag"

type callSite struct {
	callee *function
	loc    diag.Loc
}

type visit uint8

const (
	unvisited visit = iota
	active
	finished
)

// shownCalls bounds the notes that trace one cycle.
const shownCalls = 8

// refuseRecursion searches the calls depth first. A chain of calls may be long, so it keeps its own stack.
func (l *lowerer) refuseRecursion() {
	var path []*function
	for _, root := range l.funcs {
		if root.state == unvisited {
			root.state, path = active, append(path, root)
		}
		for len(path) > 0 {
			f := path[len(path)-1]
			switch {
			case len(f.calls) == 0:
				f.state, path = finished, path[:len(path)-1]
			case f.calls[0].callee.state == unvisited:
				f.calls[0].callee.state, path = active, append(path, f.calls[0].callee)
			case f.calls[0].callee.state == active:
				l.reportCycle(path)
				return
			default:
				f.calls = f.calls[1:]
			}
		}
	}
}

// reportCycle reports that the last function on the path calls an earlier one.
func (l *lowerer) reportCycle(path []*function) {
	closing := path[len(path)-1].calls[0]
	for path[0] != closing.callee {
		path = path[1:]
	}
	d := l.report.Errorf(closing.loc, "recursive call of '%s': OpenCL C does not allow recursion", closing.callee.source.Name)
	for _, f := range path[:min(len(path)-1, shownCalls)] {
		d.Notef(f.calls[0].loc, "'%s' calls '%s' here", f.source.Name, f.calls[0].callee.source.Name)
	}
}
