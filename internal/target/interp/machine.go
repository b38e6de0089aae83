package interp

// This file runs work-groups: it starts work-items, and decides which goes on when they wait for
// each other.

import (
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/hostmem"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// Fault is what stopped a work-item.
type Fault struct {
	Pos      diag.Pos
	GlobalID [3]uint64
	Problem  string
}

func (f *Fault) Error() string {
	return fmt.Sprintf("%s: %s in work-item (%d, %d, %d)", f.Pos, f.Problem, f.GlobalID[0], f.GlobalID[1], f.GlobalID[2])
}

// Machine is one thread's interpreter. The zero Machine is ready, and keeps its storage between runs.
type Machine struct {
	// Stop, unless nil, is polled. Once it is set, Run ends with a Fault.
	Stop *atomic.Bool

	program   *Program
	group     abi.Group
	items     []workItem
	registers []uint64
	running   *workItem
	problem   string // why the running work-item failed
}

type workItem struct {
	registers []uint64
	// path is the step after each call in progress, and then the next step.
	path    []int32
	localID [3]uint64
	state   state
	access  int32 // the last step to touch memory
}

type state uint8

const (
	ready state = iota
	awaitingSubGroup
	awaitingGroup
	finished
	failed
)

// resident returns how many work-items of a group must exist at once.
func (p *Program) resident(localSize [3]uint64) int {
	size := int(localSize[0] * localSize[1] * localSize[2])
	switch {
	case p.hasBarrier:
		return size
	case p.hasSubGroup:
		return min(size, p.subGroupSize)
	}
	return 1
}

// PrivateBytes returns the Group.PrivateBytes that groups of a size need.
func (p *Program) PrivateBytes(localSize [3]uint64) int {
	return p.resident(localSize)*p.privateBytes + p.privateAlign
}

// Run runs the work-groups that group describes. The error is a *Fault if the kernel is to blame.
func (m *Machine) Run(p *Program, group *abi.Group) error {
	if need := p.PrivateBytes(group.LocalSize); group.PrivateBytes < uint64(need) || group.LocalBytes < uint64(p.localBytes) {
		return fmt.Errorf("the kernel needs %d bytes of private and %d of local memory", need, p.localBytes)
	}
	m.load(p, group)
	defer func() { m.program = nil }() // a Machine outlives the programs that it runs
	m.readArguments()
	return m.guard(func() {
		for range group.Count {
			if m.runGroup(); m.problem != "" {
				return
			}
			m.group.GroupID[0]++
		}
	})
}

// load gives each resident work-item its registers and its share of private memory.
func (m *Machine) load(p *Program, group *abi.Group) {
	m.program, m.group = p, *group
	count, size := p.resident(group.LocalSize), len(p.registers)
	m.items = slices.Grow(m.items[:0], count)[:count]
	m.registers = slices.Grow(m.registers[:0], count*size)[:count*size]
	private := group.Private + -group.Private&uint64(p.privateAlign-1)
	for i := range m.items {
		registers := m.registers[i*size:][:size]
		copy(registers, p.registers)
		for _, slot := range p.slots {
			registers[slot.register] = private + uint64(i*p.privateBytes) + slot.offset
		}
		for _, variable := range p.local {
			registers[variable.register] = group.Local + variable.offset
		}
		m.items[i].registers = registers
	}
}

func (m *Machine) readArguments() {
	kernel := m.program.entry
	for i := range kernel.Params {
		param, address, home := &kernel.Params[i], m.group.Args+uint64(m.program.argOffsets[i]), kernel.params[i]
		lanes := m.items[0].registers[home:][:param.Type.Lanes()]
		if abi.InBlock(param) {
			lanes[0] = address
		} else {
			loadLanes(lanes, address, param.Type.ElemSize())
		}
		if param.Type == ir.Ptr(ir.SpaceLocal) {
			lanes[0] += m.group.Local
		}
		for item := range m.items {
			copy(m.items[item].registers[home:], lanes)
		}
	}
}

// guard turns the failure of a work-item during run into an error.
func (m *Machine) guard(run func()) error {
	m.problem = ""
	if address, faulted := hostmem.Try(run); faulted {
		m.problem = badAccess(address)
	}
	if m.problem == "" {
		return nil
	}
	fault := &Fault{Pos: m.program.pos[m.running.access], Problem: m.problem}
	for dim := range fault.GlobalID {
		fault.GlobalID[dim] = m.query(m.running, ir.Query{Kind: ir.QueryGlobalID, Dim: uint8(dim)})
	}
	return fault
}

func badAccess(address uint64) string {
	return fmt.Sprintf("invalid memory access at address %#x", address)
}

func (m *Machine) runGroup() {
	size := m.group.LocalSize
	for next, total := uint64(0), size[0]*size[1]*size[2]; next < total && m.problem == ""; {
		items := m.items[:min(uint64(len(m.items)), total-next)]
		for i := range items {
			items[i].localID = [3]uint64{next % size[0], next / size[0] % size[1], next / size[0] / size[1]}
			items[i].path, items[i].state = append(items[i].path[:0], m.program.entry.start), ready
			next++
		}
		m.runItems(items)
	}
}

// runItems runs work-items to their ends. A barrier opens once every one of them has reached a
// barrier or ended, which is what programs with an early return expect.
func (m *Machine) runItems(items []workItem) {
	for waiting := true; waiting; {
		for first := 0; first < len(items); first += m.program.subGroupSize {
			if m.runSubGroup(items[first:min(first+m.program.subGroupSize, len(items))]); m.problem != "" {
				return
			}
		}
		waiting = false
		for i := range items {
			if items[i].state == awaitingGroup {
				items[i].state, waiting = ready, true
			}
		}
	}
}

// runSubGroup runs work-items until each has ended or waits for the group. When they wait at
// different steps, those that are furthest behind go on alone, and so catch up with the others.
func (m *Machine) runSubGroup(items []workItem) {
	for {
		var hindmost []int32
		for i := range items {
			item := &items[i]
			if item.state == ready {
				if item.state = m.resume(item); item.state == failed {
					return
				}
			}
			if item.state == awaitingSubGroup && (hindmost == nil || slices.Compare(item.path, hindmost) < 0) {
				hindmost = item.path
			}
		}
		if hindmost == nil {
			return
		}
		s := &m.program.steps[hindmost[len(hindmost)-1]-1]
		for i := range items {
			item := &items[i]
			if item.state != awaitingSubGroup || !slices.Equal(item.path, hindmost) {
				continue
			}
			item.state = ready
			if s.op == ir.OpSubGroupShuffle {
				// Any value will do from a work-item that is absent.
				source := min(int(item.registers[s.b]%uint64(m.program.subGroupSize)), len(items)-1)
				item.registers[s.to] = items[source].registers[s.a]
			}
		}
	}
}

func (m *Machine) query(item *workItem, q ir.Query) uint64 {
	g := &m.group
	switch q.Kind {
	case ir.QueryGlobalID:
		return g.GlobalOffset[q.Dim] + g.GroupID[q.Dim]*g.EnqueuedSize[q.Dim] + item.localID[q.Dim]
	case ir.QueryLocalID:
		return item.localID[q.Dim]
	case ir.QueryGroupID:
		return g.GroupID[q.Dim]
	case ir.QueryGlobalSize:
		return g.GlobalSize[q.Dim]
	case ir.QueryGlobalOffset:
		return g.GlobalOffset[q.Dim]
	case ir.QueryNumGroups:
		return g.NumGroups[q.Dim]
	case ir.QueryLocalSize:
		return g.LocalSize[q.Dim]
	case ir.QueryEnqueuedLocalSize:
		return g.EnqueuedSize[q.Dim]
	case ir.QueryWorkDim:
		return g.WorkDim
	case ir.QuerySubGroupSize:
		return uint64(m.program.subGroupSize)
	case ir.QueryPrintfBuffer:
		return g.Printf
	}
	panic(fmt.Sprintf("interp: unknown query %d", q.Kind))
}

// spaceOf tells which memory a generic pointer points into.
func (m *Machine) spaceOf(address uint64) ir.Space {
	switch g := &m.group; {
	case address-g.Private < g.PrivateBytes:
		return ir.SpacePrivate
	case address-g.Local < g.LocalBytes:
		return ir.SpaceLocal
	}
	return ir.SpaceGlobal
}
