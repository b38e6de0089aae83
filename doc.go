// Package trefoil runs OpenCL kernels from Go, on the CPU or an NVIDIA GPU. It needs no cgo, no headers
// and, for the CPU, no driver.
//
// [Open] a device, [Device.Build] a program, and [Program.Run] its kernels with Go values and slices
// as their arguments. A [Buffer] keeps data on a GPU from one launch to the next.
//
// On Linux on x86-64 with AVX2, the CPU runs kernels as native vector code on every core. Elsewhere it
// runs them on an interpreter, which is far slower.
//
// Everything here is safe for concurrent use. Close releases a device, program or buffer; so does the
// garbage collector, but it does not know how much memory they hold.
//
// A kernel is like C: nothing checks its indices, and one that writes beyond a slice can corrupt the
// process. An access to unmapped memory is returned as a [*Fault].
//
// On Linux the program is linked dynamically, even without cgo, so that it can load NVIDIA's driver.
// The build tag trefoil_nogpu leaves that out.
package trefoil
