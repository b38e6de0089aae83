// Package doctor explains why a program finds no OpenCL platform, or not the one it should. It follows
// the chain from the loader through the .icd files to each driver, and loads those in child processes.
package doctor

import (
	"fmt"
	"io"
	"strings"
	"time"
)

// Doctor writes a report.
type Doctor struct {
	Out io.Writer
	// Limit is the time that a driver has to load, to build and to run.
	Limit time.Duration
	// Doing is told of each step that may be slow.
	Doing func(format string, args ...any)

	problems int
}

// Section starts a part of the report.
func (d *Doctor) Section(title string) { fmt.Fprintf(d.Out, "\n%s\n", title) }

func (d *Doctor) line(mark, format string, args ...any) {
	const indent = "\n           "
	fmt.Fprintf(d.Out, "  %-8s %s\n", mark, strings.ReplaceAll(strings.TrimSpace(fmt.Sprintf(format, args...)), "\n", indent))
}

// Fine reports something that works.
func (d *Doctor) Fine(format string, args ...any) { d.line("ok", format, args...) }

// Note reports something that may or may not be meant.
func (d *Doctor) Note(format string, args ...any) { d.line("note", format, args...) }

// Problem reports something that does not work. Any further lines give the cure.
func (d *Doctor) Problem(format string, args ...any) {
	d.problems++
	d.line("PROBLEM", format, args...)
}

// Problems counts those reported.
func (d *Doctor) Problems() int { return d.problems }
