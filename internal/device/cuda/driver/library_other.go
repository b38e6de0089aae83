//go:build !linux || !(amd64 || arm64) || trefoil_nogpu

package driver

// Load finds no driver on this system.
func Load() (API, error) { return nil, ErrAbsent }
