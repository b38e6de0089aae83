package clhost

// This file calls a platform as an ICD loader does: through the table that each handle starts with.

import (
	"fmt"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/hostmem"
)

// handle is any of OpenCL's.
type handle uintptr

// callC takes integers, bools, pointers, slices, nil, and strings, which it ends with a zero.
func callC(function uintptr, args ...any) uintptr {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	words := make([]uintptr, len(args))
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			arg = append([]byte(text), 0)
		}
		switch v := reflect.ValueOf(arg); {
		case arg == nil:
		case v.CanInt():
			words[i] = uintptr(v.Int())
		case v.CanUint():
			words[i] = uintptr(v.Uint())
		case v.Kind() == reflect.Bool:
			if v.Bool() {
				words[i] = cl.True
			}
		default:
			pinner.Pin(v.UnsafePointer())
			words[i] = uintptr(v.UnsafePointer())
		}
	}
	return callNative(function, words...)
}

func wordAt(address uintptr) uintptr { return *(*uintptr)(hostmem.Pointer(uint64(address))) }

var dispatchOrder = sync.OnceValue(func() []string { return strings.Fields(cl.DispatchOrder) })

// platform is a cl_platform_id. Its table may end with the calls of its version of OpenCL.
type platform handle

func (p platform) invoke(name string, args ...any) (uintptr, error) {
	slot := uintptr(slices.Index(dispatchOrder(), name))
	function := wordAt(wordAt(uintptr(p)) + slot*unsafe.Sizeof(slot))
	if function == 0 {
		return 0, &Refusal{Reason: "it has no " + name}
	}
	return callC(function, args...), nil
}

func checkCode(name string, code cl.Code) error {
	if code == cl.Success {
		return nil
	}
	return &Refusal{Code: code, Reason: fmt.Sprintf("%s gave %v", name, code)}
}

// call is for a function that returns its code.
func (p platform) call(name string, args ...any) error {
	code, err := p.invoke(name, args...)
	if err != nil {
		return err
	}
	return checkCode(name, cl.Code(code))
}

// create is for a function that returns a handle, and its code through one more argument.
func (p platform) create(name string, args ...any) (handle, error) {
	code := new(cl.Code)
	made, err := p.invoke(name, append(args, code)...)
	if err != nil {
		return 0, err
	}
	return handle(made), checkCode(name, *code)
}

// text returns the answer to a query, or nothing if there is none.
func (p platform) text(name string, args ...any) string {
	size := new(uint64)
	if p.call(name, append(slices.Clone(args), 0, nil, size)...) != nil {
		return ""
	}
	answer := make([]byte, *size+1)
	if p.call(name, append(args, *size, answer, nil)...) != nil {
		return ""
	}
	text, _, _ := strings.Cut(string(answer), "\x00")
	return strings.TrimSpace(text)
}

// list calls a function that fills a list of handles.
func list(fill func(room uint32, handles []handle, count *uint32) cl.Code) []handle {
	const most = 64
	handles, count := make([]handle, most), new(uint32)
	if fill(most, handles, count) != cl.Success {
		return nil
	}
	return handles[:min(*count, most)]
}

// openDevice is a Device in the process that has loaded it.
type openDevice struct {
	Device
	platform
	id             handle
	context, queue handle
}

// platformLister returns a driver's or a loader's clGetPlatformIDs.
func platformLister(library string) (uintptr, error) {
	if strings.HasPrefix(filepath.Base(library), "libOpenCL.") {
		return findSymbol(library, "clGetPlatformIDs")
	}
	lookUp, err := findSymbol(library, "clGetExtensionFunctionAddress")
	if err != nil {
		return 0, err
	}
	if function := callC(lookUp, "clIcdGetPlatformIDsKHR"); function != 0 {
		return function, nil
	}
	return 0, &Refusal{Reason: "it is not an installable client driver"}
}

func openLibrary(library string) ([]*openDevice, error) {
	getPlatforms, err := platformLister(library)
	if err != nil {
		return nil, err
	}
	var devices []*openDevice
	for _, id := range list(func(room uint32, out []handle, count *uint32) cl.Code {
		return cl.Code(callC(getPlatforms, room, out, count))
	}) {
		p := platform(id)
		for _, id := range list(func(room uint32, out []handle, count *uint32) cl.Code {
			code, _ := p.invoke("clGetDeviceIDs", p, uint64(cl.DeviceTypeAll), room, out, count) // if it is missing, count stays 0
			return cl.Code(code)
		}) {
			d := &openDevice{Device: Device{Library: library, Index: len(devices)}, platform: p, id: id}
			d.describe()
			devices = append(devices, d)
		}
	}
	return devices, nil
}

func (d *openDevice) describe() {
	info := func(param uint32) string { return d.text("clGetDeviceInfo", d.id, param) }
	d.Platform = d.text("clGetPlatformInfo", d.platform, cl.PlatformName)
	d.Name, d.Driver = info(cl.DeviceName), info(cl.DriverVersion)
	var major, minor int
	_, _ = fmt.Sscanf(info(cl.DeviceVersion), "OpenCL %d.%d", &major, &minor) // zeros ask the least of it
	d.Version = 100*major + 10*minor
	d.TakesIL = d.Version >= 210 && strings.Contains(info(cl.DeviceILVersion), "SPIR-V")
}

// start makes the context and the queue, which serve all launches.
func (d *openDevice) start() (err error) {
	if d.queue != 0 {
		return nil
	}
	properties := []uintptr{cl.ContextPlatform, uintptr(d.platform), 0}
	if d.context, err = d.create("clCreateContext", properties, 1, []handle{d.id}, nil, nil); err != nil {
		return err
	}
	d.queue, err = d.create("clCreateCommandQueue", d.context, d.id, 0)
	return err
}
