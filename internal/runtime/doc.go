// Package runtime is OpenCL's objects and rules, for every door into Trefoil: the ICD, the command
// line and Go programs. It knows nothing of C, and reaches hardware only through package device.
//
// Flags, queries and error codes are OpenCL's own, from package cl. Every error is an [*Error],
// with the code and the reason in words. Everything is safe for concurrent use.
//
// An object starts with one reference, which its creator must release. That includes the event that
// each command returns. Host memory is a byte slice, which may be longer than the command needs.
//
// An Info method answers the clGet*Info query of its object. The answer has the Go type that
// matches the C one: uint32, int32, uint64 (size_t and bit fields too), bool, string, a slice of
// these, an [Object] (nil for none), a []*Device, an [ImageFormat] or a [][NameVersion].
package runtime
