// Package diff answers "is it my kernel or the compiler?". It checks one launch, runs it on every
// device there is, with and without optimisation, and says who is at fault where they differ.
package diff

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/trefoil-cl/trefoil/internal/array"
	"github.com/trefoil-cl/trefoil/internal/capture"
	"github.com/trefoil-cl/trefoil/internal/child"
	"github.com/trefoil-cl/trefoil/internal/clhost"
	"github.com/trefoil-cl/trefoil/internal/compile"
)

// Options says what to compare, and how closely.
type Options struct {
	// Standards lists values of -cl-std to try after the launch's own.
	Standards []string
	Tolerance array.Tolerance
	// Limit is the time for each stage of each run.
	Limit time.Duration
	// KeepGoing compares even a kernel in which the checker finds a fault.
	KeepGoing bool
	Peers     []Peer
}

// Peer is a device of another platform, as a *clhost.Client is.
type Peer interface {
	Device() clhost.Device
	Run(l *capture.Launch, limit time.Duration) (*clhost.Result, error)
	Close()
}

// DefaultTolerance allows for about a hundred units in the last place of a float.
func DefaultTolerance() array.Tolerance {
	return array.Tolerance{Half: 4e-3, Float: 1e-5, Double: 1e-12}
}

// Blame is the kind of a verdict. Of several, the greatest stands.
type Blame uint8

// The kinds.
const (
	AllAgree Blame = iota
	Undecided
	Kernel
	Platform
)

// finding is a paragraph of the verdict.
type finding struct {
	blame Blame
	text  string
}

// session is what the rounds of one comparison share.
type session struct {
	Options
	out, reports io.Writer
	worker       child.Worker[request, reply]
	table        table
}

// Run writes each result as it comes to out, and then the verdict. The checker's reports go to
// reports. It fails if Trefoil cannot run the launch as it is.
func Run(l *capture.Launch, options Options, out, reports io.Writer) (Blame, error) {
	s := &session{Options: options, out: out, reports: reports, worker: child.Worker[request, reply]{Role: role()}}
	defer s.worker.Close()
	launches, err := underStandards(l, options.Standards)
	if err != nil {
		return Undecided, err
	}
	var findings []finding
	var rounds []*round
	for i, launch := range launches {
		r := &round{session: s, launch: launch.Launch}
		if len(launches) > 1 {
			r.standard = launch.standard
			fmt.Fprintf(out, "%s\n", r.standard)
		}
		found, err := r.run()
		if _, rejected := errors.AsType[*buildError](err); rejected && i > 0 {
			fmt.Fprintf(out, "not a program of this version: %v\n", err)
		} else if err != nil {
			return Undecided, err
		}
		fmt.Fprintln(out)
		rounds, findings = append(rounds, r), append(findings, found...)
		if len(r.faults) > 0 && !s.KeepGoing {
			break
		}
	}
	return s.conclude(rounds, append(findings, compareStandards(rounds)...)), nil
}

type standardLaunch struct {
	*capture.Launch
	standard string
}

// underStandards returns the launch, and a copy for each other version of the language.
func underStandards(l *capture.Launch, standards []string) ([]standardLaunch, error) {
	if err := l.Validate(); err != nil {
		return nil, err
	}
	if len(standards) > 0 && !slices.ContainsFunc(l.Program.Units, func(u capture.Unit) bool { return u.IL == nil }) {
		return nil, errors.New("the program is SPIR-V, which has no -cl-std to vary")
	}
	var all []standardLaunch
	for _, standard := range append([]string{""}, standards...) {
		changed := standardLaunch{Launch: new(*l)}
		wanted, err := compile.ParseArgs([]string{"-cl-std=CL" + strings.TrimPrefix(strings.ToUpper(standard), "CL")})
		if err != nil && len(all) > 0 {
			return nil, err
		}
		changed.Program, err = l.Program.WithOptions(func(o *compile.Options) error {
			if len(all) > 0 {
				o.Lang.Version = wanted.Lang.Version
			}
			changed.standard = "-cl-std=CL" + o.Lang.Version.String()
			return nil
		})
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(all, func(other standardLaunch) bool { return other.standard == changed.standard }) {
			all = append(all, changed)
		}
	}
	return all, nil
}

func compareStandards(rounds []*round) (findings []finding) {
	first := rounds[0]
	for _, r := range rounds[1:] {
		if first.reference == nil || r.reference == nil {
			continue
		}
		if d := first.compare(first.reference, r.reference).first(); d != nil {
			findings = append(findings, finding{Undecided, fmt.Sprintf(
				"undecided: the result depends on the language version, on the interpreter too\nwith %s for %s, %v",
				r.standard, first.standard, d)})
		}
	}
	return findings
}

func (s *session) conclude(rounds []*round, findings []finding) Blame {
	if len(findings) == 0 {
		findings = []finding{{AllAgree, s.agreement(rounds)}}
	}
	slices.SortStableFunc(findings, func(a, b finding) int { return int(b.blame) - int(a.blame) })
	for _, f := range slices.Compact(findings) {
		fmt.Fprintf(s.out, "verdict: %s\n", strings.ReplaceAll(f.text, "\n", "\n  "))
	}
	return findings[0].blame
}

func (r *round) noteWhatWasNotCompared(note func(string)) {
	printed := r.reference.Printed
	if why := r.whyTextIsIgnored(printed); printed != "" && why != "" {
		note("the printed text was not compared, since " + why)
		printed = ""
	}
	if len(r.variables) < len(r.reference.Variables) {
		note("program-scope variables that may hold addresses were not compared")
	}
	if len(r.variables) > 0 && len(r.Peers) > 0 {
		note("program-scope variables were compared only among Trefoil's own runs")
	}
	if printed == "" && len(r.variables) == 0 && slices.EqualFunc(r.reference.Contents, r.launch.Contents(), slices.Equal) {
		note("the kernel changes no memory, so there was little to compare")
	}
}

func (s *session) agreement(rounds []*round) string {
	runs, largest := 0, 0.0
	var notes []string
	note := func(text string) {
		if !slices.Contains(notes, text) {
			notes = append(notes, text)
		}
	}
	for _, r := range rounds {
		for _, row := range r.rows {
			if row.err == nil {
				runs++
			} else if !row.minor {
				note(fmt.Sprintf("%s could not run it%s: %v", row.who, r.under(), row.err))
			}
		}
		largest = max(largest, r.largestError())
		if r.unchecked != nil {
			note(fmt.Sprint("the checker did not finish: ", r.unchecked))
		}
		if r.reference != nil {
			r.noteWhatWasNotCompared(note)
		}
	}
	if len(s.Peers) == 0 {
		note("no other platform took part")
	}
	t := s.Tolerance
	how := "every bit is the same"
	if largest > 0 {
		how = fmt.Sprintf("the largest relative error is %.1g", largest)
	}
	return strings.Join(append([]string{fmt.Sprintf(
		"all %d runs agree within a relative tolerance of %g for float, %g for double and %g for half; %s",
		runs, t.Float, t.Double, t.Half, how)}, notes...), "\n")
}
