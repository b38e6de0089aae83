package cuda

// This file counts cards without the driver, whose start takes from a tenth of a second to several.

import (
	"bytes"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/device/cuda/driver"
)

// firstVolta is the lowest PCI device id of a card with compute capability 7.0 or later.
const firstVolta = 0x1d81

// census returns how many cards the system's files show, and whether the driver is sure to agree.
func census(root fs.FS, lookUpEnv func(string) (string, bool)) (count int, sure bool) {
	visible, restricted := lookUpEnv("CUDA_VISIBLE_DEVICES")
	if restricted && (visible == "" || visible[0] == '-') {
		return 0, true
	}
	// A container is given the nodes of its own cards, and may be told of the others.
	nodes, _ := fs.Glob(root, "dev/nvidia[0-9]*") // the pattern is well formed
	count = len(nodes)
	if count == 0 || !hasLibrary(root, lookUpEnv) {
		return count, false
	}
	known, _ := fs.ReadDir(root, "proc/driver/nvidia/gpus") // a sandbox may hide it
	if len(known) > 0 {
		count = min(count, len(known))
	}
	for _, gpu := range known {
		text, _ := fs.ReadFile(root, "sys/bus/pci/devices/"+gpu.Name()+"/device")
		if id, err := strconv.ParseUint(strings.TrimSpace(string(text)), 0, 16); err == nil && id < firstVolta {
			return count, false
		}
	}
	if !restricted {
		return count, true
	}
	chosen := strings.Split(visible, ",")
	for i, name := range chosen {
		index, err := strconv.Atoi(name)
		isIndex := err == nil && index >= 0 && index < count
		if !isIndex && !strings.HasPrefix(name, "GPU-") || slices.Contains(chosen[:i], name) {
			return count, false
		}
	}
	return min(count, len(chosen)), true
}

// hasLibrary reports whether the driver's library is in one of the usual places.
func hasLibrary(root fs.FS, lookUpEnv func(string) (string, bool)) bool {
	dirs, _ := lookUpEnv("LD_LIBRARY_PATH")
	for dir := range strings.SplitSeq(dirs, ":") {
		if _, err := fs.Stat(root, path.Join("/", dir, driver.LibraryName)[1:]); err == nil {
			return true
		}
	}
	cache, _ := fs.ReadFile(root, "etc/ld.so.cache") // without it the library is not known to be there
	return bytes.Contains(cache, []byte(driver.LibraryName))
}
