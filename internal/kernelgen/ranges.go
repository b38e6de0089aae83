package kernelgen

// This file chooses the range of the launch, and gives each function the ids of its work-item.

import (
	"fmt"
	"regexp"
	"slices"
)

var localSizes = [][]uint64{
	{1}, {2}, {3}, {4}, {7}, {8}, {8}, {12}, {16}, {16}, {16}, {17}, {24}, {32}, {32}, {33}, {48}, {64}, {64}, {100}, {128},
	{1, 1}, {1, 8}, {2, 8}, {3, 5}, {4, 4}, {8, 2}, {8, 4}, {9, 2}, {16, 1}, {16, 2}, {20, 2}, {32, 2}, {8, 8},
	{1, 1, 1}, {2, 2, 2}, {4, 2, 2}, {3, 2, 3}, {8, 1, 2}, {16, 2, 1},
}

func (g *generator) chooseRange() {
	k, local := g.kernel, pick(g, localSizes...)
	for g.fault.Kind != "" && slices.Max(local) == 1 {
		local = pick(g, localSizes...)
	}
	k.Dims, k.Local, k.Global = len(local), [3]uint64{1, 1, 1}, [3]uint64{1, 1, 1}
	copy(k.Local[:], local)
	copy(k.Global[:], local)
	most := pick(g, 24, 40, 40, 70, 140)
	for dim, size := range local {
		if room := most / g.items(); room > 1 {
			k.Global[dim] *= uint64(1 + pick(g, g.IntN(room), (room-1)/(len(local)-dim)))
		}
		if g.modern && size > 1 && g.oneIn(5) {
			k.Global[dim] += 1 + g.Uint64N(min(size-1, 12))
		}
	}
	if g.oneIn(4) {
		for dim := range local {
			k.Offset[dim] = pick(g, 0, 1, 3, 16, g.Uint64N(100), g.Uint64N(100), pick[uint64](g, 1<<31-5, 1<<32-5, 1<<40))
		}
	}
}

func (g *generator) items() int {
	size := g.kernel.Global
	return int(size[0] * size[1] * size[2])
}

func (g *generator) groupSize() int {
	size := g.kernel.Local
	return int(size[0] * size[1] * size[2])
}

func (g *generator) groups() int {
	count := uint64(1)
	for dim, size := range g.kernel.Local {
		count *= (g.kernel.Global[dim] + size - 1) / size
	}
	return int(count)
}

func (g *generator) evenGroups() bool { return g.groups()*g.groupSize() == g.items() }

func (g *generator) rangeFeatures() []string {
	k := g.kernel
	features := []string{fmt.Sprint("range of ", k.Dims)}
	for name, holds := range map[string]bool{
		"non-uniform groups": !g.evenGroups(), "offset": k.Offset != [3]uint64{}, "huge offset": slices.Max(k.Offset[:]) > maxIndex,
		"narrow groups": k.Local[0] < 4, "odd groups": k.Local[0]%2 == 1 && k.Local[0] > 1, "several groups": g.groups() > 1,
	} {
		if holds {
			features = append(features, name)
		}
	}
	return features
}

// ids lists what every function knows of its work-item. Offsets are taken off.
func (g *generator) ids() []ranged {
	k, t := g.kernel, g.idType
	all := []ranged{
		{"lid", t, 0, g.groupSize() - 1, false},
		{"(ulong)get_local_size(0)", tUlong, 1, int(k.Local[0]), true},
		{"(ulong)get_global_size(0)", tUlong, int(k.Global[0]), int(k.Global[0]), true},
	}
	if last := int(k.Global[0]) - 1; g.disguised {
		all = append(all, ranged{"(gx - lx)", t, 0, last, true}, ranged{fmt.Sprintf("(gx / %d)", k.Local[0]), t, 0, last / int(k.Local[0]), true})
	}
	for dim := k.Dims - 1; dim >= 0; dim-- {
		last := int(k.Global[dim]) - 1
		all = append(all,
			ranged{fmt.Sprintf("(ulong)get_group_id(%d)", dim), tUlong, 0, last / int(k.Local[dim]), true},
			ranged{"l" + "xyz"[dim:dim+1], t, 0, int(k.Local[dim]) - 1, false},
			ranged{"g" + "xyz"[dim:dim+1], t, 0, last, false})
		if offset := int(k.Offset[dim]); offset > 0 && offset < maxIndex {
			all = append(all, ranged{fmt.Sprintf("(ulong)get_global_id(%d)", dim), tUlong, offset, offset + last, false})
		}
	}
	return append(all, ranged{"gid", t, 0, g.items() - 1, false}, ranged{"gx", t, 0, int(k.Global[0]) - 1, false})
}

// anyID favours the ids that programs index by.
func (g *generator) anyID() ranged {
	ids := g.ids()
	return ids[len(ids)-1-g.IntN(pick(g, 2, 2, len(ids)))]
}

var idName = regexp.MustCompile(`\b(?:[gl](?:[xyz]|id)|size|items|sum)\b`)

// declareIDs declares those of the ids that a body uses, and its sum.
func (g *generator) declareIDs(body *node) *node {
	k, t := g.kernel, g.idType.name
	var all [][2]string
	gid, lid, items, size := "", "", "", ""
	for dim := k.Dims - 1; dim >= 0; dim-- {
		axis, id := "xyz"[dim:dim+1], fmt.Sprintf("get_global_id(%d)", dim)
		if k.Offset[dim] != 0 {
			id += pick(g, fmt.Sprintf(" - get_global_offset(%d)", dim), fmt.Sprint(" - ", k.Offset[dim]))
		}
		all = append(all, [2]string{"g" + axis, id}, [2]string{"l" + axis, fmt.Sprintf("get_local_id(%d)", dim)})
		width, localWidth := fmt.Sprintf("(%s)get_global_size(%d)", t, dim), fmt.Sprintf("(%s)get_local_size(%d)", t, dim)
		if g.oneIn(3) {
			width = fmt.Sprint(k.Global[dim])
		}
		if gid == "" {
			gid, lid, items, size = "g"+axis, "l"+axis, width, localWidth
		} else {
			gid, lid = fmt.Sprintf("(%s) * %s + g%s", gid, width, axis), fmt.Sprintf("(%s) * %s + l%s", lid, localWidth, axis)
			items, size = items+" * "+width, size+" * "+localWidth
		}
	}
	if g.modern && g.oneIn(4) {
		gid, lid = "get_global_linear_id()", "get_local_linear_id()"
	}
	all = append(all, [2]string{"gid", gid}, [2]string{"lid", lid}, [2]string{"items", items}, [2]string{"size", size})
	used := idName.FindAllString(string(body.print(nil)), -1)
	declarations := &node{role: list}
	for _, id := range slices.Backward(all) {
		if slices.Contains(used, id[0]) {
			used = append(used, idName.FindAllString(id[1], -1)...)
			declarations.add(statementOf(fmt.Sprintf("const %s %s = %s;", t, id[0], id[1])))
		}
	}
	slices.Reverse(declarations.kids)
	if slices.Contains(used, "sum") {
		declarations.add(statementOf("uint sum = 0;"))
	}
	return declarations
}
