package printf

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/testenv"
)

func ints(t ir.Type, lanes ...int64) argument {
	a := argument{typ: t.Vec(len(lanes))}
	for _, n := range lanes {
		a.data = append(a.data, binary.LittleEndian.AppendUint64(nil, uint64(n))[:t.Size()]...)
	}
	return a
}

func floats(t ir.Type, lanes ...float64) argument {
	var bits []int64
	for _, x := range lanes {
		bits = append(bits, int64(ir.FloatBits(t, x)))
	}
	return ints(t, bits...)
}

func TestFormat(t *testing.T) {
	for _, test := range []struct {
		format, want string
		args         []argument
	}{
		{"%2.2v4hlf", "1.00,2.00,3.00,4.00", []argument{floats(ir.F32, 1, 2, 3, 4)}},
		{"%#v4hhx", "0xfa,0xfb,0xfc,0xfd", []argument{ints(ir.I8, 0xfa, 0xfb, 0xfc, 0xfd)}},
		{"%3v3hd|", " -1,  2,  3|", []argument{ints(ir.I16, -1, 2, 3)}},
		{"%v2lu %v2d", "18446744073709551615,1 -4,5", []argument{ints(ir.I64, -1, 1), ints(ir.I32, -4, 5)}},
		{"%v2hg %a", "0.5,65504 0x1.998p-4", []argument{floats(ir.F16, 0.5, 65504), floats(ir.F16, 0.1)}},
		{"%ld %c%%", "-7 A%", []argument{ints(ir.I32, -7), ints(ir.I32, 65)}},
		{"%*.*f|", "1.5   |", []argument{ints(ir.I32, -6), ints(ir.I32, 1), floats(ir.F64, 1.5)}},
		{"%f %F", "nan -INF", []argument{floats(ir.F32, math.Copysign(math.NaN(), -1)), floats(ir.F32, math.Inf(-1))}},
		{"%p %s %s", "0x10 (null) (invalid string)", []argument{ints(ir.I64, 16), ints(ir.I64, 0), ints(ir.I64, math.MinInt64)}},
		{"%d %v4hlf %d", "%!d(double) %!f(float2) %!d(missing)", []argument{floats(ir.F64, 1), floats(ir.F32, 1, 2)}},
		{"%5y %n 100%", "%5y %n 100%", nil},
	} {
		if got := string(appendFormat(nil, test.format, test.args, stringAt)); got != test.want {
			t.Errorf("%s: got %q, want %q", test.format, got, test.want)
		}
	}
}

func TestFormatAgreesWithC(t *testing.T) {
	compiler := testenv.Tool(t, "gcc")
	integers := []int64{0, 1, -1, 200, -40000, math.MaxInt32, math.MinInt64}
	reals := []float64{0, math.Copysign(0, -1), 0.5, 1.5, -2.5, 0.1, 1.96875, 99999.95, 1e-5, 123456789, 1e300, 5e-324, math.Inf(1)}
	var formats, got []string
	for _, flags := range []string{"", "-", "+", " ", "#", "0", "+0#", "-0"} {
		for _, size := range []string{"", "12", ".0", ".1", "14.3", ".17"} {
			for verb := range strings.FieldsSeq("d hhi hd ld u hhu lu o x lX f F e E g G a A") {
				format := "%" + flags + size + verb
				formats = append(formats, format)
				if strings.ContainsAny(verb, "fFeEgGaA") {
					for _, x := range reals {
						got = append(got, format+":"+string(appendFormat(nil, format, []argument{floats(ir.F64, x)}, stringAt)))
					}
					continue
				}
				for _, n := range integers {
					got = append(got, format+":"+string(appendFormat(nil, format, []argument{ints(ir.I64, n)}, stringAt)))
				}
			}
		}
	}
	source := "#include <stdio.h>\n#include <string.h>\nint main(int argc, char **argv) { for (char **f = argv + 1; *f; f++) {\n"
	for _, x := range reals {
		literal := strings.Replace(strconv.FormatFloat(x, 'x', -1, 64), "+Inf", "1.0 / 0", 1)
		source += fmt.Sprintf(`if (strpbrk(*f, "fFeEgGaA")) printf("%%s:", *f), printf(*f, %s), puts("");`, literal)
	}
	for _, n := range integers {
		source += fmt.Sprintf(`if (!strpbrk(*f, "fFeEgGaA")) printf("%%s:", *f), printf(*f, %#xULL), puts("");`, uint64(n))
	}
	program := filepath.Join(t.TempDir(), "reference")
	if err := os.WriteFile(program+".c", []byte(source+"}}\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	if output, err := exec.Command(compiler, "-w", "-o", program, program+".c").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	output, err := exec.Command(program, formats...).Output()
	want := strings.Split(strings.TrimSuffix(string(output), "\n"), "\n")
	if err != nil || len(want) != len(got) {
		t.Fatalf("%d lines for %d: %v", len(want), len(got), err)
	}
	for i := range want {
		if got[i] != want[i] {
			t.Errorf("got %q, want %q", got[i], want[i])
		}
	}
}
