package kernelgen

// This file makes the statements in which work-items deal with each other: through barriers, and
// through atomics whose outcome does not depend on their order.

import (
	"fmt"
	"slices"
	"strings"
)

// tile has a cell for each work-item of a group. Each cell is its work-item's own, except between the
// barriers of an exchange, where all may read and none may write.
type tile struct {
	name  string
	typ   *ctype
	space string // "local", or "global" for a pointer to the group's part of a buffer
}

func (g *generator) declareTile(t tile) {
	g.tiles = append(slices.Clip(g.tiles), t)
	g.declare(object{name: t.name + "[lid]", typ: t.typ, space: t.space, writable: true, pinned: true})
}

func (g *generator) barrier(space string) string {
	fence := "CLK_" + strings.ToUpper(space) + "_MEM_FENCE"
	if g.oneIn(5) {
		fence = "CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE"
	}
	if g.modern && g.oneIn(4) {
		return "work_group_barrier(" + fence + ");"
	}
	return "barrier(" + fence + ");"
}

func (g *generator) canMeet() bool { return g.together && len(g.tiles) > 0 }

// neighbour is the index of any cell of a tile.
func (g *generator) neighbour() *node {
	switch choice := g.IntN(8); {
	case choice < 3 && g.evenGroups():
		return g.index(g.groupSize())
	case choice == 3 && g.nesting < 3:
		return text("$0 % size", g.value(tUint, 0))
	}
	template := pick(g, "(lid + K) % size", "size - 1 - lid", "min((uint)lid + K, (uint)size - 1)", "max((int)lid - K, 0)",
		"lid >= K ? lid - K : lid", "(lid ^ K) < size ? lid ^ K : lid", "lid / K", "lid & ~K", "0")
	return text(strings.ReplaceAll(template, "K", fmt.Sprint(pick(g, 1, 1, 2, 3, 4, 8, 16))))
}

func (g *generator) exchange() *node {
	if !g.canMeet() || g.level >= 4 {
		return nil
	}
	t := pick(g, g.tiles...)
	shared := object{name: t.name, at: g.neighbour, typ: t.typ, space: t.space, pinned: true, features: []string{t.space + " exchange"}}
	first := g.fill(t)
	var read *node
	body := g.block(func() {
		g.exits = nil // none may miss the second barrier
		g.tiles = slices.DeleteFunc(slices.Clone(g.tiles), func(other tile) bool { return other == t })
		g.objects = slices.DeleteFunc(slices.Clone(g.objects), func(o object) bool { return o.name == t.name+"[lid]" })
		g.declare(shared)
		g.declare(shared)
		read = g.sink(g.toNumber(g.placeOf(&shared)).read())
	})
	n := statementOf("$0"+g.barrier(t.space)+"\n$1$2\n"+g.barrier(t.space), first, read, body).has("barrier")
	if g.trips > 1 {
		n.has("barrier in a loop")
	}
	if !g.inKernel {
		n.has("barrier in a function")
	}
	return n
}

// fill gives the work-item's cell of a tile a new value.
func (g *generator) fill(t tile) *node { return statementOf(t.name+"[lid] = $0;", g.result(t.typ)) }

// reduction sums a tile as a tree, or scans it, or copies into it.
func (g *generator) reduction() *node {
	if !g.canMeet() || g.trips > 4 {
		return nil
	}
	t := pick(g, g.tiles...)
	if !t.typ.isNumber() {
		return nil
	}
	top := 1
	for 2*top < g.groupSize() {
		top *= 2
	}
	operator, inside := "^=", " && lid + STEP < size"
	if t.typ.kind != signed {
		operator = "+="
	}
	if g.evenGroups() && 2*top == g.groupSize() {
		inside = ""
	}
	template, feature := "for (uint STEP = TOP; STEP > 0; STEP >>= 1) {\nif (lid < STEP"+inside+") TILE[lid] OP TILE[lid + STEP];\nBARRIER\n}", "tree reduction"
	result := "TILE[0]"
	switch choice := g.IntN(10); {
	case choice == 0:
		template = "for (uint STEP = 1; STEP < size; STEP *= 2) {\nif (lid % (2 * STEP) == 0 && lid + STEP < size) TILE[lid] OP TILE[lid + STEP];\nBARRIER\n}"
	case choice == 1:
		template = "for (uint STEP = 1; STEP < size; STEP *= 2) {\nTYPE STEP_x = TILE[lid];\nif (lid >= STEP) STEP_x OP TILE[lid - STEP];\nBARRIER\nTILE[lid] = STEP_x;\nBARRIER\n}"
		feature, result = "scan", "TILE[lid]"
	case choice == 2:
		template = "for (uint STEP = 1; STEP <= TOP; STEP *= 2) {\nuint STEP_i = 2 * STEP * lid;\n" +
			"if (STEP_i + STEP < size) TILE[STEP_i] OP TILE[STEP_i + STEP];\nBARRIER\n}"
	case choice <= 4:
		pair := pick(g, "uint STEP_i = (lid & ~(STEP - 1)) * 2 + (lid & (STEP - 1)), STEP_j = STEP_i + STEP;", "uint STEP_i = lid, STEP_j = lid ^ STEP;")
		template = pick(g, "", "#pragma unroll\n") + "for (uint STEP = min(TOP, 8); STEP > 0; STEP /= 2) {\n" + pair + "\nif (STEP_i < STEP_j && STEP_j < size) {\n" +
			"TYPE STEP_x = TILE[STEP_i];\nTILE[STEP_i] OP TILE[STEP_j];\nTILE[STEP_j] = STEP_x;\n}\nBARRIER\n}"
		feature, result = "butterfly", "TILE[lid]"
	case choice <= 7 && t.space == "local":
		i := slices.IndexFunc(g.inputs, func(in input) bool { return in.typ == t.typ && in.space == "global" && in.length >= g.groupSize()+3 })
		if i >= 0 {
			template = "event_t STEP = async_work_group_copy(TILE, " + g.inputs[i].name + " + 3, size, 0);\nwait_group_events(1, &STEP);\nBARRIER"
			feature, result = "async copy", "TILE[size - 1 - lid]"
		}
	}
	names := strings.NewReplacer("STEP", g.name("s"), "TOP", fmt.Sprint(top), "TILE", t.name, "TYPE", t.typ.name, "OP", operator, "BARRIER", g.barrier(t.space))
	read := g.sink(valueOf(t.typ, names.Replace(result)))
	return statementOf(names.Replace("{\n$0BARRIER\n"+template+"\n$1BARRIER\n}"), g.fill(t), read).has(feature, "barrier", "barrier in a loop")
}

// The buffer "totals" has a run of cells for each kind of update. Those of one kind commute.
const (
	totalsPerKind = 4
	ticketCell    = 6 * totalsPerKind
	totalsLength  = ticketCell + 2
)

var atomicKinds = []string{"add", "xor", "and", "or", "min", "max"}

// atomicUpdate applies an operation to the uint at $0, with the operand $1. A kernel's minima and
// maxima are all signed or all unsigned, since the two do not commute.
func (g *generator) atomicUpdate(kind, space string) string {
	switch choice := g.IntN(8); {
	case choice == 0 && kind == "add":
		return pick(g, "atomic_inc($0)", "atomic_dec($0)", "atomic_sub($0, $1)")
	case g.idType.kind == signed && (kind == "min" || kind == "max"):
		return fmt.Sprintf("atomic_%s((volatile %s int *)$0, (int)$1)", kind, space)
	case choice == 1 && (kind == "min" || kind == "max"):
		return "atom_" + kind + "($0, $1)"
	case choice < 5 && g.modern:
		scope := map[string]string{"global": "device", "local": "work_group"}[space]
		return fmt.Sprintf("atomic_fetch_%s_explicit((volatile %s atomic_uint *)$0, $1, memory_order_relaxed, memory_scope_%s)", kind, space, scope)
	}
	return "atomic_" + kind + "($0, $1)"
}

func (g *generator) atomic() *node {
	if !g.inKernel {
		return nil
	}
	kind := g.IntN(len(atomicKinds))
	x := g.value(tUint, 1)
	switch g.IntN(8) {
	case 0: // each ticket is drawn once, whoever draws it
		return statementOf(fmt.Sprintf("{ uint %s = atomic_inc(totals + %d); atomic_add(totals + %d, %[1]s * %[1]s); }", g.name("t"), ticketCell, ticketCell+1)).has("global atomic", "atomic result")
	case 1:
		template := "{ uint NEW = $1, OLD = 0, SEEN; while ((SEEN = atomic_cmpxchg(totals + $0, OLD, OLD + NEW)) != OLD) OLD = SEEN; }"
		template = strings.NewReplacer("NEW", g.name("t"), "OLD", g.name("t"), "SEEN", g.name("t")).Replace(template)
		return statementOf(template, g.index(totalsPerKind), x).has("global atomic", "compare and exchange")
	case 2, 3: // on the work-item's own memory the result is known
		to := pointee{pick(g, tInt, tUint, tUint, tUlong), pick(g, "global", "local"), true}
		if address := g.addressOf(to, len(g.objects)); address != nil {
			call := pick(g, "xchg($0, $1)", "cmpxchg($0, *$0 & ~1, $1)", "min($0, $1)", "max($0, $1)", "xor($0, $1)", "add($0, $1)")
			return statementOf("{ "+to.declare("cell")+" = $0; "+to.typ.name+" x = $1; sum ^= atom_"+strings.NewReplacer("$0", "cell", "$1", "x").Replace(call)+"; }",
				address, g.value(to.typ, 1)).has(to.space+" atomic", "atomic result")
		}
	case 4:
		if g.modern {
			template := "{ volatile global atomic_uint *cell = (volatile global atomic_uint *)sums + gid; sum += atomic_load_explicit(cell, memory_order_relaxed, memory_scope_device); " +
				"mem_fence(CLK_GLOBAL_MEM_FENCE); atomic_store_explicit(cell, $0, memory_order_relaxed, memory_scope_device); }"
			return statementOf(template, x).has("global atomic", "atomic result")
		}
	}
	cell := text(fmt.Sprintf("(totals + %d + $0)", kind*totalsPerKind), g.index(totalsPerKind))
	return statementOf(g.atomicUpdate(atomicKinds[kind], "global")+";", cell, x).has("global atomic")
}

const bins = 4

// histogram has all work-items update a few cells of local memory.
func (g *generator) histogram() *node {
	if !g.canMeet() || !g.inKernel {
		return nil
	}
	update := statementOf(g.atomicUpdate(pick(g, atomicKinds...), "local")+";", text("(bins + $0)", g.index(bins)), g.value(tUint, 1))
	template := fmt.Sprintf("for (uint b = lid; b < %d; b += size) bins[b] = 0x5a5a5a5a;\n%s\nif ($0) {\n$1}\n%[2]s\nsum += bins[$2];\n%[2]s", bins, g.barrier("local"))
	return statementOf(template, g.condition(1), update, g.index(bins)).has("local atomic", "barrier")
}

// collective uses the work-group and sub-group functions, in ways that the size of a sub-group cannot change.
func (g *generator) collective() *node {
	if !g.canMeet() || !g.modern || !g.inKernel {
		return nil
	}
	if g.oneIn(3) {
		template := pick(g,
			"{ uint x = sub_group_reduce_add($0); if (get_sub_group_local_id() == 0) atomic_add(totals, x); }",
			"{ uint x = sub_group_scan_inclusive_add($0); if (get_sub_group_local_id() == get_sub_group_size() - 1) atomic_add(totals, x); }",
			"{ uint x = $0, y = sub_group_broadcast(x, 0); atomic_add(totals, get_sub_group_local_id() == 0 ? y : x); }")
		return statementOf(template, g.value(tUint, 1)).has("sub-group function")
	}
	t := pick(g, tUint, tUint, tUlong)
	call := pick(g, "reduce_add($0)", "reduce_min($0)", "reduce_max($0)", "scan_inclusive_add($0)", "scan_exclusive_max($0)", "any($0 % 8 == 0) != 0", "all($0 % 8 != 0) != 0",
		"broadcast($0"+strings.Repeat(", 0", g.kernel.Dims)+")")
	return statementOf("sum += work_group_"+call+";", g.value(t, 1)).has("work-group function")
}
