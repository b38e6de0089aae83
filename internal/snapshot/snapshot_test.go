package snapshot

import (
	"reflect"
	"slices"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/diag"
)

type node struct {
	name      string
	flag      bool
	small     int16
	numbers   []int32
	wide      [2]float64
	data      []byte
	rows      [][]uint64
	places    []diag.Pos
	next, too *node
	scratch   map[int]int `snapshot:"-"`
}

func sample() *node {
	a, b := diag.NameFile("a.cl"), diag.NameFile("b.cl")
	shared := &node{name: "shared", data: []byte{}, numbers: []int32{}}
	root := &node{
		name: "root", flag: true, small: -2, numbers: []int32{-1, 0, 1 << 30}, wide: [2]float64{-0.5, 1e300},
		data: []byte{0, 255}, rows: [][]uint64{nil, {1<<64 - 1}}, next: shared, too: shared,
		places: []diag.Pos{
			diag.MakePos(0, 0, 4), diag.MakePos(b, 7, 1), 0, diag.MakePos(b, 7, 9), diag.MakePos(b, 300, 2),
			diag.MakePos(a, 300, 2), diag.MakePos(b, 1, 1), diag.MakePos(0, 1, 1),
		},
	}
	shared.next = root
	return root
}

func TestRoundTrip(t *testing.T) {
	original := sample()
	original.scratch = map[int]int{1: 2}
	data := Encode(original)
	got, err := Decode[node](data)
	if err != nil || !reflect.DeepEqual(got, sample()) {
		t.Fatalf("got %+v, %v", got, err)
	}
	if got.next != got.too || got.next.next != got {
		t.Error("sharing is lost")
	}
	if !slices.Equal(Encode(got), data) {
		t.Error("equal graphs give different bytes")
	}
}

func TestLongChain(t *testing.T) {
	type link struct{ next *link }
	const length = 100_000
	var head *link
	for range length {
		head = &link{head}
	}
	head, err := Decode[link](Encode(head))
	count := 0
	for ; head != nil; head = head.next {
		count++
	}
	if count != length {
		t.Errorf("%d links, %v", count, err)
	}
}

func TestTypeThatCannotBeSavedPanics(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("a map was passed over in silence")
		}
	}()
	Encode(&struct{ m map[int]int }{})
}

func TestEveryTruncationIsRefused(t *testing.T) {
	data := Encode(sample())
	for end := range data {
		if _, err := Decode[node](data[:end]); err == nil {
			t.Errorf("%d of %d bytes were accepted", end, len(data))
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(Encode(sample()))
	f.Fuzz(func(t *testing.T, data []byte) {
		if got, err := Decode[node](data); err == nil {
			if _, err := Decode[node](Encode(got)); err != nil {
				t.Error(err)
			}
		}
	})
}
