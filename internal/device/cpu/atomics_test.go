package cpu_test

// These tests are of what work-items do in turn: locks and printf.

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/kerneltest"
)

// A work-item that holds a lock must get to release it while its neighbours in a vector wait for it.
func TestLocksMakeProgress(t *testing.T) {
	const items = 256
	for name, body := range map[string]string{
		"flag":       "for (bool done = false; !done;) if (TAKE) { ADD; GIVE; done = true; }",
		"break":      "while (true) if (TAKE) { ADD; GIVE; break; }",
		"spin":       "while (!(TAKE)); ADD; GIVE;",
		"calls":      "acquire(lock); ADD; release(lock);",
		"test first": "do { while (*lock); } while (!(TAKE)); ADD; GIVE;",
		"tickets":    "int ticket = atomic_inc(lock); while (atomic_or(lock + 1, 0) != ticket); ADD; atomic_inc(lock + 1);",
	} {
		t.Run(name, func(t *testing.T) {
			total := []int32{0}
			kerneltest.Run(t, kerneltest.Launch{
				Source: `
					#define TAKE atomic_cmpxchg(lock, 0, 1) == 0
					#define GIVE atomic_xchg(lock, 0)
					#define ADD *total += get_global_id(0)
					__attribute__((noinline)) void acquire(volatile global int *lock) { while (!(TAKE)); }
					__attribute__((noinline)) void release(volatile global int *lock) { GIVE; }
					kernel void k(volatile global int *lock, volatile global int *total) {` + body + "}",
				Global: []int{items}, Local: []int{64}, Args: []any{make([]int32, 2), total},
			})
			if total[0] != items*(items-1)/2 {
				t.Errorf("the total is %d", total[0])
			}
		})
	}
}

func TestPrintfUnderDivergence(t *testing.T) {
	var output string
	var want []string
	for id := range 37 {
		for i := range id % 3 {
			want = append(want, fmt.Sprintf("%d %c %s %d.5,2.0 ff -3\n", id, 'a'+i, []string{"even", "odd"}[id%2], id))
		}
	}
	slices.Sort(want)
	kerneltest.Each(t, kerneltest.Launch{
		Source: `kernel void k(void) {
			size_t id = get_global_id(0);
			for (int i = 0; i < id % 3; i++) {
				char letter[2] = {'a' + i};
				printf("%zu %s %s %.1v2hlf %hhx %hd\n", id, letter, id % 2 ? "odd" : "even", (float2)(id + 0.5f, 2), (uchar)255, (short)-3);
			}
		}`,
		Options: "-cl-std=CL3.0", Global: []int{37}, Local: []int{16}, Output: &output,
	}, func(t *testing.T) {
		if got := slices.Sorted(strings.Lines(output)); !slices.Equal(got, want) {
			t.Errorf("got:\n%s", output)
		}
	})
}
