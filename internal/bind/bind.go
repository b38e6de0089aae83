// Package bind turns the name=value words of a command line into a kernel's arguments, and delivers
// the results. docs/command-line.md has the forms.
package bind

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/array"
	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/runtime"
)

// Request is what a command line says about a launch.
type Request struct {
	Values  []string // name=value
	Outputs []string // name=file, or a file alone
	Global  []int    // the size of what is generated without one
}

// Arguments are the arguments of a kernel.
type Arguments struct {
	kernel *runtime.Kernel
	queue  *runtime.Queue
	global []int
	limit  array.Limit
	list   []*argument
}

type argument struct {
	*ir.Param
	index   uint32
	value   string
	given   bool
	outputs []string

	// These are for a buffer or an image.
	initial *array.Array
	mem     *runtime.Mem
	region  [3]uint64 // of an image
	slack   []byte    // after a small buffer
}

func (a *argument) isLocal() bool {
	return a.Decl.Kind == ir.DeclPointer && a.Type.Space == ir.SpaceLocal
}

func (a *argument) isMemory() bool {
	return a.Decl.Kind == ir.DeclImage || a.Decl.Kind == ir.DeclPointer && !a.isLocal()
}

func (a *argument) isWritable() bool {
	if a.Decl.Kind == ir.DeclImage {
		return a.Access == ir.AccessWrite || a.Access == ir.AccessReadWrite
	}
	return a.isMemory() && a.Type.Space != ir.SpaceConstant && !a.Const
}

// Set sets all of a kernel's arguments. An error names every one that is wrong or missing.
func Set(kernel *runtime.Kernel, queue *runtime.Queue, limit array.Limit, request Request) (*Arguments, error) {
	args := &Arguments{kernel: kernel, queue: queue, global: request.Global, limit: limit}
	params := kernel.Function().Params
	for i := range params {
		args.list = append(args.list, &argument{Param: &params[i], index: uint32(i)})
	}
	var errs []error
	for _, word := range request.Values {
		errs = append(errs, args.assign(word))
	}
	for _, word := range request.Outputs {
		errs = append(errs, args.addOutput(word))
	}
	for _, a := range args.list {
		if !a.given && (a.outputs == nil || !a.isWritable()) {
			errs = append(errs, fmt.Errorf("%s has no value; %s", a.Name, a.hint()))
		} else if err := args.set(a); err != nil {
			errs = append(errs, fmt.Errorf("%s=%s: %w", a.Name, abbreviate(a.value), err))
		} else {
			errs = append(errs, a.checkOutputs())
		}
	}
	return args, errors.Join(errs...)
}

func abbreviate(value string) string {
	if len(value) > 200 {
		return value[:40] + "..."
	}
	return value
}

func (args *Arguments) find(name string) (*argument, error) {
	var names []string
	for _, a := range args.list {
		if a.Name == name {
			return a, nil
		}
		names = append(names, a.Name)
	}
	if near := diag.Closest(name, slices.Values(names)); near != "" {
		return nil, fmt.Errorf("there is no parameter '%s'; did you mean '%s'?", name, near)
	}
	return nil, fmt.Errorf("there is no parameter '%s'", name)
}

func (args *Arguments) assign(word string) error {
	name, value, ok := strings.Cut(word, "=")
	if !ok {
		return fmt.Errorf("'%s' is not of the form name=value", abbreviate(word))
	}
	a, err := args.find(name)
	if err != nil {
		return err
	}
	if a.given {
		return fmt.Errorf("%s has two values", name)
	}
	a.value, a.given = value, true
	return nil
}

func (a *argument) hint() string {
	switch {
	case a.Decl.Kind == ir.DeclSampler:
		return fmt.Sprintf("give its modes, as in %s=linear,clamp-to-edge", a.Name)
	case a.isLocal():
		return fmt.Sprintf("give its number of elements, as in %s=256", a.Name)
	case a.isWritable():
		return fmt.Sprintf("give %s=zeros, a list or a file, or save it with -o %[1]s=FILE", a.Name)
	case a.isMemory():
		return fmt.Sprintf("give a list, a generator or a file, as in %s=1,2,3, %[1]s=random or %[1]s=data.npy", a.Name)
	}
	if t, err := array.TypeOf(a.Decl); err == nil && t.Numbers() > 1 {
		return fmt.Sprintf("give its %d numbers, as in %s=1,2,...", t.Numbers(), a.Name)
	}
	return fmt.Sprintf("give a number, as in %s=1", a.Name)
}

func (args *Arguments) set(a *argument) error {
	if !a.given {
		a.value = "zeros"
	}
	switch {
	case a.Decl.Kind == ir.DeclImage:
		return args.setImage(a)
	case a.Decl.Kind == ir.DeclSampler:
		return args.setSampler(a)
	case a.isLocal():
		count, err := strconv.ParseUint(a.value, 10, 32)
		if err != nil || count == 0 {
			return errors.New("local memory takes its number of elements")
		}
		return args.kernel.SetLocal(a.index, count*uint64(max(a.Decl.Elem.Size, 1)))
	case a.Decl.Kind == ir.DeclPointer:
		return args.setBuffer(a)
	}
	t, err := array.TypeOf(a.Decl)
	if err != nil {
		return err
	}
	value, err := args.readValue(t, a.value)
	if err != nil {
		return err
	}
	return args.kernel.SetValue(a.index, value.Data)
}

func (args *Arguments) setBuffer(a *argument) error {
	if a.value == "null" {
		return args.kernel.SetMem(a.index, nil)
	}
	t, err := array.TypeOf(a.Decl.Elem)
	if err != nil {
		return err
	}
	if a.initial, err = args.readArray(a, t, t); err != nil {
		return err
	}
	if a.mem, err = a.newBuffer(args.kernel.Context()); err != nil {
		return err
	}
	return args.kernel.SetMem(a.index, a.mem)
}

// Reset gives each buffer and image that the kernel may write its first contents again.
func (args *Arguments) Reset() error {
	for _, a := range args.list {
		if a.mem == nil || !a.isWritable() {
			continue
		}
		if err := args.transfer(a, a.initial.Data, args.queue.WriteBuffer, args.queue.WriteImage); err != nil {
			return err
		}
	}
	return nil
}

// result returns the present contents of a buffer or image, and whether they have changed.
func (args *Arguments) result(a *argument) (result *array.Array, changed bool, err error) {
	result = &array.Array{Type: a.initial.Type, Shape: a.initial.Shape, Data: make([]byte, len(a.initial.Data))}
	err = args.transfer(a, result.Data, args.queue.ReadBuffer, args.queue.ReadImage)
	return result, !bytes.Equal(result.Data, a.initial.Data), err
}

type (
	bufferTransfer = func(*runtime.Mem, uint64, []byte, runtime.When) (*runtime.Event, error)
	imageTransfer  = func(*runtime.Mem, [3]uint64, [3]uint64, uint64, uint64, []byte, runtime.When) (*runtime.Event, error)
)

func (args *Arguments) transfer(a *argument, host []byte, buffer bufferTransfer, image imageTransfer) (err error) {
	var event *runtime.Event
	if a.Decl.Kind == ir.DeclImage {
		event, err = image(a.mem, [3]uint64{}, a.region, 0, 0, host, runtime.When{Block: true})
	} else {
		event, err = buffer(a.mem, 0, host, runtime.When{Block: true})
	}
	if err != nil {
		return err
	}
	return event.Release()
}

// Signature returns a kernel's declaration.
func Signature(kernel *ir.Func) string {
	params := make([]string, len(kernel.Params))
	for i, p := range kernel.Params {
		text := p.TypeName + " " + p.Name
		switch p.Decl.Kind {
		case ir.DeclImage:
			text = [...]string{"", "read_only ", "write_only ", "read_write "}[p.Access] + text
		case ir.DeclPointer:
			text = strings.TrimSuffix(p.TypeName, "*") + " *" + p.Name
			if p.Const && p.Type.Space != ir.SpaceConstant {
				text = "const " + text
			}
			text = p.Type.Space.String() + " " + text
		}
		params[i] = text
	}
	return "kernel void " + kernel.Name + "(" + strings.Join(params, ", ") + ")"
}
