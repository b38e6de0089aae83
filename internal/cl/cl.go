// Package cl holds OpenCL's error codes and other constants, named as in C but in Go's style:
// CL_MEM_READ_ONLY is MemReadOnly.
//
// They are generated, with the ICD's entry points, from Khronos' registry (xml/cl.xml in OpenCL-Docs):
//
//	CL_XML=path/to/cl.xml go generate ./internal/cl
package cl

import "strconv"

//go:generate go run ./gen -registry=$CL_XML -constants=constants_gen.go -icd=../../cmd/libtrefoil

// Code is an error code, or Success.
type Code int32

// String gives the name in C.
func (c Code) String() string {
	if name := c.name(); name != "" {
		return name
	}
	return "error " + strconv.Itoa(int(c))
}
