package device

import (
	"testing"
	"time"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

func TestWatchFindsWhatHasStayedTheSame(t *testing.T) {
	const size, first, second = 1, 2, 4
	kernel := ir.MustParse("kernel @k(%a i8, %b i8) {\nreturn\n}").Func("k")
	var w Watch
	for i, c := range []struct {
		global uint64
		a, b   byte
		steady uint64
	}{{8, 1, 1, 0}, {8, 1, 2, size | first}, {9, 1, 2, first | second}, {9, 3, 2, size | second}} {
		w.See(kernel, &Launch{Global: [3]uint64{c.global, 1, 1}, Args: []Arg{{Value: []byte{c.a}}, {Value: []byte{c.b}}}}, time.Second)
		if got := w.Steady(2 * time.Second); got != c.steady {
			t.Errorf("after launch %d the steady parts are %03b, not %03b", i, got, c.steady)
		}
	}
}
