package check

// This file carries findings from a checked program, and from any that it starts, to the command that ran it.

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
)

// The environment variables of a checked program.
const (
	// Switch turns checking on, unless it is empty or 0.
	Switch = "TREFOIL_CHECK"
	// LogVariable names the file that findings are added to, as lines of JSON. It is between the command
	// and the library.
	LogVariable = "TREFOIL_CHECK_LOG"
)

// Reporter shows the first finding of each fault, and logs them all.
type Reporter struct {
	mu    sync.Mutex
	tally Tally
	text  io.Writer
	log   io.Writer // or nil
}

// ReporterFromEnvironment returns nil unless checking is on.
func ReporterFromEnvironment() *Reporter {
	if value := os.Getenv(Switch); value == "" || value == "0" {
		return nil
	}
	r := &Reporter{text: os.Stderr}
	if path := os.Getenv(LogVariable); path != "" {
		log, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			fmt.Fprintln(os.Stderr, "trefoil: findings will not be counted:", err)
			return r
		}
		r.log = log
		_, _ = log.WriteString("{}\n") // tells that the library was loaded
	}
	return r
}

// Report may be called from any goroutine.
func (r *Reporter) Report(findings []Finding) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, f := range findings {
		if r.tally.Add(f) != nil {
			_, _ = io.WriteString(r.text, f.String()) // there is nowhere else to tell
		} else {
			f = Finding{Identity: f.Identity, Count: f.Count}
		}
		if r.log != nil {
			_ = json.NewEncoder(r.log).Encode(f) // one write, so processes do not mix their lines
		}
	}
}

// ReadLog returns the findings in a log. With an error, they are those before the damage.
func ReadLog(log io.Reader) ([]Finding, error) {
	var tally Tally
	for decoder := json.NewDecoder(log); ; {
		var f Finding
		if err := decoder.Decode(&f); errors.Is(err, io.EOF) {
			return tally.Take(), nil
		} else if err != nil {
			return tally.Take(), err
		}
		if f.Count > 0 {
			tally.Add(f)
		}
	}
}

// FailedCall returns the finding for a call of the OpenCL API that failed with a code.
func FailedCall(function, code, reason string) Finding {
	return Finding{Kind: APICall, Place: Place{Function: function, Message: code + ": " + reason}, Count: 1, Identity: identity(function, code, withoutNumbers(reason))}
}
