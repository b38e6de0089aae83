package check

// This file is what the checker tells its users, and how repeats of a fault are counted.

import (
	"fmt"
	"hash/fnv"
	"regexp"
	"strings"
	"sync"

	"github.com/trefoil-cl/trefoil/internal/diag"
)

// Kind is a kind of fault.
type Kind string

// The kinds.
const (
	OutOfBounds      Kind = "out-of-bounds"
	Race             Kind = "race"
	DivergentBarrier Kind = "divergent-barrier"
	AsyncCopy        Kind = "async-copy"
	Uninitialized    Kind = "uninitialized"
	Misaligned       Kind = "misaligned"
	APICall          Kind = "api"
)

// Place is where a work-item did something. A module without debug information has no lines.
type Place struct {
	File     string   `json:"file,omitempty"`
	Line     int      `json:"line,omitempty"`
	Column   int      `json:"column,omitempty"`
	Function string   `json:"function,omitempty"` // of the OpenCL API, or of a module without lines
	Source   string   `json:"source,omitempty"`   // the text of the line
	WorkItem []uint64 `json:"work_item,omitempty"`
	Message  string   `json:"message"`
}

// Finding is a fault as it first occurred, and how often it did.
type Finding struct {
	Kind Kind `json:"kind"`
	Place
	Other    *Place `json:"other,omitempty"` // the second access of a race, or the other barrier
	Kernel   string `json:"kernel,omitempty"`
	Variable string `json:"variable,omitempty"`
	Count    uint64 `json:"count"`
	// Identity is equal for the repeats of a fault, in any launch or process.
	Identity string `json:"id"`
}

func identity(parts ...any) string {
	hash := fnv.New64a()
	_, _ = fmt.Fprintln(hash, parts...) // a hash does not fail
	return fmt.Sprintf("%016x", hash.Sum64())
}

// withoutNumbers makes one fault of a call that fails in a loop.
func withoutNumbers(text string) string {
	return regexp.MustCompile(`\b\d\w*`).ReplaceAllString(text, "")
}

// Where gives the place as a compiler would.
func (p *Place) Where() string {
	switch {
	case p.Line > 0:
		return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
	case p.File != "":
		return p.File + ":" + p.Function
	}
	return p.Function
}

func (p *Place) write(text *strings.Builder, label string) {
	fmt.Fprintf(text, "%s: %s: %s\n", p.Where(), label, p.Message)
	if p.Source != "" {
		text.WriteString(diag.Excerpt(p.Source, p.Line, p.Column))
	}
}

func tuple[T int32 | uint64](numbers []T) string {
	if len(numbers) == 1 {
		return fmt.Sprint(numbers[0])
	}
	return "(" + strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", ", ") + ")"
}

// String is the report, in lines that all end in a newline.
func (f Finding) String() string {
	var text strings.Builder
	f.write(&text, "error: "+string(f.Kind))
	if f.Other != nil {
		f.Other.write(&text, "note")
	}
	if f.Kernel != "" {
		fmt.Fprintf(&text, "  in kernel '%s', work-item %s", f.Kernel, tuple(f.WorkItem))
		if f.Count > 1 {
			fmt.Fprintf(&text, "; %d times", f.Count)
		}
		text.WriteByte('\n')
	}
	return text.String()
}

// Tally keeps the first finding of each fault, and counts the rest. The zero Tally is empty, and safe
// for concurrent use.
type Tally struct {
	mu       sync.Mutex
	findings []Finding
	places   map[string]int
}

// Add returns those of the findings that are new.
func (t *Tally) Add(findings ...Finding) (added []Finding) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, f := range findings {
		if i, seen := t.places[f.Identity]; seen {
			t.findings[i].Count += f.Count
			continue
		}
		if t.places == nil {
			t.places = map[string]int{}
		}
		t.places[f.Identity] = len(t.findings)
		t.findings, added = append(t.findings, f), append(added, f)
	}
	return added
}

// Take returns the findings, and empties the tally.
func (t *Tally) Take() []Finding {
	t.mu.Lock()
	defer t.mu.Unlock()
	findings := t.findings
	t.findings, t.places = nil, nil
	return findings
}
