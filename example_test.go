package trefoil_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"testing/fstest"
	"time"

	"github.com/trefoil-cl/trefoil"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	device, err := trefoil.Open("cpu")
	check(err)
	defer device.Close()
	program, err := device.Build(`kernel void saxpy(float a, global const float *x, global float *y) {
		size_t i = get_global_id(0);
		y[i] += a * x[i];
	}`, nil)
	check(err)
	x, y := []float32{1, 2, 3}, []float32{10, 20, 30}
	check(program.Run(context.Background(), "saxpy", trefoil.Range(len(x)), 2, x, y))
	fmt.Println(y)
	// Output: [12 24 36]
}

func ExampleBuffer() {
	device, err := trefoil.Open("cpu")
	check(err)
	defer device.Close()
	program, err := device.Build("kernel void square(global long *x) { x[get_global_id(0)] *= x[get_global_id(0)]; }", nil)
	check(err)

	x := []int64{1, 2, 3}
	buffer, err := trefoil.NewBuffer[int64](device, len(x))
	check(err)
	check(buffer.CopyFrom(x, 0))
	for range 3 { // on a GPU, nothing is copied between these
		check(program.Run(context.Background(), "square", trefoil.Range(buffer.Len()), buffer))
	}
	check(buffer.CopyTo(x, 0))
	fmt.Println(x)
	// Output: [1 256 6561]
}

func ExampleLocal() {
	device, err := trefoil.Open("cpu")
	check(err)
	defer device.Close()
	program, err := device.Build(`kernel void reverse(global char *text, local char *tile) {
		tile[get_local_id(0)] = text[get_global_id(0)];
		barrier(CLK_LOCAL_MEM_FENCE);
		text[get_global_id(0)] = tile[get_local_size(0) - 1 - get_local_id(0)];
	}`, nil)
	check(err)

	text := []byte("ecinkrow")
	launch := trefoil.Launch{Global: []int{len(text)}, Local: []int{4}}
	check(program.Run(context.Background(), "reverse", launch, text, trefoil.Local(4)))
	fmt.Printf("%s\n", text)
	// Output: nicework
}

func ExampleBuildOptions() {
	device, err := trefoil.Open("cpu")
	check(err)
	defer device.Close()
	headers := fstest.MapFS{"lib/cube.h": {Data: []byte("int cube(int n) { return n * n * n; }")}} // or an embed.FS
	program, err := device.Build(`#include "lib/cube.h"
		kernel void show(void) { printf("%d\n", cube(N)); }`,
		&trefoil.BuildOptions{Include: headers, Flags: []string{"-DN=3"}})
	check(err)
	check(program.Run(context.Background(), "show", trefoil.Range(1)))
	// Output: 27
}

func ExampleBuildError() {
	device, err := trefoil.Open("cpu")
	check(err)
	defer device.Close()
	file := trefoil.File{Name: "k.cl", Data: []byte("kernel void k(global int *out) {\n  *out = get_globl_id(0);\n}")}
	_, err = device.BuildFiles([]trefoil.File{file}, nil)
	if failure, ok := errors.AsType[*trefoil.BuildError](err); ok {
		for _, d := range failure.Diagnostics {
			fmt.Println(d.Pos.Line, d.Severity, d.Message)
		}
	}
	// Output: 2 error use of undeclared function 'get_globl_id'; did you mean 'get_global_id'?
}

func ExampleProgram_Run_structs() {
	device, err := trefoil.Open("cpu")
	check(err)
	defer device.Close()
	program, err := device.Build(`struct body { float mass; float2 speed; };
		kernel void push(global struct body *b, float2 impulse) { b->speed += impulse / b->mass; }`, nil)
	check(err)

	type packed struct {
		Mass  float32
		Speed [2]float32
	}
	fmt.Println(program.Run(context.Background(), "push", trefoil.Range(1), &packed{Mass: 2}, [2]float32{1, 4}))

	type padded struct {
		Mass  float32
		_     [4]byte
		Speed [2]float32
	}
	b := padded{Mass: 2}
	check(program.Run(context.Background(), "push", trefoil.Range(1), &b, [2]float32{1, 4}))
	fmt.Println(b.Speed)
	// Output:
	// trefoil: kernel push: argument 1 (struct body* b): field Speed of trefoil_test.packed: it is at offset 4, and member speed at 8, so it needs _ [4]byte before it; use elements of struct{ Mass float32; _ [4]byte; Speed [2]float32 }
	// [0.5 2]
}

func ExampleProgram_Run_cancel() {
	device, err := trefoil.Open("cpu")
	check(err)
	defer device.Close()
	program, err := device.Build("kernel void endless(void) { for (;;) {} }", nil)
	check(err)

	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Millisecond)
	defer cancel()
	fmt.Println(program.Run(ctx, "endless", trefoil.Range(1)))
	// Output: context deadline exceeded
}
