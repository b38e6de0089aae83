// From Physical32 to Physical64. Pointers grow to 8 bytes and the code keeps its
// 32-bit size_t, so conversions go in wherever the environment gives or takes one.

package link

import (
	"slices"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/spirv/grammar"
	"github.com/trefoil-cl/trefoil/internal/spirv/validate"
	"github.com/trefoil-cl/trefoil/internal/spirv/view"
	"github.com/trefoil-cl/trefoil/spirv"
)

// checkWidenable finds code whose meaning depends on the size of a pointer.
func checkWidenable(m *view.Module) error {
	holdsPointer := map[spirv.ID]bool{}
	for _, in := range m.Instructions {
		switch {
		case isPointer(&in):
			holdsPointer[in.Result] = true
		case in.Op == spirv.OpTypeForwardPointer:
			holdsPointer[spirv.ID(in.Args[0])] = true
		case in.Op == spirv.OpTypeStruct, in.Op == spirv.OpTypeArray:
			holdsPointer[in.Result] = slices.ContainsFunc(in.Args, func(id uint32) bool { return holdsPointer[spirv.ID(id)] })
		}
	}
	typeOf := func(id uint32) *spirv.Instruction { return m.Def(m.Def(spirv.ID(id)).Type) }
	pointee := func(t *spirv.Instruction) *spirv.Instruction {
		if t.Op != spirv.OpTypePointer {
			return m.Def(0)
		}
		return m.Def(spirv.ID(t.Args[1]))
	}
	used := map[uint32]bool{} // by more than lifetime markers
	for i, in := range m.Instructions {
		for _, f := range m.Fields(i) {
			if f.Kind == grammar.IDRef && view.SectionOf(in.Op) >= view.Globals && in.Op != spirv.OpLifetimeStart && in.Op != spirv.OpLifetimeStop {
				used[in.Args[f.Start]] = true
			}
		}
	}
	for i, in := range m.Instructions {
		if in.Op == spirv.OpSpecConstantOp {
			in.Op, in.Args = spirv.Op(in.Args[0]), in.Args[1:]
		}
		var what string
		switch in.Op {
		case spirv.OpConvertPtrToU, spirv.OpConvertUToPtr:
			what = "converts between a pointer and an integer"
		case spirv.OpTypeUntypedPointerKHR:
			what = "has untyped pointers, which may lead to other pointers"
		case spirv.OpBitcast:
			to, from := m.Def(in.Type), typeOf(in.Args[0])
			if isPointer(to) != isPointer(from) {
				what = "converts between a pointer and an integer"
			} else if to, from = pointee(to), pointee(from); used[uint32(in.Result)] && (!isPointer(to) || !isPointer(from)) &&
				(holdsPointer[to.Result] || holdsPointer[from.Result]) {
				what = "reads an object that holds pointers as another type"
			}
		case spirv.OpCopyMemorySized:
			if holdsPointer[pointee(typeOf(in.Args[0])).Result] || holdsPointer[pointee(typeOf(in.Args[1])).Result] {
				what = "copies an object that holds pointers by its size in bytes"
			}
		case spirv.OpFunction:
			if name, kind, _ := m.Linkage(in.Result); kind == spirv.LinkageTypeImport && takesSize(demangle(name)) {
				what = "imports a built-in function whose signature has size_t"
			}
		case spirv.OpEntryPoint:
			for _, param := range m.Functions[m.FunctionIndex(spirv.ID(in.Args[1]))].Params {
				if t := m.Def(param.Type); holdsPointer[pointee(t).Result] || !isPointer(t) && holdsPointer[t.Result] {
					what = "has pointers in data that the host lays out"
				}
			}
		}
		if what == "" && !isSizeLoad(m, &in) {
			for _, f := range m.Fields(i) {
				if id := m.Instructions[i].Args[f.Start]; f.Kind == grammar.IDRef && view.SectionOf(in.Op) >= view.Globals &&
					!view.IsDebugSet(m.Import(&in)) && isSizeVariable(m, spirv.ID(id)) {
					what = "uses a built-in variable other than by loading it"
				}
			}
		}
		if what != "" {
			return validate.Errorf(m.Module, i, "the module cannot be made Physical64, since it %s; rebuild it with clang -target spir64", what)
		}
	}
	return nil
}

func isSizeLoad(m *view.Module, in *spirv.Instruction) bool {
	return in.Op == spirv.OpLoad && isSizeVariable(m, spirv.ID(in.Args[0]))
}

// isSizeVariable reports whether id is a built-in variable of size_t, or of a vector of it.
func isSizeVariable(m *view.Module, id spirv.ID) bool {
	args, found := m.Decoration(id, spirv.DecorationBuiltIn)
	if !found || m.Def(id).Op != spirv.OpVariable {
		return false
	}
	switch spirv.BuiltIn(args[0]) {
	case spirv.BuiltInGlobalSize, spirv.BuiltInGlobalInvocationId, spirv.BuiltInWorkgroupSize, spirv.BuiltInEnqueuedWorkgroupSize,
		spirv.BuiltInLocalInvocationId, spirv.BuiltInNumWorkgroups, spirv.BuiltInWorkgroupId, spirv.BuiltInGlobalOffset,
		spirv.BuiltInGlobalLinearId, spirv.BuiltInLocalInvocationIndex:
		return true
	}
	return false
}

// takesSize reports whether an OpenCL C built-in takes or returns a size_t.
func takesSize(name string) bool {
	return slices.ContainsFunc([]string{
		"get_global_", "get_local_", "get_enqueued_local_size", "get_num_groups", "get_group_id", "get_image_array_size",
		"vload", "vstore", "async_work_group_", "prefetch", "work_group_broadcast", "__spirv_",
	}, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// widen rewrites a module that checkWidenable accepts.
func (e *editor) widen() {
	e.globals = append(e.globals, spirv.Instruction{Op: spirv.OpCapability, Args: []uint32{uint32(spirv.CapabilityInt64)}})
	wide := func(narrow spirv.ID) spirv.ID {
		long := e.declare(spirv.OpTypeInt, 64, 0)
		if t := e.Def(narrow); t.Op == spirv.OpTypeVector {
			return e.declare(spirv.OpTypeVector, uint32(long), t.Args[1])
		}
		return long
	}
	for i := range e.Instructions {
		in := &e.Instructions[i]
		// An offset of size_t may stand for a negative one, which wrapped at 32 bits.
		extend := func(arg int) {
			if narrow := e.Def(spirv.ID(in.Args[arg])).Type; wide(narrow) != narrow {
				in.Args[arg] = e.insert(i, spirv.OpSConvert, wide(narrow), in.Args[arg])
			}
		}
		switch in.Op {
		case spirv.OpMemoryModel:
			in.Args[0] = uint32(spirv.AddressingModelPhysical64)
		case spirv.OpVariable:
			if isSizeVariable(e.Module, in.Result) {
				in.Type = e.declare(spirv.OpTypePointer, in.Args[0], uint32(wide(spirv.ID(e.Def(in.Type).Args[1]))))
			}
		case spirv.OpLoad:
			if isSizeLoad(e.Module, in) && wide(in.Type) != in.Type {
				in.Op, in.Args = spirv.OpUConvert, []uint32{e.insert(i, spirv.OpLoad, wide(in.Type), in.Args[0])}
			}
		case spirv.OpLifetimeStart, spirv.OpLifetimeStop: // mere hints, which hold sizes
			e.remove(i)
		case spirv.OpGroupAsyncCopy:
			extend(3)
			extend(4)
		case spirv.OpGroupBroadcast:
			if scope, _ := e.Integer(spirv.ID(in.Args[0])); spirv.Scope(scope) == spirv.ScopeWorkgroup {
				extend(2)
			}
		case spirv.OpExtInst:
			if e.Import(in) != "OpenCL.std" {
				break
			}
			switch name := grammar.OpenCLStd.Lookup(in.Args[1]).Name(); {
			case strings.HasPrefix(name, "vload"):
				extend(2)
			case strings.HasPrefix(name, "vstore"), name == "prefetch":
				extend(3)
			}
		}
	}
}
