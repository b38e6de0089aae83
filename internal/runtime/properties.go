package runtime

// This file reads the property lists that objects are created with.

import "github.com/trefoil-cl/trefoil/internal/cl"

// Properties is a list of names and values in turn. As in C it ends with a zero, unless it is nil.
// Objects keep the list that they were made with, since queries return it as it was given.
type Properties []uint64

// each calls set for every pair. It fails with code if a name is repeated, or if set refuses a pair.
func (p Properties) each(code cl.Code, set func(name, value uint64) bool) error {
	for i := 0; i+1 < len(p) && p[i] != 0; i += 2 {
		for earlier := 0; earlier < i; earlier += 2 {
			if p[earlier] == p[i] {
				return Errorf(code, "property %#x is given twice", p[i])
			}
		}
		if !set(p[i], p[i+1]) {
			return Errorf(code, "property %#x is unknown, or cannot be %#x", p[i], p[i+1])
		}
	}
	return nil
}
