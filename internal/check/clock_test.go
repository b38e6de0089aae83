package check

import (
	"maps"
	"math/rand/v2"
	"testing"
)

func TestClocksAgreeWithMaps(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	key := func() uint64 { return random.Uint64N(16) << (random.UintN(4) * 19) }
	clocks, models := make([]*clock, 8), make([]map[uint64]uint64, 8)
	for range 5000 {
		to, a, b := random.IntN(8), random.IntN(8), random.IntN(8)
		model := map[uint64]uint64{}
		switch maps.Copy(model, models[a]); random.IntN(4) {
		case 0:
			clocks[to], model = nil, nil
		case 1:
			clocks[to] = clocks[a].join(clocks[b])
			for key, time := range models[b] {
				model[key] = max(model[key], time)
			}
		default:
			key, time := key(), random.Uint64N(100)
			clocks[to], model[key] = clocks[a].with(key, time), max(model[key], time)
		}
		models[to] = model
		for range 32 {
			if key := key(); clocks[to].at(key) != model[key] {
				t.Fatalf("key %#x has %d, want %d", key, clocks[to].at(key), model[key])
			}
		}
	}
}
