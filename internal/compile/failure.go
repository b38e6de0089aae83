package compile

// This file is the error of a build, for callers that want more than its log.

import (
	"cmp"
	"slices"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/diag"
)

// Failure is ErrBuild with the errors and warnings of the log, in its order.
type Failure struct {
	Messages []Message
	cause    error // or nil; a caller that has the text of a module can find it there
}

// Message is a diagnostic, at the place where the user wrote the code.
type Message struct {
	Severity diag.Severity
	Pos      diag.Pos
	Text     string
	Notes    []Message
}

func (f *Failure) Error() string { return ErrBuild.Error() }

func (f *Failure) Unwrap() []error { return []error{ErrBuild, cmp.Or(f.cause, ErrBuild)} }

func newFailure(r *diag.Reporter, log string, cause error) error {
	messages := messagesOf(r, r.Diagnostics())
	place := func(m Message) uint { // the last, if it has no position
		return uint(strings.Index(log, m.Pos.String()+": "+m.Severity.String()+": "))
	}
	slices.SortStableFunc(messages, func(a, b Message) int { return cmp.Compare(place(a), place(b)) })
	return &Failure{messages, cause}
}

func messagesOf(r *diag.Reporter, list []*diag.Diagnostic) (messages []Message) {
	for _, d := range list {
		messages = append(messages, Message{d.Severity, r.Pos(d.Loc), d.Message, messagesOf(r, d.Notes)})
	}
	return messages
}
