package cuda

// This file compiles a kernel's variants. Each takes the driver tens of milliseconds, so one is made
// only when none serves a launch, or when the launches that it would speed up have shown their weight.

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/device/cuda/driver"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
	"github.com/trefoil-cl/trefoil/internal/target/ptx"
)

const (
	// freeVariants are made for any launch. Later ones, up to maxVariants, need a heavy launch or many.
	// The variant that serves all launches comes on top.
	freeVariants = 2
	maxVariants  = 8
	heavyItems   = 1 << 16
	manyLaunches = 256
)

type kernel struct {
	program       *program
	source        *ir.Func
	traits        device.Traits
	groupSize     func() int
	ignoresGroups func() bool
	suggester     device.Suggester
	spare         atomic.Pointer[launch]
	chosen        atomic.Pointer[variant] // last time
	// Where its last launch is, for the message if that faults.
	lastStream atomic.Pointer[stream]
	lastLaunch atomic.Uint64

	mu       sync.Mutex
	variants []*variant
	tuned    []*variant // which only a tuner chooses
	// missed counts the latest run of launches that had the same facts, and no variant for just those.
	missed      int
	missedFacts ptx.Facts
}

type variant struct {
	facts       ptx.Facts
	code        *ptx.Code // without its text
	module      driver.Module
	function    driver.Function
	block       []byte // with the addresses of its variables
	compileTime time.Duration
	tuner       tuner
}

func newKernel(p *program, f *ir.Func) *kernel {
	k := &kernel{program: p, source: f, traits: device.TraitsOf(f)}
	k.ignoresGroups = sync.OnceValue(func() bool { return p.source.IgnoresGroups(f) })
	k.groupSize = sync.OnceValue(k.findGroupSize)
	return k
}

func (k *kernel) Info() device.KernelInfo {
	return device.KernelInfo{LocalMemory: k.traits.LocalMemory, PrivateMemory: k.traits.PrivateMemory, PreferredMultiple: ptx.WarpSize}
}

// serves reports whether code for the facts called assumed is right for a launch with those called known.
func serves(assumed, known ptx.Facts) bool {
	kept := ptx.Facts{
		Facts: abi.Facts{
			ZeroOffset: assumed.ZeroOffset && known.ZeroOffset, SmallIDs: assumed.SmallIDs && known.SmallIDs,
			SmallObjects: assumed.SmallObjects && known.SmallObjects, NoAlias: assumed.NoAlias && known.NoAlias,
		},
		OneGrid: assumed.OneGrid && known.OneGrid, AlignedBuffers: assumed.AlignedBuffers && known.AlignedBuffers,
	}
	if assumed.LocalSize == known.LocalSize {
		kept.LocalSize = known.LocalSize
	}
	return kept == assumed || assumed == known
}

// choose returns a variant for a launch of so many work-items.
func (k *kernel) choose(facts ptx.Facts, items uint64) (*variant, error) {
	if v := k.chosen.Load(); v != nil && v.facts == facts {
		return v, nil
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	var serving *variant
	for _, v := range k.variants {
		if v.facts == facts {
			k.chosen.Store(v)
			return v, nil
		}
		if serves(v.facts, facts) && (serving == nil || serves(serving.facts, v.facts)) {
			serving = v
		}
	}
	if k.missed++; k.missedFacts != facts {
		k.missed, k.missedFacts = 1, facts
	}
	worthwhile := items >= heavyItems || k.missed >= manyLaunches
	switch n := len(k.variants); {
	case worthwhile && n < maxVariants, serving == nil && n < freeVariants:
		return k.compile(facts)
	case serving == nil:
		return k.compile(ptx.Facts{})
	}
	return serving, nil
}

func (k *kernel) generate(facts ptx.Facts) (*ptx.Code, error) {
	return k.program.source.PTX(k.source, facts, k.program.session.card.properties.Arch)
}

// compile adds a variant. It needs the kernel's lock.
func (k *kernel) compile(facts ptx.Facts) (*variant, error) {
	code, err := k.generate(facts)
	if err != nil {
		return nil, err
	}
	return k.add(code, facts)
}

func (k *kernel) add(code *ptx.Code, facts ptx.Facts) (*variant, error) {
	v, err := k.load(code, facts)
	if err == nil {
		k.variants = append(k.variants, v)
	}
	return v, err
}

func (k *kernel) load(code *ptx.Code, facts ptx.Facts) (*variant, error) {
	s, began := k.program.session, time.Now()
	v := &variant{facts: facts, code: code, block: make([]byte, code.BlockBytes)}
	addresses, err := k.program.place(code.Variables)
	if err != nil {
		return nil, err
	}
	for i, address := range addresses {
		binary.LittleEndian.PutUint64(v.block[code.VariablesAt+8*i:], address)
	}
	err = s.do(func() (err error) {
		if v.module, v.function, err = s.api.Load(code.Text, code.Entry); err != nil {
			return fmt.Errorf("NVIDIA's driver cannot load it: %w", err)
		}
		if !k.mayNeedMuchShared(code) {
			return nil
		}
		if err := s.api.AllowShared(v.function, s.card.info.LocalMemory); err != nil {
			return errors.Join(err, s.api.Unload(v.module))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	code.Text, v.compileTime = nil, time.Since(began)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.kernels[k] = struct{}{}
	return v, nil
}

func (k *kernel) mayNeedMuchShared(code *ptx.Code) bool {
	for i := range k.source.Params {
		if k.source.Params[i].Type == ir.Ptr(ir.SpaceLocal) {
			return true
		}
	}
	return code.LocalBytes > driver.UsualShared
}

// MaxGroupSize returns the largest group whose work-items can all have the registers that they want.
// Larger ones run too, since the driver spills to make them fit.
func (k *kernel) MaxGroupSize() int { return k.groupSize() }

const (
	// roomyGroup leaves each work-item all the registers that it can name.
	roomyGroup = 256
	// lightCode is the length of PTX up to which the driver is not asked: so short a kernel has no use
	// for more than the 64 registers that the largest group leaves it.
	lightCode = 6 << 10
)

func (k *kernel) findGroupSize() int {
	if k.source.Kernel.RequiredSize != [3]int{} {
		return ptx.MaxGroupSize
	}
	// These are the facts of the commonest launch, which can then use the variant.
	facts := ptx.Facts{OneGrid: true, AlignedBuffers: true, Facts: abi.Facts{LocalSize: [3]uint32{roomyGroup, 1, 1}, ZeroOffset: true, SmallIDs: true}}
	facts.SmallObjects, facts.NoAlias = k.traits.MemoryFacts(&device.Launch{})
	code, err := k.generate(facts)
	if err != nil {
		return roomyGroup // the launch will tell of it
	}
	if len(code.Text) <= lightCode {
		return ptx.MaxGroupSize
	}
	registers, err := k.registers(code, facts)
	if err != nil {
		return roomyGroup
	}
	// Registers are given out in eights, and shared among four schedulers.
	const warps = 4 * ptx.WarpSize
	fitting := k.program.session.card.properties.Registers / abi.AlignUp(cmp.Or(registers, 1), 8) / warps * warps
	return min(fitting, ptx.MaxGroupSize)
}

func (k *kernel) registers(code *ptx.Code, facts ptx.Facts) (count int, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	var probe *variant
	for _, v := range k.variants {
		if v.facts == facts {
			probe = v
		}
	}
	if probe == nil {
		if probe, err = k.add(code, facts); err != nil {
			return 0, err
		}
	}
	s := k.program.session
	err = s.do(func() error {
		count, err = s.api.Registers(probe.function)
		return err
	})
	return count, err
}
