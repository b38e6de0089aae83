//go:build linux && cgo

package main

// This file paces Go's collector. Little of the heap stays alive, so by default it would run after every
// few builds, and take a quarter of their time. A higher percentage would cure that, but it would also
// multiply whatever the builds under way happen to hold when a collection meets them. Ballast adds a
// constant instead: the collector counts it as alive, and its pages are never touched.

import (
	"os"
	"runtime"
	"runtime/debug"
)

const (
	ballastSize  = 14 << 20
	usualPercent = 100
	// firstGoal is the size at which Go first collects, at the usual percentage.
	firstGoal = 4 << 20
)

var ballast []byte //nolint:unused // only the collector looks at it

func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	// Until a collection has found the ballast alive it looks like growth, and would start one now.
	debug.SetGCPercent(usualPercent * (2*ballastSize + firstGoal/2) / firstGoal)
	ballast = make([]byte, ballastSize)
	runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, usualPercent)
}
