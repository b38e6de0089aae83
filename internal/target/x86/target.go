package x86

// The instruction sets.

import (
	"slices"

	"golang.org/x/sys/cpu"

	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/widen"
)

// Target says what code may use beyond x86-64-v3, which has AVX2, FMA, F16C and BMI2.
type Target struct {
	AVX512         bool // x86-64-v4: its F, VL, BW, CD and DQ parts
	VectorPopcount bool // AVX512_VPOPCNTDQ
}

// Lacking names what this processor lacks of the features that each target needs. No processor has
// those asked about here but lacks the rest of their level.
func Lacking() (forAVX2, forAVX512 []string) {
	type feature struct {
		name string
		has  bool
	}
	lacking := func(features ...feature) (names []string) {
		for _, f := range features {
			if !f.has {
				names = append(names, f.name)
			}
		}
		return names
	}
	x := &cpu.X86
	return lacking(feature{"AVX2", x.HasAVX2}, feature{"FMA", x.HasFMA}, feature{"BMI1", x.HasBMI1}, feature{"BMI2", x.HasBMI2}),
		lacking(feature{"AVX512F", x.HasAVX512F}, feature{"AVX512VL", x.HasAVX512VL}, feature{"AVX512BW", x.HasAVX512BW},
			feature{"AVX512CD", x.HasAVX512CD}, feature{"AVX512DQ", x.HasAVX512DQ})
}

// Native lists the targets that this processor runs, fastest first.
func Native() (targets []*Target) {
	forAVX2, forAVX512 := Lacking()
	if len(forAVX2) > 0 {
		return nil
	}
	if len(forAVX512) == 0 {
		targets = append(targets, &Target{AVX512: true, VectorPopcount: cpu.X86.HasAVX512VPOPCNTDQ})
	}
	return append(targets, &Target{})
}

// Named returns the target of a name, even if this processor cannot run it. For any other name it
// returns the processor's fastest, or else the least.
func Named(name string) *Target {
	choices := append(Native(), &Target{}, &Target{AVX512: true})
	return choices[max(0, slices.IndexFunc(choices, func(t *Target) bool { return t.Name() == name }))]
}

// Name is how users choose the target.
func (t *Target) Name() string {
	if t.AVX512 {
		return "avx512"
	}
	return "avx2"
}

// RegisterBytes is the size of a vector register.
func (t *Target) RegisterBytes() int {
	if t.AVX512 {
		return 64
	}
	return 32
}

// permutedBytes is the size of the largest table that one instruction can pick from.
func (t *Target) permutedBytes() int {
	if t.AVX512 {
		return 128
	}
	return 32
}

func (t *Target) allocatable() [numClasses]regSet {
	const generals = 0xffff &^ (1<<rax | 1<<rsp | 1<<r15)
	if t.AVX512 {
		return [...]regSet{general: generals, vector: 0xffffffff << ymm0, opmask: 0xfe << k0}
	}
	return [numClasses]regSet{general: generals, vector: 0xffff << ymm0}
}

// registerClass is classOf for masks too.
func (t *Target) registerClass(of ir.Type) class {
	if t.AVX512 && isMask(of) {
		return opmask
	}
	return classOf(of)
}

func (t *Target) machine() widen.Machine {
	if t.AVX512 {
		return widen.Machine{Registers: 32, RegisterBytes: 64, ShuffleCost: 1, TableRegisters: 16, FastMasked: func(ir.Op, ir.Type) bool { return true }}
	}
	// A masked store takes some 40 micro-operations on AMD's cores before Zen 4.
	return widen.Machine{Registers: 16, RegisterBytes: 32, ShuffleCost: 2.5, TableRegisters: 4, FastMasked: func(op ir.Op, t ir.Type) bool { return op == ir.OpMaskedLoad && t.Bits() >= 32 }}
}
