package spirvir

// This file declares kernels and other functions by the front end's conventions, and calls them.

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/clstd"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/spirv"
)

// function is a function of the IR. One of SPIR-V may be several: a kernel takes its structs in
// another way than a callee does.
type function struct {
	*ir.Func
	start  int   // the index of its OpFunction
	params []int // and of each OpFunctionParameter
	blocks int   // and of its first OpLabel, or 0 in a declaration
	end    int
	result *typ
}

// addRoots declares the kernels and the exported functions.
func (im *importer) addRoots() {
	taken := map[string]bool{}
	for _, at := range im.entryPoints {
		im.at = at
		in := im.current()
		name, _ := spirv.CutString(in.Args[2:])
		if model := spirv.ExecutionModel(in.Args[0]); model != spirv.ExecutionModelKernel {
			im.fail("OpenCL runs Kernel entry points, not %v", model)
		}
		if taken[name] {
			im.fail("there are two kernels named '%s'", name)
		}
		taken[name] = true
		im.addKernel(name, spirv.ID(in.Args[1]))
	}
	// An export with a kernel's name is the kernel's twin. Other modules get the kernel.
	im.kernelNames = taken
	for i := range im.source.Instructions {
		if in := &im.source.Instructions[i]; in.Op == spirv.OpFunction {
			if name, linkage := im.entries[i].linkage(); name != "" && linkage != spirv.LinkageTypeImport && !taken[name] {
				im.at = i
				im.callee(in.Result)
			}
		}
	}
}

func (im *importer) findFunction(id spirv.ID) *function {
	in := im.definition(id)
	if in.Op != spirv.OpFunction {
		im.fail("%%%d is not a function", id)
	}
	f := &function{Func: &ir.Func{}, start: im.place(id), result: im.typ(in.Type)}
	for f.end = f.start + 1; f.end < len(im.source.Instructions); f.end++ {
		switch in := &im.source.Instructions[f.end]; {
		case in.Op == spirv.OpFunctionEnd:
			return f
		case in.Op == spirv.OpFunctionParameter && f.blocks == 0:
			f.params = append(f.params, f.end)
			im.entries[f.end].typ = im.typ(in.Type)
		case in.Op == spirv.OpLabel && f.blocks == 0:
			f.blocks = f.end
		}
	}
	im.fail("the function %%%d has no OpFunctionEnd", id)
	return nil
}

// unwrap returns the function that f only passes its arguments on to, or else f. Some releases of
// llvm-spirv make each entry point such a wrapper, and leave the names and attributes with the other.
func (im *importer) unwrap(f *function) *function {
	var steps []*spirv.Instruction
	for i := f.blocks + 1; i < f.end && len(steps) <= 2; i++ {
		if in := &im.source.Instructions[i]; in.Op != spirv.OpLine && in.Op != spirv.OpNoLine {
			steps = append(steps, in)
		}
	}
	if len(steps) != 2 || steps[0].Op != spirv.OpFunctionCall || steps[1].Op != spirv.OpReturn {
		return f
	}
	inner := im.findFunction(spirv.ID(steps[0].Args[0]))
	passed := slices.EqualFunc(f.params, steps[0].Args[1:], func(param int, id uint32) bool { return im.place(spirv.ID(id)) == param })
	alike := slices.EqualFunc(f.params, inner.params, func(a, b int) bool {
		outer, inner := &im.entries[a], &im.entries[b]
		// A private pointer can only be a kernel's parameter by value, whether or not the wrapper says so.
		return outer.typ == inner.typ && (outer.isByValue() == inner.isByValue() || inner.isByValue())
	})
	if !passed || !alike || inner.blocks == 0 || inner.result != f.result {
		return f
	}
	return inner
}

func (e *entry) isByValue() bool {
	return e.typ.isPointer() && e.hasAttribute(spirv.FunctionParameterAttributeByVal)
}

// copied returns the type of the object that a parameter passes by value, or nil.
func (im *importer) copied(param *entry) *typ {
	switch {
	case param.typ.isAggregate():
		return param.typ
	case param.isByValue():
		return im.sized(param.typ.elem)
	}
	return nil
}

// maxRepeated bounds the instructions that are translated again, for entry points that share a function.
const maxRepeated = 1 << 20

func (im *importer) addKernel(name string, id spirv.ID) {
	f := im.findFunction(id)
	if f.blocks == 0 || f.result.op != spirv.OpTypeVoid {
		im.fail("a kernel must have a body and return void")
	}
	if !im.exact {
		f = im.unwrap(f)
	}
	if im.kernelInstructions += f.end - f.start + len(im.modes[id]); im.kernelInstructions > len(im.source.Instructions)+maxRepeated {
		im.fail("the copies of functions that entry points share exceed the limit of %d instructions", maxRepeated)
	}
	f.Name, f.Kernel = name, &ir.KernelInfo{NonUniform: !im.config.UniformWorkGroups}
	if im.exact { // it stands for source
		f.Kernel.NonUniform = im.config.NonUniform()
	}
	for _, im.at = range im.modes[id] {
		im.setMode(f.Kernel, im.current().Args[1:])
	}
	im.add(f)
	f.Kernel.Attributes = cmp.Or(im.notes[attributesNote+name], f.Kernel.Attributes)
	typeNames, qualifiers := strings.Split(im.notes[argTypesNote+name], ","), strings.Split(im.notes[argQualifiersNote+name], ",")
	for i := range f.Params {
		im.at = f.params[i]
		p := &f.Params[i]
		im.describeArgument(f, p, &im.entries[im.at])
		if len(typeNames) > len(f.Params) {
			p.TypeName = typeNames[i]
			p.Decl = withSignOf(p.Decl, strings.TrimSuffix(p.TypeName, "*"))
		}
		if len(qualifiers) > len(f.Params) {
			p.Const = p.Const || strings.Contains(qualifiers[i], "const")
			p.Volatile = p.Volatile || strings.Contains(qualifiers[i], "volatile")
		}
	}
}

func (im *importer) setMode(kernel *ir.KernelInfo, args []uint32) {
	mode, args := spirv.ExecutionMode(args[0]), args[1:]
	attribute := ""
	sizes := func(name string, byID bool) (sizes [3]int) {
		for i := range sizes {
			if sizes[i] = int(args[i]); byID {
				sizes[i] = int(uint32(im.number(args[i])))
			}
			if sizes[i] == 0 {
				im.fail("the size of a work-group cannot be 0")
			}
		}
		attribute = fmt.Sprintf("%s(%d,%d,%d)", name, sizes[0], sizes[1], sizes[2])
		return sizes
	}
	switch mode {
	case spirv.ExecutionModeLocalSize, spirv.ExecutionModeLocalSizeId:
		kernel.RequiredSize = sizes("reqd_work_group_size", mode == spirv.ExecutionModeLocalSizeId)
	case spirv.ExecutionModeLocalSizeHint, spirv.ExecutionModeLocalSizeHintId:
		kernel.SizeHint = sizes("work_group_size_hint", mode == spirv.ExecutionModeLocalSizeHintId)
	case spirv.ExecutionModeSubgroupSize:
		kernel.SubGroupSize = int(args[0])
	case spirv.ExecutionModeSubgroupsPerWorkgroup:
		kernel.SubGroups = int(args[0])
	case spirv.ExecutionModeSubgroupsPerWorkgroupId:
		kernel.SubGroups = int(uint32(im.number(args[0])))
	case spirv.ExecutionModeVecTypeHint, spirv.ExecutionModeFPFastMathDefault, // hints and permissions
		spirv.ExecutionModeContractionOff, spirv.ExecutionModeDenormPreserve, // what holds anyway
		spirv.ExecutionModeSignedZeroInfNanPreserve, spirv.ExecutionModeRoundingModeRTE:
	default:
		im.unsupported("the execution mode " + mode.String())
	}
	kernel.Attributes = strings.TrimSpace(kernel.Attributes + " " + attribute)
}

// describeArgument checks a kernel's parameter, and fills in its argument info.
func (im *importer) describeArgument(f *function, p *ir.Param, e *entry) {
	t, data := e.typ, im.copied(e)
	switch {
	case data != nil:
		p.Type = ir.Ptr(ir.SpaceConstant)
	case t.isPointer() && (p.Type.Space == ir.SpacePrivate || p.Type.Space == ir.SpaceGeneric):
		im.fail("a kernel's pointer must be CrossWorkgroup, UniformConstant or Workgroup, or be decorated ByVal")
	case t.value.IsBool() || t.op == spirv.OpTypeEvent:
		im.fail("a kernel cannot take a %s", t.decl.Name)
	case t.isPointer():
		if data = t.elem; data == nil {
			if data = im.usedAs(f, im.current().Result); data != nil {
				decl := *t.decl
				decl.Elem, decl.Name, p.Decl = data.decl, data.decl.Name+"*", &decl
			}
		}
		p.Const = p.Type.Space == ir.SpaceConstant || e.hasAttribute(spirv.FunctionParameterAttributeNoWrite)
		p.Volatile = e.has(spirv.DecorationVolatile)
	case e.hasAttribute(spirv.FunctionParameterAttributeZext):
		p.Decl = withSignOf(p.Decl, "u"+p.Decl.Name)
	}
	if im.physical32 && data != nil && data.holdsPointer {
		im.needs64Bits("the kernel shares data that holds pointers with the host")
	}
	p.TypeName = p.Decl.Name
}

// usedAs returns the type that a function first reaches through an untyped pointer, or nil.
func (im *importer) usedAs(f *function, pointer spirv.ID) *typ {
	for _, in := range im.source.Instructions[f.blocks:f.end] {
		switch {
		case isUntypedChain(in.Op) && in.Args[1] == uint32(pointer):
			return im.typ(spirv.ID(in.Args[0]))
		case in.Op == spirv.OpLoad && in.Args[0] == uint32(pointer):
			return im.typ(in.Type)
		case in.Op == spirv.OpStore && in.Args[0] == uint32(pointer):
			return im.typ(im.definition(spirv.ID(in.Args[1])).Type)
		}
	}
	return nil
}

// withSignOf makes an integer, or the one that a pointer points to, unsigned if that is what name says.
func withSignOf(decl *ir.DeclType, name string) *ir.DeclType {
	changed := *decl
	switch {
	case decl.Kind == ir.DeclSigned && name == "u"+decl.Name:
		changed.Kind, changed.Name = ir.DeclUnsigned, name
	case decl.Kind == ir.DeclPointer && decl.Elem.Kind == ir.DeclSigned:
		changed.Elem = withSignOf(decl.Elem, name)
		changed.Name = changed.Elem.Name + "*"
	}
	return &changed
}

// callee returns the function that calls of id go to.
func (im *importer) callee(id spirv.ID) *function {
	if f := im.callees[id]; f != nil {
		return f
	}
	f, e := im.findFunction(id), im.entry(id)
	im.callees[id] = f
	switch name, linkage := e.linkage(); {
	case f.blocks == 0 && (name == "" || linkage != spirv.LinkageTypeImport):
		im.fail("the function %%%d has no body, and is not imported", id)
	case name == "" || im.kernelNames[name] && f.blocks != 0:
		f.Name, f.Linkage = im.privateName(e.name, "function", id), ir.Internal
	case linkage == spirv.LinkageTypeLinkOnceODR:
		f.Name, f.Linkage = name, ir.Weak
	default:
		f.Name = name
	}
	switch control := spirv.FunctionControl(im.definition(id).Args[0]); {
	case control&spirv.FunctionControlInline != 0:
		f.Inline = ir.InlineAlways
	case control&spirv.FunctionControlDontInline != 0 && im.exact: // clang puts it on every function at -O0
		f.Inline = ir.InlineNever
	}
	im.add(f)
	return f
}

// add gives a function its parameters and puts it in the module. Its body is made later.
func (im *importer) add(f *function) {
	if f.Result = f.result.value; f.result.isAggregate() {
		f.Params = append(f.Params, ir.Param{Name: "result", Type: ir.Ptr(ir.SpacePrivate)})
	}
	for i, at := range f.params {
		e := &im.entries[at]
		p := ir.Param{Name: e.name, Type: e.typ.value, Decl: e.typ.decl, Access: e.typ.std.Access}
		if p.Name == "" {
			p.Name = "arg" + strconv.Itoa(i)
		}
		switch data := im.copied(e); {
		case data != nil:
			p.Type, p.Decl = ir.Ptr(ir.SpacePrivate), im.copyDecl(e, data)
		case p.Type == ir.Void:
			im.at = at
			im.fail("a parameter cannot have the type %s", e.typ.decl.Name)
		case e.hasAttribute(spirv.FunctionParameterAttributeSret):
			p.Decl = nil
		case e.typ.isPointer():
			p.Restrict = e.hasAttribute(spirv.FunctionParameterAttributeNoAlias) || e.has(spirv.DecorationRestrict)
			p.NoAlias = p.Restrict
		}
		if p.Decl == nil && f.Kernel != nil {
			p.Decl = e.typ.decl
		}
		f.Params = append(f.Params, p)
	}
	im.module.Funcs = append(im.module.Funcs, f.Func)
	if f.blocks != 0 {
		im.pending = append(im.pending, f)
	}
}

// copyDecl describes an object that is passed by value, which the IR expects to be a struct.
func (im *importer) copyDecl(e *entry, t *typ) *ir.DeclType {
	decl := *t.decl
	if t.op != spirv.OpTypeStruct {
		decl = ir.DeclType{Kind: ir.DeclStruct, Name: decl.Name, Size: t.size, Fields: []ir.DeclField{{Name: "m0", Type: t.decl}}}
	}
	decl.Align = im.alignment(e, t)
	return &decl
}

func (im *importer) call(e *entry, in *spirv.Instruction) ir.Value {
	id, ids := spirv.ID(in.Args[0]), in.Args[1:]
	if name, linkage := im.entry(id).linkage(); linkage == spirv.LinkageTypeImport && im.callees[id] == nil {
		if result, ok := im.callMangled(name, e.typ, ids); ok {
			return result
		}
	}
	f := im.callee(id)
	if len(ids) != len(f.params) {
		im.fail("the function takes %d arguments, not %d", len(f.params), len(ids))
	}
	args := make([]ir.Value, 0, len(f.Params))
	if f.result.isAggregate() {
		args = append(args, im.temporary(f.result))
	}
	for i, id := range ids {
		arg := im.value(id)
		if data := im.copied(&im.entries[f.params[i]]); data != nil {
			slot := im.F.NewSlot(ir.Slot{Size: data.size, Align: f.Params[len(args)].Decl.Align})
			im.Copy(slot, arg, data.size, im.assumedAlignment(data))
			arg = slot
		}
		args = append(args, arg)
	}
	if call := im.Call(f.Func, args...); !f.result.isAggregate() {
		return call
	}
	return args[0]
}

// callMangled calls the built-in that an import names, if it names one.
func (im *importer) callMangled(mangled string, result *typ, ids []uint32) (ir.Value, bool) {
	name, params, ok := demangle(mangled)
	if !ok {
		return ir.None, false
	}
	if clstd.Overloads(name, nil) == nil {
		if reason := clstd.Unavailable(name, im.config); reason != "" {
			im.fail("'%s' %s", name, reason)
		}
		return ir.None, false
	}
	if len(params) != len(ids) || slices.ContainsFunc(ids, func(id uint32) bool { return im.typeOf(id).value == ir.Void }) {
		return ir.None, false
	}
	args := im.arguments(anyNumbers, ids)
	for i, param := range params {
		// The module knows the width and the address space; the name adds the sign and the pointee.
		if t := &args[i].std; param.Kind != clstd.Void && !t.Kind.IsImage() {
			t.Kind, t.Atomic = param.Kind, param.Atomic
			if t.Pointer {
				t.Lanes = param.Lanes
			}
		}
	}
	sig := im.overload(name, result.value, args)
	if sig == nil {
		return ir.None, false
	}
	return im.callOverload(sig, result.value, args), true
}
