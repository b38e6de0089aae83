package printf_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/kerneltest"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

func TestEveryWorkItemPrints(t *testing.T) {
	var output string
	var want []string
	for id := range 100 {
		want = append(want, fmt.Sprintf("literal %d 1.5,2,2.5 %s|aa\n", id, strings.Repeat("a", id%4)))
	}
	slices.Sort(want)
	results := slices.Repeat([]int32{7}, 100)
	kerneltest.Each(t, kerneltest.Launch{
		IR: `global @format constant size 32 readonly text "%s %ld %v3hlg %s|%.2s\n"
		global @word constant size 8 readonly text "literal"
		kernel @k(%results ptr.global) {
			slot $text size 4 align 4
			slot $unterminated size 2 align 2
			%id = query i64 globalid 0
			%length = and i64 %id, 3
			store $text, i32 0x61616161
			store $unterminated, i16 0x6161
			%end = ptradd ptr.private $text, %length
			store %end, i8 0
			%v = vector f32x3 1.5, 2, 2.5
			%result = printf i32 @format, @word, %id, %v, $text, $unterminated
			%bytes = mul i64 %id, 4
			%at = ptradd ptr.global %results, %bytes
			store %at, %result
			return
		}`,
		Global: []int{100}, Local: []int{20}, Args: []any{results}, Output: &output,
	}, func(t *testing.T) {
		if got := slices.Sorted(strings.Lines(output)); !slices.Equal(got, want) || slices.Max(results) != 0 || slices.Min(results) != 0 {
			t.Errorf("got %v and:\n%s", results, output)
		}
	})
}

func TestFullBufferRefusesCalls(t *testing.T) {
	const recordSize = 8 + 16 + 8*(8+128)
	const accepted, calls = (abi.PrintfCapacity + recordSize - 1) / recordSize, 16000
	var output string
	refused := []int32{0}
	kerneltest.Each(t, kerneltest.Launch{
		IR: `global @format constant size 2 readonly text "x"
		kernel @k(%refused ptr.global) {
			%result = printf i32 @format` + strings.Repeat(", i64x16 0", 8) + `
			%old = atomicrmw i32 %refused, %result sub relaxed device
			return
		}`,
		Global: []int{calls}, Args: []any{refused}, Output: &output,
	}, func(t *testing.T) {
		if output != strings.Repeat("x", accepted) || refused[0] != calls-accepted {
			t.Errorf("%d calls printed and %d were refused", len(output), refused[0])
		}
	})
}
