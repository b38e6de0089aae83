package kernelgen

// This file plants one bug in a kernel that has no other, to test the checker.

import (
	"fmt"
	"strings"
)

// FaultKind is a kind of bug, by the checker's name for it.
type FaultKind string

// The kinds of bug that can be planted.
const (
	OutOfBounds      FaultKind = "out-of-bounds"
	Race             FaultKind = "race"
	DivergentBarrier FaultKind = "divergent-barrier"
	AsyncCopy        FaultKind = "async-copy"
	Uninitialized    FaultKind = "uninitialized"
	Misaligned       FaultKind = "misaligned"
)

// FaultKinds lists them all.
var FaultKinds = []FaultKind{OutOfBounds, Race, DivergentBarrier, AsyncCopy, Uninitialized, Misaligned}

// Fault describes a planted bug.
type Fault struct {
	Kind    FaultKind
	Variety string // such as "local store"
	// Lines, from 1, are where it happens: two for a race between two statements, and otherwise one.
	Lines []int
}

// GenerateFaulty returns a kernel with one bug, which at least one work-item is sure to reach.
func GenerateFaulty(seed uint64, kind FaultKind) (*Kernel, Fault) {
	g := newGenerator(seed)
	g.fault = Fault{Kind: kind}
	k := g.program()
	for i, line := range strings.Split(k.Source, "\n") {
		if strings.HasSuffix(line, "// FAULT: "+string(kind)) {
			g.fault.Lines = append(g.fault.Lines, i+1)
		}
	}
	return k, g.fault
}

// A bug is a template, whose lines that end in @ are at fault. It has at least two work-items in its
// first group, and uses these, which nothing else does:
//
//	TYPE    a type from the palette, without padding
//	cells   a global TYPE for each work-item, and frozen the same but read-only
//	near    a local TYPE for each work-item of the group, with no value yet
//	lookup  5 constant TYPEs, and words 8 read-only uints
//	HIT     true of at least one work-item; $0 is any TYPE; KEEP(x) uses a TYPE
type bug struct{ variety, text string }

var bugs = map[FaultKind][]bug{
	OutOfBounds: {
		{"global store", "cells[HIT ? items + FAR : gid] = $0;@"},
		{"global load", "KEEP(cells[HIT ? -1 - FAR : (long)gid]);@"},
		{"global load", "TYPE x = frozen[gid + 1];@\nKEEP(x);"},
		{"local store", "near[HIT ? CELLS + FAR : lid] = $0;@"},
		{"local load", "near[lid] = $0;\nBARRIER\nKEEP(near[(int)lid - 1]);@"},
		{"private store", "TYPE own[3] = {$0};\nown[HIT ? 3 + FAR : 1] = $0;@\nKEEP(own[1]);"},
		{"private load", "TYPE own[4] = {$0};\nfor (int n = 0; n < (HIT ? 5 : 4); n++)\nKEEP(own[n]);@"},
		{"constant load", "KEEP(lookup[HIT ? 5 + FAR : 2]);@"},
		{"pointer kept in memory", "global TYPE *kept[2] = {cells, cells + gid};\nkept[HIT ? 0 : 1][HIT ? items + FAR : 0] = $0;@"},
		{"pointer kept in memory", "TYPE own[2] = {$0};\nstruct { int n; private TYPE *p; } box = {HIT ? 2 : 1, own}, copy = box;\nKEEP(copy.p[copy.n]);@"},
		{"read-only buffer", "if (HIT)\n((global TYPE *)frozen)[gid] = $0;@"},
	},
	Race: {
		{"local read and write", "near[lid] = $0;\nBARRIER\nKEEP(near[(lid + 1) % size]);@\nnear[lid] = $0;@"},
		{"local write and read", "near[lid] = $0;\nBARRIER\nnear[lid] = $0;@\nKEEP(near[size - 1 - lid]);@"},
		{"local writes", "if (lid < 2)\nnear[0] = (TYPE)(lid);@"},
		{"global read and write", "if (gid == 0)\nKEEP(cells[items - 1]);@\ncells[gid] = $0;@"},
		{"global writes", "if (gid == 0)\ncells[0] = (TYPE)(1);@\nif (gid == items - 1)\ncells[0] = (TYPE)(2);@"},
		{"one byte", "if (gid == items - 1)\n((global uchar *)cells)[sizeof(TYPE) - 1] = 1;@\nif (gid == 0)\nKEEP(cells[0]);@"},
		{"atomic and plain", "if (gid == 0)\nsum += *(global uint *)cells;@\nif (gid == items - 1)\natomic_inc((global uint *)cells);@"},
	},
	DivergentBarrier: {
		{"if", "if (lid != 1)\nBARRIER@"},
		{"loop", "for (int n = 0; n < 1 + (lid == 0); n++)\nBARRIER@"},
		{"goto", "if (lid == 0) goto past;\nBARRIER@\npast:;"},
	},
	AsyncCopy: {
		{"unfinished", "async_work_group_copy(near, frozen, size, 0);@"},
		{"mismatched", "event_t copied = async_work_group_copy(near, frozen + (lid == 1), 1, 0);@\nwait_group_events(1, &copied);"},
	},
	Uninitialized: {
		{"store", "TYPE x;\nif (!HIT) x = $0;\ncells[gid] = x;@"},
		{"store of local memory", "if (lid != 1) near[lid] = $0;\nBARRIER\ncells[gid] = near[size - 1 - lid];@"},
		{"store of a member", "struct { TYPE a, b; } x, y;\nx.a = $0;\ny = x;\nif (HIT) y.a = y.b;\ncells[gid] = y.a;@"},
		{"branch", "uint own[3];\nown[0] = own[2] = 1;\nif (own[HIT ? 1 : 2] + 1 > 5)@\natomic_inc(totals);"},
		{"address", "uint n;\nif (!HIT) n = 1;\nKEEP(lookup[n & 3]);@"},
	},
	Misaligned: {
		{"global load", "if (HIT)\nsum += ((global const uint4 *)(words + 1))->y;@"},
		{"global store", "if (gid == items - 1)\n*(global ushort *)((global uchar *)cells + 1) = 7;@"},
		{"local store", "if (lid == 1)\n*(local uint *)((local uchar *)near + 2) = 7;@"},
		{"private load", "ulong own[3] = {gid};\nsum += *(private uint *)((private uchar *)own + (HIT ? 3 : 4));@"},
	},
}

// plantFault returns the statement that has the bug, after adding what it uses to the kernel.
func (g *generator) plantFault(body *node) *node {
	b := pick(g, bugs[g.fault.Kind]...)
	g.fault.Variety = b.variety
	t := g.numberType()
	if !t.dense {
		t = t.element()
	}
	if strings.Contains(b.text, "(global uint *)cells") || g.fault.Kind == Misaligned {
		t = tUint
	}
	g.addBuffer("cells", Output, pointee{t, "global", true}, g.items(), false)
	g.addBuffer("frozen", Input, pointee{t, "global", false}, g.items(), false)
	g.addBuffer("words", Input, pointee{tUint, "global", false}, 8, false)
	g.declarations.add(textf("constant %s lookup[5] = {%s};\n", t.name, literal(t, 3)))
	body.add(textf("local %s near[%d];\n", t.name, g.groupSize()))
	template := strings.NewReplacer(
		"TYPE", t.name, "CELLS", fmt.Sprint(g.groupSize()), "FAR", fmt.Sprint(pick(g, 0, 0, 1, 7, 1000)), "BARRIER", g.barrier("local"),
		"HIT", pick(g, "(gid == items - 1)", "(lid == 1)", "(gid % 3 == 0)", "(gid >= items / 2)"), "@", " // FAULT: "+string(g.fault.Kind),
	).Replace(b.text)
	n := text("{\n"+strings.ReplaceAll(template, "KEEP(", "sum += keep(")+"\n}\n", g.value(t, 1))
	g.declarations.add(text("uint keep("+t.name+" x) { return $0; }\n", g.digest(valueOf(t, "x"))))
	return n
}
