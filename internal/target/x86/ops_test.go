package x86_test

// Every operation, on every type, at every width, against the interpreter.

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/kerneltest"
)

const items = 1024

var (
	integers = []ir.Type{ir.I8, ir.I16, ir.I32, ir.I64}
	floats   = []ir.Type{ir.F16, ir.F32, ir.F64}
)

func edgeValues(t ir.Type) (values []uint64) {
	if t.IsFloat() {
		for _, x := range []float64{0, 1, 0.5, 1.5, 2.5, 3, 65504, 65520, 0x1p-24, 0x1p-25, 1 + 0x1p-11 + 0x1p-40, 0x1p-149, 0x1p31, 0x1p63, 1e300, math.Inf(1)} {
			values = append(values, ir.FloatBits(t, x), ir.FloatBits(t, -x))
		}
		return append(values, ir.FloatBits(t, math.NaN()))
	}
	sign := uint64(1) << (t.Bits() - 1)
	for _, n := range []uint64{0, 1, 2, 7, 8, 16, 31, 32, 63, 64, 1<<24 + 1, 1<<32 - 1, 1<<53 + 1, 1<<62 + 1<<38 + 1, sign, sign - 1} {
		values = append(values, n&t.Ones(), -n&t.Ones())
	}
	return values
}

// inputs gives the first two operands every pair of edge values where there is room, and then random ones.
func inputs(t ir.Type, operand int, random bool) []uint64 {
	rng, edges := rand.New(rand.NewPCG(uint64(operand), 7)), edgeValues(t)
	values := make([]uint64, items)
	for i := range values {
		switch {
		case random && t.IsFloat():
			values[i] = ir.FloatBits(t, math.Ldexp(rng.NormFloat64(), rng.IntN(70)-20))
		case random:
			values[i] = rng.Uint64() >> rng.IntN(2) * 31 >> (rng.IntN(3) * rng.IntN(30))
		case operand == 1:
			values[i] = edges[i/len(edges)%len(edges)]
		default:
			values[i] = edges[(i+5*operand)%len(edges)]
		}
	}
	return values
}

// opKernel builds a kernel that applies operations to its three inputs, and stores each result in a row.
type opKernel struct {
	body strings.Builder
	rows int
}

func (k *opKernel) line(format string, args ...any) { fmt.Fprintf(&k.body, format+"\n", args...) }

// result computes a value of type t, makes all NaNs one, and stores it.
func (k *opKernel) result(t ir.Type, op string, operands string) {
	n := k.rows
	k.rows++
	k.line("%%r%d = %s %v %s", n, op, t, operands)
	stored := fmt.Sprintf("%%r%d", n)
	switch {
	case t.IsBool():
		k.line("%%s%d = sext i16 %s", n, stored)
		stored = fmt.Sprintf("%%s%d", n)
	case t.IsFloat():
		k.line("%%n%d = funordered bool %s, %[2]s\n%%s%[1]d = select %[3]v %%n%[1]d, 77.0, %[2]s", n, stored, t)
		stored = fmt.Sprintf("%%s%d", n)
	}
	k.line("%%p%d = ptradd ptr.global %%row, %d\nstore %%p%[1]d, %[3]s", n, n*items*8, stored)
}

func (k *opKernel) run(t *testing.T, of ir.Type) {
	text := fmt.Sprintf(`kernel @k(%%out ptr.global, %%as ptr.global, %%bs ptr.global, %%cs ptr.global) {
		%%id = query i64 globalid 0
		%%at = shl i64 %%id, 3
		%%row = ptradd ptr.global %%out, %%at
		%%pa = ptradd ptr.global %%as, %%at
		%%pb = ptradd ptr.global %%bs, %%at
		%%pc = ptradd ptr.global %%cs, %%at
		%%a = load %v %%pa
		%%b = load %[1]v %%pb
		%%c = load %[1]v %%pc
		%s
		return
	}`, of, k.body.String())
	for _, random := range []bool{false, true} {
		args := []any{make([]uint64, k.rows*items), inputs(of, 0, random), inputs(of, 1, random), inputs(of, 2, random)}
		kerneltest.Run(t, kerneltest.Launch{IR: text, Global: []int{items}, Local: []int{64}, Args: args, EveryWidth: true})
	}
}

func TestArithmetic(t *testing.T) {
	for op := range ir.NumOps {
		types, constants, compares := integers, []string{"0", "-1", "3", "8", "24", "-100", "#7f", "17"}, false
		switch op.Info().Class {
		case ir.ClassInt, ir.ClassBitwise:
		case ir.ClassIntCompare:
			compares = true
		case ir.ClassFloat, ir.ClassFloatCompare:
			types, constants, compares = floats, []string{"0.5", "-3.0"}, op.Info().Class == ir.ClassFloatCompare
		default:
			continue
		}
		for _, of := range types {
			t.Run(fmt.Sprint(op, "-", of), func(t *testing.T) {
				var k opKernel
				result := of
				if compares {
					result = ir.Bool
				}
				k.result(result, op.String(), strings.Join([]string{"%a", "%b", "%c"}[:op.Info().Arity], ", "))
				for _, constant := range constants {
					if op.Info().Arity == 2 {
						k.result(result, op.String(), "%a, "+constant)
						k.result(result, op.String(), fmt.Sprintf("%v %s, %%b", of, constant))
					}
				}
				if compares {
					k.result(of, "select", "%r0, %a, %b")
					k.result(of, "select", "%r0, %b, %a")
					k.result(ir.I64, "select", "%r1, %id, 0")
					k.result(ir.F32, "select", "%r1, 0.0, 2.0")
					k.line("%%one = zext i64 %%r0\n%%byte = zext i8 %%r2\n%%low = trunc i8 %%id")
					k.result(ir.I64, "add", "%id, %one")
					k.result(ir.I8, "add", "%byte, %low")
					k.result(ir.Bool, "or", "%r0, %r2")
					k.result(ir.Bool, "select", "%r0, %r1, %r4")
				}
				k.run(t, of)
			})
		}
	}
}

// Operands that are known to be short take other instructions.
func TestShortProducts(t *testing.T) {
	var k opKernel
	k.line(`%%a8 = trunc i8 %%a
		%%b16 = trunc i16 %%b
		%%byte = zext i32 %%a8
		%%char = sext i32 %%a8
		%%ushort = zext i32 %%b16
		%%short = sext i32 %%b16
		%%centred = add i32 %%byte, -128
		%%beyond = sub i32 %%short, %%byte
		%%top15 = lshr i32 %%c, 17
		%%top16 = lshr i32 %%c, 16
		%%signed = ashr i32 %%c, 16
		%%field = and i32 %%b, #7fff`)
	factors := strings.Fields("%byte %char %ushort %short %centred %beyond %top15 %top16 %signed %field -32768 32767 32768 -409")
	for i, x := range factors[:10] {
		for _, y := range factors[i:] {
			k.result(ir.I32, "mul", x+", "+y)
		}
	}
	// Both halves of a product come from the same multiplications.
	k.result(ir.I32, "mul", "%a, %b")
	k.result(ir.I32, "umulhi", "%a, %b")
	k.run(t, ir.I32)
}

// Trees of three values become one instruction, and a select its mask.
func TestBitwiseTrees(t *testing.T) {
	for _, of := range []ir.Type{ir.I32, ir.I64} {
		var k opKernel
		rng, made := rand.New(rand.NewPCG(3, 4)), 0
		var tree func(depth int) string
		tree = func(depth int) string {
			if depth == 0 || rng.IntN(5) == 0 {
				return []string{"%a", "%b", "%c", "%a", "%b", "%c", "-1", "#f0f0"}[rng.IntN(8)]
			}
			x, y := tree(depth-1), tree(depth-1)
			made++
			k.line("%%t%d = %s %v %s, %s", made, []string{"and", "or", "xor"}[rng.IntN(3)], of, x, y)
			return fmt.Sprintf("%%t%d", made)
		}
		k.line("%%less = slt bool %%a, %%c")
		for range 40 {
			k.result(of, "select", "%less, "+tree(3)+", "+tree(rng.IntN(2)))
		}
		k.run(t, of)
	}
}

func TestNegatedFMA(t *testing.T) {
	for _, of := range floats {
		var k opKernel
		k.line("%%na = fneg %v %%a\n%%nb = fneg %[1]v %%b\n%%nc = fneg %[1]v %%c", of)
		for _, operands := range []string{"%na, %b, %c", "%a, %nb, %nc", "%na, %nb, %nc", "%a, %a, %a", "%a, 2.0, %b", "%b, %c, 3.0", "%c, %b, %a"} {
			k.result(of, "fma", operands)
		}
		k.run(t, of)
	}
}

// The exact results lie next to the middle of two halves, where rounding to float first would tie.
func TestHalfFMARoundsOnce(t *testing.T) {
	var a, c, want []uint16
	for _, test := range [][3]float64{{1025, 0x1p-24, 3076}, {1025, -0x1p-24, 3074}, {-1025, 0x1p-24, -3074}, {1027, 0x1p-24, 3082}, {1027, 0, 3080}} {
		half := func(i int) uint16 { return uint16(ir.FloatBits(ir.F16, test[i])) }
		a, c, want = append(a, half(0)), append(c, half(1)), append(want, half(2))
	}
	kerneltest.Run(t, kerneltest.Launch{
		Source: "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\nkernel void k(global half *a, global half *c) { size_t i = get_global_id(0); a[i] = fma(a[i], 3.0h, c[i]); }",
		Global: []int{len(a)}, Args: []any{a, c}, EveryWidth: true,
	})
	if !slices.Equal(a, want) {
		t.Errorf("got %x, want %x", a, want)
	}
}

func TestConversions(t *testing.T) {
	for _, from := range integers {
		t.Run(from.String(), func(t *testing.T) {
			var k opKernel
			k.line("%%x = add %v %%a, %%b", from) // this leaves bits above a narrow type
			for _, to := range integers {
				if to.Bits() < from.Bits() {
					k.result(to, "trunc", "%x")
				} else if to != from {
					k.result(to, "zext", "%x")
					k.result(to, "sext", "%x")
				}
			}
			for _, to := range floats {
				k.result(to, "stof", "%x")
				k.result(to, "utof", "%x")
				if to.Bits() == from.Bits() {
					k.result(to, "bitcast", "%x")
				}
			}
			k.run(t, from)
		})
	}
	for _, from := range floats {
		t.Run(from.String(), func(t *testing.T) {
			var k opKernel
			for _, to := range floats {
				if to.Bits() < from.Bits() {
					k.result(to, "ftrunc", "%a")
				} else if to != from {
					k.result(to, "fext", "%a")
				}
			}
			k.result(ir.Int(from.Bits()), "bitcast", "%a")
			k.line("%%size = fabs %v %%a", from)
			for _, to := range integers {
				// Out of range, targets may differ.
				for op, bits := range map[string]int{"ftos": to.Bits() - 1, "ftou": to.Bits()} {
					name, x := op+to.String(), map[string]string{"ftos": "%a", "ftou": "%size"}[op]
					k.line("%%fits%s = flt bool %%size, #%x", name, ir.FloatBits(from, math.Ldexp(1, bits)))
					k.line("%%%s = select %v %%fits%[1]s, %[3]s, 1.0", name, from, x)
					k.result(to, op, "%"+name)
				}
			}
			k.run(t, from)
		})
	}
}

// At width 1, a kernel's own shuffles reach the selector. Most of these have the form of some instruction.
func TestShuffles(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	patterns := []func(lane, from, a, b int) int{
		func(lane, _, a, _ int) int { return a*4 + lane },                                           // a run
		func(lane, _, a, b int) int { return []int{a, a / 8, b, b / 8}[lane/4]*4 + lane%4 },         // whole quads
		func(lane, from, a, _ int) int { return lane/8*from + (a>>(lane/4*2))%(from/4)*4 + lane%4 }, // and in pairs
		func(lane, from, a, b int) int { return lane&^3 + a>>(lane%4*2)&3 + b&1*(lane&2/2)*from },   // within quads
		func(lane, from, a, _ int) int { return lane&^3 + a&1*2 + lane&2/2 + lane%2*from },          // unpacking
		func(lane, from, a, _ int) int { return lane%2*from + (a&1*from+lane)/2 },                   // zipping
		func(lane, _, a, _ int) int { return 2*lane + a&1 },                                         // unzipping
		func(lane, from, a, _ int) int { return lane + a>>lane&1*from },                             // blending
		func(int, int, int, int) int { return rng.IntN(32) },
	}
	for _, elem := range []ir.Type{ir.I16, ir.I32, ir.I64} {
		for _, from := range []int{4, 8, 16} {
			var body strings.Builder
			rows := 0
			for _, to := range []int{4, 8, 16} {
				for i := range 6 * len(patterns) {
					a, b := rng.IntN(1<<16), rng.IntN(1<<16)
					fmt.Fprintf(&body, "%%r%d = shuffle %v %%a, %%b lanes", rows, elem.Vec(to))
					for lane := range to {
						fmt.Fprint(&body, " ", patterns[i%len(patterns)](lane, from, a, b)%(2*from))
					}
					fmt.Fprintf(&body, "\n%%p%d = ptradd ptr.global %%out, %d\nstore %%p%[1]d, %%r%[1]d\n", rows, 128*rows)
					rows++
				}
			}
			text := fmt.Sprintf("kernel @k(%%out ptr.global, %%as ptr.global, %%bs ptr.global) {\n%%a = load %v %%as\n%%b = load %[1]v %%bs\n%sreturn\n}", elem.Vec(from), &body)
			args := []any{make([]byte, 128*rows), inputs(ir.I64, 0, true), inputs(ir.I64, 1, true)}
			kerneltest.Run(t, kerneltest.Launch{IR: text, Global: []int{1}, Local: []int{1}, Args: args})
		}
	}
}

func TestHalvesThroughALoop(t *testing.T) {
	x := []uint16{0x3800, 0xb800, 0x3c00, 0x4000, 0x0001, 0x7c00} // 0.5, -0.5, 1, 2, the least, infinity
	kerneltest.Run(t, kerneltest.Launch{
		Source: `#pragma OPENCL EXTENSION cl_khr_fp16 : enable
		kernel void k(global half *x, int n) {
			half sum = 1, here = x[get_global_id(0)];
			for (int i = 0; i < n; i++) sum = sum * here + 1;
			x[get_global_id(0)] = sum;
		}`,
		Global: []int{len(x)}, Args: []any{x, int32(3)}, EveryWidth: true,
	})
	// 1.875, 0.625, 4, 15, 1, infinity
	if want := []uint16{0x3f80, 0x3900, 0x4400, 0x4b80, 0x3c00, 0x7c00}; !slices.Equal(x, want) {
		t.Errorf("got %x, want %x", x, want)
	}
}

// A vector with many lanes taken from it goes through memory, here anew in each round of a loop.
func TestTakingVectorsApart(t *testing.T) {
	for _, elem := range []string{"uchar", "short", "uint", "long", "float", "double"} {
		out := make([]float64, 3)
		kerneltest.Run(t, kerneltest.Launch{
			Source: `kernel void k(global double *out, int n) {
				V v = (V)(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16) + (T)n;
				for (int i = 0; i < n; i++) {
					V next = v * (T)2 - (T)i;
					out[i] = v.s1 + 2 * v.s4 + 3 * v.s7 + 4 * v.s8 + 5 * v.sb + 6 * v.sf - next.s0 - next.s2 - next.s5 - next.s9 - next.sc - next.se;
					v = next;
				}
			}`,
			Options: fmt.Sprintf("-DT=%s -DV=%[1]s16", elem), Global: []int{1}, Local: []int{1}, Args: []any{out, int32(3)},
		})
		if want := []float64{159, 324, 639}; !slices.Equal(out, want) {
			t.Errorf("%s: got %v, want %v", elem, out, want)
		}
	}
}
