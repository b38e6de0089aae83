package x86

// Laying the blocks out, cold ones last, and writing the code.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// loopAlign keeps a short loop within few fetch windows.
const loopAlign = 32

// emitter writes the functions of a module, callees first.
type emitter struct {
	encoder
	lines   []line
	starts  []int32 // of the functions written so far
	traps   []int32 // and of their traps
	listing *strings.Builder

	*allocator
	frame   *frame
	labelAt []int32
	forward []fixup
	module  *ir.Module
}

// line says which source position the code from an offset on comes from.
type line struct {
	offset int32
	pos    diag.Pos
}

func (e *emitter) function(a *allocator, f *frame) {
	e.allocator, e.frame, e.forward = a, f, e.forward[:0]
	e.labelAt = slices.Repeat([]int32{-1}, e.brokenSeal()+1)
	e.encoder.code = slices.Grow(e.encoder.code, 6*int(a.end[len(a.end)-1]))
	e.align(loopAlign)
	e.starts = append(e.starts, int32(len(e.encoder.code)))
	if e.listing != nil {
		fmt.Fprintf(e.listing, "\n%s:\n", a.fn.source.Name)
	}
	e.enter()
	order := e.order()
	for i, b := range order {
		next := ir.NoBlock
		if i+1 < len(order) {
			next = order[i+1]
		}
		e.writeBlock(b, next)
	}
	e.trap()
	for _, jump := range e.forward {
		e.patch(jump, e.labelAt[jump.target])
	}
}

// destination skips the blocks that only jump on.
func (e *emitter) destination(b ir.BlockID) ir.BlockID {
	for e.isEmpty(b) {
		b = e.fn.blocks[b].succs[0]
	}
	return b
}

// isEmpty is false of a loop's head, so that no chain of empty blocks is endless.
func (e *emitter) isEmpty(b ir.BlockID) bool {
	block := &e.fn.blocks[b]
	return b != 0 && len(e.allocator.code[b]) == 0 && len(block.succs) == 1 &&
		!slices.ContainsFunc(block.preds, func(pred ir.BlockID) bool { return pred >= b })
}

// isBackEdge reports whether b only moves values on the way back to the head of an innermost loop.
// It goes just before the head, which saves each round a jump.
func (e *emitter) isBackEdge(b ir.BlockID) bool {
	block := &e.fn.blocks[b]
	l := block.loop
	return l != nil && l.innermost && b == l.last && b != l.first && len(block.insts) == 0 && !e.isEmpty(b) &&
		len(block.succs) == 1 && !block.cold && !e.fn.blocks[l.first].cold
}

func (e *emitter) order() []ir.BlockID {
	var hot, cold []ir.BlockID
	for b := range ir.BlockID(len(e.fn.blocks)) {
		switch {
		case e.isEmpty(b), e.isBackEdge(b):
		case e.fn.blocks[b].cold && b != 0:
			cold = append(cold, b)
		default:
			if l := e.fn.blocks[b].loop; l != nil && l.first == b && e.isBackEdge(l.last) {
				hot = append(hot, l.last)
			}
			hot = append(hot, b)
		}
	}
	return append(hot, cold...)
}

func (e *emitter) writeBlock(b, next ir.BlockID) {
	block := &e.fn.blocks[b]
	if l := block.loop; l != nil && l.innermost && !block.cold && (e.isBackEdge(b) || l.first == b && !e.isBackEdge(l.last)) {
		e.align(loopAlign)
	}
	e.write(realInst{op: opLabel, imm: int64(b)})
	for _, in := range e.allocator.code[b] {
		if in.op == opRet {
			e.leave()
		}
		e.write(in)
	}
	if len(block.succs) == 0 {
		return
	}
	otherwise := e.destination(block.succs[len(block.succs)-1])
	if len(block.succs) == 2 {
		c, taken := block.cond, e.destination(block.succs[0])
		if taken == next || otherwise != next && e.labelAt[otherwise] >= 0 {
			c, taken, otherwise = c.not(), otherwise, taken
		}
		e.write(realInst{op: opJcc, cond: c, imm: int64(taken)})
	}
	if otherwise != next {
		e.write(realInst{op: opJump, imm: int64(otherwise)})
	}
}

func (e *emitter) write(in realInst) {
	here := int32(len(e.encoder.code))
	in.rm = e.frame.resolve(in.rm)
	if in.origin != ir.None {
		pos := e.fn.source.Instr(in.origin).Pos
		if n := len(e.lines); pos != 0 && (n == 0 || e.lines[n-1].pos != pos) {
			e.lines = append(e.lines, line{here, pos})
		}
	}
	if e.listing != nil {
		e.list(&in, here)
	}
	switch in.op {
	case opLabel:
		e.labelAt[in.imm] = here
	case opJump:
		e.jump(int32(in.imm), 0xeb, 0xe9)
	case opJcc:
		e.jump(int32(in.imm), 0x70+byte(in.cond), 0x0f, 0x80+byte(in.cond))
	case opCall:
		e.bytes(0xe8)
		e.patch(e.reference(0), e.starts[in.imm])
	default:
		e.encode(&in)
	}
}

// jump takes the short form where the label is known to be near.
func (e *emitter) jump(label int32, short byte, long ...byte) {
	if distance := e.labelAt[label] - int32(len(e.encoder.code)+2); e.labelAt[label] >= 0 && fitsInt8(int64(distance)) {
		e.bytes(short, byte(distance))
		return
	}
	e.bytes(long...)
	e.forward = append(e.forward, e.reference(label))
}

func (e *emitter) list(in *realInst, offset int32) {
	text := in.String()
	switch in.op {
	case opLabel:
		fmt.Fprintf(e.listing, "L%d:\n", in.imm)
		return
	case opCall:
		text += " " + e.module.Funcs[in.imm].Name
	}
	if n := len(e.lines); n > 0 && e.lines[n-1].offset == offset {
		text = fmt.Sprintf("%-52s ; %v", text, e.lines[n-1].pos)
	}
	fmt.Fprintf(e.listing, "  %5x  %s\n", offset, text)
}
