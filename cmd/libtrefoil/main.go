//go:build linux && cgo

// Libtrefoil is Trefoil as an installable client driver (ICD), which OpenCL loaders load:
//
//	go build -buildmode=c-shared -o libtrefoil.so ./cmd/libtrefoil
//
// It turns handles, C types and error codes into calls of package runtime, which has the rules.
// Each function named after an entry point gets its arguments from generated code (see package cl),
// which has looked up its handles and folded up its wait list or the place for its answer.
package main

func main() {}
