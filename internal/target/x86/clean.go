package x86

// After selection, instructions whose results nothing needs are dropped, and a load with one user
// becomes that user's memory operand.

import "slices"

func (fn *function) clean() {
	uses := fn.dropDead()
	loadAt := make([]int32, len(fn.vregs))
	for b := range fn.blocks {
		block := &fn.blocks[b]
		block.foldLoads(uses, loadAt, fn.AVX512)
		block.insts = slices.DeleteFunc(block.insts, func(in inst) bool { return in.op == opNone })
	}
}

// dropDead counts the uses of each register by what is needed. It walks backward, and again
// whenever a phi needs something that has been passed already.
func (fn *function) dropDead() []int32 {
	uses, passed := make([]int32, len(fn.vregs)), make([]bool, len(fn.vregs))
	counted := make([][]bool, len(fn.blocks))
	for again := true; again; {
		again = false
		clear(passed)
		use := func(sources []vreg) {
			for _, v := range sources {
				again = again || passed[v] && uses[v] == 0
				uses[v]++
			}
		}
		for b := len(fn.blocks) - 1; b >= 0; b-- {
			block := &fn.blocks[b]
			if counted[b] == nil {
				counted[b] = make([]bool, len(block.insts)+len(block.phis))
			}
			flagsWanted := len(block.succs) == 2
			for i := len(block.insts) - 1; i >= 0; i-- {
				in := &block.insts[i]
				needed := in.dst != 0 && uses[in.dst] > 0 || in.kept || in.op.has(writes) || flagsWanted && in.op.has(setsFlags)
				flagsWanted = needed && in.op.has(readsFlags) || flagsWanted && !in.op.has(setsFlags)
				if needed && !counted[b][i] {
					counted[b][i] = true
					use(in.src[:])
				}
				passed[in.dst] = in.dst != 0
			}
			for i, p := range block.phis {
				if done := &counted[b][len(block.insts)+i]; uses[p.dst] > 0 && !*done {
					*done = true
					use(p.args)
				}
				passed[p.dst] = true
			}
		}
	}
	for b := range fn.blocks {
		block := &fn.blocks[b]
		for i := range block.insts {
			if !counted[b][i] {
				block.insts[i].op = opNone
			}
		}
		block.phis = slices.DeleteFunc(block.phis, func(p phi) bool { return uses[p.dst] == 0 })
	}
	return uses
}

// foldLoads uses loadAt, which is zero before and after, for the place of each load, counted from 1.
func (b *block) foldLoads(uses, loadAt []int32, broadcasts bool) {
	lastWrite := int32(0)
	for i := range b.insts {
		in := &b.insts[i]
		foldable := func(v vreg) bool {
			if loadAt[v] <= lastWrite || uses[v] != 1 {
				return false
			}
			load := &b.insts[loadAt[v]-1]
			if !load.op.has(plainLoad) {
				return broadcasts && in.op.has(perLane) && in.size >= 16 && load.op.rmBytes(load.size) == in.op.laneBytes(in.double)
			}
			return load.op.rmBytes(load.size) >= in.op.rmBytes(in.size)
		}
		if in.op != opNone && in.area == noMemory && !in.op.has(regOnly) && encodings[in.op].form != formSpecial {
			switch {
			case foldable(in.src[srcB]):
			case in.op == opVpternlog && foldable(in.src[srcC]):
				in.exchange(srcB, srcC)
			case (in.op.has(commutes) || in.op == opVpternlog) && foldable(in.src[srcA]) && !in.mergesInto(srcA):
				in.exchange(srcA, srcB)
			}
			if v := in.src[srcB]; foldable(v) {
				load := &b.insts[loadAt[v]-1]
				*in = address{load.area, load.src[srcBase], load.src[srcIndex], load.scale, load.disp}.apply(*in)
				in.src[srcB], in.origin, in.broadcast, load.op = 0, load.origin, !load.op.has(plainLoad), opNone
			}
		}
		switch {
		case in.op.has(writes) || in.kept && in.op != opPrefetch:
			lastWrite = int32(i + 1)
		case in.area != noMemory && (in.op.has(plainLoad) || in.op == opVpbroadcastd || in.op == opVpbroadcastq):
			loadAt[in.dst] = int32(i + 1)
		}
	}
	for i := range b.insts {
		loadAt[b.insts[i].dst] = 0
	}
}
