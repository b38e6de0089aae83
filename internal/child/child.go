// Package child does work in another process of the same executable, so that a crash or a hang in it
// is a result. One process serves many calls, and is started again after it is lost.
package child

import (
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"time"
)

const roleVariable = "TREFOIL_CHILD"

// Role is a kind of work. Requests and replies travel by encoding/gob.
type Role[Request, Reply any] struct {
	Name string
	// Handle does one request. It calls begin at each stage, with a word such as "building".
	Handle func(request *Request, begin func(stage string)) *Reply
}

// message is a new stage, or the reply.
type message[Reply any] struct {
	Stage string
	Reply Reply
}

// ServeIfChild returns at once, unless the process was started for the role: then it serves until
// its parent has gone. A program that makes Workers calls it first in main, or in TestMain.
func (r Role[Request, Reply]) ServeIfChild() {
	if os.Getenv(roleVariable) != r.Name {
		return
	}
	replies := os.Stdout
	if hasReplyPipe {
		replies = os.NewFile(3, "replies")
	}
	requests := make(chan *Request)
	go func() { // even while the work hangs
		for decoder := gob.NewDecoder(os.Stdin); ; {
			request := new(Request)
			if decoder.Decode(request) != nil {
				os.Exit(0)
			}
			requests <- request
		}
	}()
	encoder := gob.NewEncoder(replies)
	send := func(m message[Reply]) {
		if err := encoder.Encode(m); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	}
	runtime.LockOSThread() // C libraries keep state for each thread
	for request := range requests {
		send(message[Reply]{Reply: *r.Handle(request, func(stage string) { send(message[Reply]{Stage: stage}) })})
	}
}

// Replies have a pipe of their own where that can be, since a C library may print.
const hasReplyPipe = runtime.GOOS != "windows"

// Failure says that the process crashed, or was ended at its time limit.
type Failure struct {
	Stage  string
	Limit  time.Duration // if it ran out of time
	Status string        // otherwise, how it ended
	Output string        // the start of what it wrote to standard error
}

func (f *Failure) Error() string {
	if f.Limit != 0 {
		return fmt.Sprintf("still %s after %v", f.Stage, f.Limit)
	}
	cause := f.Status
	if first, _, _ := strings.Cut(strings.TrimSpace(f.Output), "\n"); first != "" {
		cause = first
	}
	return fmt.Sprintf("crashed while %s (%s)", f.Stage, cause)
}

// Worker calls a child, one call at a time. It starts none until the first.
type Worker[Request, Reply any] struct {
	Role Role[Request, Reply]

	process *process
}

type process struct {
	command *exec.Cmd
	encoder *gob.Encoder
	decoder *gob.Decoder
	output  head
	ended   chan struct{}
}

func start(role string) (*process, error) {
	if os.Getenv(roleVariable) == role {
		return nil, errors.New("the program does not call ServeIfChild for " + role)
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	replies, childsEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childsEnd.Close()
	c := exec.Command(self)
	p := &process{command: c, decoder: gob.NewDecoder(replies), ended: make(chan struct{})}
	c.Env, c.Stderr, c.WaitDelay = append(os.Environ(), roleVariable+"="+role), &p.output, 100*time.Millisecond
	if hasReplyPipe {
		c.ExtraFiles = []*os.File{childsEnd}
	} else {
		c.Stdout = childsEnd
	}
	requests, err := c.StdinPipe()
	if err == nil {
		err = c.Start()
	}
	if err != nil {
		return nil, errors.Join(err, replies.Close())
	}
	p.encoder = gob.NewEncoder(requests)
	go func() {
		_ = c.Wait() // ProcessState has the outcome
		_ = replies.Close()
		close(p.ended)
	}()
	return p, nil
}

// Call has the child do a request, with a time limit for each stage. The error is a *Failure, unless
// no child can be started.
func (w *Worker[Request, Reply]) Call(request *Request, limit time.Duration) (_ *Reply, err error) {
	if w.process == nil {
		if w.process, err = start(w.Role.Name); err != nil {
			return nil, fmt.Errorf("cannot start a child process: %w", err)
		}
	}
	p, failure := w.process, &Failure{Stage: "starting"}
	p.output.take()
	// However short the limit, a busy machine gets the time to start a process.
	const leastToStart = 30 * time.Second
	timer := time.AfterFunc(max(limit, leastToStart), p.kill)
	for err = p.encoder.Encode(request); err == nil; {
		var m message[Reply]
		if err = p.decoder.Decode(&m); err != nil || !timer.Stop() {
			break
		}
		if m.Stage == "" {
			return &m.Reply, nil
		}
		failure.Stage = m.Stage
		timer.Reset(limit)
	}
	if !timer.Stop() {
		failure.Limit = limit
	}
	w.Close()
	failure.Status, failure.Output = p.command.ProcessState.String(), p.output.take()
	return nil, failure
}

func (p *process) kill() { _ = p.command.Process.Kill() } // it may have ended already

// Close ends the child. A later call starts another.
func (w *Worker[Request, Reply]) Close() {
	if p := w.process; p != nil {
		p.kill()
		<-p.ended
		w.process = nil
	}
}

// head keeps the start of what is written.
type head struct {
	mu   sync.Mutex
	text []byte
}

func (h *head) Write(text []byte) (int, error) {
	const most = 4096
	h.mu.Lock()
	defer h.mu.Unlock()
	h.text = append(h.text, text[:min(len(text), most-len(h.text))]...)
	return len(text), nil
}

func (h *head) take() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	text := string(h.text)
	h.text = nil
	return text
}
