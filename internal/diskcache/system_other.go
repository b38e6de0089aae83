//go:build !linux

package diskcache

import "io/fs"

// Only Linux runs generated code, so no other system has been taught to tell one build from another.
const (
	supported = false
	noWaiting = 0
)

func isOwn(fs.FileInfo) bool { return false }
func maxFileSize() int64     { return 0 }
func buildID() string        { return "" }
