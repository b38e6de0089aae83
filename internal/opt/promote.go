package opt

// Promotion turns private memory into SSA values. A slot whose accesses all have constant offsets
// is cut into pieces, each a variable with the type of the widest access that starts there. An
// access that does not match a piece is assembled from the pieces that it overlaps, so unions and
// casts need no rule of their own.

import (
	"math/bits"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

const (
	maxPromotedSize = 4096
	maxCopiedSize   = 1024 // since each piece of a copy becomes a load and a store
	// maxPromoteRounds bounds the depth of pointers to pointers to slots.
	maxPromoteRounds = 6
	maxShapeSweeps   = 4
)

// Promote splits private slots by constant offsets and keeps the pieces in SSA values. A slot that
// is only a copy of constant memory reads the original. Slots that fall out of use stay in
// Func.Slots until Func.Compact.
func Promote(f *ir.Func) { promote(f) }

func promote(f *ir.Func) (changed bool) {
	if len(f.Slots) == 0 {
		return false
	}
	f.SortBlocks()
	for range maxPromoteRounds {
		survey := surveySlots(f)
		if survey.readOriginals() {
			changed = true
			continue
		}
		before := len(survey.accesses)
		survey.dropUnreadWrites()
		p := promoter{slotSurvey: survey, vars: variables{f: f, fromMemory: true}}
		if !p.chooseSlots() && len(survey.accesses) == before {
			break
		}
		changed = true
		p.findShapes()
		p.cutPieces()
		rewriteBlocks(f, p.rewriteAccess)
		p.vars.toSSA()
		DeadCode(f)
		if !survey.stored {
			break
		}
		removeTrivialPhis(f)
		f.ResolveAliases()
	}
	return changed
}

// promoter lays the promoted slots end to end, and names their bytes by position.
type promoter struct {
	*slotSurvey
	vars    variables
	starts  []int32   // by slot: its position, or -1
	shapes  []ir.Type // by position: the widest access that starts there
	pieceAt []int32   // by position: the variable that holds it
	pieces  []int32   // by variable: its position
	b       *ir.Builder
}

func (p *promoter) chooseSlots() bool {
	p.starts = make([]int32, len(p.uses))
	total, found := int32(0), false
	for i, use := range p.uses {
		p.starts[i] = -1
		if size := p.f.Slots[i].Size; use.read && !use.escapes && !use.indexed && size <= maxPromotedSize && (!use.copied || size <= maxCopiedSize) {
			p.starts[i], found = total, true
			total += int32(size)
		}
	}
	p.shapes, p.pieceAt = make([]ir.Type, total), make([]int32, total)
	return found
}

// outOfBounds is the position of an access that misses its slot.
const outOfBounds = -1

// position returns where ptr points, if that is into a promoted slot.
func (p *promoter) position(ptr ir.Value) (at int, promoted bool) {
	a := p.address(ptr)
	switch {
	case a.slot == 0 || p.starts[a.slot-1] < 0:
		return 0, false
	case a.offset < 0 || int64(a.offset) >= p.f.Slots[a.slot-1].Size:
		return outOfBounds, true
	}
	return int(p.starts[a.slot-1] + a.offset), true
}

func (p *promoter) widen(at int, t ir.Type) bool {
	if t.Size() <= p.shapes[at].Size() {
		return false
	}
	p.shapes[at] = t
	return true
}

// findShapes records the typed accesses, and carries them through copies so that both sides are cut alike.
func (p *promoter) findShapes() {
	type span struct{ to, from, size int }
	f := p.f
	var copies []span
	for _, v := range p.accesses {
		n := nodeOf(f, v)
		at, promoted := p.position(n.x)
		switch {
		case !promoted || at == outOfBounds:
		case n.op == ir.OpLoad:
			p.widen(at, n.t)
		case n.op == ir.OpStore:
			p.widen(at, f.Type(n.y))
		case n.op == ir.OpCopy:
			if from, promoted := p.position(n.y); promoted && from != outOfBounds {
				copies = append(copies, span{at, from, int(f.Instr(n.z).Aux)})
			}
		}
	}
	for sweep, changed := 0, true; changed && sweep < maxShapeSweeps; sweep++ {
		changed = false
		for i := range copies {
			if sweep%2 == 1 {
				i = len(copies) - 1 - i
			}
			c := copies[i]
			for offset := range c.size {
				for _, t := range [2]ir.Type{p.shapes[c.to+offset], p.shapes[c.from+offset]} {
					if t != ir.Void && offset+t.Size() <= c.size {
						changed = p.widen(c.to+offset, t) || changed
						changed = p.widen(c.from+offset, t) || changed
					}
				}
			}
		}
	}
}

func (p *promoter) cutPieces() {
	for slot, start := range p.starts {
		if start < 0 {
			continue
		}
		for at, end := int(start), int(start)+int(p.f.Slots[slot].Size); at < end; {
			t := p.shapes[at]
			if t == ir.Void {
				gap := 1
				for gap < 4 && at+gap < end && p.shapes[at+gap] == ir.Void {
					gap++
				}
				t = wordWithin(gap, at-int(start))
			}
			id := p.vars.add(t)
			p.pieces = append(p.pieces, int32(at))
			for range t.Size() {
				p.pieceAt[at] = int32(id)
				at++
			}
		}
	}
}

// wordWithin returns the widest integer of at most size bytes that is aligned at offset.
func wordWithin(size, offset int) ir.Type {
	return ir.Int(8 << min(bits.Len(uint(size))-1, bits.TrailingZeros(uint(offset|8))))
}

func (p *promoter) rewriteAccess(b *ir.Builder, v ir.Value) {
	f := p.f
	if op := f.Op(v); op < ir.OpLoad || op > ir.OpFill {
		return
	}
	p.b = b
	n := nodeOf(f, v)
	at, promoted := p.position(n.x)
	switch {
	case n.op == ir.OpCopy:
		p.rewriteCopy(n)
	case !promoted:
	case n.op == ir.OpFill:
		for done, size := 0, int(f.Instr(n.z).Aux); done < size; {
			t := p.partType(at+done, size-done)
			p.write(at+done, repeatByte(p.b, n.y, t))
			done += t.Size()
		}
		f.Delete(n.v)
	case at == outOfBounds && n.op == ir.OpLoad:
		f.Replace(n.v, f.Undef(n.t))
	case at == outOfBounds:
		f.Delete(n.v)
	case n.op == ir.OpLoad && p.isPiece(at, n.t):
		f.SetArgs(n.v)
		f.Instr(n.v).Aux = uint64(p.pieceAt[at])
	case n.op == ir.OpLoad:
		f.Replace(n.v, p.read(at, n.t))
	case p.isPiece(at, f.Type(n.y)):
		f.SetArgs(n.v, n.y)
		f.Instr(n.v).Aux = uint64(p.pieceAt[at])
	default:
		p.write(at, n.y)
		f.Delete(n.v)
	}
}

func (p *promoter) rewriteCopy(n node) {
	to, toPromoted := p.position(n.x)
	from, fromPromoted := p.position(n.y)
	if !toPromoted && !fromPromoted {
		return
	}
	guide := from
	if toPromoted {
		guide = to
	}
	for done, size := 0, int(p.f.Instr(n.z).Aux); done < size; {
		t, align := p.partType(guide+done, size-done), 1<<bits.TrailingZeros64(n.aux|uint64(done))
		var x ir.Value
		if fromPromoted {
			x = p.read(from+done, t)
		} else {
			x = p.b.Load(t, p.b.Offset(n.y, int64(done)), align)
		}
		if toPromoted {
			p.write(to+done, x)
		} else {
			p.b.Store(p.b.Offset(n.x, int64(done)), x, align)
		}
		done += t.Size()
	}
	p.f.Delete(n.v)
}

// piece returns the variable that holds a position, its type, and the offset within it.
func (p *promoter) piece(at int) (id int, t ir.Type, offset int) {
	id = int(p.pieceAt[at])
	return id, p.vars.vars[id].t, at - int(p.pieces[id])
}

func (p *promoter) isPiece(at int, t ir.Type) bool {
	_, own, offset := p.piece(at)
	return own == t && offset == 0
}

// partType returns a type for as much as can be had of one piece, from a position, within size bytes.
func (p *promoter) partType(at, size int) ir.Type {
	_, t, offset := p.piece(at)
	if offset == 0 && t.Size() <= size {
		return t
	}
	return wordWithin(min(size, t.Size()-offset, t.ElemSize()), offset)
}

func (p *promoter) read(at int, t ir.Type) ir.Value {
	if id, own, offset := p.piece(at); offset+t.Size() <= own.Size() {
		return readBytes(p.b, p.vars.get(p.b, id), offset, t)
	}
	x := p.f.Undef(t)
	for done := 0; done < t.Size(); {
		part := p.partType(at+done, t.Size()-done)
		x = writeBytes(p.b, x, done, p.read(at+done, part))
		done += part.Size()
	}
	return x
}

func (p *promoter) write(at int, x ir.Value) {
	size := p.f.Type(x).Size()
	switch id, own, offset := p.piece(at); {
	case offset == 0 && size == own.Size():
		p.vars.set(p.b, id, reinterpret(p.b, x, own))
		return
	case offset+size <= own.Size():
		p.vars.set(p.b, id, writeBytes(p.b, p.vars.get(p.b, id), offset, x))
		return
	}
	for done := 0; done < size; {
		part := p.partType(at+done, size-done)
		p.write(at+done, readBytes(p.b, x, done, part))
		done += part.Size()
	}
}
