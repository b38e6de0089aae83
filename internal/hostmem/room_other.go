//go:build !linux

package hostmem

// HasRoom reports whether mapping size more bytes would leave the Go runtime room to work.
func HasRoom(int) bool { return true }
