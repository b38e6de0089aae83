package device

// This file has what every device works out from a kernel's IR, its arguments and the environment.

import (
	"fmt"
	"math"
	"os"
	"strconv"
	"sync"

	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/hostmem"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// Traits is what a kernel's variables mean for its launches.
type Traits struct {
	LocalMemory, PrivateMemory int
	// keepsPointers says that a program-scope variable may hold an address from an earlier launch.
	keepsPointers   bool
	hugeVariables   bool
	followsPointers func() bool
}

// TraitsOf surveys all that a kernel reaches.
func TraitsOf(kernel *ir.Func) (t Traits) {
	t.followsPointers = sync.OnceValue(func() bool { return compile.FollowsPointers(kernel) })
	reached := ir.Reachable(kernel)
	for _, g := range reached.Globals {
		if g.Space == ir.SpaceLocal {
			t.LocalMemory = AddSizes(abi.AlignUp(t.LocalMemory, g.Align), g.Size)
		}
		t.keepsPointers = t.keepsPointers || g.Space == ir.SpaceGlobal && !g.ReadOnly && g.Size >= 8
		t.hugeVariables = t.hugeVariables || g.Size > abi.SmallObjectLimit
	}
	for _, f := range reached.Funcs {
		for i := range f.Slots {
			t.PrivateMemory = AddSizes(t.PrivateMemory, f.Slots[i].Size)
			t.hugeVariables = t.hugeVariables || f.Slots[i].Size > abi.SmallObjectLimit
		}
	}
	return t
}

// AddSizes saturates, at a size that no allocation can have.
func AddSizes(total int, size int64) int {
	const limit = math.MaxInt / 4 * 3
	return total + int(min(size, int64(limit-total)))
}

// MemoryFacts returns the abi.Facts of those names for a launch.
func (t *Traits) MemoryFacts(l *Launch) (smallObjects, noAlias bool) {
	contained := !l.Indirect && (!l.SVM && !t.keepsPointers || !t.followsPointers())
	smallObjects, noAlias = contained && !t.hugeVariables, contained
	for i := range l.Args {
		memory := l.Args[i].Memory
		if memory == nil {
			continue
		}
		smallObjects = smallObjects && l.Args[i].Before+len(memory) <= abi.SmallObjectLimit
		for j := 0; j < i && noAlias; j++ {
			noAlias = l.Args[j].Memory == nil || !overlap(&l.Args[i], &l.Args[j])
		}
	}
	return smallObjects, noAlias
}

// overlap takes an empty slice for a pointer to the end of an object, which reaches the byte before it.
func overlap(a, b *Arg) bool {
	extent := func(arg *Arg) (start, end uint64) {
		end = hostmem.Address(arg.Memory) + uint64(len(arg.Memory))
		return min(hostmem.Address(arg.Memory)-uint64(arg.Before), end-1), end
	}
	aStart, aEnd := extent(a)
	bStart, bEnd := extent(b)
	return aStart < bEnd && bStart < aEnd
}

// Warn tells of a problem that no call is there to return.
func Warn(format string, args ...any) { fmt.Fprintf(os.Stderr, "trefoil: "+format+"\n", args...) }

// WarnOfLostOutput tells that a kernel printed too much.
func WarnOfLostOutput(kernel string) {
	Warn("kernel '%s' filled its printf buffer of %d MiB; the rest of its output is lost", kernel, abi.PrintfCapacity>>20)
}

// Setting returns the number in an environment variable, or else usual.
func Setting(name string, least, usual int) int {
	text := os.Getenv(name)
	if text == "" {
		return usual
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < least {
		Warn("%s is %q, not a whole number of %d or more; using %d", name, text, least, usual)
		return usual
	}
	return n
}

// ReportedMemory returns how much of its memory a device admits to, and the most for one allocation.
// Programs such as hashcat and the Khronos suite size their work by these.
func ReportedMemory(bytes int64) (global, maxAlloc int64) {
	const leastMiB = 256
	megabytes := int(bytes >> 20)
	global = int64(min(megabytes, Setting("TREFOIL_MEMORY_MIB", leastMiB, megabytes))) << 20
	return global, global / 2 &^ (1<<20 - 1)
}
