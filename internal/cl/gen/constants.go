package main

// This file writes package cl's constants, with names in Go's style.

import (
	"slices"
	"strings"
)

// constantExtensions are the extensions whose constants are wanted beside those of the core.
var constantExtensions = []string{"cl_khr_icd", "cl_khr_fp16"}

// spellings are the words whose case in Go is not that of an ordinary word.
var spellings = strings.Fields(`
	ABGR ARGB BGRA CPU FMA FP GL GPU ICD ID IL ILs KHR LOD LUID NaN NDRange NUMA OpenCL RA RG RGB RGBA RGBx RGx
	SBGRA SPIRV SRGB SRGBA SRGBx SVM UUID Image1D Image2D Image3D 8Bit 4x8Bit`)

func goName(cName string) string {
	var name strings.Builder
	for word := range strings.SplitSeq(strings.TrimPrefix(cName, "CL_"), "_") {
		if i := slices.IndexFunc(spellings, func(s string) bool { return strings.EqualFold(s, word) }); i >= 0 {
			name.WriteString(spellings[i])
		} else {
			name.WriteString(strings.ToUpper(word[:1]) + strings.ToLower(word[1:]))
		}
	}
	return name.String()
}

func (r *registry) value(name string) string {
	e := r.Enums[slices.IndexFunc(r.Enums, func(e enum) bool { return e.Name == name })]
	switch {
	case e.BitPos != "":
		return "1 << " + e.BitPos
	case strings.HasPrefix(e.Value, "CL_"):
		return goName(e.Value)
	}
	return e.Value
}

func (r *registry) constants() *text {
	features := slices.Clone(r.Features)
	for _, e := range r.Extensions {
		if slices.Contains(constantExtensions, e.Name) {
			features = append(features, e)
		}
	}
	var codes []string
	out := new(text)
	out.line(notice + "package cl")
	for _, f := range features {
		out.line("\n// From %s.\nconst (", f.Name)
		for _, group := range f.Requires {
			if group.Comment == "Constants" {
				continue // the limits of C's types
			}
			for _, e := range group.Enums {
				if group.Comment == "Error codes" {
					codes = append(codes, e.Name)
					out.line("%s Code = %s", goName(e.Name), r.value(e.Name))
				} else {
					out.line("%s = %s", goName(e.Name), r.value(e.Name))
				}
			}
		}
		out.line(")")
	}
	out.line("\nfunc (c Code) name() string {\nswitch c {")
	for _, name := range codes {
		out.line("case %s:\nreturn %q", goName(name), name)
	}
	out.line("}\nreturn \"\"\n}")
	return out
}
