package jit

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/sys/cpu"

	"github.com/trefoil-cl/trefoil/internal/hostmem"
)

func load(t testing.TB, instructions ...string) *Code {
	t.Helper()
	if !cpu.X86.HasAVX2 {
		t.Skip("the processor lacks AVX2")
	}
	text, err := hex.DecodeString(strings.Join(instructions, ""))
	if err != nil {
		t.Fatal(err)
	}
	code, err := Load(text)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(code.Free)
	return code
}

// newContext returns a context whose Args points to the returned page.
func newContext(t testing.TB) (*Context, []byte) {
	var regions [2]hostmem.Guarded
	var memory [2][]byte
	for i := range regions {
		var err error
		if memory[i], err = regions[i].Reserve(pageSize); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(regions[i].Free)
	}
	c := &Context{}
	c.Group.Args, c.Group.Private, c.Group.PrivateBytes = hostmem.Address(memory[0]), hostmem.Address(memory[1]), pageSize
	return c, memory[0]
}

const (
	loadArgs = "498b07" // mov rax, [r15]
	ret      = "c3"
	// clobber ruins RBX, RBP, R12 to R14 and YMM15, and sets MXCSR to round toward zero.
	clobber = "31db" + "31ed" + "4531e4" + "4531ed" + "4531f6" + "c4410576ff" + "c74424f8807f0000" + "0fae5424f8"
)

var one, ten = 1.0, 10.0

func checkGoState(t *testing.T) {
	t.Helper()
	if zeros := make([][2]uint64, 4); one/ten != 0.1 || slices.Max(zeros[3][:]) != 0 {
		t.Error("Go's floating-point state was not restored")
	}
}

func TestEntryContract(t *testing.T) {
	code := load(t, loadArgs, "488920" /* mov [rax], rsp */, "0fae5808" /* stmxcsr [rax+8] */, clobber, ret)
	c, page := newContext(t)
	for range 2 {
		if err := c.Call(code); err != nil {
			t.Fatal(err)
		}
		checkGoState(t)
		sp, mxcsr := binary.LittleEndian.Uint64(page), binary.LittleEndian.Uint32(page[8:])
		if (sp+8)%128 != 0 || c.Group.Private+pageSize-sp > 256 || mxcsr != 0x1f80 || code.Address()%64 != 0 {
			t.Errorf("entered %#x with RSP %#x and MXCSR %#x", code.Address(), sp, mxcsr)
		}
	}
}

func TestFaultsBecomeErrors(t *testing.T) {
	c, _ := newContext(t)
	at := len(clobber) / 2
	for text, want := range map[string]Fault{
		"8b4308":                   {InvalidAccess, at, 8},                           // mov eax, [rbx+8]
		loadArgs + "898000100000":  {InvalidAccess, at + 3, c.Group.Args + pageSize}, // mov [rax+4096], eax
		"480fbaeb3f" + "8b03":      {ImpossibleAccess, at + 5, 0},                    // bts rbx, 63; mov eax, [rbx]
		"8b442408":                 {PrivateOverrun, at, c.Group.Private + pageSize}, // mov eax, [rsp+8]
		"0f0b":                     {IllegalInstruction, at, 0},                      // ud2
		"f7f3":                     {ArithmeticTrap, at, 0},                          // div ebx
		"e8fbffffff" /* call . */ : {StackOverflow, at, c.Group.Private - 8},
	} {
		var got *Fault
		if err := c.Call(load(t, clobber, text, ret)); !errors.As(err, &got) || *got != want {
			t.Errorf("%s: got %v, want %v", text, err, &want)
		}
		checkGoState(t)
	}
	if err := c.Call(load(t, ret)); err != nil {
		t.Errorf("after the faults: %v", err)
	}
}

func TestFaultsUnderCollectionAndProfiling(t *testing.T) {
	code := load(t, clobber, "b900100000" /* mov ecx, 4096 */, "ffc9"+"75fc" /* dec ecx; jnz */, "8b03", ret)
	if pprof.StartCPUProfile(io.Discard) == nil {
		defer pprof.StopCPUProfile()
	}
	var threads sync.WaitGroup
	for range 4 {
		c, _ := newContext(t)
		threads.Go(func() {
			for i := range 5000 {
				if c.Call(code) == nil {
					t.Error("a fault was missed")
				}
				if i%1000 == 0 {
					runtime.GC()
				}
			}
		})
	}
	threads.Wait()
}

func TestRunningCodeDoesNotBlockTheCollector(t *testing.T) {
	// mov dword [rax], 1; again: cmp dword [rax], 1; je again
	code := load(t, loadArgs, "c70001000000", "833801", "74fb", ret)
	c, _ := newContext(t)
	flag := (*atomic.Uint32)(hostmem.Pointer(c.Group.Args))
	done := make(chan error)
	go func() { done <- c.Call(code) }()
	for flag.Load() != 1 {
		runtime.Gosched()
	}
	runtime.GC()
	flag.Store(2)
	if err := <-done; err != nil {
		t.Error(err)
	}
}

func TestGoKeepsItsOwnFaults(t *testing.T) {
	load(t, ret)
	if address, faulted := hostmem.Try(func() { hostmem.Bytes(arenaStart+arenaSize-1, 1)[0] = 1 }); !faulted || address != arenaStart+arenaSize-1 {
		t.Errorf("got %#x, %v", address, faulted)
	}
}

func TestCodeIsNeverWritableAndIsReused(t *testing.T) {
	first, second, third := load(t, ret), load(t, strings.Repeat(ret, 2*pageSize)), load(t, ret)
	maps, err := os.ReadFile("/proc/self/maps")
	if err != nil || bytes.Contains(maps, []byte(" rwx")) || !bytes.Contains(maps, fmt.Appendf(nil, "%x r-xp", third.Address()+pageSize)) {
		t.Errorf("%v; the mappings are:\n%s", err, maps)
	}
	for _, code := range []*Code{first, third, second, second} {
		code.Free()
	}
	if !slices.Equal(arena.free, []span{{0, arenaSize}}) {
		t.Errorf("the free pages are %v", arena.free)
	}
}

func BenchmarkCall(b *testing.B) {
	code := load(b, ret)
	c, _ := newContext(b)
	for b.Loop() {
		if err := c.Call(code); err != nil {
			b.Fatal(err)
		}
	}
}
