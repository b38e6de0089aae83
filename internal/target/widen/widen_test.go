package widen_test

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/kerneltest"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
	"github.com/trefoil-cl/trefoil/internal/target/widen"
	"github.com/trefoil-cl/trefoil/internal/target/x86"
)

const groupSize = 64

// generate compiles a kernel as a launch of usual sizes would.
func generate(t *testing.T, source string) *x86.Code {
	t.Helper()
	return generateAt(t, source, 0)
}

func generateAt(t *testing.T, source string, width int) *x86.Code {
	t.Helper()
	options, _ := compile.ParseOptions("-cl-std=CL3.0")
	program, log, err := compile.Build(compile.Source{Text: source}, options)
	if err != nil {
		t.Fatal(log)
	}
	program.Debug.Width = width
	facts := abi.Facts{LocalSize: [3]uint32{groupSize, 1, 1}, ZeroOffset: true, SmallIDs: true, SmallObjects: true, NoAlias: true}
	m, err := program.Kernel(program.Module.Kernels()[0], facts)
	if err != nil {
		t.Fatal(err)
	}
	code, err := program.X86(&x86.Target{}, m, facts, func(*ir.Global) (uint64, error) { return 1 << 40, nil }, true)
	if err != nil {
		t.Fatal(err)
	}
	return code
}

func collatzSteps(n int32) (steps int32) {
	for ; n != 1; steps++ {
		if n%2 == 0 {
			n /= 2
		} else {
			n = 3*n + 1
		}
	}
	return steps
}

// Each kernel must give the right values, and the code that the compiler picks must be wide.
func TestKernelsRunWide(t *testing.T) {
	tests := map[string]struct {
		source string
		has    string // an instruction that only wide code for this kernel has
		want   func(i int32) int32
	}{
		"divergent loop": {`kernel void k(global int *out) {
			int i = get_global_id(0), steps = 0;
			for (int n = i + 1; n != 1; n = n & 1 ? 3 * n + 1 : n >> 1) steps++;
			out[i] = steps;
		}`, "vpcmpeqd ymm", func(i int32) int32 { return collatzSteps(i + 1) }},
		"call": {`__attribute__((noinline)) int cube(int x) { return x * x * x; }
		kernel void k(global int *out) { int i = get_global_id(0); out[i] = i % 3 ? cube(i) : -1; }`,
			"call cube", func(i int32) int32 { return []int32{-1, i * i * i, i * i * i}[i%3] }},
		"goto into a loop": {`kernel void k(global int *out) {
			int i = get_global_id(0), x = i;
			if (i & 1) goto odd;
		even:
			x += 7;
		odd:
			x = x * 3 + 1;
			if (x < 5000) goto even;
			out[i] = x;
		}`, "vpcmpgtd ymm", func(i int32) int32 {
			x := (i+7*(1-i&1))*3 + 1
			for x < 5000 {
				x = (x+7)*3 + 1
			}
			return x
		}},
		"barriers": {`kernel void k(global int *out) {
			local int sums[64];
			int l = get_local_id(0), sum = l;
			for (int d = 1; d < 64; d *= 2) {
				sums[l] = sum;
				barrier(CLK_LOCAL_MEM_FENCE);
				if (l >= d) sum += sums[l - d];
				barrier(CLK_LOCAL_MEM_FENCE);
			}
			out[get_global_id(0)] = sum;
		}`, "vpaddd ymm", func(i int32) int32 { return i % 64 * (i%64 + 1) / 2 }},
		"maths": {`kernel void k(global int *out) {
			float x = get_global_id(0) + 1;
			out[get_global_id(0)] = rint(exp(2 * log(x)) * (sin(x) * sin(x) + cos(x) * cos(x)) + sqrt(x * x));
		}`, "ps ymm", func(i int32) int32 { return (i + 1) * (i + 2) }},
		"sub-groups": {`kernel void k(global int *out) { out[get_global_id(0)] = sub_group_reduce_max((int)get_global_id(0)); }`,
			"vpermd ymm", func(i int32) int32 { return i | (abi.SubGroupSize - 1) }},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			if code := generate(t, test.source); code.Width < 8 || !strings.Contains(code.Listing, test.has) {
				t.Errorf("want a width of 8 or more and %q; the width is %d:\n%s", test.has, code.Width, code.Listing)
			}
			out := make([]int32, 3*groupSize)
			kerneltest.Run(t, kerneltest.Launch{
				Source: test.source, Options: "-cl-std=CL3.0", Global: []int{len(out)}, Local: []int{groupSize}, Args: []any{out}, EveryWidth: true,
				CPUOnly: strings.Contains(test.source, "sub_group"),
			})
			for i, got := range out {
				if want := test.want(int32(i)); got != want {
					t.Fatalf("out[%d] = %d, want %d", i, got, want)
				}
			}
		})
	}
}

func TestRegularAccessesNeedNoGather(t *testing.T) {
	for name, body := range map[string]string{
		"int index":      `int i = get_global_id(0); if (i < n) out[i + n] = in[n * 3 + i - 1];`,
		"uint index":     `uint i = get_global_id(0); if (i > 0) out[i] = in[i - 1u] + in[i + n];`,
		"backwards":      `int i = get_global_id(0); out[n - i] = in[i];`,
		"float4":         `size_t i = get_global_id(0); vstore4(vload4(i, in).wzyx * 2, i, out);`,
		"three fields":   `int i = get_global_id(0); out[i] = in[3 * i] + in[3 * i + 1] * in[3 * i + 2];`,
		"moving pointer": `in += (int)get_global_id(0) + n; float s = 0; for (int k = 0; k < n; k++, in += n) s += *in; out[get_global_id(0)] = s;`,
		"private array":  `float a[50]; for (int k = 0; k < n; k++) a[k] = in[get_global_id(0) + k]; out[get_global_id(0)] = a[n / 2];`,
		"past a barrier": `int i = get_global_id(0) + n; for (int k = 0; k < n; k++, i += n) { barrier(CLK_GLOBAL_MEM_FENCE); out[i] = in[i] + k; }`,
	} {
		code := generate(t, "kernel void k(global float *out, global const float *in, int n) {"+body+"}")
		if code.Width < 8 || strings.Contains(code.Listing, "gather") || strings.Contains(code.Listing, "tzcnt") {
			t.Errorf("%s: width %d, or a gather or scatter in:\n%s", name, code.Width, code.Listing)
		}
	}
}

// The buffers end at a guard page, so a lane that reads when it should not faults.
func TestIdleLanesTouchNothing(t *testing.T) {
	const n = 37
	for _, element := range []string{"uchar", "ushort", "uint", "ulong", "uchar4", "float2", "uint4"} {
		size := map[string]int{"uchar": 1, "ushort": 2, "uint": 4, "ulong": 8, "uchar4": 4, "float2": 8, "uint4": 16}[element]
		in, out := make([]byte, n*size), make([]byte, n*size)
		for i := range in {
			in[i] = byte(i%100 + 1)
		}
		kerneltest.Run(t, kerneltest.Launch{
			Source: `kernel void k(global T *out, global const T *in, global const int *null, int n) {
				int i = get_global_id(0);
				if (i > 1000) n = *null;
				if (i < n) out[i] = in[i];
			}`,
			Options: "-DT=" + element, Global: []int{128}, Local: []int{64}, Args: []any{out, in, nil, int32(n)}, EveryWidth: true,
		})
		if !slices.Equal(out, in) {
			t.Errorf("%s: copied %v", element, out)
		}
	}
}

func TestIndexThatWrapsWithinAVector(t *testing.T) {
	out := make([]int64, 64)
	kerneltest.Run(t, kerneltest.Launch{
		Source: `kernel void k(global long *out, uint base) {
			uint i = base + get_global_id(0);
			out[get_global_id(0)] = (long)(int)i + ((ulong)(i + 0x80000000u) << 1);
		}`,
		Global: []int{len(out)}, Args: []any{out, uint32(math.MaxInt32 - 2)}, EveryWidth: true,
	})
	for i, got := range out {
		n := uint32(math.MaxInt32 - 2 + i)
		if want := int64(int32(n)) + int64(n+0x80000000)<<1; got != want {
			t.Fatalf("out[%d] = %d, want %d", i, got, want)
		}
	}
}

func TestLocksAreNotWidenedIntoDeadlocks(t *testing.T) {
	for _, test := range []struct {
		body  string
		waits bool
	}{
		{`while (atomic_cmpxchg(lock, 0, 1)) {} *count += 1; atomic_xchg(lock, 0);`, true},
		{`while (!try_lock(lock)) {} *count += 1; atomic_xchg(lock, 0);`, true},
		{`int ticket = atomic_inc(lock); while (*count != ticket) {} atomic_inc(count);`, true},
		{`int v; do v = *lock & ~1; while (atomic_cmpxchg(lock, v, v | 1) != v); *count += 1; atomic_inc(lock);`, true},
		{`int v; do v = *lock; while (v & 1 || atomic_cmpxchg(lock, v, v + 1) != v); *count += 1; atomic_inc(lock);`, true},
		{`int v; do { do v = *lock; while (v & 1); } while (atomic_cmpxchg(lock, v, v + 1) != v); *count += 1; atomic_inc(lock);`, true},
		{`while (atomic_inc(lock) > 0) atomic_dec(lock); *count += 1; atomic_dec(lock);`, true},
		{`int ticket = atomic_inc(lock); while (atomic_add(count, 0) != ticket) {} atomic_inc(count);`, true},
		{`int old, seen = 0; do old = seen; while ((seen = atomic_cmpxchg(count, old, old + 1)) != old);`, false},
		{`int old; do old = *count; while (atomic_cmpxchg(count, old, old + 1) != old);`, false},
		{`int i = 0; while (atomic_xchg(lock + i, 1)) i ^= 1; atomic_inc(count); atomic_xchg(lock + i, 0);`, true},
		{`int i = 0; while (atomic_cmpxchg(lock + i, 0, 1)) i++; atomic_inc(count);`, false},
		{`while (atomic_inc(lock) < 64) atomic_inc(count);`, false},
	} {
		source := `__attribute__((noinline)) bool try_lock(volatile global int *lock) { return !atomic_xchg(lock, 1); }
			kernel void k(volatile global int *lock, volatile global int *count) {` + test.body + "}"
		options, _ := compile.ParseOptions("")
		program, _, _ := compile.Build(compile.Source{Text: source}, options)
		m, _ := program.Kernel(program.Module.Kernels()[0], abi.Facts{})
		if got := widen.WaitsForOthers(m); got != test.waits {
			t.Fatalf("%s: waits is %v", test.body, got)
		}
		count := []int32{0}
		kerneltest.Run(t, kerneltest.Launch{Source: source, Global: []int{groupSize}, Local: []int{groupSize}, Args: []any{make([]int32, groupSize), count}})
		if count[0] != groupSize {
			t.Errorf("%s: counted %d of %d", test.body, count[0], groupSize)
		}
	}
}

// The standard leaves this undefined, but kernels written for GPUs do it.
func TestReturnBeforeABarrier(t *testing.T) {
	const n = 77
	out := make([]int32, n)
	kerneltest.Run(t, kerneltest.Launch{
		Source: `kernel void k(global int *out, int n) {
			local int t[64];
			int i = get_global_id(0), l = get_local_id(0);
			if (i >= n) return;
			t[l] = i;
			for (int round = 0; round < n; round += 30) {
				barrier(CLK_LOCAL_MEM_FENCE);
				out[i] += t[l / 2];
			}
		}`,
		Global: []int{128}, Local: []int{64}, Args: []any{out, int32(n)}, EveryWidth: true,
	})
	for i, got := range out {
		if want := 3 * int32(i&^63+i%64/2); got != want {
			t.Fatalf("out[%d] = %d, want %d", i, got, want)
		}
	}
}

// Each of these looks the same in every lane of a vector, but is not the same in a work-group.
func TestValuesThatDifferBetweenVectorsSurviveABarrier(t *testing.T) {
	for name, value := range map[string]string{
		"broadcast":   `x = sub_group_broadcast(i, 0);`,
		"atomic load": `atomic_inc(count); x = atomic_load((volatile global atomic_int *)count);`,
		"under lock":  `while (atomic_exchange(lock, 1)) {} x = ++*count; atomic_store(lock, 0);`,
	} {
		before, after := make([]int32, groupSize), make([]int32, groupSize)
		kerneltest.Each(t, kerneltest.Launch{
			Source: `kernel void k(global int *before, global int *after, global int *count, volatile global atomic_int *lock) {
				int i = get_global_id(0), x; ` + value + `
				before[i] = x;
				barrier(CLK_GLOBAL_MEM_FENCE);
				after[i] = x;
			}`,
			Options: "-cl-std=CL3.0", Global: []int{groupSize}, Local: []int{groupSize}, Args: []any{before, after, []int32{0}, []int32{0}},
			CPUOnly: true,
		}, func(t *testing.T) {
			if !slices.Equal(before, after) || before[0] == before[groupSize-1] {
				t.Errorf("%s: %v before the barrier, and %v after", name, before, after)
			}
		})
	}
}

func TestLoopWithManyExitsGrowsLinearly(t *testing.T) {
	source := func(exits int) string {
		text := "kernel void k(global int *out) { int i = get_global_id(0), x = i; for (;;) {"
		for exit := range exits {
			text += fmt.Sprintf("if (out[i] == x) { out[i] = x + %d * i; break; } x++;", exit)
		}
		return text + "} }"
	}
	if small, large := len(generate(t, source(50)).Bytes), len(generate(t, source(200)).Bytes); large > 5*small {
		t.Errorf("%d bytes of code for 50 exits, and %d for 200", small, large)
	}
	const exits = 520
	out := make([]int32, groupSize)
	for i := range out {
		out[i] = int32(20 * i)
	}
	kerneltest.Run(t, kerneltest.Launch{Source: source(exits), Global: []int{len(out)}, Args: []any{out}})
	for i, got := range out {
		if want := int32(20*i + 19*i%exits*i); got != want {
			t.Fatalf("out[%d] = %d, want %d", i, got, want)
		}
	}
}

func TestElseIfChainIsCompiledInLinearSpace(t *testing.T) {
	allocated := func(links int) uint64 {
		source := "kernel void k(global int *p) { int x = p[get_global_id(0)], y = 0;"
		for i := range links {
			source += fmt.Sprintf("if (x == %d) y = p[%d]; else ", 3*i, i)
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		generate(t, source+"y = 1; p[get_global_id(0)] = y; }")
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	if small, large := allocated(300), allocated(1200); large > 6*small {
		t.Errorf("%d bytes allocated for 300 links, and %d for 1200", small, large)
	}
}

func TestKernelRuledByGathersKeepsItsOwnVectors(t *testing.T) {
	code := generate(t, `kernel void k(global float8 *out, global const float8 *in, global const int *next) {
		float8 sum = 0;
		for (int i = get_global_id(0); i >= 0; i = next[i]) sum += in[i];
		out[get_global_id(0)] = sum;
	}`)
	if code.Width != 1 || strings.Count(code.Listing, "vaddps ymm") != 1 {
		t.Errorf("want one addition of 8 lanes at width 1; the width is %d:\n%s", code.Width, code.Listing)
	}
}

func TestCopyOfAnArrayOfVectors(t *testing.T) {
	in, out := []int32{0, 1, 2, 3, 4, 5, 6, 7}, make([]int32, 8)
	kerneltest.Run(t, kerneltest.Launch{
		Source: `typedef struct { int4 v[40]; } table;
		kernel void k(global int4 *out, global const int4 *in, int last) {
			table t = {0};
			t.v[last] = in[get_global_id(0)];
			out[get_global_id(0)] = t.v[last] + t.v[last / 2];
		}`,
		Global: []int{2}, Args: []any{out, in, int32(39)}, EveryWidth: true,
	})
	if !slices.Equal(out, in) {
		t.Errorf("got %v, want %v", out, in)
	}
}
