package capture

// This file is how "trefoil capture" tells the ICD, in another process, which launches to save, and
// learns what became of that. They share a temporary folder, so that a program which starts others,
// or crashes, is served as well.

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/runtime"
)

const (
	orderVariable = "TREFOIL_CAPTURE_ORDER"
	orderFile     = "order.json"
	logFile       = "log"
)

// Order says which launches to save.
type Order struct {
	Folder   string
	Kernels  []string // patterns of path.Match; none stands for all
	Launches []Span   // of each kernel
	Limit    int      // of files
}

// Span is the ordinals from First to Last. A kernel's first launch is 1.
type Span struct{ First, Last int }

// ParseSpan reads "3", "3-5", "3-" or "all".
func ParseSpan(text string) (Span, error) {
	if text == "all" {
		return Span{1, math.MaxInt}, nil
	}
	from, to, isRange := strings.Cut(text, "-")
	first, err := strconv.Atoi(from)
	s := Span{first, first}
	if isRange && to == "" {
		s.Last = math.MaxInt
	} else if isRange && err == nil {
		s.Last, err = strconv.Atoi(to)
	}
	if err != nil || s.First < 1 || s.Last < s.First {
		return s, fmt.Errorf("'%s' is not a launch such as 1, 3-5, 3- or all; they count from 1", text)
	}
	return s, nil
}

// Outcome is what came of an order.
type Outcome struct {
	Launched []string // the kernels, in the order of their first launches
	Saved    []string // the names of the files
	Failed   int
	Limited  bool // more launches were chosen than the limit allows
}

// The words that start the lines of the log.
const (
	launched = "launched"
	saved    = "saved"
	failed   = "failed"
	limited  = "limited"
)

// Place calls run with the environment variable that makes a program on Trefoil's ICD follow the order.
func (o Order) Place(run func(variable string)) (outcome Outcome, err error) {
	if o.Folder, err = filepath.Abs(o.Folder); err != nil {
		return outcome, err
	}
	desk, err := os.MkdirTemp("", "trefoil-capture-")
	if err != nil {
		return outcome, err
	}
	defer os.RemoveAll(desk)
	text, _ := json.Marshal(o) // it has only numbers and strings
	if err := errors.Join(os.WriteFile(filepath.Join(desk, orderFile), text, 0o600), os.WriteFile(filepath.Join(desk, logFile), nil, 0o600)); err != nil {
		return outcome, err
	}
	run(orderVariable + "=" + desk)
	log, err := os.ReadFile(filepath.Join(desk, logFile))
	for line := range strings.Lines(string(log)) {
		switch word, name, _ := strings.Cut(strings.TrimSpace(line), " "); word {
		case launched:
			if !slices.Contains(outcome.Launched, name) {
				outcome.Launched = append(outcome.Launched, name)
			}
		case saved:
			outcome.Saved = append(outcome.Saved, name)
		case failed:
			outcome.Failed++
		case limited:
			outcome.Limited = true
		}
	}
	return outcome, err
}

// follower carries out an order in one process.
type follower struct {
	Order
	desk string

	mu       sync.Mutex
	launches map[string]int // by kernel
	claims   int            // no place below it is free
}

// FollowOrder returns the observer for the order that the environment names, or nil if there is none.
func FollowOrder() runtime.Observer {
	desk := os.Getenv(orderVariable)
	if desk == "" {
		return nil
	}
	f := &follower{desk: desk, launches: map[string]int{}}
	text, err := os.ReadFile(filepath.Join(desk, orderFile))
	if err == nil {
		err = json.Unmarshal(text, &f.Order)
	}
	if err != nil {
		device.Warn("nothing will be captured: %v", err)
		return nil
	}
	return f.observe
}

func (f *follower) log(word, name string) {
	file, err := os.OpenFile(filepath.Join(f.desk, logFile), os.O_WRONLY|os.O_APPEND, 0)
	if err == nil { // otherwise the command has ended, and nobody would read it
		fmt.Fprintln(file, word, name)
		_ = file.Close()
	}
}

// claim reports whether this process is the first to ask for a name.
func (f *follower) claim(name string) bool {
	return !errors.Is(os.Mkdir(filepath.Join(f.desk, name), 0o700), fs.ErrExist)
}

func (f *follower) chooses(kernel string, ordinal int) bool {
	return slices.ContainsFunc(f.Launches, func(s Span) bool { return s.First <= ordinal && ordinal <= s.Last }) &&
		(len(f.Kernels) == 0 || slices.ContainsFunc(f.Kernels, func(pattern string) bool {
			matched, _ := path.Match(pattern, kernel) // the command has checked the pattern
			return matched
		}))
}

// withinLimit takes one of the places that the limit allows.
func (f *follower) withinLimit(kernel string) bool {
	for f.claims < f.Limit {
		if f.claims++; f.claim(strconv.Itoa(f.claims)) {
			return true
		}
	}
	if f.claims == f.Limit {
		f.claims++
		f.log(limited, kernel)
	}
	return false
}

func (f *follower) observe(kernel string) func(*runtime.Snapshot) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.launches[kernel]++
	ordinal := f.launches[kernel]
	if ordinal == 1 {
		f.log(launched, kernel)
	}
	if !f.chooses(kernel, ordinal) || !f.withinLimit(kernel) {
		return nil
	}
	name := FileName(kernel, ordinal)
	for n := 2; !f.claim(strings.ToLower(name)); n++ { // another process has launched its like
		name = fmt.Sprintf("%s.%d.zip", strings.TrimSuffix(FileName(kernel, ordinal), ".zip"), n)
	}
	return func(s *runtime.Snapshot) {
		file := filepath.Join(f.Folder, name)
		err := runtime.Guard(func() error {
			l, err := Record(s)
			if err != nil {
				return err
			}
			return l.Save(file)
		})
		if err != nil {
			device.Warn("cannot capture launch %d of kernel '%s': %v", ordinal, kernel, err)
			f.log(failed, kernel)
			return
		}
		f.log(saved, name)
	}
}

// FileName is what the capture of a kernel's launch is called.
func FileName(kernel string, ordinal int) string {
	return fmt.Sprintf("%s-%d.zip", safeName(kernel), ordinal)
}
