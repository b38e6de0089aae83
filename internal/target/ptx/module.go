package ptx

// This file holds what a module has besides its functions: its version, its target and its names.

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// architectures has, in order, the least version of PTX that each needs. The driver compiles for a later
// card from any of them.
var architectures = []struct{ arch, version int }{
	{70, 78}, {72, 78}, {75, 78}, {80, 78}, {86, 78}, {87, 78}, {89, 78}, {90, 78},
	{100, 86}, {103, 88}, {110, 90}, {120, 87}, {121, 88},
}

// ParseArch reads a name such as sm_90.
func ParseArch(name string) (int, error) {
	var names []string
	for _, known := range architectures {
		if names = append(names, "sm_"+strconv.Itoa(known.arch)); name == names[len(names)-1] {
			return known.arch, nil
		}
	}
	return 0, fmt.Errorf("there is no architecture '%s'; choose from %s", name, strings.Join(names, ", "))
}

// The names that the generator makes up start with a sign that entryName leaves out.
const (
	sharedName = "$shared"
	blockName  = "$block"
	headerEnd  = sharedName + "[];\n"
)

func header(arch, blockBytes int) string {
	target := architectures[0]
	for _, known := range architectures {
		if known.arch <= arch {
			target = known
		}
	}
	if blockBytes > 4096 {
		target.version = max(target.version, 81)
	}
	return fmt.Sprintf(".version %d.%d\n.target sm_%d\n.address_size 64\n\n.extern .shared .align %d .b8 %s",
		target.version/10, target.version%10, target.arch, abi.MaxAlign, headerEnd)
}

func entryName(name string, index int) string {
	const digits = "0123456789"
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
	reserved := []string{"", "_", "WARP_SZ", "function_name", "inlined_at"}
	if slices.Contains(reserved, name) || strings.Trim(name, letters+digits) != "" || strings.Contains(digits, name[:1]) {
		return "$kernel" + strconv.Itoa(index)
	}
	return name
}

func (g *generator) symbolName(kind string, index int) string {
	return fmt.Sprintf("$k%d%s%d", g.Index, kind, index)
}

// Join makes one module of kernels that were compiled for arch, each with its own Options.Index.
func Join(kernels []*Code, arch int) []byte {
	var bodies []byte
	blockBytes := 0
	for _, code := range kernels {
		_, body, _ := bytes.Cut(code.Text, []byte(headerEnd))
		bodies, blockBytes = append(bodies, body...), max(blockBytes, code.BlockBytes)
	}
	return append([]byte(header(arch, blockBytes)), bodies...)
}
