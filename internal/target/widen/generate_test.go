package widen_test

// Random kernels, free of races and undefined behaviour, that mix what widening has to tell apart:
// uniform, strided and varying values; uniform and divergent control; and every kind of access.

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

const (
	inputWords = 1 << 14
	fields     = 8 // words of output for each work-item, in each of two layouts
)

const prelude = `
#define NOINLINE __attribute__((noinline))
NOINLINE uint collatz(uint x, uint limit) {
	uint steps = 0;
	for (; x > 1; x = x & 1 ? 3 * x + 1 : x / 2)
		if (++steps > (limit & 7)) return x;
	return steps + get_local_id(0);
}
NOINLINE void stir(uint *p, uint i, uint x) { p[i & 7] += x; if (x & 2) p[0] ^= p[7]; }
NOINLINE uint4 turn(uint4 v, global const uint *p) { return v.yzwx + vload4(0, p); }
`

type generator struct {
	*rand.Rand
	text   strings.Builder
	names  int
	budget int
}

// scope is what the code around a statement allows.
type scope struct {
	together bool // the whole work-group gets here
	inLoop   bool // of which some work-items may leave early
	depth    int
}

func (g *generator) line(format string, args ...any) { fmt.Fprintf(&g.text, format+"\n", args...) }

func (g *generator) oneOf(choices ...string) string { return choices[g.IntN(len(choices))] }

// fill replaces $u, $s, $v and $n with uniform, strided and varying expressions, and small numbers.
func (g *generator) fill(depth int, choices ...string) string {
	parts := strings.Split(g.oneOf(choices...), "$")
	for i, part := range parts[1:] {
		var value string
		switch part[0] {
		case 'u':
			value = g.uniform(depth - 1)
		case 's':
			value = g.strided(depth - 1)
		case 'v':
			value = g.varying(depth - 1)
		case 'i':
			value = g.index(depth - 1)
		case 'c':
			value = g.condition(depth - 1)
		default:
			value = fmt.Sprint(g.IntN(8))
		}
		parts[i+1] = value + part[1:]
	}
	return strings.Join(parts, "")
}

func (g *generator) uniform(depth int) string {
	if depth <= 0 {
		return g.oneOf("u0", "u1", "u2", "n", "(uint)get_group_id(0)", "3u", "17u")
	}
	return g.fill(depth, "$u", "($u + $u)", "($u ^ $u >> $n)", "in[$u & 255]", "($u * 5)")
}

func (g *generator) strided(depth int) string {
	if depth <= 0 {
		return g.oneOf("t0", "t1", "t2", "x", "(uint)get_local_id(0)", "(uint)get_local_id(1)", "id")
	}
	return g.fill(depth, "$s", "($s + $u)", "($u - $s)", "($s * $n)", "($s + $s)", "($s + 0x7ffffffcu)", "($s - $n)", "min($s, $u)")
}

// index is within the input, which has room for a few more words after any index.
func (g *generator) index(depth int) string {
	return g.fill(depth, "x + $n", "id * 2 + $n", "id * 3", "id * 4", "id * 8 + $n", "4000 - (int)x", "(int)x + (int)($u & 63)", "$s & 63", "$s % 50",
		"$v & 1023", "clamp((int)x - $n, 0, (int)(n & 31))", "(size_t)(x + 0xfffffffau) + 6 & 1023", "(ulong)(x + 0x7ffffffcu) - 0x7ffffffcul", "$u & 255")
}

func (g *generator) varying(depth int) string {
	if depth <= 0 {
		return g.oneOf("v0", "v1", "v2", "v3", "v4", "t0", "(uint)w", "u0")
	}
	return g.fill(depth, "$v", "$s", "($v + $v)", "($v * $v)", "($v ^ $v >> $n)", "($c ? $v : $v)", "in[$i]", "in[$i]", "(uint)bytes[$i]",
		"(uint)((global const short *)in)[$i]", "(uint)(((global const ulong *)in)[$i] >> 17)", "a[$v & 7]", "a[$u & 7]", "b[$v & 7]",
		"(uint)((float)($v & 0xffff) * 0.5f)", "(uint)((long)(int)$s >> 20)", "(uint)((ulong)$s >> 20)", "p[$n]", "($v / ($v | 1))", "collatz($v, $u)", "collatz($s, $v)")
}

func (g *generator) condition(depth int) string {
	return g.fill(depth, "($v & 4)", "($s < ($u & 31))", "($u & 1)", "(($u & 3) && $v % 3 == 0)", "(x == $n)", "(w & 8)", "($v % 16 != 0)", "(get_local_id(1) & 1)")
}

func (g *generator) block(s scope) {
	s.depth++
	g.line("{")
	for range 1 + g.IntN(4) {
		g.statement(s)
	}
	g.line("}")
}

func (g *generator) simple() {
	g.line("%s", g.fill(3,
		"v0 = $v;", "v1 += $v;", "v2 ^= $v;", "v3 = $v;", "v4 -= $v;", "t0 = $s;", "t1 += $u;", "t2 = $u;", "w = w * 0x100000001b3ul + $v;",
		"a[$v & 7] = $v;", "a[$u & 7] += $v;", "stir(b, $v, $v);", "stir(b, $u, $s);", "p = in + ($i);", "p = in + x; v0 += *p++;",
		"columns[$n * items + id] += $v;", "columns[$n * items + items - 1 - (items - 1 - id)] ^= $v;", "rows[id * 8 + ($v & 7)] += $v;", "rows[id * 8 + $n] = $v;",
		"vstore4((uint4)($v, $v, v1, $u), id * 2, rows);", "vstore8((uint8)($v, v0, v1, v2, v3, v4, t0, t1), id, rows);", "vstore3((uint3)($v, v2, t2), 0, rows + id * 8 + 1);",
		"{ uint4 q = vload4(id, in); v0 += q.x * q.w; v1 ^= q.y; }", "{ uint3 q = vload3(x, in); v2 += q.x - q.y * q.z; }",
		"{ uchar4 q = ((global const uchar4 *)in)[x]; v3 += q.x + 3 * q.z; }", "{ uint4 q = turn((uint4)($v, $u, $s, 1), in + ($i)); v4 += q.x * q.y + q.w; }",
		"q += vload4(0, in + ($i)) * $v;", "q = q.wxxz ^ q >> 3;", "q.z = $v; v0 ^= q.y;", "q = q > (uint4)$v ? q + 1 : turn(q, p);",
		"q = as_uint4(convert_short8(as_uchar16(q).even) * (short)$v);", "q += convert_uint4(convert_ulong4(q) * w >> 30);", "v1 += any(q < 99) + q.s1;",
		"small[id] = $v;", "small[items + items - 1 - id] += $v;", "vstore3((uchar3)($v, $v, $u), id, small + 2 * items);",
		"atomic_add(&totals[$v & 7], $v);", "atomic_max(&totals[8], $v);", "atomic_xor(&counts[$s & 3], $u);"))
}

func (g *generator) statement(s scope) {
	g.budget--
	g.names++
	name, apart := g.names, scope{inLoop: s.inLoop, depth: s.depth}
	choice := g.IntN(24)
	if g.budget <= 0 || s.depth > 4 {
		choice += 8
	}
	switch {
	case choice < 2:
		g.line("if %s", g.condition(2))
		g.block(apart)
		if g.IntN(2) == 0 {
			g.line("else")
			g.block(apart)
		}
	case choice == 2:
		g.line("%s", g.fill(2, "if ($u & 2)"))
		g.block(s)
	case choice == 3:
		g.line("for (uint i%d = 0, end = %s; i%[1]d < end; i%[1]d++, t1 += i%[1]d)", name, g.fill(2, "$v & 3", "$u & 3", "3"))
		g.block(scope{inLoop: true, depth: s.depth})
	case choice == 4:
		g.line("for (uint i%d = %s; i%[1]d < 4; i%[1]d++, t0 += 2)", name, g.fill(2, "$u & 3"))
		g.block(scope{together: s.together, depth: s.depth})
	case choice == 5:
		g.line("switch (%s) {", g.fill(2, "$v & 3", "$u & 3"))
		for _, label := range []string{"case 0:", "default:", "case 2:"} {
			g.line("%s", label)
			g.block(apart)
			g.line("%s", g.oneOf("break;", ""))
		}
		g.line("}")
	case choice == 6:
		g.line("if %s goto second%d;\nfirst%[2]d:", g.condition(2), name)
		g.block(apart)
		g.line("second%d:", name)
		g.block(apart)
		g.line("if (%s && fuel-- > 0) goto first%d;", g.condition(2), name)
	case choice < 11 && s.together:
		g.line("%s", g.fill(2, "u0 = $u;", "u1 += $u;", "u2 = $u;"))
		g.line("shared[lid] = %s;\nbarrier(CLK_LOCAL_MEM_FENCE);", g.varying(2))
		g.line("%s\nbarrier(CLK_LOCAL_MEM_FENCE);", g.fill(2, "v0 += shared[(lid + $u) % size];", "v1 ^= shared[size - 1 - lid];", "u1 = shared[0];", "v2 += counts[lid & 3];"))
	case choice < 14 && s.inLoop:
		g.line("if %s {", g.condition(2))
		if g.IntN(2) == 0 {
			g.simple()
		}
		g.line("%s; }", g.oneOf("break", "break", "continue"))
	case choice == 14 && g.IntN(2) == 0:
		g.line("if (%s && last) { v0 = %s; goto done; }", g.condition(2), g.varying(1))
	default:
		g.simple()
	}
}

func randomKernel(seed uint64) string {
	g := generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	g.budget = 5 + g.IntN(40)
	barriers := g.IntN(2) == 0
	g.line("%s", prelude+`
kernel void random(global uint *rows, global uint *columns, global uchar *small, global uint *totals, global const uint *in, uint n) {
	local uint shared[256], counts[4];
	global const uchar *bytes = (global const uchar *)in;
	global const uint *p = in;
	uint x = get_global_id(0), items = get_global_size(0) * get_global_size(1), id = x + get_global_size(0) * get_global_id(1);
	uint lid = get_local_id(0) + get_local_size(0) * get_local_id(1), size = get_local_size(0) * get_local_size(1);
	uint u0 = n, u1 = 1, u2 = in[0], t0 = x, t1 = id, t2 = 5, v0 = in[id], v1 = x * x, v2 = 0, v3 = ~v0, v4 = 9, a[8] = {1, 2, x}, b[8] = {v0};
	ulong w = v0;
	uint4 q = (uint4)(v0, x, n, 1);
	int fuel = 4;
	bool last = false;`)
	if barriers {
		g.line("for (uint i = lid; i < 4; i += size) counts[i] = 0;\nbarrier(CLK_LOCAL_MEM_FENCE);")
		for g.budget > 5 {
			g.statement(scope{together: true})
		}
	}
	g.line("last = true;")
	for g.budget > 0 {
		g.statement(scope{})
	}
	g.line("done:\ncolumns[id] += v0 + 3 * v1 + 5 * v2 + 7 * v3 + 9 * v4 + 11 * t0 + 13 * t1 + t2 + u0 + u1 + u2 + (uint)(w >> 13) + a[v0 & 7] + b[v1 & 7] + *p + q.x + 3 * q.y + 5 * q.z + 7 * q.w;\n}")
	return g.text.String()
}
