package kernelgen

// This file chooses the arguments, and puts the kernel together.

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"
	"strings"
)

func (g *generator) addArg(declaration string, t *ctype, a Arg) {
	if a.ElementSize = min(t.align, 4); t.isNumber() {
		a.ElementSize, a.Float = t.bits/8, t.kind == floating
	}
	g.parameters, g.kernel.Args = append(g.parameters, declaration), append(g.kernel.Args, a)
}

func (g *generator) addBuffer(name string, kind ArgKind, to pointee, length int, restrict bool) {
	declarator := name
	if restrict {
		declarator = "restrict " + name
	}
	g.addArg(to.declare(declarator), to.typ, Arg{Name: name, Kind: kind, Data: g.contents(to.typ, length)})
}

func (g *generator) addInteger(name string, n int) {
	g.addArg("int "+name, tInt, Arg{Name: name, Data: binary.LittleEndian.AppendUint32(nil, uint32(n))})
	g.ranged = slices.Insert(g.ranged, 0, ranged{name, tInt, n, n, true})
}

func (g *generator) addInputs() {
	for range 1 + g.IntN(2) {
		in := input{name: g.name("in"), typ: g.anyType(), space: pick(g, "global", "global", "global", "constant")}
		if g.oneIn(3) {
			in.typ = g.numberType().element()
		}
		// The length in bytes is a multiple of any alignment, so that a buffer can end at a guard page.
		in.length = max(128, min(pick(g, 128, 256, 512, 2048, 2048), 8192/in.typ.size&^127))
		g.addBuffer(in.name, Input, pointee{in.typ, in.space, false}, in.length, g.oneIn(4))
		g.inputs = append(g.inputs, in)
	}
	g.count = pick(g, 0, 1, 2, 3, 3, 4, 4, 5, 7, 8, 9, 16, 19, 32, 37)
	g.addInteger("count", g.count)
	g.addInteger("limit", max(int(g.kernel.Global[0])-g.IntN(4), 1))
	if t := g.anyType(); g.oneIn(2) && (t.kind != floating || t.bits > 16) {
		name := g.name("u")
		g.addArg(t.name+" "+name, t, Arg{Name: name, Data: g.contents(t, 1)})
		g.declare(object{name: name, typ: t, space: "private", writable: true, uniform: true, pinned: true, features: []string{"argument by value"}})
	}
}

// addOutput adds a buffer in which each work-item has some cells of its own.
func (g *generator) addOutput() {
	o := object{name: g.name("out"), typ: g.denseType(), space: "global", writable: true}
	cells, layout, feature := 1, "gid", "unit stride"
	switch g.IntN(8) {
	case 0, 1:
		cells = pick(g, 2, 3, 4, 4, 5, 8)
		layout, feature = fmt.Sprintf("gid * %d + $0", cells), "row of cells"
		if o.typ.lanes == 1 {
			g.rows = append(g.rows, input{o.name, o.typ, o.space, cells})
		}
	case 2:
		cells = 2 + g.IntN(3)
		layout, feature = "$0 * items + gid", "column of cells"
		g.columns = append(g.columns, input{o.name, o.typ, o.space, cells})
	case 3:
		layout, feature = "items - 1 - gid", "negative stride"
	case 4:
		if size := g.kernel.Global; g.kernel.Dims == 2 {
			layout, feature = fmt.Sprintf("gx * %d + gy", size[1]), "transposed store"
		}
	case 5:
		if k := pick(g, 1, 2, 4, 5, 8); g.items()%(1<<bits.Len(uint(k))) == 0 {
			layout = fmt.Sprint("gid ^ ", k)
		}
	}
	o.features = []string{feature}
	o.at = func() *node { return text(layout, g.index(cells)) }
	to, aliased := pointee{o.typ, "global", true}, g.oneIn(8)
	g.addBuffer(o.name, Output, to, cells*g.items(), !aliased && g.oneIn(4))
	g.declare(o)
	if aliased {
		o.name, o.features = g.name("out"), []string{"aliased arguments"}
		g.addArg(to.declare(o.name), o.typ, Arg{Name: o.name, Kind: Alias, Same: len(g.kernel.Args) - 1})
		g.declare(o)
	}
}

// vectorStore writes several cells of a row at once.
func (g *generator) vectorStore() *node {
	if !g.inKernel || len(g.rows) == 0 {
		return nil
	}
	row := pick(g, g.rows...)
	if g.oneIn(2) {
		stores := &node{role: list}
		for i := range row.length {
			cell := fmt.Sprintf("%s[gid * %d + %d]", row.name, row.length, pick(g, i, i, i, i, g.IntN(row.length)))
			stores.add(statementOf(cell+" = $0;", g.value(row.typ, g.IntN(2))))
		}
		return stores.has("stores side by side")
	}
	if slices.Contains(laneCounts, row.length) && g.oneIn(2) {
		return statementOf(fmt.Sprintf("vstore%d($0, gid, %s);", row.length, row.name), g.value(row.typ.vector(row.length), g.depth)).has("vstore")
	}
	lanes := min(2+g.IntN(3), row.length)
	template := fmt.Sprintf("vstore%d($0, 0, %s + gid * %d + $1);", lanes, row.name, row.length)
	return statementOf(template, g.value(row.typ.vector(lanes), g.depth), g.index(row.length-lanes+1)).has("vstore")
}

// addShared declares memory with a cell for each work-item of the group, and gives the cell a value.
func (g *generator) addShared(body *node, exchanged bool) {
	t := tile{name: g.name("shared"), typ: pick(g, g.anyType(), g.inputs[0].typ), space: "local"}
	switch choice := g.IntN(6); {
	case choice == 0 && exchanged:
		t.typ, t.space = g.denseType(), "global"
		buffer := g.name("out")
		g.addBuffer(buffer, Output, pointee{t.typ, "global", true}, g.groups()*g.groupSize(), false)
		group := "(get_group_id(2) * get_num_groups(1) + get_group_id(1)) * get_num_groups(0) + get_group_id(0)"
		body.add(statementOf(fmt.Sprintf("global %s *%s = %s + (%s) * %d;", t.typ.name, t.name, buffer, group, g.groupSize())))
	case choice == 1:
		g.addArg("local "+t.typ.name+" *"+t.name, t.typ, Arg{Name: t.name, Kind: Local, Data: make([]byte, g.groupSize()*t.typ.size)})
		body.add(text(t.name+"[lid] = $0;\n", g.result(t.typ)).has("local argument"))
	default:
		body.add(statementOf(fmt.Sprintf("local %s %s[%d];\n%[2]s[lid] = $0;", t.typ.name, t.name, g.groupSize()), g.result(t.typ)))
	}
	if exchanged {
		g.declareTile(t)
	} else {
		g.declare(object{name: t.name + "[lid]", typ: t.typ, space: "local", writable: true})
	}
}

func (g *generator) addTable() {
	o := object{name: g.name("table"), typ: g.anyType(), space: "constant", uniform: true, features: []string{"constant table"}}
	if !g.oneIn(4) {
		o.typ = g.arrayOf(o.typ, pick(g, 2, 4, 5, 16))
	}
	if g.generic && g.oneIn(3) {
		o.space, o.features = "global", []string{"program-scope variable"}
	}
	g.declarations.add(statementOf(o.space+" "+o.typ.name+" "+o.name+" = $0;", g.constantValue(o.typ)))
	if to := (pointee{o.typ, o.space, false}); g.oneIn(4) {
		name := g.name("p")
		g.declarations.add(statementOf(to.declare("constant "+name) + " = &" + o.name + ";"))
		o.name, o.features = "(*"+name+")", []string{"pointer in a table"}
	}
	g.tables = append(slices.Clip(g.tables), o)
	g.declare(o)
}

func (g *generator) program() *Kernel {
	g.chooseStyle()
	g.chooseRange()
	g.scope = scope{ranged: g.ids(), together: true, inKernel: true, trips: 1}
	g.budget = 2 + g.IntN(pick(g, 4, 10, 18))
	if g.oneIn(100) { // for what a compiler does only when it is short of registers or patience
		g.budget = 40 + g.IntN(80)
	}
	g.addBuffer("sums", Output, pointee{tUint, "global", true}, g.items(), false)
	g.addBuffer("totals", Output, pointee{tUint, "global", true}, totalsLength, false)
	g.addInputs()
	for range 1 + g.IntN(2) {
		g.addOutput()
	}
	if g.oneIn(3) {
		g.addTable()
	}
	body := g.kernelBody()
	attribute := ""
	if size := g.kernel.Local; g.evenGroups() && g.oneIn(8) {
		attribute = fmt.Sprintf("__attribute__((reqd_work_group_size(%d, %d, %d))) ", size[0], size[1], size[2])
	}
	template := "#pragma OPENCL FP_CONTRACT OFF\n$0$1" + attribute + "kernel void " + Name + "(" + strings.Join(g.parameters, ", ") + ") {\n$2$3}\n"
	k := g.kernel
	k.root = text(template, extensions(), g.declarations, g.declareIDs(body), body).has(g.rangeFeatures()...)
	k.Source, k.Options = k.root.source(), "-cl-std=CL1.2"
	if g.modern {
		k.Options = "-cl-std=CL3.0"
	}
	k.Options += " -cl-fp32-correctly-rounded-divide-sqrt -w"
	return k
}

func extensions() *node {
	all := &node{role: list}
	for _, name := range []string{"fp16", "int64_base_atomics", "int64_extended_atomics"} {
		all.add(statementOf("#pragma OPENCL EXTENSION cl_khr_" + name + " : enable"))
	}
	return all
}

func (g *generator) kernelBody() *node {
	body, first := &node{role: list}, len(g.objects)
	if g.barriers {
		body.add(statementOf(fmt.Sprintf("local uint bins[%d];", bins)))
		for range pick(g, 1, 1, 2) {
			g.addShared(body, true)
		}
	}
	if g.oneIn(12) || g.pointers && g.oneIn(2) {
		g.addShared(body, false)
	}
	if !g.barriers && g.fault.Kind == "" {
		if g.oneIn(3) {
			body.add(statementOf(pick(g, "if (gx >= limit) return;", "if (gx < 1 || gx > limit - 1) return;", "if (!(gid < items - count && gx < limit)) return;")).has("bounds guard"))
		}
		if g.oneIn(3) {
			g.allow("return")
		}
	}
	body.add(g.declareOf(g.numberType()))
	for range g.IntN(3) {
		body.add(g.declareVariable())
	}
	for more := g.pointers; more; more = g.oneIn(3) {
		if n := g.declarePointer(); n != nil {
			body.add(n)
		}
	}
	if g.fault.Kind != "" {
		for after := g.IntN(max(g.budget, 0) + 1); g.budget > after; {
			body.add(g.statement())
		}
		body.add(g.plantFault(body))
	}
	for g.budget > 0 {
		body.add(g.statement())
	}
	body.add(g.checksum(first), statementOf("sums[gid] ^= sum;"))
	return body
}
