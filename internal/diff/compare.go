package diff

// This file compares the memory that two runs left, by the types of the kernel's parameters and of the
// program's variables.

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/array"
	"github.com/trefoil-cl/trefoil/internal/bind"
	"github.com/trefoil-cl/trefoil/internal/capture"
	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// difference is how one buffer, image or variable differs, or the printed text.
type difference struct {
	array.Difference
	name  string
	shape []int  // nil for a variable that is no array
	text  string // in place of the elements
}

// comparison has all that is not the same.
type comparison []difference

func (r *round) compare(want, got *results) comparison {
	return slices.Concat(r.compareMemory(want.Contents, got.Contents), r.compareVariables(want.Variables, got.Variables),
		r.comparePrinted(want.Printed, got.Printed))
}

func (r *round) compareMemory(want, got capture.Contents) (c comparison) {
	for i := range r.launch.Args {
		arg, param := &r.launch.Args[i], &r.kernel.Params[i]
		if !arg.HasMemory() {
			continue
		}
		a, err := bind.View(param, arg, want)
		if err != nil {
			continue // no run has taken such an argument
		}
		tolerance := r.Tolerance
		if arg.Image != nil && isFraction(arg.Image.ChannelType) {
			tolerance.Steps = 1 // OpenCL does not fix the rounding
		}
		b := &array.Array{Type: a.Type, Data: got.Of(arg)[:len(a.Data)]}
		if d := a.Compare(b, tolerance); d.Error > 0 {
			c = append(c, difference{Difference: d, name: param.Name, shape: a.Shape})
		}
	}
	for block := range want {
		if bytes.Equal(want[block], got[block]) {
			continue
		}
		if d := r.untyped(block, want).Compare(r.untyped(block, got), r.Tolerance); d.Error > 0 {
			c = append(c, difference{Difference: d, name: fmt.Sprint("memory", block), shape: []int{len(want[block])}})
		}
	}
	return c
}

// compareVariables leaves out any that a run did not show: other platforms show none.
func (r *round) compareVariables(want, got map[string][]byte) (c comparison) {
	for _, g := range r.variables {
		element, shape := g.Decl, []int(nil)
		if element.Kind == ir.DeclArray {
			element, shape = element.Elem, []int{int(element.Count)}
		}
		t, err := array.TypeOf(element)
		if err != nil || len(want[g.Name]) != int(g.Size) || len(got[g.Name]) != int(g.Size) {
			continue
		}
		a, b := &array.Array{Type: t, Data: want[g.Name]}, &array.Array{Type: t, Data: got[g.Name]}
		if d := a.Compare(b, r.Tolerance); d.Error > 0 {
			c = append(c, difference{Difference: d, name: "variable " + g.Name, shape: shape})
		}
	}
	return c
}

// untyped returns the bytes of a block, but for those that arguments give a type. Such are shared
// virtual memory that is reached through pointers, and the end of a buffer after its last element.
func (r *round) untyped(block int, contents capture.Contents) *array.Array {
	data := bytes.Clone(contents[block])
	for i := range r.launch.Args {
		arg := &r.launch.Args[i]
		if !arg.HasMemory() || arg.Memory != block {
			continue
		}
		size := arg.Size
		if view, err := bind.View(&r.kernel.Params[i], arg, contents); err == nil && arg.Image == nil {
			size = uint64(len(view.Data))
		}
		clear(data[arg.Offset:][:size])
	}
	return &array.Array{Type: array.Vector(array.Uint8, 1), Data: data}
}

func isFraction(channelType uint32) bool {
	return slices.Contains([]uint32{cl.UnormInt8, cl.UnormInt16, cl.SnormInt8, cl.SnormInt16}, channelType)
}

// first returns the first that is beyond the tolerance, or nil.
func (c comparison) first() *difference {
	if i := slices.IndexFunc(c, func(d difference) bool { return d.Count > 0 }); i >= 0 {
		return &c[i]
	}
	return nil
}

func (c comparison) agrees() bool { return c.first() == nil }

func (c comparison) largestError() (largest float64) {
	for _, d := range c {
		largest = max(largest, d.Error)
	}
	return largest
}

// accountsFor reports whether another's differences are in the same places as c's, and no more
// than a factor larger or more numerous.
func (c comparison) accountsFor(other comparison, factor float64) bool {
	return !slices.ContainsFunc(other, func(o difference) bool {
		return o.Count > 0 && !slices.ContainsFunc(c, func(d difference) bool {
			return d.name == o.name && d.Count > 0 && float64(o.Count) <= factor*float64(d.Count) && o.Error <= factor*d.Error
		})
	})
}

func (d *difference) String() string {
	switch {
	case d.text != "":
		return d.text
	case d.shape == nil:
		return fmt.Sprintf("%s%s is %s, not %s", d.name, d.Member, d.Got, d.Want)
	}
	place, elements := fmt.Sprint(d.Index), d.shape[0]
	if len(d.shape) > 1 { // an image, by its coordinates
		place = fmt.Sprint(d.Index % elements)
		for _, n := range d.shape[1:] {
			place += fmt.Sprint(", ", d.Index/elements%n)
			elements *= n
		}
	}
	return fmt.Sprintf("%s[%s]%s is %s, not %s (%d of %s wrong)", d.name, place, d.Member, d.Got, d.Want, d.Count, diag.Count(elements, "element"))
}
