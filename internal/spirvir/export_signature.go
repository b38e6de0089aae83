package spirvir

// This file writes what callers and drivers see of a function: its type, its parameters and, for a kernel, its
// entry point.

import (
	"strings"

	"github.com/trefoil-cl/trefoil/internal/clstd"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/spirv"
)

func (e *funcExporter) header(section *outSection) {
	f, out := e.f, e.out
	if out.result == nil {
		out.result = e.typeOf(f.Result)
	}
	const mostParams = 255
	if len(f.Params) > mostParams {
		e.fail("'%s' has %d parameters, and the limit is %d", f.Name, len(f.Params), mostParams)
	}
	signature := []uint32{out.result.id}
	for i := range f.Params {
		out.params = append(out.params, e.paramType(&f.Params[i]))
		signature = append(signature, out.params[i].id)
	}
	control := [...]spirv.FunctionControl{
		ir.InlineAlways: spirv.FunctionControlInline, ir.InlineNever: spirv.FunctionControlDontInline,
	}[f.Inline]
	if f.Defined() {
		e.addLine(section, f.Pos)
	}
	section.add(spirv.OpFunction, out.result.id, out.id, uint32(control), e.declare(spirv.OpTypeFunction, 0, signature...))
	e.name(out.id, f.Name)
	visible := e.link(out.id, f.Name, f.Linkage, f.Defined()) || f.Kernel != nil
	for i, t := range out.params {
		id := e.newID()
		e.params = append(e.params, outValue{id, t})
		section.add(spirv.OpFunctionParameter, t.id, id)
		e.describeParam(id, &f.Params[i], visible)
	}
}

// describeParam says how a parameter is passed. That matters only where code from elsewhere may call.
func (e *funcExporter) describeParam(id uint32, p *ir.Param, visible bool) {
	attribute := func(a spirv.FunctionParameterAttribute) { e.decorate(id, spirv.DecorationFuncParamAttr, uint32(a)) }
	e.name(id, p.Name)
	if p.NoAlias {
		attribute(spirv.FunctionParameterAttributeNoAlias)
	}
	switch d := p.Decl; {
	case d == nil || !visible:
	case d.Kind == ir.DeclStruct || d.Kind == ir.DeclUnion:
		attribute(spirv.FunctionParameterAttributeByVal)
		e.decorate(id, spirv.DecorationAlignment, uint32(max(d.Align, 1)))
	case p.Type != ir.I8 && p.Type != ir.I16:
	case d.Kind == ir.DeclSigned:
		attribute(spirv.FunctionParameterAttributeSext)
	default:
		attribute(spirv.FunctionParameterAttributeZext)
	}
}

func (e *funcExporter) describeKernel() {
	e.kernels = append(e.kernels, e.out)
	mode := func(m spirv.ExecutionMode, args ...uint32) {
		e.modes.add(spirv.OpExecutionMode, 0, 0, append([]uint32{e.out.id, uint32(m)}, args...)...)
	}
	mode(spirv.ExecutionModeContractionOff) // the front end has contracted all that may be
	info := e.f.Kernel
	if s := info.RequiredSize; s[0] != 0 {
		mode(spirv.ExecutionModeLocalSize, uint32(s[0]), uint32(s[1]), uint32(s[2]))
	}
	if s := info.SizeHint; s[0] != 0 {
		mode(spirv.ExecutionModeLocalSizeHint, uint32(s[0]), uint32(s[1]), uint32(s[2]))
	}
	for i, n := range [...]int{info.SubGroupSize, info.SubGroups} {
		if n != 0 {
			e.needVersion(spirv.Version11, "a required size or number of sub-groups")
			e.need(spirv.CapabilitySubgroupDispatch)
			mode(spirv.ExecutionModeSubgroupSize+spirv.ExecutionMode(i), uint32(n))
		}
	}
	if _, hint, ok := strings.Cut(info.Attributes, "vec_type_hint"); ok {
		if sig, err := clstd.Parse("f" + hint[:strings.IndexByte(hint, ')')+1]); err == nil && len(sig.Params) == 1 {
			t := sig.Params[0].IR()
			mode(spirv.ExecutionModeVecTypeHint, uint32(t.Lanes())<<16|uint32(t.Kind-ir.KindI8))
		}
	}

	if e.Exact && info.Attributes != "" {
		e.text(attributesNote + e.f.Name + "." + info.Attributes)
	}

	// SPIR-V's types have no signs, typedefs or qualifiers. Drivers take argument info from these strings.
	var types, qualifiers strings.Builder
	for _, p := range e.f.Params {
		if p.TypeName == "" {
			return
		}
		var words []string
		for i, has := range [...]bool{p.Const, p.Restrict, p.Volatile} {
			if has {
				words = append(words, [...]string{"const", "restrict", "volatile"}[i])
			}
		}
		types.WriteString(p.TypeName + ",")
		qualifiers.WriteString(strings.Join(words, " ") + ",")
	}
	if len(e.f.Params) > 0 {
		e.text(argTypesNote + e.f.Name + "." + types.String())
		e.text(argQualifiersNote + e.f.Name + "." + qualifiers.String())
	}
}
