//go:build linux && cgo

package main

// This file makes room for the host's signal handlers. One that lacks SA_ONSTACK runs on whatever stack
// its thread is using, which during a call is a goroutine's: a few kilobytes, with other memory of Go's
// just below. So a call first has that stack grown to 128 KiB. The collector halves a stack of which
// less than a quarter is in use, so serve occupies a quarter. Neither frame is ever written.

const (
	grownFrame = 72 << 10
	keptFrame  = 32 << 10
)

// never is false, which the compiler cannot know.
var never bool

//go:noinline
func growStack() {
	if never {
		occupy(make([]byte, grownFrame/2), make([]byte, grownFrame/2)) // a larger one would go to the heap
	}
}

//go:noinline
func occupy(_, _ []byte) {}
