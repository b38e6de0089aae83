package jit

// This file tells profilers what generated code is called. Linux's perf, and those that follow it,
// read lines of address, size and name from a file that is named after the process.

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"
)

// perfMap is nil unless TREFOIL_PERF_MAP asks for it. It stays open as long as the process.
var perfMap = sync.OnceValue(func() *os.File {
	if setting := os.Getenv("TREFOIL_PERF_MAP"); setting == "" || setting == "0" {
		return nil
	}
	file, err := openPerfMap(fmt.Sprintf("/tmp/perf-%d.map", os.Getpid()))
	if err != nil {
		fmt.Fprintf(os.Stderr, "trefoil: TREFOIL_PERF_MAP: %v\n", err)
	}
	return file
})

// openPerfMap appends, since the host may have a compiler of its own. Anyone can foresee the path, so
// it refuses what another user has put there.
func openPerfMap(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0o600)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil && (!info.Mode().IsRegular() || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid()) {
		err = fmt.Errorf("%s is not a file of this user's", path)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// Profiled reports whether Name has any effect.
func Profiled() bool { return perfMap() != nil }

// Name tells profilers what the code from one offset up to another is called.
func (c *Code) Name(start, end int, name string) {
	if file := perfMap(); file != nil {
		// A line that is lost leaves only an address without a name.
		_, _ = fmt.Fprintf(file, "%x %x %s\n", c.entry+uint64(start), end-start, strings.ReplaceAll(name, "\n", " "))
	}
}
