// Package bind turns the name=value words of a command line into a kernel's arguments, and delivers
// the results. docs/command-line.md has the forms.
package bind

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/array"
	"github.com/trefoil-cl/trefoil/internal/capture"
	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// Request is what a command line says about a launch's arguments.
type Request struct {
	Values  []string // name=value
	Outputs []string // name=file, or a file alone
}

// Arguments are the arguments of a kernel.
type Arguments struct {
	launch *capture.Launch
	kernel *ir.Func
	global []int // the size of what is generated without one
	limit  array.Limit
	list   []*argument
}

type argument struct {
	*ir.Param
	index   int
	arg     *capture.Arg
	value   string
	given   bool
	outputs []string
	initial *array.Array // of a buffer or an image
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

// Set gives a launch, which has its range, the arguments of a kernel. One that was captured keeps
// those that the request leaves out. An error names every argument that is wrong or missing.
func Set(launch *capture.Launch, kernel *ir.Func, limit array.Limit, request Request) (*Arguments, error) {
	args := &Arguments{launch: launch, kernel: kernel, limit: limit}
	for _, n := range launch.Global {
		args.global = append(args.global, int(min(n, math.MaxInt)))
	}
	captured := len(launch.Args) > 0
	if !captured {
		launch.Args = make([]capture.Arg, len(kernel.Params))
	}
	for i := range kernel.Params {
		args.list = append(args.list, &argument{Param: &kernel.Params[i], index: i, arg: &launch.Args[i]})
	}
	var errs []error
	for _, word := range request.Values {
		errs = append(errs, args.assign(word))
	}
	for _, word := range request.Outputs {
		errs = append(errs, args.addOutput(word))
	}
	for _, a := range args.list {
		errs = append(errs, args.complete(a, captured))
		a.arg.Name = a.Name
	}
	return args, errors.Join(errs...)
}

func (args *Arguments) complete(a *argument, captured bool) error {
	switch {
	case !a.given && captured:
		if err := args.adopt(a); err != nil {
			return fmt.Errorf("%s: %w", a.Name, err)
		}
	case !a.given && (a.outputs == nil || !a.isWritable()):
		return fmt.Errorf("%s has no value; %s", a.Name, a.hint())
	default:
		if err := args.set(a); err != nil {
			return fmt.Errorf("%s=%s: %w", a.Name, abbreviate(a.value), err)
		}
	}
	return a.checkOutputs()
}

// adopt gives a captured buffer or image its type and shape.
func (args *Arguments) adopt(a *argument) (err error) {
	if !a.arg.HasMemory() {
		return nil
	}
	if a.initial, err = View(a.Param, a.arg, args.launch.Contents()); err == nil && a.arg.Image == nil {
		a.initial, err = args.shaped(a.initial, nil)
	}
	return err
}

// View returns a buffer or an image as an array. A buffer ends with its last whole element.
func View(p *ir.Param, arg *capture.Arg, contents capture.Contents) (*array.Array, error) {
	data := contents.Of(arg)
	switch {
	case arg.Image != nil && p.Decl.Kind == ir.DeclImage:
		return imageView(arg.Image, data), nil
	case arg.Image != nil || p.Decl.Kind != ir.DeclPointer:
		return nil, fmt.Errorf("the launch has a value of the kind %s for it", arg.Kind)
	}
	t, err := array.TypeOf(p.Decl.Elem)
	if err != nil || t.Size() > len(data) { // the kernel casts the pointer, if it uses it
		t = array.Vector(array.Uint8, 1)
	}
	count := len(data) / t.Size()
	return &array.Array{Type: t, Shape: []int{count}, Data: data[:count*t.Size()]}, nil
}

func abbreviate(value string) string {
	if first, _, several := strings.Cut(value, "\n"); several {
		return strings.TrimSpace(first[:min(len(first), 40)]) + "..."
	}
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
		return a.setSampler()
	case a.isLocal():
		count, err := strconv.ParseUint(a.value, 10, 32)
		if err != nil || count == 0 {
			return errors.New("local memory takes its number of elements")
		}
		*a.arg = capture.Arg{Kind: capture.KindLocal, Size: count * uint64(max(a.Decl.Elem.Size, 1))}
		return nil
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
	*a.arg = capture.Arg{Kind: capture.KindValue, Value: value.Data}
	return nil
}

func (args *Arguments) setBuffer(a *argument) error {
	if a.value == "null" {
		*a.arg = capture.Arg{Kind: capture.KindNull}
		return nil
	}
	t, err := array.TypeOf(a.Decl.Elem)
	if err != nil {
		return err
	}
	if a.initial, err = args.readArray(a, t, t); err != nil {
		return err
	}
	*a.arg = args.launch.AddMemory(a.initial.Data)
	return nil
}
