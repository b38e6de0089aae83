package check

// This file sets up the state of one checked launch: the table of objects, their cells, and what each
// thread needs.

import (
	"cmp"
	"errors"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/hostmem"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// run is a launch in progress.
type run struct {
	owner *kernel
	*variant
	launch device.Launch

	rows    []objectRow
	objects []*object // of each row
	regions []uint64
	groups  [3]uint64
	state   *launchState
	told    map[string]uint64 // the count of each finding that has been delivered

	cellBytes   uint64 // for global memory, so far
	threadBytes uint64
	cells, rest hostmem.Sparse
}

func (r *run) free() {
	r.cells.Free()
	r.rest.Free()
}

// argument is an argument with the object that it points into.
type argument struct {
	device.Arg
	whole           []byte
	readOnly, fresh bool
}

func endOf(memory []byte) uint64 { return hostmem.Address(memory) + uint64(len(memory)) }

func (r *run) begin() (err error) {
	var shared []device.SharedBlock
	if r.launch.Host != nil {
		shared = r.launch.Host.SharedMemory()
	}
	r.launch.Args = slices.Clone(r.launch.Args)
	args := make([]argument, len(r.launch.Args))
	for i, arg := range r.launch.Args {
		if args[i].Arg, args[i].whole = arg, arg.Memory; r.launch.Host != nil {
			args[i].readOnly, args[i].fresh = r.launch.Host.Buffer(i)
		}
		// A pointer into shared virtual memory may reach back to the start of its allocation.
		j, found := slices.BinarySearchFunc(shared, endOf(arg.Memory), func(a device.SharedBlock, end uint64) int {
			return cmp.Compare(endOf(a.Memory), end)
		})
		if found && arg.Value == nil {
			args[i].whole, args[i].readOnly = shared[j].Memory, args[i].readOnly || shared[j].ReadOnly
		}
	}
	if r.variant, err = r.owner.variant(args); err != nil {
		return err
	}
	if err := r.listObjects(args, shared); err != nil {
		return err
	}
	r.threadBytes = uint64(unsafe.Sizeof(threadState{}))
	r.placeLocalCells()
	if err := r.placeGlobalCells(); err != nil {
		return err
	}
	return r.placeState()
}

func readOnlyTag(readOnly bool) uint64 {
	if readOnly {
		return tagReadOnly
	}
	return 0
}

func imageOf(arg device.Arg) (image abi.Image) {
	copy(unsafe.Slice((*byte)(unsafe.Pointer(&image)), unsafe.Sizeof(image)), arg.Value)
	return image
}

func (r *run) listObjects(args []argument, shared []device.SharedBlock) (err error) {
	r.objects, r.rows = slices.Clone(r.shared), make([]objectRow, len(r.shared))
	for _, o := range r.shared[1:] {
		row := &r.rows[o.index]
		if row.Tag = o.tag(o.size); o.param < 0 || r.inBlock(o) {
			continue
		}
		switch arg := args[o.param]; {
		case o.space == ir.SpaceLocal:
			row.Tag = o.tag(int64(arg.LocalSize))
			r.launch.Args[o.param].LocalSize = int(2 * shadowOffset(int64(arg.LocalSize)))
		case o.isImage():
			image := imageOf(arg.Arg)
			row.Base = hostmem.Address(arg.Memory)
			row.Tag = o.tag(pixelBytes * int64(image.Width) * int64(image.Height) * int64(image.Depth) * int64(image.Layers))
		default:
			row.Base, row.Tag = hostmem.Address(arg.whole), o.tag(int64(len(arg.whole)))|readOnlyTag(arg.readOnly)
			row.Start, row.Fresh = hostmem.Address(arg.Memory)-row.Base, uint64(r.fresh[o.param])
		}
	}
	for _, o := range r.placed {
		if r.rows[o.index].Base, err = r.owner.program.variables.Address(o.global); err != nil {
			return err
		}
	}
	if !r.findsShared {
		return nil
	}
	if len(r.rows)+len(shared) > tagIndex/2 {
		return errors.New("there are too many allocations of shared virtual memory")
	}
	for _, allocation := range shared {
		o := &object{space: ir.SpaceGlobal, param: -1, index: uint64(len(r.rows))}
		r.addRow(o, objectRow{Base: hostmem.Address(allocation.Memory), Tag: o.tag(int64(len(allocation.Memory))) | readOnlyTag(allocation.ReadOnly)})
	}
	return nil
}

func (r *run) addRow(o *object, row objectRow) {
	r.objects, r.rows = append(r.objects, o), append(r.rows, row)
}

// classOfRow returns a class that is safe to read without the kernel's lock.
func (r *run) classOfRow(index int) *class {
	if index < len(r.classes) {
		return r.classes[index]
	}
	return r.classes[0]
}

func (row *objectRow) size() uint64 { return row.Tag >> tagSizeShift }

func (row *objectRow) describeCells(c *class) {
	row.Shift = uint64(c.shift())
	for mode := range modeCount {
		row.Rivals[mode] = c.rivals(mode)
	}
}

// placeLocalCells keeps the records of a granule together, since inlined code reads them all.
func (r *run) placeLocalCells() {
	for i, o := range r.shared {
		if c, row := r.classOfRow(i), &r.rows[i]; o != nil && o.space == ir.SpaceLocal && c.tracked() {
			row.describeCells(c)
			r.threadBytes = abi.AlignUp(r.threadBytes, abi.MaxAlign)
			row.Cells, row.Step, row.Second = r.threadBytes, uint64(c.cellBytes()), 8
			for mode := range modeCount {
				row.Planes[mode] = 16 * uint64(mode)
			}
			r.threadBytes += (row.size()>>row.Shift + 1) * row.Step
		}
	}
	r.threadBytes = abi.AlignUp(r.threadBytes, abi.MaxAlign)
}

// placeGlobalCells gives one set of cells to each region: objects that overlap or touch.
func (r *run) placeGlobalCells() (err error) {
	var order []int
	for i := range r.rows {
		if r.rows[i].Base != 0 {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(r.rows[a].Base, r.rows[b].Base) })
	var relocated []int // their addresses count from the start of the cells
	for len(order) > 0 {
		first, c, count := order[0], r.classOfRow(order[0]), 1
		region, isImage := r.rows[first], r.objects[first].isImage()
		end := region.Base + region.size()
		for _, i := range order[1:] {
			row := &r.rows[i]
			if r.classOfRow(i) != c || row.Base > end || r.objects[i].isImage() != isImage || isImage && row.Base != region.Base {
				break
			}
			end, count = max(end, row.Base+row.size()), count+1
			region.Tag, region.Fresh = region.Tag&(row.Tag|^uint64(tagReadOnly)), region.Fresh&row.Fresh
		}
		members := slices.Clone(order[:count])
		if order = order[count:]; c == r.classes[0] && !isImage {
			if count > 1 {
				region.Tag = (end-region.Base)<<tagSizeShift | region.Tag&tagReadOnly | uint64(len(r.rows))
				first, members = len(r.rows), append(members, len(r.rows))
				r.addRow(r.objects[members[0]], region)
			}
			r.regions = append(r.regions, uint64(first))
		}
		if c.tracked() {
			r.layOutCells(&region, end, c, members)
			relocated = append(relocated, members...)
		}
	}
	if relocated == nil {
		return nil
	}
	if r.cells, err = hostmem.NewSparse(r.cellBytes, true); err != nil {
		return err
	}
	for _, i := range relocated {
		row, base := &r.rows[i], hostmem.Address(r.cells)
		if row.Cells += base; r.objects[i].isImage() {
			row.Base += base
			row.Cells -= base >> row.Shift * row.Step
		}
	}
	return nil
}

// layOutCells gives each record of a cell a plane of its own. Most are never written, and take no memory.
func (r *run) layOutCells(region *objectRow, end uint64, c *class, members []int) {
	const stagger = 64 * 5 // keeps the planes in different sets of the cache
	size, isImage := end-region.Base, r.objects[members[0]].isImage()
	if isImage { // the digests stand in for its memory
		region.Base = r.cellBytes
		r.cellBytes += abi.AlignUp(size, abi.MaxAlign)
	}
	region.describeCells(c)
	plane := abi.AlignUp((size>>region.Shift+2)*8, abi.MaxAlign) + stagger
	for mode := range modeCount {
		if mode == modeWrite || c.modes>>mode&1 != 0 {
			region.Planes[mode] = region.Second
			region.Second += plane
		}
	}
	region.Step = 8
	region.Cells = r.cellBytes - region.Base>>region.Shift*region.Step
	r.cellBytes += 2 * region.Second
	for _, i := range members {
		own := r.rows[i]
		r.rows[i] = *region
		if r.rows[i].Tag, r.rows[i].Start = own.Tag, own.Start; !isImage {
			r.rows[i].Base = own.Base
		}
	}
}

func wordsAt[T any](address, count uint64) []T {
	return unsafe.Slice((*T)(hostmem.Pointer(address)), count)
}

func (r *run) placeState() (err error) {
	l, groupCount, items := &r.launch, uint64(1), uint64(1)
	for dim, size := range l.Global {
		r.groups[dim], items = (size-1)/l.Local[dim]+1, items*l.Local[dim]
		groupCount *= r.groups[dim]
	}
	const mostGroups = 1 << 40
	if float64(r.groups[0])*float64(r.groups[1])*float64(r.groups[2]) > mostGroups {
		return errors.New("the launch has too many work-groups")
	}
	threads := uint64(2 * r.owner.program.device.Info().ComputeUnits)
	state := launchState{
		ThreadBytes: r.threadBytes, ThreadCount: threads, RegionCount: uint64(len(r.regions)),
		Tick: 1 << (itemShift + bits.Len64(items-1)), ThreadShift: uint64(64 - bits.Len64(threads)),
	}
	tableBytes := uint64(unsafe.Sizeof(state)) + uint64(len(r.rows))*uint64(unsafe.Sizeof(row))
	parts := []struct {
		address *uint64
		size    uint64
		needed  bool
	}{
		{&state.Owners, 8 * threads, true},
		{&state.Regions, 8 * state.RegionCount, true},
		{&state.Reaches, uint64(len(r.reaches)), true},
		{&state.Threads, threads * r.threadBytes, true},
		{&state.GroupStarts, 8 * groupCount, r.cells != nil},
		{&state.Log, maxEvents * uint64(unsafe.Sizeof(event{})), r.logs},
	}
	total := tableBytes
	for _, part := range parts {
		if part.needed {
			*part.address = abi.AlignUp(total, abi.MaxAlign)
			total = *part.address + part.size
		}
	}
	if r.rest, err = hostmem.NewSparse(total, false); err != nil {
		return err
	}
	base := hostmem.Address(r.rest)
	for _, part := range parts {
		if part.needed {
			*part.address += base
		}
	}
	r.state = &wordsAt[launchState](base, 1)[0]
	*r.state = state
	copy(wordsAt[objectRow](base+uint64(unsafe.Sizeof(state)), uint64(len(r.rows))), r.rows)
	copy(wordsAt[uint64](state.Regions, state.RegionCount), r.regions)
	copy(hostmem.Bytes(state.Reaches, len(r.reaches)), r.reaches)
	l.Args, l.Indirect = append(l.Args, device.Arg{Memory: r.rest[:tableBytes]}, device.Arg{LocalSize: 8}), true
	return nil
}

// threads returns the states that threads took.
func (r *run) threads() (all []*threadState) {
	for i, owner := range wordsAt[uint64](r.state.Owners, r.state.ThreadCount) {
		if owner != 0 {
			all = append(all, &wordsAt[threadState](r.state.Threads+uint64(i)*r.threadBytes, 1)[0])
		}
	}
	return all
}
