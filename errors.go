package trefoil

// This file has the errors that callers can look into, and makes them from the compiler's and the runtime's.

import (
	"errors"
	"fmt"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/target/interp"
)

// ErrClosed is wrapped by the error of any use of a closed device, program or buffer.
var ErrClosed = errors.New("already closed")

// A Position is a place in a source file. It is zero if the place is unknown.
type Position struct {
	File         string
	Line, Column int // from 1; a column counts bytes
}

// String returns "file:line:column", or "-" for an unknown place.
func (p Position) String() string {
	if p.Line == 0 {
		return "-"
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

func (p Position) prefix() string {
	if p.Line == 0 {
		return ""
	}
	return p.String() + ": "
}

func positionOf(p diag.Pos) Position { return Position{p.File(), p.Line(), p.Column()} }

// A Diagnostic is a message of the compiler. Within a macro, its position is that of the macro's use.
type Diagnostic struct {
	Pos      Position
	Severity string // "error", "warning" or, in Notes, "note"
	Message  string
	Notes    []Diagnostic
}

// String returns the diagnostic's first line in the log.
func (d Diagnostic) String() string { return d.Pos.prefix() + d.Severity + ": " + d.Message }

// A BuildError says that a program does not compile or link.
type BuildError struct {
	Diagnostics []Diagnostic // errors and warnings, in the order of the source
	Log         string       // the same for people, with the lines of source
}

func (e *BuildError) Error() string {
	return "trefoil: build failed:\n" + strings.TrimSuffix(e.Log, "\n")
}

func buildError(err error, log string) error {
	if !errors.Is(err, compile.ErrBuild) {
		return publicError(err)
	}
	e := &BuildError{Log: log}
	e.add(err)
	return e
}

func (e *BuildError) add(err error) {
	switch err := err.(type) { //nolint:errorlint // it visits each of the joined errors
	case *compile.Failure:
		e.Diagnostics = append(e.Diagnostics, diagnosticsOf(err.Messages)...)
	case interface{ Unwrap() []error }:
		for _, part := range err.Unwrap() {
			e.add(part)
		}
	default: // a file that could not be read as SPIR-V
		d := Diagnostic{Severity: diag.Error.String(), Message: err.Error()}
		e.Diagnostics, e.Log = append(e.Diagnostics, d), e.Log+d.String()+"\n"
	}
}

func diagnosticsOf(messages []compile.Message) (list []Diagnostic) {
	for _, m := range messages {
		list = append(list, Diagnostic{positionOf(m.Pos), m.Severity.String(), m.Text, diagnosticsOf(m.Notes)})
	}
	return list
}

// A Fault says that a kernel did what it must not, such as following a wild pointer.
//
// The CPU stays usable after one. A GPU tells no position and loses all its memory, and every later
// call on the Device fails.
type Fault struct {
	Kernel  string
	Pos     Position
	Message string
}

func (f *Fault) Error() string {
	return fmt.Sprintf("trefoil: kernel %s: %s%s", f.Kernel, f.Pos.prefix(), f.Message)
}

func launchError(kernel string, err error) error {
	if f, ok := errors.AsType[*device.Fault](err); ok {
		return &Fault{kernel, positionOf(f.Pos), f.Problem}
	}
	if f, ok := errors.AsType[*interp.Fault](err); ok {
		return &Fault{kernel, positionOf(f.Pos), fmt.Sprintf("%s in work-item %v", f.Problem, f.GlobalID)}
	}
	return publicError(err)
}
