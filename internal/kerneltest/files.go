package kerneltest

// This file runs OpenCL C files that describe their own tests, in the format of piglit's program tester:
//
//	/*!
//	[config]
//	build_options: -cl-std=CL3.0
//
//	[test]
//	name: doubles
//	kernel_name: twice
//	dimensions: 1
//	global_size: 4 0 0
//	arg_out: 0 buffer float[4] 2 4 2 4 tolerance 1 ulp
//	arg_in: 1 buffer float[4] repeat 1 2
//	!*/
//
// A key under [config] serves every test. A key that is not known here is an error, never ignored.

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// Files runs the tests of each file that matches a pattern, in every configuration.
func Files(t *testing.T, pattern string) {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("no file matches %s (%v)", pattern, err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			source, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			runFile(t, string(source))
		})
	}
}

// section is [config], or a [test] with what it inherits.
type section struct {
	keys    map[string]string
	in, out []string
}

func parseSections(source string) ([]*section, error) {
	_, header, _ := strings.Cut(source, "/*!")
	header, _, _ = strings.Cut(header, "!*/")
	sections := []*section{{keys: map[string]string{"dimensions": "1", "global_size": "1 1 1"}}}
	for line := range strings.Lines(strings.ReplaceAll(header, "\\\n", " ")) {
		line, _, _ = strings.Cut(line, "#")
		key, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		switch s := sections[len(sections)-1]; key {
		case "", "[config]":
		case "[test]":
			sections = append(sections, &section{maps.Clone(sections[0].keys), slices.Clone(sections[0].in), slices.Clone(sections[0].out)})
		case "arg_in":
			s.in = append(s.in, value)
		case "arg_out":
			s.out = append(s.out, value)
		case "name", "clc_version_min", "build_options", "expect_build_fail",
			"kernel_name", "dimensions", "global_size", "local_size", "global_offset":
			s.keys[key] = strings.TrimSpace(value)
		default:
			return nil, fmt.Errorf("unknown key %q", key)
		}
	}
	return sections, nil
}

func runFile(t *testing.T, source string) {
	sections, err := parseSections(source)
	if err != nil {
		t.Fatal(err)
	}
	config := sections[0].keys
	program := Launch{Source: source, Options: config["build_options"]}
	if _, err := build(&program); (err != nil) != (config["expect_build_fail"] == "true") {
		t.Fatalf("unexpected outcome of the build: %v", err)
	}
	for _, s := range sections[1:] {
		t.Run(s.keys["name"], func(t *testing.T) {
			launch, expected, err := s.launch(Launch{Source: source, Options: s.keys["build_options"]})
			if err != nil {
				t.Fatal(err)
			}
			Each(t, launch, func(t *testing.T) {
				for _, want := range expected {
					if err := want.check(launch.Args[want.index].([]byte)); err != nil {
						t.Errorf("argument %d: %v", want.index, err)
					}
				}
			})
		})
	}
}

func (s *section) launch(l Launch) (_ Launch, expected []*values, err error) {
	dims, err := strconv.Atoi(s.keys["dimensions"])
	l.Kernel = s.keys["kernel_name"]
	for key, sizes := range map[string]*[]int{"global_size": &l.Global, "local_size": &l.Local, "global_offset": &l.Offset} {
		words := strings.Fields(s.keys[key])
		for _, word := range words[:min(len(words), dims)] {
			n, problem := strconv.Atoi(word)
			*sizes, err = append(*sizes, n), errors.Join(err, problem)
		}
	}
	// An input overrides the filler of an output.
	for i, text := range slices.Concat(s.out, s.in) {
		v, problem := parseValues(text)
		if problem != nil {
			return l, nil, fmt.Errorf("%s: %w", text, problem)
		}
		for len(l.Args) <= v.index {
			l.Args = append(l.Args, nil)
		}
		if l.Args[v.index] = v.argument(); i < len(s.out) {
			l.Args[v.index], expected = slices.Repeat([]byte{0x55}, v.size()), append(expected, v)
		}
	}
	return l, expected, err
}

// values is: index ["buffer"] type ["[" count "]"] ("NULL" | ["repeat"] number...) ["tolerance" number ["ulp"]].
type values struct {
	index           int
	isBuffer, local bool
	signed          bool
	typ             ir.Type
	count           int
	lanes           []uint64
	tolerance       float64
	inULP           bool
}

var valuesSyntax = regexp.MustCompile(
	`^\s*(\d+)\s+(buffer\s+)?(u?)(char|short|int|long|half|float|double)(\d*)(?:\[(\d+)\])?\s+(repeat\s)?(.*?)(?:\stolerance\s+(\S+)(\s+ulp)?)?\s*$`)

func parseValues(text string) (*values, error) {
	m := valuesSyntax.FindStringSubmatch(text)
	if m == nil {
		return nil, errors.New("malformed argument")
	}
	number := func(word string) int {
		n, _ := strconv.Atoi(word) // digits or nothing
		return n
	}
	element := map[string]ir.Type{
		"char": ir.I8, "short": ir.I16, "int": ir.I32, "long": ir.I64, "half": ir.F16, "float": ir.F32, "double": ir.F64,
	}[m[4]]
	v := &values{
		index: number(m[1]), isBuffer: m[2] != "", local: m[8] == "NULL", signed: m[3] == "",
		typ: element.Vec(max(number(m[5]), 1)), count: max(number(m[6]), 1), inULP: m[10] != "",
	}
	var err error
	if m[9] != "" {
		v.tolerance, err = strconv.ParseFloat(m[9], 64)
	}
	if v.local {
		return v, err
	}
	for word := range strings.FieldsSeq(m[8]) {
		bits, problem := parseLane(element, word)
		v.lanes, err = append(v.lanes, bits), errors.Join(err, problem)
	}
	total := v.count * v.typ.Lanes()
	if m[7] != "" && len(v.lanes) > 0 {
		v.lanes = slices.Repeat(v.lanes, total/len(v.lanes)+1)[:total]
	}
	if len(v.lanes) != total {
		return nil, fmt.Errorf("%d numbers, not %d", len(v.lanes), total)
	}
	return v, err
}

func parseLane(t ir.Type, word string) (uint64, error) {
	if t.IsFloat() {
		x, err := strconv.ParseFloat(word, max(t.Bits(), 32))
		return ir.FloatBits(t, x), err
	}
	if n, err := strconv.ParseInt(word, 0, t.Bits()); err == nil {
		return uint64(n) & t.Ones(), nil
	}
	return strconv.ParseUint(word, 0, t.Bits())
}

// offset returns the place of a lane. A vector of three takes the room of four.
func (v *values) offset(lane int) int {
	if v.typ.Lanes() == 3 {
		lane += lane / 3
	}
	return lane * v.typ.ElemSize()
}

func (v *values) size() int { return v.offset(v.count * v.typ.Lanes()) }

func (v *values) argument() any {
	if v.local {
		return Local(v.size())
	}
	data := make([]byte, v.size())
	for i, bits := range v.lanes {
		copy(data[v.offset(i):], binary.LittleEndian.AppendUint64(nil, bits)[:v.typ.ElemSize()])
	}
	if v.isBuffer {
		return data
	}
	return reflect.ValueOf(data).Convert(reflect.ArrayOf(len(data), reflect.TypeFor[byte]())).Interface()
}

func (v *values) check(data []byte) error {
	for i, want := range v.lanes {
		var word [8]byte
		copy(word[:v.typ.ElemSize()], data[v.offset(i):])
		if got := binary.LittleEndian.Uint64(word[:]); !v.agree(got, want) {
			return fmt.Errorf("%s %d is %v, not %v", v.typ.Kind, i, v.number(got), v.number(want))
		}
	}
	return nil
}

func (v *values) number(bits uint64) any {
	switch {
	case v.typ.IsFloat():
		return ir.FloatValue(v.typ, bits)
	case v.signed:
		return v.typ.Signed(bits)
	}
	return bits
}

func (v *values) agree(got, want uint64) bool {
	if !v.typ.IsFloat() {
		distance := v.typ.Signed(got - want)
		return math.Abs(float64(distance)) <= v.tolerance
	}
	x, y := ir.FloatValue(v.typ, got), ir.FloatValue(v.typ, want)
	switch {
	case math.IsNaN(x) || math.IsNaN(y):
		return math.IsNaN(x) && math.IsNaN(y)
	case v.inULP:
		return float64(max(got, want)-min(got, want)) <= v.tolerance
	}
	return got == want || v.tolerance > 0 && math.Abs(x-y) <= v.tolerance
}
