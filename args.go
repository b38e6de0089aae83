package trefoil

// This file checks a call's arguments against the kernel's parameters, and sets them.

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"reflect"
	"sync/atomic"
	"unsafe"

	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/gotype"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/load"
	"github.com/trefoil-cl/trefoil/internal/runtime"
)

// Local is the argument for a pointer to local memory: the number of elements that each work-group gets.
// For a pointer to void, it counts bytes.
type Local int

type kernel struct {
	runtime  *runtime.Kernel
	function *ir.Func
	rules    gotype.Rules
	accepted []atomic.Value // for each parameter, the reflect.Type that last passed its check
}

func newKernel(k *runtime.Kernel, rules gotype.Rules) *kernel {
	return &kernel{k, k.Function(), rules, make([]atomic.Value, len(k.Function().Params))}
}

// check takes the type of a value or, for a pointer, of its elements.
func (k *kernel) check(index int, t reflect.Type) (err error) {
	if k.accepted[index].Load() == t {
		return nil
	}
	if decl := k.function.Params[index].Decl; decl.Kind == ir.DeclPointer {
		err = k.rules.Elements(decl.Elem, t)
	} else {
		err = k.rules.Value(decl, t)
	}
	if err == nil {
		k.accepted[index].Store(t)
	}
	return err
}

func (k *kernel) argError(index int, err error) error {
	p := &k.function.Params[index]
	return fmt.Errorf("kernel %s: argument %d (%s %s): %w", k.function.Name, index+1, p.TypeName, p.Name, err)
}

func (c *call) setArgs(args []any) error {
	f := c.kernel.function
	if len(args) != len(f.Params) {
		return fmt.Errorf("trefoil: %s for %s", diag.Count(len(args), "argument"), load.Signature(f))
	}
	for i, arg := range args {
		if err := c.setArg(i, &f.Params[i], arg); errors.Is(err, ErrClosed) {
			return fmt.Errorf("trefoil: %w", c.kernel.argError(i, err))
		} else if err != nil {
			return publicError(c.kernel.argError(i, err))
		}
	}
	return nil
}

func (c *call) setArg(index int, p *ir.Param, arg any) error {
	switch {
	case p.Decl.Kind == ir.DeclImage:
		return c.setImage(index, p, arg)
	case p.Decl.Kind == ir.DeclSampler:
		return c.setSampler(index, arg)
	case p.Decl.Kind != ir.DeclPointer:
		return c.setValue(index, p.Decl, arg)
	case p.Type.Space == ir.SpaceLocal:
		return c.setLocal(index, p.Decl.Elem, arg)
	}
	return c.setPointer(index, p, arg)
}

func (c *call) setValue(index int, decl *ir.DeclType, arg any) error {
	var word [8]byte
	if bits, converted, err := convertConstant(decl, c.kernel.rules, arg); err != nil {
		return err
	} else if converted {
		binary.LittleEndian.PutUint64(word[:], bits)
		return c.bound.SetValue(uint32(index), word[:decl.Size])
	}
	v := reflect.ValueOf(arg)
	switch v.Kind() {
	case reflect.Invalid, reflect.Slice, reflect.Pointer:
		return fmt.Errorf("it is no pointer, so it takes %s, not %T", gotype.Write(decl), arg)
	}
	if v.Type() == reflect.TypeFor[Local]() {
		return errors.New("it is no pointer to local memory")
	}
	if err := c.kernel.check(index, v.Type()); err != nil {
		return err
	}
	value, copied := make([]byte, decl.Size), reflect.New(v.Type())
	copied.Elem().Set(v)
	copy(value, unsafe.Slice((*byte)(copied.UnsafePointer()), v.Type().Size()))
	return c.bound.SetValue(uint32(index), value)
}

// convertConstant converts the types that untyped constants take, int and float64, to a scalar.
func convertConstant(decl *ir.DeclType, rules gotype.Rules, arg any) (bits uint64, converted bool, err error) {
	n, isInt := arg.(int)
	x, isFloat := arg.(float64)
	switch {
	case decl.Count != 1:
	case decl.Kind == ir.DeclFloat && (isInt || isFloat):
		t := [...]ir.Type{2: ir.F16, 4: ir.F32, 8: ir.F64}[decl.Size]
		if bits = ir.FloatBits(t, x); isInt {
			bits = ir.Eval(ir.OpSToF, t, ir.I64, uint64(n), 0, 0)
		}
		if math.IsInf(ir.FloatValue(t, bits), 0) && !math.IsInf(x, 0) {
			return 0, false, fmt.Errorf("%v overflows %s", arg, decl.Name)
		}
		return bits, true, nil
	case isInt && (decl.Kind == ir.DeclSigned || decl.Kind == ir.DeclUnsigned):
		unused := 64 - 8*decl.Size
		fitsSigned, fitsUnsigned := int64(n)<<unused>>unused == int64(n), n >= 0 && uint64(n)<<unused>>unused == uint64(n)
		if fitsSigned && decl.Kind == ir.DeclSigned || fitsUnsigned && (decl.Kind == ir.DeclUnsigned || rules.Signless) {
			return uint64(n), true, nil
		}
		return 0, false, fmt.Errorf("%d overflows %s", n, decl.Name)
	}
	return 0, false, nil
}

func (c *call) setLocal(index int, elem *ir.DeclType, arg any) error {
	n, ok := arg.(Local)
	size, most := max(elem.Size, 1), c.program.device.info.LocalMemory
	switch {
	case !ok:
		return fmt.Errorf("it points to local memory, so it takes trefoil.Local(n), not %T", arg)
	case n < 0 || int64(n) > int64(most)/size:
		return fmt.Errorf("%d elements do not fit in the device's %d bytes of local memory", n, most)
	}
	return c.bound.SetLocal(uint32(index), uint64(int64(n)*size))
}

func (c *call) setPointer(index int, p *ir.Param, arg any) error {
	if b, ok := arg.(interface{ untyped() *buffer }); ok {
		return c.setBuffer(index, p, b.untyped())
	}
	if arg == nil {
		return c.bound.SetMem(uint32(index), nil)
	}
	data, elem := memoryOf(arg)
	if elem == nil {
		return fmt.Errorf("it takes a slice, a pointer or a *trefoil.Buffer, not %T", arg)
	}
	if err := c.checkMemory(index, p, elem, len(data)); err != nil {
		return err
	}
	if len(data) == 0 {
		return c.bound.SetMem(uint32(index), nil)
	}
	c.addSlice(slice{index: index, data: data, align: p.Decl.Elem.Align, written: !p.Const && p.Type.Space != ir.SpaceConstant})
	return nil
}

// memoryOf returns the bytes behind a slice or a pointer, and the type of its elements; or nil.
func memoryOf(arg any) (data []byte, elem reflect.Type) {
	v, count := reflect.ValueOf(arg), 0
	switch {
	case v.Kind() == reflect.Slice:
		count = v.Len()
	case v.Kind() != reflect.Pointer:
		return nil, nil
	case !v.IsNil():
		count = 1
	}
	elem = v.Type().Elem()
	return unsafe.Slice((*byte)(v.UnsafePointer()), count*int(elem.Size())), elem
}

func (c *call) checkMemory(index int, p *ir.Param, elem reflect.Type, size int) error {
	if err := c.kernel.check(index, elem); err != nil {
		return err
	}
	if to := p.Decl.Elem; to.Kind != ir.DeclVoid && to.Size > 0 && int64(size)%to.Size != 0 {
		return fmt.Errorf("%d of %v are not a whole number of %s", size/int(elem.Size()), elem, to.Name)
	}
	return nil
}

func (c *call) setBuffer(index int, p *ir.Param, b *buffer) error {
	switch {
	case b == nil:
		return c.bound.SetMem(uint32(index), nil)
	case !b.resource.acquire():
		return fmt.Errorf("buffer: %w", ErrClosed)
	}
	if c.buffers = append(c.buffers, b.resource); b.device != c.program.device {
		return errors.New("the buffer belongs to another Device")
	}
	if err := c.checkMemory(index, p, b.elem, b.length*int(b.elem.Size())); err != nil {
		return err
	}
	return c.bound.SetMem(uint32(index), b.memory)
}
