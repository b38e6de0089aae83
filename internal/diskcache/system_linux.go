package diskcache

// This file asks Linux who owns a file, and which build of Trefoil is running.

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io/fs"
	"math"
	"os"
	"reflect"
	"strings"
	"syscall"

	"github.com/trefoil-cl/trefoil/internal/hostmem"
)

const (
	supported = true
	// noWaiting keeps a pipe in the place of an entry from holding up a build.
	noWaiting = syscall.O_NONBLOCK
)

func isOwn(info fs.FileInfo) bool { return int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid() }

// maxFileSize is what ulimit allows. A write beyond it raises a signal that would end the host.
func maxFileSize() int64 {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit) != nil {
		return 0
	}
	return int64(min(limit.Cur, math.MaxInt64))
}

// buildID returns the hash of its inputs that Go's linker put in the program or library that holds this
// code, or "". It reads memory, since the file may have been replaced.
func buildID() string {
	const (
		searched = 64 << 10
		noteType = "\x04\x00\x00\x00Go\x00\x00" // and name, after the size of the contents
		shortest = 40                           // anything less was chosen by hand, and may not change
	)
	image := imageOf(uint64(reflect.ValueOf(isOwn).Pointer()))
	before, after, found := bytes.Cut(image[:min(len(image), searched)], []byte(noteType))
	if !found || len(before) < 4 {
		return ""
	}
	size := uint64(binary.LittleEndian.Uint32(before[len(before)-4:]))
	if size < shortest || size > uint64(len(after)) {
		return ""
	}
	return string(after[:size])
}

// imageOf returns the mapping of the start of the file that is mapped at an address.
func imageOf(address uint64) []byte {
	maps, _ := os.ReadFile("/proc/self/maps") // without it there is no image
	var image []byte
	var imageFile string
	for line := range strings.Lines(string(maps)) {
		var start, end, offset uint64
		var rights, device, inode string
		if _, err := fmt.Sscanf(line, "%x-%x %s %x %s %s", &start, &end, &rights, &offset, &device, &inode); err != nil || inode == "0" {
			continue
		}
		if offset == 0 && rights[0] == 'r' {
			image, imageFile = hostmem.Bytes(start, int(end-start)), device+" "+inode
		}
		if start <= address && address < end && imageFile == device+" "+inode {
			return image
		}
	}
	return nil
}
