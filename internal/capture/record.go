package capture

// This file makes a Launch of what the runtime shows of one.

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/hostmem"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/runtime"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// region is memory of the application: objects that overlap, as one.
type region struct {
	start, end uint64
	shared     bool // it must be replayed as shared virtual memory
	block      int  // in the launch's Memory, or -1
}

type recorder struct {
	*Launch
	regions []region // by address
	places  moves    // of the regions, to their indices
}

// Record copies a launch. Of shared virtual memory and program-scope variables, it takes what the
// kernel can reach.
func Record(s *runtime.Snapshot) (*Launch, error) {
	program, err := ProgramOf(s.Program)
	if err != nil {
		return nil, err
	}
	r := &recorder{Launch: &Launch{Program: program, Kernel: s.Kernel.Name, Global: s.Range.Global, Local: s.Range.Local, Offset: s.Range.Offset}}
	r.findRegions(s)
	for i := range s.Args {
		r.Args = append(r.Args, r.arg(&s.Kernel.Params[i], &s.Args[i]))
	}
	if err := r.addVariables(s); err != nil {
		return nil, err
	}
	for _, v := range r.Variables {
		r.follow(v.Data, true)
	}
	for _, a := range r.Args {
		r.follow(a.Value, false)
	}
	for i := 0; len(s.SVM) > 0 && i < len(r.Memory); i++ { // it grows
		r.follow(r.Memory[i].Data, false)
	}
	for _, region := range r.regions {
		if region.shared && region.block >= 0 {
			r.Memory[region.block].Address = region.start
		}
	}
	return r.Launch, r.Validate()
}

func (r *recorder) findRegions(s *runtime.Snapshot) {
	var all []region
	add := func(data []byte, shared bool) {
		all = append(all, region{hostmem.Address(data), hostmem.Address(data) + uint64(len(data)), shared, -1})
	}
	for _, data := range s.SVM {
		add(data, true)
	}
	for _, a := range s.Args {
		if len(a.Memory) > 0 {
			add(a.Memory, false)
		}
	}
	slices.SortFunc(all, func(a, b region) int { return cmp.Compare(a.start, b.start) })
	for _, next := range all {
		if n := len(r.regions); n == 0 || r.regions[n-1].end <= next.start {
			r.regions = append(r.regions, next)
			continue
		}
		// Buffers on the application's memory can overlap as no sub-buffers can.
		last := &r.regions[len(r.regions)-1]
		last.end, last.shared = max(last.end, next.end), last.shared || next.shared || (next.start-last.start)%abi.MaxAlign != 0
	}
	for i, region := range r.regions {
		r.places = append(r.places, move{region.start, uint64(i), region.end - region.start})
	}
}

// keep returns the block of a region.
func (r *recorder) keep(region *region) int {
	if region.block < 0 {
		region.block = len(r.Memory)
		r.Memory = append(r.Memory, Memory{Data: bytes.Clone(hostmem.Bytes(region.start, int(region.end-region.start)))})
	}
	return region.block
}

// follow keeps the shared virtual memory that data points into. Only a variable is believed to point
// into a buffer.
func (r *recorder) follow(data []byte, variable bool) {
	r.places.eachPointer(data, func(_ int, m move, _ uint64) {
		if region := &r.regions[m.to]; region.shared || variable {
			region.shared = true
			r.keep(region)
		}
	})
}

func (r *recorder) arg(p *ir.Param, a *runtime.SnapshotArg) Arg {
	arg := Arg{Name: p.Name}
	switch {
	case a.Memory != nil:
		r.setMemory(&arg, a)
	case p.Decl.Kind == ir.DeclSampler:
		arg.Kind, arg.Sampler = KindSampler, samplerOf(abi.Sampler(binary.LittleEndian.Uint32(a.Value)))
	case len(a.Value) > 0:
		arg.Kind, arg.Value = KindValue, bytes.Clone(a.Value)
	case p.Type.Space == ir.SpaceLocal:
		arg.Kind, arg.Size = KindLocal, uint64(a.LocalSize)
	default:
		arg.Kind = KindNull
	}
	return arg
}

func (r *recorder) setMemory(arg *Arg, a *runtime.SnapshotArg) {
	place, offset, _ := r.places.find(hostmem.Address(a.Memory)) // the regions were made of the arguments
	arg.Kind, arg.Memory, arg.Offset, arg.Size = KindBuffer, r.keep(&r.regions[place.to]), offset, uint64(len(a.Memory))
	r.Memory[arg.Memory].Unwritten = a.Unwritten // which holds of a buffer and all that is made from it
	if a.Flags&cl.MemReadOnly != 0 {
		arg.Access = ReadOnly
	} else if a.Flags&cl.MemWriteOnly != 0 {
		arg.Access = WriteOnly
	}
	d := a.Image
	if d == nil {
		return
	}
	arg.Kind, arg.Size = KindImage, d.SlicePitch*d.Depth
	arg.Image = &Image{d.Type, a.Format.Order, a.Format.Type, d.Width, d.Height, d.Depth, d.RowPitch, d.SlicePitch}
	if m := &r.Memory[arg.Memory]; uint64(len(m.Data)) < offset+arg.Size { // the gap after the last row
		m.Data = append(m.Data, make([]byte, offset+arg.Size-uint64(len(m.Data)))...)
	}
}

func samplerOf(bits abi.Sampler) *Sampler {
	s := &Sampler{Normalized: bits&abi.SamplerNormalized != 0, Filter: cl.FilterNearest}
	if bits&abi.FilterLinear != 0 {
		s.Filter = cl.FilterLinear
	}
	s.Addressing = map[abi.Sampler]uint32{
		abi.AddressNone: cl.AddressNone, abi.AddressClampToEdge: cl.AddressClampToEdge, abi.AddressClamp: cl.AddressClamp,
		abi.AddressRepeat: cl.AddressRepeat, abi.AddressMirroredRepeat: cl.AddressMirroredRepeat,
	}[bits&^(abi.SamplerNormalized|abi.FilterNearest|abi.FilterLinear)]
	return s
}

// liveVariable is a program-scope variable as it is on the device.
type liveVariable struct {
	Variable
	reached, pointedTo bool
}

// addVariables lists those that the kernel can reach and that have changed, and those that they point to.
func (r *recorder) addVariables(s *runtime.Snapshot) error {
	work := slices.DeleteFunc(ir.Reachable(s.Kernel).Globals, func(g *ir.Global) bool { return g.Space == ir.SpaceLocal })
	if !slices.ContainsFunc(work, func(g *ir.Global) bool { return !g.ReadOnly }) {
		return nil
	}
	globals := s.Program.Module.Globals
	live := map[*ir.Global]*liveVariable{}
	var places moves
	for i, g := range globals {
		if g.Space == ir.SpaceLocal || g.Imported {
			continue
		}
		address, data, err := s.Variable(g)
		if err != nil {
			return fmt.Errorf("variable '%s': %w", g.Name, err)
		}
		live[g], places = &liveVariable{Variable: Variable{g.Name, data, address}}, append(places, move{address, uint64(i), uint64(g.Size)})
	}
	places.sort()
	for ; len(work) > 0; work = work[1:] {
		v := live[work[0]]
		if v == nil || v.reached {
			continue
		}
		v.reached = true
		changed := !work[0].ReadOnly && !bytes.Equal(v.Data, initialContents(work[0], live))
		places.eachPointer(v.Data, func(_ int, target move, _ uint64) {
			g := globals[target.to]
			live[g].pointedTo, work = live[g].pointedTo || changed, append(work, g)
		})
		if !changed {
			v.Data = nil
		}
	}
	for _, g := range globals {
		if v := live[g]; v != nil && v.reached && (v.pointedTo || v.Data != nil) {
			if !v.pointedTo {
				v.Address = 0
			}
			r.Variables = append(r.Variables, v.Variable)
		}
	}
	return nil
}

func initialContents(g *ir.Global, live map[*ir.Global]*liveVariable) []byte {
	data := make([]byte, g.Size)
	copy(data, g.Init)
	for _, r := range g.Relocs {
		if target := live[r.Target]; target != nil {
			binary.LittleEndian.PutUint64(data[r.Offset:], target.Address+uint64(r.Addend))
		}
	}
	return data
}
