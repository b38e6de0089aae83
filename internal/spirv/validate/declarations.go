// Types, constants, variables, functions and kernels.

package validate

import (
	"fmt"

	"github.com/trefoil-cl/trefoil/internal/spirv/view"
	"github.com/trefoil-cl/trefoil/spirv"
)

// maxNesting is the specification's universal limit on the nesting of structs.
// Applied to arrays too, it bounds every walk over a type.
const maxNesting = 255

func (v *validator) checkDeclaration() {
	switch in := v.in; in.Op {
	case spirv.OpTypeInt:
		v.require(in.Args[1] <= 1, "signedness must be 0 or 1")
		v.prefer(in.Args[1] == 0, "OpenCL needs an integer type's signedness to be 0")
		switch in.Args[0] {
		case 8:
			v.needs("an 8-bit integer", spirv.CapabilityInt8)
		case 16:
			v.needs("a 16-bit integer", spirv.CapabilityInt16)
		case 32:
		case 64:
			v.needs("a 64-bit integer", spirv.CapabilityInt64)
		default:
			v.fail("OpenCL's integers have 8, 16, 32 or 64 bits; if an optimiser made this one, compile with -O0")
		}
	case spirv.OpTypeFloat:
		v.require(len(in.Args) == 1, "OpenCL's floating-point numbers are IEEE 754's, and take no encoding")
		switch in.Args[0] {
		case 16:
			if !v.capabilities[spirv.CapabilityFloat16Buffer] {
				v.needs("half", spirv.CapabilityFloat16)
			}
		case 32:
		case 64:
			v.needs("double", spirv.CapabilityFloat64)
		default:
			v.fail("OpenCL's floating-point numbers have 16, 32 or 64 bits")
		}
	case spirv.OpTypeVector:
		v.require(v.typ(in.Result).class != 0, "a vector's components must be bools or numbers")
		switch in.Args[1] {
		case 2, 3, 4:
		case 8, 16:
			v.needs("a vector of 8 or 16 components", spirv.CapabilityVector16)
		default:
			v.fail("OpenCL's vectors have 2, 3, 4, 8 or 16 components")
		}
	case spirv.OpTypeArray:
		v.checkMembers(1)
		v.value(1, integer)
		length, known := v.Integer(v.arg(1))
		v.require(view.IsConstant(v.Def(v.arg(1)).Op) && (length > 0 || !known), "an array's length must be a constant of at least 1")
	case spirv.OpTypeStruct:
		v.checkMembers(len(in.Args))
	case spirv.OpTypePointer, spirv.OpTypeUntypedPointerKHR:
		v.checkPointerType()
	case spirv.OpTypeForwardPointer:
		t := v.typ(v.arg(0))
		v.require(t.class == pointer && t.Args[0] == in.Args[1], "operand 1 must be a pointer type of that storage class")
	case spirv.OpTypeFunction:
		if v.Def(v.arg(0)).Op != spirv.OpTypeVoid {
			v.typeOperand(0)
		}
		for i := 1; i < len(in.Args); i++ {
			v.typeOperand(i)
		}
	case spirv.OpTypeImage:
		v.checkImageType()
	case spirv.OpTypeSampledImage:
		v.require(v.typ(v.arg(0)).class == image, "operand 1 must be an image type")
	}
	if v.strict {
		v.checkUnique()
	}
}

func (v *validator) checkUnique() {
	var what, key string
	switch in := v.in; {
	case view.IsType(in.Op) && v.typ(in.Result).class&(aggregate|pointer) == 0:
		what, key = "type", fmt.Sprint(in.Op, in.Args)
	case in.Op == spirv.OpDecorate && spirv.Decoration(in.Args[1]) != spirv.DecorationFuncParamAttr:
		what, key = "decoration", fmt.Sprint(in.Op, in.Args)
	default:
		return
	}
	if first, seen := v.declared[key]; seen {
		v.fail("this %s is already declared, by instruction %d", what, first+1)
	}
	v.declared[key] = v.index
}

func (v *validator) checkMembers(n int) {
	depth := 0
	for i := range n {
		v.typeOperand(i)
		v.require(v.Index(v.arg(i)) < v.index || v.typ(v.arg(i)).class == pointer, "a type cannot hold itself")
		depth = max(depth, v.nesting[v.arg(i)])
	}
	if depth >= maxNesting {
		v.fail("types are nested more than %d deep", maxNesting)
	}
	v.nesting[v.in.Result] = depth + 1
}

func (v *validator) checkPointerType() {
	t := v.typ(v.in.Result)
	switch t.storage() {
	case spirv.StorageClassFunction, spirv.StorageClassWorkgroup, spirv.StorageClassCrossWorkgroup,
		spirv.StorageClassUniformConstant, spirv.StorageClassGeneric, spirv.StorageClassInput, spirv.StorageClassImage:
	default:
		v.require(t.storage() > spirv.StorageClassStorageBuffer, "OpenCL has no such storage class") // the rest are extensions'
	}
	v.require(t.pointee() == 0 || view.IsType(v.Def(t.pointee()).Op), "operand 2 must be a type")
	for depth := 0; t.Op == spirv.OpTypePointer || t.Op == spirv.OpTypeArray; depth++ {
		if depth > maxNesting {
			v.fail("a pointer type is nested deeper than the limit of %d, or leads back to itself other than through a struct", maxNesting)
		}
		if t.Op == spirv.OpTypeArray {
			t = v.typ(spirv.ID(t.Args[0]))
		} else {
			t = v.typ(t.pointee())
		}
	}
}

func (v *validator) checkImageType() {
	args := v.in.Args
	dim, depth, arrayed, multisampled, sampled := spirv.Dim(args[1]), args[2], args[3], args[4], args[5]
	v.require(v.Def(v.arg(0)).Op == spirv.OpTypeVoid, "OpenCL needs an image's sampled type to be void")
	v.require(dim <= spirv.Dim3D || dim == spirv.DimBuffer, "OpenCL's images are 1D, 2D, 3D or Buffer")
	v.require(depth == 0 || depth == 1 && dim == spirv.Dim2D, "Depth must be 0, or 1 for a 2D image")
	v.require(arrayed == 0 || arrayed == 1 && dim <= spirv.Dim2D, "Arrayed must be 0, or 1 for a 1D or 2D image")
	v.require(multisampled == 0 && sampled == 0, "OpenCL needs an image's MS and Sampled to be 0")
	v.require(spirv.ImageFormat(args[6]) == spirv.ImageFormatUnknown, "OpenCL needs an image's format to be Unknown")
	v.require(len(args) == 8, "OpenCL needs an image type to have an access qualifier")
}

// checkConstantOperand allows the addresses of variables, as OpenCL's initialisers need.
func (v *validator) checkConstantOperand(i int) {
	def := v.Def(v.arg(i))
	if !view.IsConstant(def.Op) && def.Op != spirv.OpUndef && (!isVariable(def.Op) || spirv.StorageClass(def.Args[0]) == spirv.StorageClassFunction) {
		v.fail("%s must be a constant, or a variable outside functions", v.operand(i))
	}
}

func (v *validator) checkVariable() {
	in, t := v.in, v.result(pointer)
	v.require(t.Args[0] == in.Args[0], "a variable's storage class must be that of its type")
	inFunction := len(v.Functions) > 0 && v.index > v.Functions[0].Start
	v.require(t.storage() != spirv.StorageClassGeneric, "a variable cannot have the storage class Generic")
	v.require(t.storage() == spirv.StorageClassFunction || !inFunction, "a variable in a function must have the storage class Function")
	v.prefer(t.storage() != spirv.StorageClassFunction || inFunction, "a variable of the storage class Function must be in a function")
	data, initializer := t.pointee(), 1
	if in.Op == spirv.OpUntypedVariableKHR {
		v.require(data == 0 && len(in.Args) > 1, "an untyped variable needs an untyped pointer type and a data type")
		data, initializer = v.arg(1), 2
	}
	v.require(v.typ(data).class != 0, "a variable must hold a type that values can have")
	if len(in.Args) > initializer {
		v.valueIs(initializer, data)
		v.checkConstantOperand(initializer)
		_, linkage, _ := v.Linkage(in.Result)
		v.require(linkage != spirv.LinkageTypeImport, "an imported variable cannot have an initialiser")
	}
	if args, found := v.Decoration(in.Result, spirv.DecorationBuiltIn); found {
		v.prefer(t.storage() == spirv.StorageClassInput, "OpenCL needs a built-in variable to have the storage class Input")
		v.checkBuiltIn(spirv.BuiltIn(args[0]), v.typ(data))
	}
}

func (v *validator) sizeWidth() uint32 {
	if v.Addressing == spirv.AddressingModelPhysical32 {
		return 32
	}
	return 64
}

func (v *validator) checkBuiltIn(builtIn spirv.BuiltIn, t typ) {
	lanes, width := uint32(1), uint32(32)
	switch builtIn {
	case spirv.BuiltInGlobalSize, spirv.BuiltInGlobalInvocationId, spirv.BuiltInWorkgroupSize, spirv.BuiltInEnqueuedWorkgroupSize,
		spirv.BuiltInLocalInvocationId, spirv.BuiltInNumWorkgroups, spirv.BuiltInWorkgroupId, spirv.BuiltInGlobalOffset:
		lanes, width = 3, v.sizeWidth()
	case spirv.BuiltInGlobalLinearId, spirv.BuiltInLocalInvocationIndex:
		width = v.sizeWidth()
	case spirv.BuiltInSubgroupEqMask, spirv.BuiltInSubgroupGeMask, spirv.BuiltInSubgroupGtMask, spirv.BuiltInSubgroupLeMask, spirv.BuiltInSubgroupLtMask:
		lanes = 4
	case spirv.BuiltInWorkDim, spirv.BuiltInSubgroupSize, spirv.BuiltInSubgroupMaxSize, spirv.BuiltInNumSubgroups,
		spirv.BuiltInNumEnqueuedSubgroups, spirv.BuiltInSubgroupId, spirv.BuiltInSubgroupLocalInvocationId:
	default:
		v.fail("OpenCL has no built-in variable %v", builtIn)
	}
	if t.class&anyInteger == 0 || t.lanes != lanes || t.width != width && v.strict {
		want := fmt.Sprintf("a %d-bit integer", width)
		if lanes > 1 {
			want = fmt.Sprintf("a vector of %d integers of %d bits", lanes, width)
		}
		v.fail("in a %v module, %v must be %s, not %s", v.Addressing, builtIn, want, v.TypeName(t.Result))
	}
}

// signature returns the return type and the parameter types of a function.
func (v *validator) signature(function *spirv.Instruction) []uint32 {
	t := v.Def(spirv.ID(function.Args[1]))
	if t.Op != spirv.OpTypeFunction {
		v.at(v.Index(function.Result))
		v.fail("operand 3 must be a function type")
	}
	return t.Args
}

func (v *validator) checkFunction(f view.Function) {
	v.at(f.Start)
	types := v.signature(v.in)
	result, params := spirv.ID(types[0]), types[1:]
	v.resultIs(result)
	if len(f.Params) != len(params) {
		v.fail("the function's type has %d parameters, and the function %d", len(params), len(f.Params))
	}
	_, linkage, _ := v.Linkage(f.ID)
	v.require(f.Defined || linkage == spirv.LinkageTypeImport, "a function without a body must be decorated with LinkageAttributes Import")
	v.require(!f.Defined || linkage != spirv.LinkageTypeImport, "an imported function cannot have a body")
	void := v.Def(result).Op == spirv.OpTypeVoid
	for i := f.Start; i < f.End; i++ {
		switch v.at(i); v.in.Op {
		case spirv.OpFunctionParameter:
			v.resultIs(spirv.ID(params[0]))
			params = params[1:]
		case spirv.OpReturn:
			v.require(void, "the function must return a value")
		case spirv.OpReturnValue:
			v.require(!void, "a void function cannot return a value")
			v.valueIs(0, result)
		}
	}
}
