package runtime

// This file has errors that carry both OpenCL's code and a reason.

import (
	"errors"
	"fmt"
	"regexp"
	"runtime/debug"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/cl"
)

// Error is a failure as OpenCL numbers it, with the reason that the number leaves out.
type Error struct {
	Code   cl.Code
	Reason string
}

func (e *Error) Error() string { return e.Code.String() + ": " + e.Reason }

// Errorf returns an *Error.
func Errorf(code cl.Code, format string, args ...any) error {
	return &Error{code, fmt.Sprintf(format, args...)}
}

// caused is an *Error that keeps the error from which it has its reason.
type caused struct {
	error
	cause error
}

func (c *caused) Unwrap() []error { return []error{c.error, c.cause} }

// CodeOf returns the code of err, which may be nil.
func CodeOf(err error) cl.Code {
	if err == nil {
		return cl.Success
	}
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code
	}
	return cl.OutOfResources
}

func unknownQuery(subject string, param uint32) error {
	const firstOfExtensions = 0x2000
	err := Errorf(cl.InvalidValue, "%#x is not a query of %s", param, subject)
	if param >= firstOfExtensions {
		return Probe{err}
	}
	return err
}

// Probe marks the failure of a query that belongs to some extension, which is how programs look for one.
type Probe struct{ error }

func (p Probe) Unwrap() error { return p.error }

// Guard calls work, and turns a panic into an error. So it does with the fault from a bad pointer of
// the application's, which would otherwise end the process with a trace of Go's.
func Guard(work func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch p := recover().(type) {
		case nil:
		case interface{ Addr() uintptr }:
			err = Errorf(cl.OutOfResources, "cannot reach the memory at %#x; a pointer or size is wrong", p.Addr())
		default:
			err = Errorf(cl.OutOfResources, "internal error in Trefoil: %v\n%s", p, debug.Stack())
		}
	}()
	return work()
}

// Unlogged marks a fault in a module that leaves no program, and so no log, to tell of it.
type Unlogged struct{ error }

func (u Unlogged) Unwrap() error { return u.error }

// WithoutCodes returns the text of an error for a command line, where OpenCL's codes mean nothing.
func WithoutCodes(err error) string {
	return strings.TrimSpace(regexp.MustCompile(`\bCL_[A-Z_]+: `).ReplaceAllString(err.Error(), ""))
}
