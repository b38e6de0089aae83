// Package progress keeps a line on a terminal that says what a long command is doing. Other output
// goes through it, so that the two never share a line.
package progress

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"
)

const (
	delay    = time.Second // quicker work shows nothing
	interval = 200 * time.Millisecond
	erase    = "\r\x1b[K"
)

// Line is the last line of a terminal. Without a terminal it shows nothing.
type Line struct {
	terminal io.Writer

	mu      sync.Mutex
	text    string
	shown   bool
	midLine bool // other output has not ended its line
}

// On returns the line of a file, which need not be a terminal.
func On(file *os.File) *Line {
	if info, err := file.Stat(); err != nil || info.Mode()&os.ModeCharDevice == 0 || os.Getenv("TERM") == "dumb" {
		return &Line{}
	}
	return &Line{terminal: file}
}

// Start shows the line, with the time that has passed, until stop is called.
func (l *Line) Start(text string) (stop func()) {
	if l.terminal == nil {
		return func() {}
	}
	l.Set("%s", text)
	began, ended := time.Now(), make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for wait := delay; ; wait = interval {
			select {
			case <-ended:
				return
			case <-time.After(wait):
				l.draw(time.Since(began))
			}
		}
	})
	return func() {
		close(ended)
		drawing.Wait()
		l.mu.Lock()
		defer l.mu.Unlock()
		l.clear()
	}
}

// Set changes what the line says.
func (l *Line) Set(format string, args ...any) {
	if l.terminal != nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.text = fmt.Sprintf(format, args...)
	}
}

func (l *Line) draw(elapsed time.Duration) {
	const width = 66 // a line that wrapped could not be erased
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.midLine {
		fmt.Fprintf(l.terminal, "%s%.*s (%v)", erase, width, l.text, elapsed.Truncate(time.Second))
		l.shown = true
	}
}

func (l *Line) clear() {
	if l.shown {
		fmt.Fprint(l.terminal, erase)
		l.shown = false
	}
}

// Above returns a writer to w whose output appears above the line.
func (l *Line) Above(w io.Writer) io.Writer {
	if l.terminal == nil {
		return w
	}
	return above{l, w}
}

type above struct {
	line *Line
	w    io.Writer
}

func (a above) Write(p []byte) (int, error) {
	a.line.mu.Lock()
	defer a.line.mu.Unlock()
	if len(p) > 0 {
		a.line.clear()
		a.line.midLine = p[len(p)-1] != '\n'
	}
	return a.w.Write(p)
}
