package runtime

import (
	"math/rand/v2"
	"testing"
)

func TestSpans(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var want [12]places
	s := newSpans(uint64(len(want)), 0)
	for range 2000 {
		a, b := random.Uint64N(13), random.Uint64N(13)
		kept, added := places(random.IntN(4)), places(random.IntN(4))
		s.change(min(a, b), max(a, b), kept, added)
		for i := min(a, b); i < max(a, b); i++ {
			want[i] = want[i]&kept | added
		}
		runs := 1
		for i, current := range want {
			if s[s.find(uint64(i))].current != current {
				t.Fatalf("%v does not stand for %v", s, want)
			}
			if i > 0 && current != want[i-1] {
				runs++
			}
		}
		if len(s) != runs+1 {
			t.Fatalf("%v is longer than %v needs", s, want)
		}
	}
}
