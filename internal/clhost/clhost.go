// Package clhost runs launches on the other OpenCL platforms that are installed, without cgo. A
// platform's library is only ever loaded in a child process, so its crash or hang is a result.
package clhost

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/trefoil-cl/trefoil/internal/capture"
	"github.com/trefoil-cl/trefoil/internal/child"
	"github.com/trefoil-cl/trefoil/internal/cl"
)

// Device is a device of another platform.
type Device struct {
	Library string
	Index   int // among the devices of all the library's platforms

	Platform, Name, Driver string
	Version                int // of OpenCL: 120, 300
	TakesIL                bool
}

// String names the platform and its driver's version, briefly.
func (d Device) String() string {
	platform := strings.NewReplacer("Portable Computing Language", "PoCL", "(R)", "", "(TM)", "").Replace(d.Platform)
	version, _, _ := strings.Cut(d.Driver, " ")
	if parts := strings.SplitN(version, ".", 4); len(parts) > 3 {
		version = strings.Join(parts[:3], ".")
	}
	version, _, _ = strings.Cut(version, "+")
	return strings.TrimSpace(platform + " " + version)
}

// request is for a library's devices or, with a Launch, for a run on one of them.
type request struct {
	Library string
	Device  int
	Launch  *capture.Launch // without its program
	Units   []unit
}

type reply struct {
	Devices []Device
	Result  Result
	Refusal *Refusal
}

// Result is what a launch left.
type Result struct {
	Contents     capture.Contents
	Printed      string
	SubGroupSize int // 0 if it is not known
}

// Refusal is an error that the platform gave, or the reason why it was not asked.
type Refusal struct {
	Stage  string
	Code   cl.Code
	Reason string
	Log    string // of a build that failed
}

// The stages of a run, in a Refusal and a child.Failure.
const (
	Loading   = "loading"
	Building  = "building"
	Preparing = "setting arguments"
	Running   = "running"
	// Finishing is only in a Refusal: the platform took the launch, and then failed at it.
	Finishing = "finishing"
)

func (r *Refusal) Error() string {
	for line := range strings.Lines(r.Log) {
		if strings.Contains(line, "error") {
			return strings.TrimSpace(line)
		}
	}
	first, _, _ := strings.Cut(strings.TrimSpace(r.Log), "\n")
	return cmp.Or(first, r.Reason)
}

func role() child.Role[request, reply] {
	return child.Role[request, reply]{Name: "clhost", Handle: new(server).handle}
}

// ServeIfChild must come first in the main, or TestMain, of a program that uses this package.
func ServeIfChild() { role().ServeIfChild() }

// Devices lists the devices of the Libraries, and what kept any library from answering. Trefoil's
// own is left out.
func Devices(limit time.Duration) (devices []Device, problems []error) {
	libraries, problems := Libraries()
	for _, library := range libraries {
		found, err := DevicesOf(library, limit)
		if err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", library, err))
			continue
		}
		for _, d := range found {
			if d.Platform != "Trefoil" {
				devices = append(devices, d)
			}
		}
	}
	return devices, problems
}

// DevicesOf lists the devices of one driver's library, or of all that a loader's finds.
func DevicesOf(library string, limit time.Duration) ([]Device, error) {
	c := NewClient(Device{Library: library})
	defer c.Close()
	r, err := c.call(&request{}, limit)
	if err != nil {
		return nil, err
	}
	return r.Devices, nil
}

// Client runs launches on one device, one at a time, in one child for as long as that lives.
type Client struct {
	device Device
	worker child.Worker[request, reply]
}

// NewClient starts nothing yet.
func NewClient(d Device) *Client {
	return &Client{d, child.Worker[request, reply]{Role: role()}}
}

// Device returns the client's device.
func (c *Client) Device() Device { return c.device }

// Close ends the child. The next run starts another.
func (c *Client) Close() { c.worker.Close() }

// Run builds and runs a launch, with a time limit for each stage. The platform's failing is a
// *Refusal or a *child.Failure.
func (c *Client) Run(l *capture.Launch, limit time.Duration) (*Result, error) {
	if reason := c.device.lacks(l); reason != "" {
		return nil, &Refusal{Stage: Loading, Reason: reason}
	}
	var folder includeFolder
	defer folder.remove()
	units, err := portableUnits(l, &folder)
	if err != nil {
		return nil, err
	}
	bare := *l
	bare.Program = capture.Program{Units: make([]capture.Unit, 1)}
	r, err := c.call(&request{Launch: &bare, Units: units}, limit)
	if refusal, ok := errors.AsType[*Refusal](err); ok && folder.root != "" {
		refusal.Log = strings.ReplaceAll(refusal.Log, folder.root+string(os.PathSeparator), "")
	}
	if err != nil {
		return nil, err
	}
	return &r.Result, nil
}

func (d *Device) lacks(l *capture.Launch) string {
	if l.Program.HasIL() && !d.TakesIL {
		return "it does not take SPIR-V"
	}
	for _, v := range l.Variables {
		if v.Address != 0 || strings.Contains(v.Name, ".") || len(l.Program.Units) > 1 || l.Program.HasIL() {
			return fmt.Sprintf("there is no way to give it the state of variable '%s'", v.Name)
		}
	}
	return ""
}

func (c *Client) call(r *request, limit time.Duration) (*reply, error) {
	r.Library, r.Device = c.device.Library, c.device.Index
	answer, err := c.worker.Call(r, limit)
	if err == nil && answer.Refusal != nil {
		return nil, answer.Refusal
	}
	return answer, err
}
