package kerneltest

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
)

const addAt = `kernel @add(%out ptr.global, %in ptr.global, %bytes i64) {
	%x = load i32 %in
	%at = ptradd ptr.global %out, %bytes
	%old = load i32 %at
	%sum = add i32 %old, %x
	store %at, %sum
	return
}`

func TestEachRunStartsFromTheSameSlices(t *testing.T) {
	data := []int32{5, 7}
	Run(t, Launch{IR: addAt, Global: []int{1}, Args: []any{data, data, int64(4)}})
	if !slices.Equal(data, []int32{5, 12}) {
		t.Errorf("got %v", data)
	}
}

func TestGuardsCatchStrayWrites(t *testing.T) {
	for offset, want := range map[int64]string{-4: "before 'out'", 8: "after 'out'"} {
		launch := Launch{IR: addAt, Global: []int{1}, Args: []any{make([]int32, 2), []int32{1}, offset}}
		EachOutcome(t, launch, func(t *testing.T, err error) {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %s", err, want)
			}
		})
	}
}

func TestDifference(t *testing.T) {
	floats := func(x ...float32) []byte { return valueBytes(reflect.ValueOf([2]float32(x))) }
	nan, otherNaN := math.Float32frombits(0x7fc00000), math.Float32frombits(0xffc00001)
	b := buffer{name: "out", element: reflect.TypeFor[float32](), host: floats(nan, 0)}
	if got := b.difference(floats(otherNaN, 0)); got != "" {
		t.Errorf("two NaNs: %s", got)
	}
	if got := b.difference(floats(nan, math.Float32frombits(1<<31))); got != "float32 1 of 'out' is 0, not -0" {
		t.Errorf("two zeros: %s", got)
	}
}

func TestValuesAreChecked(t *testing.T) {
	for _, test := range []struct {
		got, want string
		agree     bool
	}{
		{"0 buffer int3[2] 1 2 3 1 2 3", "0 buffer int3[2] repeat 1 2 3", true},
		{"0 buffer int3[2] 1 2 3 1 2 4", "0 buffer int3[2] repeat 1 2 3", false},
		{"0 buffer uchar[1] 0xff", "0 buffer char[1] -1", true},
		{"0 buffer float[1] 1.0000001", "0 buffer float[1] 1", false},
		{"0 buffer float[1] 1.0000001", "0 buffer float[1] 1 tolerance 1 ulp", true},
		{"0 buffer float[1] 1.0000002", "0 buffer float[1] 1 tolerance 1 ulp", false},
		{"0 buffer double[1] 1.4", "0 buffer double[1] 1 tolerance 0.5", true},
		{"0 buffer half[1] nan", "0 buffer half[1] inf tolerance 1000 ulp", false},
	} {
		got, err := parseValues(test.got)
		want, wantErr := parseValues(test.want)
		if err != nil || wantErr != nil {
			t.Fatal(err, wantErr)
		}
		if err := want.check(got.argument().([]byte)); (err == nil) != test.agree {
			t.Errorf("%s against %s: %v", test.got, test.want, err)
		}
	}
}
