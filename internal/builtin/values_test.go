package builtin_test

// This file runs built-ins over edge and random values, on every target, against references in Go.

import (
	"encoding/binary"
	"flag"
	"fmt"
	"maps"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/clstd"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/kerneltest"
)

var everyWidth = flag.Bool("every-width", false, "test each vector width of each built-in, not a sample, at each width of generated code")

// sampled keeps every scalar overload, and for each kind one width of vector.
func sampled(sig clstd.Signature) bool {
	widest := sig.Result
	for _, p := range sig.Params {
		if p.Lanes >= widest.Lanes {
			widest = p
		}
	}
	return *everyWidth || widest.Lanes == 1 || widest.Lanes == [...]uint8{2, 3, 4, 8, 16}[widest.Kind%5]
}

// number is one lane of a value.
type number struct {
	kind clstd.Kind
	bits uint64
}

func irType(kind clstd.Kind) ir.Type { return clstd.Scalar(kind).IR() }

func fromInt(kind clstd.Kind, n *big.Int) number {
	return number{kind, new(big.Int).And(n, new(big.Int).SetUint64(irType(kind).Ones())).Uint64()}
}

func fromFloat(kind clstd.Kind, x float64) number { return number{kind, ir.FloatBits(irType(kind), x)} }

func (n number) int() *big.Int {
	if n.kind.IsSigned() {
		return big.NewInt(irType(n.kind).Signed(n.bits))
	}
	return new(big.Int).SetUint64(n.bits)
}

func (n number) float() float64 { return ir.FloatValue(irType(n.kind), n.bits) }

func (n number) isNaN() bool { return n.kind.IsFloat() && math.IsNaN(n.float()) }

func (n number) String() string {
	if n.kind.IsFloat() {
		return fmt.Sprint(n.float())
	}
	return n.int().String()
}

func intRange(kind clstd.Kind) (least, most *big.Int) {
	span := new(big.Int).Lsh(big.NewInt(1), uint(kind.Bits()))
	least = new(big.Int)
	if kind.IsSigned() {
		least.Neg(span).Rsh(least, 1)
	}
	return least, span.Add(span, least).Sub(span, big.NewInt(1))
}

func saturated(kind clstd.Kind, n *big.Int) number {
	least, most := intRange(kind)
	if n.Cmp(least) < 0 {
		n = least
	} else if n.Cmp(most) > 0 {
		n = most
	}
	return fromInt(kind, n)
}

// awkward returns a number that is often at or beside the limit of some type, or a tie in rounding.
func awkward(kind clstd.Kind, random *rand.Rand) number {
	t := irType(kind)
	nudge := uint64(random.IntN(5) - 2)
	powers := []int{0, 1, 7, 8, 11, 15, 16, 24, 25, 31, 32, 53, 54, 63, 64}
	power := powers[random.IntN(len(powers))]
	var bits uint64
	switch choice := random.IntN(5); {
	case choice == 0:
		bits = random.Uint64()
	case kind.IsInteger() && choice == 1:
		bits = random.Uint64() >> random.IntN(64)
	case kind.IsInteger():
		if bits = 1<<power + nudge; choice == 2 {
			bits = -bits
		}
	default:
		specials := []float64{0, 0.5, 1.5, 2.5, 65504, 65520, 0x1p-14, 0x1p-24, 0x1p-25, 0x1p-126, 0x1p-150, 0x1p-1022,
			math.MaxFloat32, math.Inf(1), math.NaN()}
		x := specials[random.IntN(len(specials))]
		if choice > 2 {
			x = math.Ldexp(1, power) - float64(random.IntN(3))/2
		}
		bits = (ir.FloatBits(t, x) + nudge*uint64(choice%2)) ^ random.Uint64N(2)<<(t.Bits()-1)
	}
	return number{kind, bits & t.Ones()}
}

// column is an array of one type, as a kernel sees it.
type column struct {
	clstd.Type
	bytes []byte
}

func newColumn(t clstd.Type, rows int) column {
	c := column{Type: t}
	c.bytes = make([]byte, c.offset(rows, 0))
	return c
}

func (c column) offset(row, lane int) int {
	stride := int(c.Lanes)
	if stride == 3 {
		stride = 4
	}
	return (row*stride + lane) * c.Kind.Bits() / 8
}

func (c column) row(row int) []number {
	lanes := make([]number, c.Lanes)
	for lane := range lanes {
		var word [8]byte
		copy(word[:], c.bytes[c.offset(row, lane):c.offset(row, lane+1)])
		lanes[lane] = number{c.Kind, binary.LittleEndian.Uint64(word[:])}
	}
	return lanes
}

func (c column) set(row, lane int, n number) {
	copy(c.bytes[c.offset(row, lane):c.offset(row, lane+1)], binary.LittleEndian.AppendUint64(nil, n.bits))
}

// judge says what is wrong with a result, or returns "".
type judge func(sig clstd.Signature, args [][]number, got []number) string

// reference gives one lane of a result, or false where that is undefined.
type reference func(sig clstd.Signature, args []number) (number, bool)

// exactly judges a lane-wise built-in. One NaN is as good as another.
func exactly(want reference) judge {
	return func(sig clstd.Signature, args [][]number, got []number) string {
		for lane, result := range got {
			if expected, ok := want(sig, laneOf(args, lane)); ok && result != expected && (!result.isNaN() || !expected.isNaN()) {
				return fmt.Sprintf("lane %d should be %v", lane, expected)
			}
		}
		return ""
	}
}

func laneOf(args [][]number, lane int) []number {
	lanes := make([]number, len(args))
	for i, arg := range args {
		lanes[i] = arg[lane%len(arg)]
	}
	return lanes
}

// source makes a lane of argument i.
type source func(kind clstd.Kind, i int, random *rand.Rand) number

func anyAwkward(kind clstd.Kind, _ int, random *rand.Rand) number { return awkward(kind, random) }

// overloads returns the overloads of the names that keep accepts.
func overloads(names string, keep func(clstd.Signature) bool) (all []clstd.Signature) {
	for name := range strings.FieldsSeq(names) {
		for _, sig := range clstd.Overloads(name, nil) {
			if keep(sig) {
				all = append(all, sig)
			}
		}
	}
	return all
}

// checkValues runs one kernel for each list of parameters among the signatures.
func checkValues(t *testing.T, sigs []clstd.Signature, inputs source, check judge) {
	if len(sigs) == 0 {
		t.Fatal("there is nothing to test")
	}
	groups := map[string][]clstd.Signature{}
	for _, sig := range sigs {
		params := clstd.Signature{Params: sig.Params}.String()
		groups[params] = append(groups[params], sig)
	}
	for _, params := range slices.Sorted(maps.Keys(groups)) {
		t.Run(params, func(t *testing.T) { checkGroup(t, groups[params], inputs, check) })
	}
}

func checkGroup(t *testing.T, sigs []clstd.Signature, inputs source, check judge) {
	rows := max(19, 203/int(sigs[0].Params[0].Lanes))
	random := rand.New(rand.NewPCG(1, 2))
	launch := kerneltest.Launch{Options: "-cl-std=CL3.0", Global: []int{rows}, EveryWidth: *everyWidth}
	var params, passed []string
	add := func(t clstd.Type) column {
		c := newColumn(t, rows)
		params = append(params, fmt.Sprintf("global %v *c%d", t, len(params)))
		launch.Args = append(launch.Args, c.bytes)
		return c
	}
	var in, out []column
	for i, param := range sigs[0].Params {
		in, passed = append(in, add(param)), append(passed, fmt.Sprintf("c%d[i]", i))
		for n := range rows * int(param.Lanes) {
			in[i].set(n%rows, n/rows, inputs(param.Kind, i, random))
		}
	}
	var body strings.Builder
	for _, sig := range sigs {
		fmt.Fprintf(&body, "c%d[i] = %s(%s);\n", len(params), sig.Name, strings.Join(passed, ", "))
		out = append(out, add(sig.Result))
	}
	launch.Source = fmt.Sprintf("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"+
		"kernel void test(%s) {\nint i = get_global_id(0);\n%s}", strings.Join(params, ", "), &body)

	kerneltest.Each(t, launch, func(t *testing.T) {
		args := make([][]number, len(in))
		for s, sig := range sigs {
			for row := range rows {
				for i := range in {
					args[i] = in[i].row(row)
				}
				if fault := check(sig, args, out[s].row(row)); fault != "" {
					t.Errorf("%v of %v gives %v: %s", sig, args, out[s].row(row), fault)
					break
				}
			}
		}
	})
}
