package runtime

// This file creates kernels and answers for them. args.go sets their arguments.

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// Kernel is a kernel function with its arguments.
type Kernel struct {
	counted
	program  *Program
	function *ir.Func // of its first version; all have the same parameters
	versions []version
	room     atomic.Pointer[launchRoom]
	output   io.Writer       // if not the context's
	cancel   context.Context // of a kernel from ForCall, or nil

	mu      sync.Mutex
	binding *binding
}

// version is a kernel as it was built for one device.
type version struct {
	device     *Device
	executable *executable
	function   *ir.Func
	loaded     device.Kernel
}

// NewKernel returns the kernel of that name.
func (p *Program) NewKernel(name string) (*Kernel, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	k := &Kernel{program: p}
	for _, b := range p.builds {
		if b.executable == nil {
			continue
		}
		f := b.executable.linked.Module.Func(name)
		if f == nil || f.Kernel == nil || !f.Defined() {
			continue
		}
		if k.function = cmp.Or(k.function, f); f != k.function && !slices.EqualFunc(f.Params, k.function.Params, sameParam) {
			return nil, Errorf(cl.InvalidKernelDefinition, "kernel %s was built with different parameters for different devices", name)
		}
		loaded, err := b.executable.loaded.Kernel(f)
		if err != nil {
			return nil, Errorf(cl.OutOfResources, "kernel %s: %v", name, err)
		}
		k.versions = append(k.versions, version{b.device, b.executable, f, loaded})
	}
	if k.function != nil {
		k.binding = newBinding(len(k.function.Params))
		return k.attach(), nil
	}
	switch names, err := p.kernelNames(); {
	case err != nil:
		return nil, err
	case len(names) == 0:
		return nil, Errorf(cl.InvalidKernelName, "there is no kernel %q; the program has none", name)
	default:
		return nil, Errorf(cl.InvalidKernelName, "there is no kernel %q; the program has %s", name, strings.Join(names, ", "))
	}
}

// sameParam reports whether one argument suits both.
func sameParam(a, b ir.Param) bool {
	aSize, _ := abi.ArgSize(&a)
	bSize, _ := abi.ArgSize(&b)
	return a.Type == b.Type && aSize == bSize && a.Access == b.Access && kindOf(&a) == kindOf(&b) &&
		(kindOf(&a) != imageArg || a.Decl.Name == b.Decl.Name)
}

// NewKernels returns one of each of the program's kernels.
func (p *Program) NewKernels() ([]*Kernel, error) {
	names, err := p.KernelNames()
	if err != nil {
		return nil, err
	}
	kernels := make([]*Kernel, len(names))
	for i, name := range names {
		if kernels[i], err = p.NewKernel(name); err != nil {
			for _, k := range kernels[:i] {
				_ = k.Release() // it has just been made
			}
			return nil, err
		}
	}
	return kernels, nil
}

// Clone returns a kernel with the same arguments, which can then be set apart.
func (k *Kernel) Clone() *Kernel {
	clone := &Kernel{program: k.program, function: k.function, versions: k.versions}
	clone.binding = k.snapshot()
	k.program.mu.Lock()
	defer k.program.mu.Unlock()
	return clone.attach()
}

// attach needs the program's lock.
func (k *Kernel) attach() *Kernel {
	k.init(k, k.program.context)
	k.program.kernels++
	k.program.hold()
	return k
}

func (k *Kernel) invalid() cl.Code { return cl.InvalidKernel }

func (k *Kernel) destroy() {
	k.program.mu.Lock()
	k.program.kernels--
	k.program.mu.Unlock()
	k.program.drop()
}

// Function returns the kernel's declaration, which the caller must not change.
func (k *Kernel) Function() *ir.Func { return k.function }

// on returns nil if the kernel was not built for the device.
func (k *Kernel) on(d *Device) *version {
	for i := range k.versions {
		if k.versions[i].device == d {
			return &k.versions[i]
		}
	}
	return nil
}

// Info answers a cl_kernel_info query.
func (k *Kernel) Info(param uint32) (any, error) {
	switch param {
	case cl.KernelFunctionName:
		return k.function.Name, nil
	case cl.KernelNumArgs:
		return uint32(len(k.function.Params)), nil
	case cl.KernelReferenceCount:
		return k.references(), nil
	case cl.KernelContext:
		return k.context, nil
	case cl.KernelProgram:
		return k.program, nil
	case cl.KernelAttributes:
		return k.function.Kernel.Attributes, nil
	}
	return nil, unknownQuery("a kernel", param)
}

// ArgInfo answers a cl_kernel_arg_info query.
func (k *Kernel) ArgInfo(index, param uint32) (any, error) {
	p, err := k.param(index)
	if err != nil {
		return nil, err
	}
	if param < cl.KernelArgAddressQualifier || param > cl.KernelArgName {
		return nil, unknownQuery("a kernel's argument", param)
	}
	if !k.versions[0].executable.argInfo {
		return nil, Errorf(cl.KernelArgInfoNotAvailable, "build the program with -cl-kernel-arg-info")
	}
	kind := kindOf(p)
	switch param {
	case cl.KernelArgName:
		return p.Name, nil
	case cl.KernelArgTypeName:
		return p.TypeName, nil
	case cl.KernelArgAddressQualifier:
		switch {
		case kind == localArg:
			return uint32(cl.KernelArgAddressLocal), nil
		case kind == pointerArg && p.Type.Space == ir.SpaceConstant:
			return uint32(cl.KernelArgAddressConstant), nil
		case kind == pointerArg || kind == imageArg:
			return uint32(cl.KernelArgAddressGlobal), nil
		}
		return uint32(cl.KernelArgAddressPrivate), nil
	case cl.KernelArgAccessQualifier:
		return [...]uint32{
			ir.AccessNone: cl.KernelArgAccessNone, ir.AccessRead: cl.KernelArgAccessReadOnly,
			ir.AccessWrite: cl.KernelArgAccessWriteOnly, ir.AccessReadWrite: cl.KernelArgAccessReadWrite,
		}[p.Access], nil
	default: // CL_KERNEL_ARG_TYPE_QUALIFIER
		qualifiers := bitsIf(p.Const || p.Type.Space == ir.SpaceConstant, cl.KernelArgTypeConst) |
			bitsIf(p.Volatile, cl.KernelArgTypeVolatile) | bitsIf(p.Restrict, cl.KernelArgTypeRestrict)
		return bitsIf(kind == pointerArg || kind == localArg, qualifiers), nil
	}
}

// chooseVersion lets nil stand for the kernel's only device.
func (k *Kernel) chooseVersion(d *Device) (*version, error) {
	if d == nil && len(k.versions) == 1 {
		return &k.versions[0], nil
	}
	if v := k.on(d); v != nil {
		return v, nil
	}
	return nil, Errorf(cl.InvalidDevice, "the device is not one that kernel %s was built for", k.function.Name)
}

// requiredSize is the kernel's reqd_work_group_size, or zeros.
func (v *version) requiredSize() [3]uint64 {
	size := v.function.Kernel.RequiredSize
	return [3]uint64{uint64(size[0]), uint64(size[1]), uint64(size[2])}
}

func (v *version) maxGroupSize() uint64 {
	most := uint64(v.device.Describe().MaxGroupSize)
	if required := volume(v.requiredSize()); required != 0 {
		return min(required, most)
	}
	if limited, ok := v.loaded.(device.Limited); ok {
		return uint64(limited.MaxGroupSize())
	}
	return most
}

func volume(size [3]uint64) uint64 { return mul(mul(size[0], size[1]), size[2]) }

// WorkGroupInfo answers a cl_kernel_work_group_info query. d may be nil if there is no choice.
func (k *Kernel) WorkGroupInfo(d *Device, param uint32) (any, error) {
	v, err := k.chooseVersion(d)
	if err != nil {
		return nil, err
	}
	switch param {
	case cl.KernelWorkGroupSize:
		return v.maxGroupSize(), nil
	case cl.KernelCompileWorkGroupSize:
		required := v.requiredSize()
		return required[:], nil
	case cl.KernelLocalMemSize:
		return add(uint64(v.loaded.Info().LocalMemory), k.snapshot().localMemory), nil
	case cl.KernelPrivateMemSize:
		return uint64(v.loaded.Info().PrivateMemory), nil
	case cl.KernelPreferredWorkGroupSizeMultiple:
		return uint64(v.loaded.Info().PreferredMultiple), nil
	case cl.KernelGlobalWorkSize:
		return nil, Errorf(cl.InvalidValue, "only a built-in kernel has a CL_KERNEL_GLOBAL_WORK_SIZE")
	}
	return nil, unknownQuery("a kernel's work-groups", param)
}

// SubGroupInfo answers a cl_kernel_sub_group_info query about input. CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT
// is answered in as many dimensions as asked for.
func (k *Kernel) SubGroupInfo(d *Device, param uint32, input []uint64, dimensions int) (any, error) {
	v, err := k.chooseVersion(d)
	if err != nil {
		return nil, err
	}
	size := uint64(v.device.Describe().SubGroupSize)
	subGroups := func(items uint64) uint64 { return add(items, size-1) / size }
	switch param {
	case cl.KernelMaxNumSubGroups:
		return subGroups(v.maxGroupSize()), nil
	case cl.KernelCompileNumSubGroups:
		return uint64(v.function.Kernel.SubGroups), nil
	case cl.KernelMaxSubGroupSizeForNDRange, cl.KernelSubGroupCountForNDRange:
		if len(input) == 0 || len(input) > maxDimensions {
			return nil, Errorf(cl.InvalidValue, "the input must be a local size of 1 to %d dimensions", maxDimensions)
		}
		if param == cl.KernelMaxSubGroupSizeForNDRange {
			return size, nil
		}
		return subGroups(volume(padded(input, 1))), nil
	case cl.KernelLocalSizeForSubGroupCount:
		if len(input) != 1 {
			return nil, Errorf(cl.InvalidValue, "the input must be one count of sub-groups")
		}
		if dimensions == 0 {
			dimensions = maxDimensions
		}
		dimensions = min(dimensions, maxDimensions)
		local := v.requiredSize()
		if local[0] == 0 {
			local = [3]uint64{mul(input[0], size), 1, 1}
		}
		items := volume(local)
		if items == 0 || items > v.maxGroupSize() || subGroups(items) != input[0] || volume(padded(local[:dimensions], 1)) != items {
			local = [3]uint64{}
		}
		return local[:dimensions], nil
	}
	return nil, unknownQuery("a kernel's sub-groups", param)
}

// padded extends sizes to three dimensions.
func padded(sizes []uint64, filler uint64) [3]uint64 {
	all := [3]uint64{filler, filler, filler}
	copy(all[:], sizes)
	return all
}
