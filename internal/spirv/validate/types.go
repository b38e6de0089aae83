// The vocabulary of the type rules.

package validate

import (
	"strings"

	"github.com/trefoil-cl/trefoil/internal/spirv/view"
	"github.com/trefoil-cl/trefoil/spirv"
)

// A class is a set of types.
type class uint16

const (
	boolean class = 1 << iota
	integer
	float
	booleans // a vector of them
	integers
	floats
	pointer
	image
	sampler
	sampledImage
	event
	aggregate
	other

	anyBoolean = boolean | booleans
	anyInteger = integer | integers
	anyFloat   = float | floats
	anyNumber  = anyInteger | anyFloat
	vector     = booleans | integers | floats
	anyValue   = other<<1 - 1
)

func (c class) String() string {
	var names []string
	for i, name := range [...]string{
		"a bool", "an integer", "a floating-point number", "a vector of bools", "a vector of integers", "a vector of floating-point numbers",
		"a pointer", "an image", "a sampler", "a sampled image", "an event", "an array or a struct",
	} {
		if c&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	if c == anyValue {
		return "the type of a value"
	}
	return strings.Join(names, " or ")
}

// A typ is a type, with what the rules ask about most.
type typ struct {
	*spirv.Instruction
	class     class    // 0 if no value has the type
	component spirv.ID // of a vector; otherwise the type itself
	lanes     uint32
	width     uint32 // of a number or a vector's component
}

func (v *validator) typ(id spirv.ID) typ {
	t := typ{Instruction: v.Def(id), component: id, lanes: 1}
	switch t.Op {
	case spirv.OpTypeBool:
		t.class = boolean
	case spirv.OpTypeInt:
		t.class, t.width = integer, t.Args[0]
	case spirv.OpTypeFloat:
		t.class, t.width = float, t.Args[0]
	case spirv.OpTypeVector:
		t.component, t.lanes = spirv.ID(t.Args[0]), t.Args[1]
		switch c := v.Def(t.component); c.Op {
		case spirv.OpTypeBool:
			t.class = booleans
		case spirv.OpTypeInt:
			t.class, t.width = integers, c.Args[0]
		case spirv.OpTypeFloat:
			t.class, t.width = floats, c.Args[0]
		}
	case spirv.OpTypePointer, spirv.OpTypeUntypedPointerKHR:
		t.class = pointer
	case spirv.OpTypeImage:
		t.class = image
	case spirv.OpTypeSampler:
		t.class = sampler
	case spirv.OpTypeSampledImage:
		t.class = sampledImage
	case spirv.OpTypeEvent:
		t.class = event
	case spirv.OpTypeArray, spirv.OpTypeStruct:
		t.class = aggregate
	case spirv.OpTypeVoid, spirv.OpTypeFunction:
	default:
		if view.IsType(t.Op) {
			t.class = other
		}
	}
	return t
}

func (t typ) storage() spirv.StorageClass { return spirv.StorageClass(t.Args[0]) }

// pointee returns 0 for an untyped pointer.
func (t typ) pointee() spirv.ID {
	if t.Op == spirv.OpTypePointer {
		return spirv.ID(t.Args[1])
	}
	return 0
}

// same reports whether a value of one type may stand for one of the other.
func (v *validator) same(a, b spirv.ID) bool {
	if a == b || v.strict {
		return a == b
	}
	s, t := v.typ(a), v.typ(b)
	switch {
	case s.class != t.class:
		return false
	case s.class == pointer:
		return s.storage() == t.storage()
	case s.Op != t.Op || len(s.Args) != len(t.Args):
		return false
	case s.Op == spirv.OpTypeArray:
		m, known := v.Integer(spirv.ID(s.Args[1]))
		n, _ := v.Integer(spirv.ID(t.Args[1]))
		return (s.Args[1] == t.Args[1] || known && m == n) && v.same(spirv.ID(s.Args[0]), spirv.ID(t.Args[0])) // at most maxNesting deep
	case s.class == image:
		return [7]uint32(s.Args[1:]) == [7]uint32(t.Args[1:])
	case s.class == sampledImage:
		return v.same(spirv.ID(s.Args[0]), spirv.ID(t.Args[0]))
	}
	return s.class&(aggregate|other) == 0 && s.width == t.width && s.lanes == t.lanes
}

// result returns the result type, which must be of the class.
func (v *validator) result(want class) typ {
	t := v.typ(v.in.Type)
	if t.class&want == 0 {
		v.fail("the result type must be %v, not %s", want, v.TypeName(v.in.Type))
	}
	return t
}

func (v *validator) resultIs(want spirv.ID) {
	if !v.same(v.in.Type, want) {
		v.fail("the result type must be %s, not %s", v.TypeName(want), v.otherName(v.in.Type, want))
	}
}

// value returns the type of Args[i], which must be a value of the class.
func (v *validator) value(i int, want class) typ {
	def := v.Def(v.arg(i))
	t := v.typ(def.Type)
	switch {
	case t.class == 0 || def.Op == spirv.OpFunction:
		v.fail("%s must be a value, and this %v is none", v.operand(i), def.Op)
	case t.class&want == 0:
		v.fail("%s must be %v, not %s", v.operand(i), want, v.TypeName(def.Type))
	}
	return t
}

func (v *validator) valueIs(i int, want spirv.ID) {
	if got := v.value(i, anyValue).Result; !v.same(got, want) {
		v.fail("%s must have the type %s, not %s", v.operand(i), v.TypeName(want), v.otherName(got, want))
	}
}

// otherName names a type in contrast to one that may be spelled the same.
func (v *validator) otherName(id, contrast spirv.ID) string {
	if name := v.TypeName(id); name != v.TypeName(contrast) {
		return name
	}
	return "another type of that name"
}

// valuesAre checks that the operands from Args[from] on all have the type.
func (v *validator) valuesAre(from int, want spirv.ID) {
	for i := from; i < len(v.in.Args); i++ {
		v.valueIs(i, want)
	}
}

// lanewise is value for an operand that must have as many components as like.
func (v *validator) lanewise(i int, want class, like typ) typ {
	t := v.value(i, want)
	if t.lanes != like.lanes {
		v.fail("%s must have as many components as %s, but is %s", v.operand(i), v.TypeName(like.Result), v.TypeName(t.Result))
	}
	return t
}

// typeOperand returns Args[i], which must be a type that values can have.
func (v *validator) typeOperand(i int) typ {
	t := v.typ(v.arg(i))
	if t.class == 0 {
		v.fail("%s must be a type that values can have", v.operand(i))
	}
	return t
}
