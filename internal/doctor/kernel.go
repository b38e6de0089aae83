package doctor

// The test kernel.

import (
	"encoding/binary"
	"fmt"

	"github.com/trefoil-cl/trefoil/internal/capture"
	"github.com/trefoil-cl/trefoil/internal/clhost"
)

// The test kernel, which is to run Items work-items on as many ints.
const (
	Source = "kernel void triple(global int *out) { int i = get_global_id(0); out[i] = 3 * i + 1; }"
	Kernel = "triple"
	Items  = 256
)

// Check takes what the test kernel wrote.
func Check(out []int32) error {
	for i, got := range out {
		if want := int32(3*i + 1); got != want {
			return fmt.Errorf("element %d is %d, and should be %d", i, got, want)
		}
	}
	return nil
}

func (d *Doctor) testKernel(client *clhost.Client) error {
	l := &capture.Launch{Program: capture.SourceProgram("test.cl", Source, ""), Kernel: Kernel, Global: []uint64{Items}}
	l.Args = []capture.Arg{l.AddMemory(make([]byte, 4*Items))}
	result, err := client.Run(l, d.Limit)
	if err != nil {
		return err
	}
	out := make([]int32, Items)
	if _, err := binary.Decode(result.Contents.Of(&l.Args[0]), binary.NativeEndian, out); err != nil {
		return err
	}
	return Check(out)
}
