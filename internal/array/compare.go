package array

// This file compares two results number by number. Padding is not compared.

import (
	"bytes"
	"fmt"
	"math"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// Tolerance is how far two numbers may be apart.
//
// A float's error is relative to the expected value or, if that is larger, to the median magnitude of
// its kind in the array: a sum that nearly cancels has the error of its terms.
type Tolerance struct {
	Half, Float, Double float64
	// Steps is for integers, which have none unless they stand for fractions.
	Steps float64
}

func (t Tolerance) of(s Scalar) float64 {
	return [...]float64{2: t.Half, 4: t.Float, 8: t.Double}[s.Size]
}

// Difference is how one array differs from another.
type Difference struct {
	Count int // elements beyond the tolerance
	// The first of them, the part of it that differs (such as ".pos.x"), and both values.
	Index     int
	Member    string
	Want, Got string
	// Error is the largest relative error, tolerated or not. It is 0 if the arrays are the same.
	Error float64
}

// Compare takes an array of the same type and length. Any two NaNs agree, as do 0 and a denormal.
func (a *Array) Compare(got *Array, tolerance Tolerance) (d Difference) {
	if bytes.Equal(a.Data, got.Data) {
		return d
	}
	size := a.Type.Size()
	parts := appendParts(nil, a.Type.decl, 0, nil)
	scales := a.scales(parts)
	for i := range a.Len() {
		want, have := a.Data[i*size:][:size], got.Data[i*size:][:size]
		if bytes.Equal(want, have) {
			continue
		}
		differs := false
		for _, p := range parts {
			relative, tolerated := p.compare(p.bits(want[p.offset:]), p.bits(have[p.offset:]), scales[p.kind], tolerance)
			d.Error = max(d.Error, relative)
			if !tolerated && !differs && d.Count == 0 {
				d.Index, d.Member = i, p.path.String()
				d.Want, d.Got = string(p.appendNumber(nil, want[p.offset:])), string(p.appendNumber(nil, have[p.offset:]))
			}
			differs = differs || !tolerated
		}
		if differs {
			d.Count++
		}
	}
	return d
}

func (s Scalar) compare(wantBits, gotBits uint64, scale float64, tolerance Tolerance) (relative float64, tolerated bool) {
	if wantBits == gotBits {
		return 0, true
	}
	want, got := s.value(wantBits), s.value(gotBits)
	distance := math.Abs(want - got)
	if s.Kind != ir.DeclFloat {
		distance = max(distance, 1) // a float64 rounds large integers
		return distance / max(math.Abs(want), scale, 1), distance <= tolerance.Steps
	}
	smallestNormal := [...]float64{2: 0x1p-14, 4: 0x1p-126, 8: 0x1p-1022}[s.Size]
	switch {
	case math.IsNaN(want) && math.IsNaN(got):
		return 0, true
	case math.IsNaN(distance) || math.IsInf(distance, 0):
		return math.Inf(1), false
	case (want == 0 || got == 0) && distance < smallestNormal:
		return math.SmallestNonzeroFloat64, tolerance.of(s) > 0
	}
	relative = distance / max(math.Abs(want), scale)
	return relative, relative <= tolerance.of(s)
}

// part is a number within an element.
type part struct {
	slot
	path *step
	kind kind
}

// kind is the same for numbers that are likely of one magnitude: the same lane of one member.
type kind struct {
	field *ir.DeclField
	lane  int
}

// step is the last step of the way to a part.
type step struct {
	before *step
	field  *ir.DeclField
	index  int // of an array's element or a vector's lane, if there is no field
	lanes  int // of the vector
}

func (s *step) String() string {
	switch {
	case s == nil:
		return ""
	case s.field != nil && s.field.Name == "":
		return s.before.String()
	case s.field != nil:
		return s.before.String() + "." + s.field.Name
	case s.lanes == 0:
		return fmt.Sprintf("%s[%d]", s.before, s.index)
	case s.lanes <= 4:
		return s.before.String() + "." + "xyzw"[s.index:s.index+1]
	}
	return fmt.Sprintf("%s.s%x", s.before, s.index)
}

func (s *step) lastField() *ir.DeclField {
	for ; s != nil; s = s.before {
		if s.field != nil {
			return s.field
		}
	}
	return nil
}

// appendParts takes a union for its largest member, so that as few bytes as can be go unseen.
func appendParts(parts []part, decl *ir.DeclType, offset int, path *step) []part {
	switch decl.Kind {
	case ir.DeclStruct, ir.DeclUnion:
		largest := 0
		for i, field := range decl.Fields {
			if field.Type.Size > decl.Fields[largest].Type.Size {
				largest = i
			}
		}
		for i := range decl.Fields {
			if field := &decl.Fields[i]; decl.Kind == ir.DeclStruct || i == largest {
				parts = appendParts(parts, field.Type, offset+int(field.Offset), &step{before: path, field: field})
			}
		}
	case ir.DeclArray:
		for i := 0; i < int(decl.Count) && decl.Elem.Size > 0; i++ {
			parts = appendParts(parts, decl.Elem, offset+i*int(decl.Elem.Size), &step{before: path, index: i})
		}
	default:
		s, lanes := laneOf(decl)
		for i := range lanes {
			p := part{slot{s, offset + i*s.Size}, path, kind{path.lastField(), i}}
			if lanes > 1 {
				p.path = &step{before: path, index: i, lanes: lanes}
			}
			parts = append(parts, p)
		}
	}
	return parts
}

// scales returns the median of the finite magnitudes above 0 of each kind, from a sample.
func (a *Array) scales(parts []part) map[kind]float64 {
	const enough = 1 << 16
	samples := map[kind][]float64{}
	for i := 0; i < a.Len(); i += (a.Len() * len(parts) / enough) | 1 {
		for _, p := range parts {
			if x := math.Abs(p.value(p.bits(a.Data[i*a.Type.Size()+p.offset:]))); x > 0 && !math.IsInf(x, 0) {
				samples[p.kind] = append(samples[p.kind], x)
			}
		}
	}
	scales := map[kind]float64{}
	for k, sample := range samples {
		slices.Sort(sample)
		scales[k] = sample[(len(sample)-1)/2]
	}
	return scales
}
