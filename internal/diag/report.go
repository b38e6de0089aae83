package diag

// This file collects the diagnostics of a compilation.

import (
	"fmt"
	"slices"
	"strings"
)

// Severity says how bad a diagnostic is.
type Severity uint8

// The severities.
const (
	Note Severity = iota
	Warning
	Error
)

func (s Severity) String() string { return [...]string{"note", "warning", "error"}[s] }

// Past these counts, further diagnostics are dropped.
const (
	MaxErrors   = 20
	MaxWarnings = 100
)

// Diagnostic is one message. Its methods do nothing to a nil Diagnostic, which is one that was
// dropped, and return their receiver so that calls can be chained.
type Diagnostic struct {
	Severity Severity
	Loc      Loc
	Message  string
	Notes    []*Diagnostic

	ranges [][2]Loc
	fix    string
}

// Range underlines the tokens from first to last, both included.
func (d *Diagnostic) Range(first, last Loc) *Diagnostic {
	if d != nil {
		d.ranges = append(d.ranges, [2]Loc{first, last})
	}
	return d
}

// Fix shows, under the caret, the text that belongs there.
func (d *Diagnostic) Fix(text string) *Diagnostic {
	if d != nil {
		d.fix = text
	}
	return d
}

// DidYouMean offers a name, as Closest finds it, in place of the one at the caret. It does nothing
// if name is empty.
func (d *Diagnostic) DidYouMean(name string) *Diagnostic {
	if d != nil && name != "" {
		d.Message += "; did you mean '" + name + "'?"
		d.fix = name
	}
	return d
}

// Notef adds a note, which needs no location.
func (d *Diagnostic) Notef(loc Loc, format string, args ...any) *Diagnostic {
	if d != nil {
		d.Notes = append(d.Notes, &Diagnostic{Severity: Note, Loc: loc, Message: message(format, args...)})
	}
	return d
}

// Reporter collects the diagnostics of one compilation, and holds the sources that they point into.
// The zero value is ready for use.
type Reporter struct {
	Sources
	NoWarnings        bool
	WarningsAreErrors bool

	list             []*Diagnostic
	errors, warnings int
}

// Errorf reports an error. A second error at the same token is taken for an echo, and dropped.
func (r *Reporter) Errorf(loc Loc, format string, args ...any) *Diagnostic {
	if r.Full() || loc != 0 && r.has(Error, loc) {
		return nil
	}
	r.errors++
	return r.add(Error, loc, format, args...)
}

// Warnf reports a warning.
func (r *Reporter) Warnf(loc Loc, format string, args ...any) *Diagnostic {
	switch {
	case r.NoWarnings:
		return nil
	case r.WarningsAreErrors:
		return r.Errorf(loc, format+" [-Werror]", args...)
	case r.Full() || r.warnings == MaxWarnings:
		return nil
	}
	r.warnings++
	return r.add(Warning, loc, format, args...)
}

func (r *Reporter) has(severity Severity, loc Loc) bool {
	for _, d := range r.list {
		if d.Severity == severity && d.Loc == loc {
			return true
		}
	}
	return false
}

func (r *Reporter) add(severity Severity, loc Loc, format string, args ...any) *Diagnostic {
	d := &Diagnostic{Severity: severity, Loc: loc, Message: message(format, args...)}
	r.list = append(r.list, d)
	return d
}

// message formats as fmt.Sprintf does, but leaves out the middle of a huge name or literal.
func message(format string, args ...any) string {
	const kept = 1000 // bytes at each end
	args = slices.Clone(args)
	for i, arg := range args {
		if s, ok := arg.(string); ok && len(s) > 3*kept {
			args[i] = strings.ToValidUTF8(s[:kept]+"..."+s[len(s)-kept:], "")
		}
	}
	return fmt.Sprintf(format, args...)
}

// HasErrors reports whether there was an error.
func (r *Reporter) HasErrors() bool { return r.errors > 0 }

// Errors counts the errors.
func (r *Reporter) Errors() int { return r.errors }

// Full reports whether MaxErrors is reached, so that there is no point in going on.
func (r *Reporter) Full() bool { return r.errors >= MaxErrors }

// Diagnostics returns the errors and warnings in the order of their reports.
func (r *Reporter) Diagnostics() []*Diagnostic { return r.list }
