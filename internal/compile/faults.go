package compile

// This file reports the compiler's own faults. Most passes run at a kernel's first launch, or later
// and in the background, so their faults join the build log after the build.

import (
	"fmt"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// guard runs a stage of the compiler, and turns a panic in it into an error.
func guard(r *diag.Reporter, stage string, run func()) {
	defer func() {
		if v := recover(); v != nil {
			trace := debug.Stack()
			if pass := regexp.MustCompile(`/clc/(pp|syntax|check|lower)\.`).FindSubmatch(trace); pass != nil {
				stage = fmt.Sprintf("pass '%s' of %s", pass[1], stage)
			}
			r.Errorf(0, "internal compiler error in %s: %v", stage, v).
				Notef(0, "this is a fault in Trefoil; please report it with the source and this trace:\n%s", trace)
		}
	}()
	run()
}

// FaultLog holds the internal errors that a program has met since it was built. A nil one keeps none.
type FaultLog struct {
	mu    sync.Mutex
	lines []string
}

// Add records a fault in compiling the variant for facts, and returns it as an error.
func (l *FaultLog) Add(facts abi.Facts, format string, args ...any) error {
	err := fmt.Errorf("internal compiler error "+format, args...)
	if l == nil {
		return err
	}
	line := fmt.Sprintf("error: %v\n", err)
	if facts.Hot {
		line = fmt.Sprintf("warning: %v; the kernel keeps the code that it had\n", err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if !slices.Contains(l.lines, line) {
		l.lines = append(l.lines, line)
	}
	return err
}

func (l *FaultLog) String() string {
	if l == nil {
		return ""
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.Join(l.lines, "")
}

// doubt, when deferred, leaves the answer to a question about a kernel at false if finding it panics.
func (l *FaultLog) doubt(pass, kernel string) {
	if cause := recover(); cause != nil {
		_ = l.Add(abi.Facts{Hot: true}, "in pass '%s' on function '%s': %v", pass, kernel, cause) // the log is enough
	}
}
