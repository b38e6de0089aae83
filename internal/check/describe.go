package check

// This file puts a fault into words.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/hostmem"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

type describer struct {
	*run
	*timeline
	fault
	site   site
	object *object // or nil
}

var actions = [...]string{
	actRead: "read", actWrite: "write", actAtomicRead: "atomic read", actAtomicWrite: "atomic write",
	actCopyRead: "read by an async copy", actCopyWrite: "write by an async copy", actImageRead: "read", actImageWrite: "write",
	actLanes: "access to a vector", actBarrier: "barrier", actSubGroupBarrier: "sub-group operation", actCopy: "async copy", actWait: "wait_group_events",
	useInBranch: "decides a branch", useInStore: "is stored to global memory", useInImage: "is written to an image",
	useInCoordinate: "is used as a coordinate", useInCopy: "is an argument of an async copy or its wait",
	useInPrintf: "is printed",
}

func (d *describer) describe() Finding {
	f := Finding{Place: d.place(d.site, d.Group, d.Who), Kernel: d.owner.source.Name, Count: d.Count}
	if d.object != nil {
		f.Variable = d.object.name
	}
	action, sites := actions[d.site.action], []string{d.identify(d.Who)}
	switch d.Cause {
	case causeBounds:
		f.Kind, f.Message = OutOfBounds, d.outside(action)
	case causeReadOnly:
		f.Kind, f.Message = OutOfBounds, fmt.Sprintf("%s at %s, which is read-only", action, d.element())
	case causePixel:
		f.Kind, f.Message = OutOfBounds, d.pixel(action)
	case causeMisaligned:
		f.Kind, f.Message = Misaligned, d.misaligned(action)
	case causeUnset:
		f.Kind = Uninitialized
		f.Variable, f.Message = d.unset()
	case causeRace, causeUnfencedRace:
		f.Kind, sites = Race, append(sites, d.identify(d.Other))
		d.race(&f)
	case causeUnfinished:
		f.Kind, f.Message = AsyncCopy, fmt.Sprintf("the kernel ends without waiting for this copy to %s", d.name())
	case causeBadEvent:
		f.Kind, f.Message = AsyncCopy, fmt.Sprintf("event %d of %d is from no async copy of this work-group", d.Offset, d.Size)
	default:
		d.divergence(&f)
	}
	slices.Sort(sites)
	f.Identity = identity(f.Kind, f.Kernel, f.Variable, sites)
	return f
}

// identify names the site of a record. The read and the write of x[i]++ are one.
func (d *describer) identify(record uint64) string {
	s := d.sites[record&siteMask]
	if s.pos == 0 {
		return fmt.Sprint(record & siteMask)
	}
	file, line := sourceLine(d.owner.program.source, s)
	return fmt.Sprint(file, s.pos.Line(), ":", s.pos.Column(), line)
}

func (d *describer) place(s site, group, record uint64) Place {
	p := Place{Line: s.pos.Line(), Column: s.pos.Column()}
	if p.File, p.Source = sourceLine(d.owner.program.source, s); p.Line == 0 {
		p.Function = s.function.Name
	}
	l, item := &d.launch, d.item(record)
	for dim := range l.Dims {
		first := group % d.groups[dim] * l.Local[dim]
		size := min(l.Local[dim], l.Global[dim]-first)
		p.WorkItem = append(p.WorkItem, l.Offset[dim]+first+item%size)
		group, item = group/d.groups[dim], item/size
	}
	return p
}

func (d *describer) name() string {
	switch o := d.object; {
	case o == nil:
		return "no object"
	case o.name != "":
		return "'" + o.name + "'"
	case o.param >= 0:
		return fmt.Sprintf("argument %d", o.param)
	case o.space == ir.SpaceGlobal && o.global == nil:
		return fmt.Sprintf("the SVM allocation at %#x", d.rows[o.index].Base)
	}
	return fmt.Sprintf("an unnamed %s object", d.object.space)
}

// elementType returns the type that the object is an array of, or nil.
func (d *describer) elementType() *ir.DeclType {
	t := d.object.decl
	if t == nil || t.Kind != ir.DeclArray && (d.object.param < 0 || d.inBlock(d.object)) {
		return nil
	}
	for t.Kind == ir.DeclArray {
		t = t.Elem
	}
	if t.Size <= 0 || t.Kind == ir.DeclVoid {
		return nil
	}
	return t
}

// element names the place in the object: by index, if the object has elements.
func (d *describer) element() string {
	t, offset := d.elementType(), int64(d.Offset)
	if d.object.isImage() {
		return "pixel " + tuple(d.coordinates()) + " of " + d.name()
	}
	if t == nil {
		return fmt.Sprintf("byte %d of %s", offset, d.name())
	}
	within := (offset%t.Size + t.Size) % t.Size
	text := fmt.Sprintf("index %d of %s", (offset-within)/t.Size, d.name())
	if within != 0 {
		return fmt.Sprintf("byte %d of %s", within, text)
	}
	return text
}

func (d *describer) outside(action string) string {
	action += " of " + diag.Count(int(d.Size), "byte")
	size := int64(d.Tag >> tagSizeShift)
	switch {
	case d.object == nil && d.Offset+hostmem.NullPage < 2*hostmem.NullPage:
		return action + " through a null pointer"
	case d.object == nil:
		return fmt.Sprintf("%s at address %#x, which is in no buffer or live variable", action, d.Offset)
	case d.object.param >= 0 && d.object.space != ir.SpaceLocal && !d.inBlock(d.object) && d.launch.Args[d.object.param].Memory == nil:
		return fmt.Sprintf("%s at %s, which is null", action, d.element())
	}
	extent := diag.Count(int(size), "byte")
	if t := d.elementType(); t != nil {
		extent = fmt.Sprintf("%s of %s (%s)", diag.Count(int(size/t.Size), "element"), cmp.Or(t.Name, diag.Count(int(t.Size), "byte")), extent)
	}
	return fmt.Sprintf("%s at %s, which has %s", action, d.element(), extent)
}

func (d *describer) misaligned(action string) string {
	text := fmt.Sprintf("%s of %s at %s needs an address that is a multiple of %d",
		action, diag.Count(int(d.Size), "byte"), d.element(), d.site.align)
	if d.Offset%uint64(d.site.align) == 0 {
		return text + "; the host's pointer is not"
	}
	return fmt.Sprintf("%s, and is at byte %d", text, d.Offset)
}

// imageSize returns the width, height, and depth or layers, without those that the image lacks.
func (d *describer) imageSize() (size [3]uint64, used func([3]uint64) []uint64) {
	image, name := imageOf(d.launch.Args[d.object.param]), d.object.decl.Name
	return [3]uint64{uint64(image.Width), uint64(image.Height), uint64(image.Depth * image.Layers)}, func(all [3]uint64) []uint64 {
		axes := []uint64{all[0]}
		if !strings.Contains(name, "1d") {
			axes = append(axes, all[1])
		}
		if strings.Contains(name, "3d") || strings.Contains(name, "array") {
			axes = append(axes, all[2])
		}
		return axes
	}
}

func (d *describer) coordinates() []uint64 {
	size, used := d.imageSize()
	pixel := d.Offset / pixelBytes
	return used([3]uint64{pixel % size[0], pixel / size[0] % size[1], pixel / size[0] / size[1]})
}

func (d *describer) pixel(action string) string {
	if d.object == nil || !d.object.isImage() {
		return action + " outside an image"
	}
	size, used := d.imageSize()
	var at []int32
	for _, coordinate := range used([3]uint64{d.Offset, d.Offset >> 32, d.Size}) {
		at = append(at, int32(coordinate))
	}
	return fmt.Sprintf("%s at pixel %s of %s, whose size is %s", action, tuple(at), d.name(), tuple(used(size)))
}

// sources returns the objects that an uninitialised value came from, or may have.
func (d *describer) sources() []*object {
	if d.object != nil {
		return []*object{d.object}
	}
	if d.site.value == ir.None {
		return nil
	}
	_, objects := d.suspects(d.site.function, d.site.value)
	return objects
}

func (d *describer) unset() (variable, message string) {
	use := "is used in an address"
	if d.site.action >= useInBranch {
		use = actions[d.site.action]
	}
	if d.object != nil && (d.object.name != "" || d.site.value == ir.None) {
		if t := d.elementType(); t != nil && t.Count == 1 && t.Kind != ir.DeclStruct && t.Kind != ir.DeclUnion {
			d.Offset -= d.Offset % uint64(t.Size)
		}
		never := "was never set"
		if d.Tag&hasShadow == 0 {
			never = "neither the host nor a kernel has written"
		}
		return d.object.name, fmt.Sprintf("a value from %s, which %s, %s", d.element(), never, use)
	}
	var names []string
	if d.site.value != ir.None {
		var objects []*object
		names, objects = d.suspects(d.site.function, d.site.value)
		for _, o := range objects {
			names = append(names, o.name)
		}
	}
	const mostNames = 3
	var quoted []string
	for _, name := range names {
		if name != "" && len(quoted) < mostNames && !slices.Contains(quoted, "'"+name+"'") {
			variable, quoted = cmp.Or(variable, name), append(quoted, "'"+name+"'")
		}
	}
	if quoted == nil {
		return "", "a value that was never set " + use
	}
	return variable, fmt.Sprintf("a value from %s, which was never set, %s", strings.Join(quoted, " or "), use)
}

func (d *describer) race(f *Finding) {
	other, group := d.sites[d.Other&siteMask], d.Group
	if d.Tag&tagLocal == 0 {
		group = d.group(d.Other)
	}
	place := d.place(other, group, d.Other)
	action, otherAction := actions[d.site.action], actions[other.action]
	isCopy := func(s site) bool { return s.action == actCopyRead || s.action == actCopyWrite }
	by, advice := " by work-item "+tuple(place.WorkItem), ""
	switch {
	case isCopy(other):
		by = ""
	case group != d.Group:
		by += " of another work-group"
	case isCopy(d.site):
		advice = "; it needs a barrier before the copy, or wait_group_events before it"
	case d.Cause == causeUnfencedRace && d.Tag&tagLocal != 0:
		advice = "; the barrier between them lacks CLK_LOCAL_MEM_FENCE"
	case d.Cause == causeUnfencedRace && d.object.isImage():
		advice = "; the barrier between them lacks CLK_IMAGE_MEM_FENCE"
	case d.Cause == causeUnfencedRace:
		advice = "; the barrier between them lacks CLK_GLOBAL_MEM_FENCE"
	}
	if d.site.reach != ordered && other.reach != ordered {
		advice = "; the scope of an atomic does not hold both"
	}
	article := "a"
	if otherAction[0] == 'a' {
		article = "an"
	}
	f.Message = fmt.Sprintf("%s at %s races with %s %s%s%s", action, d.element(), article, otherAction, by, advice)
	place.Message = fmt.Sprintf("the other access of the race is this %s", otherAction)
	f.Other = &place
}

func (d *describer) divergence(f *Finding) {
	action, team := actions[d.site.action], "work-group"
	if f.Kind = DivergentBarrier; d.site.action == actCopy || d.site.action == actWait {
		f.Kind = AsyncCopy
	} else if d.site.action == actSubGroupBarrier {
		team = "sub-group"
	}
	if d.Cause == causeAbsent {
		f.Message = fmt.Sprintf("only %d of the %s's %d work-items reach this %s", d.Offset, team, d.Size, action)
		return
	}
	other := d.sites[d.Other&siteMask]
	place := d.place(other, d.Group, d.Other)
	pair := fmt.Sprintf("work-items %s and %s", tuple(place.WorkItem), tuple(f.WorkItem))
	switch {
	case d.Cause == causeElsewhere && other.pos == d.site.pos && other.pos != 0:
		f.Message = fmt.Sprintf("%s reach this %s by different calls", pair, action)
	case d.Cause == causeElsewhere:
		f.Message = fmt.Sprintf("work-item %s reaches this %s while others of its %s wait elsewhere", tuple(f.WorkItem), action, team)
		place.Message = fmt.Sprintf("work-item %s waits at this %s", tuple(place.WorkItem), actions[other.action])
		if f.Other = &place; other.action == actCopy || other.action == actWait {
			f.Kind = AsyncCopy
		}
	case f.Kind == AsyncCopy:
		f.Message = fmt.Sprintf("%s reach this %s with different arguments, or in different rounds of a loop", pair, action)
	default:
		f.Message = fmt.Sprintf("%s reach this %s in different rounds of a loop", pair, action)
	}
}
