package builtin_test

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/clstd"
	"github.com/trefoil-cl/trefoil/internal/kerneltest"
)

func TestConversions(t *testing.T) {
	names := slices.DeleteFunc(clstd.Names(), func(name string) bool { return !strings.HasPrefix(name, "convert_") })
	sigs := overloads(strings.Join(names, " "), func(sig clstd.Signature) bool {
		// A rounding mode says nothing between integers.
		c, _ := clstd.ParseConversion(sig.Name)
		return sampled(sig) && (c.Rounding <= clstd.RoundEven || c.To.Kind.IsFloat() || sig.Params[0].Kind.IsFloat())
	})
	checkValues(t, sigs, anyAwkward, exactly(func(sig clstd.Signature, args []number) (number, bool) {
		c, _ := clstd.ParseConversion(sig.Name)
		return converted(args[0], c)
	}))
}

func converted(x number, c clstd.Conversion) (number, bool) {
	to := c.To.Kind
	switch {
	case to.IsFloat():
		return rounded(x, to, c.Rounding), true
	case x.kind.IsInteger() && c.Saturate:
		return saturated(to, x.int()), true
	case x.kind.IsInteger():
		return fromInt(to, x.int()), true
	case x.isNaN():
		return number{kind: to}, c.Saturate
	}
	round := [...]func(float64) float64{math.Trunc, math.RoundToEven, math.Trunc, math.Ceil, math.Floor}[c.Rounding]
	whole, _ := big.NewFloat(max(-1e30, min(1e30, round(x.float())))).Int(nil)
	result := saturated(to, whole)
	return result, c.Saturate || result.int().Cmp(whole) == 0
}

// rounded gives x as many bits as the float type has at that magnitude.
func rounded(x number, to clstd.Kind, mode clstd.Rounding) number {
	exact := new(big.Float)
	if x.kind.IsInteger() {
		exact.SetInt(x.int())
	} else if f := x.float(); f == 0 || math.IsInf(f, 0) || math.IsNaN(f) {
		return fromFloat(to, f)
	} else {
		exact.SetFloat64(f)
	}
	format := map[clstd.Kind]struct {
		precision, leastExponent int
		largest                  float64
	}{clstd.Half: {11, -24, 65504}, clstd.Float: {24, -149, math.MaxFloat32}, clstd.Double: {53, -1074, math.MaxFloat64}}[to]

	sign := math.Copysign(1, float64(exact.Sign()))
	exponent := max(exact.MantExp(nil)-format.precision, format.leastExponent)
	exact.SetMantExp(exact.Abs(exact), -exponent)
	units, _ := exact.Uint64()
	rest := exact.Sub(exact, new(big.Float).SetUint64(units))
	outward := mode == clstd.RoundUp && sign > 0 || mode == clstd.RoundDown && sign < 0
	nearest, versusHalf := mode <= clstd.RoundEven, rest.Cmp(big.NewFloat(0.5))
	if outward && rest.Sign() > 0 || nearest && (versusHalf > 0 || versusHalf == 0 && units%2 == 1) {
		units++
	}
	size := math.Ldexp(float64(units), exponent)
	if !outward && !nearest {
		size = min(size, format.largest)
	}
	return fromFloat(to, sign*size)
}

func TestVectorLoadsAndStores(t *testing.T) {
	for _, lanes := range []int{2, 3, 4, 8, 16} {
		const items = 11
		in, out := make([]int16, 1+items*lanes), make([]int16, 2+items*lanes)
		want := make([]int16, len(out))
		for i := range items * lanes {
			in[1+i], want[1+i] = int16(i+1), int16(i+1)
		}
		kerneltest.Run(t, kerneltest.Launch{
			Source: `kernel void test(global short *out, constant short *in) {
				local short shared[11 * 16 + 1];
				short own[33];
				size_t i = get_global_id(0);
				STORE(LOAD(i, in + 1), 1, own + 1);
				STORE(LOAD(1, own + 1), i, shared + 1);
				STORE(LOAD(i, (short *)shared + 1), i, out + 1);
			}`,
			Options: fmt.Sprintf("-cl-std=CL3.0 -DLOAD=vload%d -DSTORE=vstore%[1]d", lanes),
			Global:  []int{items}, Local: []int{items}, Args: []any{out, in},
		})
		if !slices.Equal(out, want) {
			t.Errorf("%d lanes: got %v", lanes, out)
		}
	}
}

func TestHalfLoadsAndStores(t *testing.T) {
	inputs := []float64{1 + 0x1p-11, -1 - 0x1p-11, 1 + 0x1p-11 + 0x1p-40, 65519, -1e9, 1e-9, -0x1p-25, 0.1}
	for _, form := range []struct {
		name          string
		lanes, stride int
	}{{"_half", 1, 1}, {"_half3", 3, 3}, {"a_half3", 3, 4}, {"a_half8", 8, 8}} {
		for mode := range clstd.RoundDown + 1 {
			kind := []clstd.Kind{clstd.Float, clstd.Double}[(int(mode)+form.stride)%2]
			rows := len(inputs)
			in, back := newColumn(clstd.Vector(kind, form.lanes), rows), newColumn(clstd.Vector(clstd.Float, form.lanes), rows)
			halves, want := make([]uint16, rows*form.stride), make([]uint16, rows*form.stride)
			for n := range rows * form.lanes {
				row, lane := n/form.lanes, n%form.lanes
				x := fromFloat(kind, inputs[(row+lane)%rows])
				in.set(row, lane, x)
				want[row*form.stride+lane] = uint16(rounded(x, clstd.Half, mode).bits)
			}
			kerneltest.Run(t, kerneltest.Launch{
				Source: fmt.Sprintf(`kernel void test(global %v *in, global half *halves, global %v *back) {
					size_t i = get_global_id(0);
					vstore%s%s(in[i], i, halves);
					back[i] = vload%[3]s(i, halves);
				}`, in.Type, back.Type, form.name, mode.Suffix()),
				Global: []int{rows}, Args: []any{in.bytes, halves, back.bytes},
			})
			if !slices.Equal(halves, want) {
				t.Errorf("vstore%s%s of %v stores %x, want %x", form.name, mode.Suffix(), kind, halves, want)
			}
			for row := range rows {
				for lane, got := range back.row(row) {
					if stored := (number{clstd.Half, uint64(halves[row*form.stride+lane])}); got.float() != stored.float() {
						t.Errorf("vload%s gives %v for %v", form.name, got, stored)
					}
				}
			}
		}
	}
}
