package spirv_test

import (
	"fmt"
	"log"
	"os"

	"github.com/trefoil-cl/trefoil/spirv"
)

// List the kernels of a binary module.
func ExampleDecode() {
	source, err := spirv.Assemble([]byte(`
		OpEntryPoint Kernel %1 "scale"
		OpEntryPoint Kernel %2 "reduce"`))
	if err != nil {
		log.Fatal(err)
	}
	data, err := source.Encode() // what a .spv file holds
	if err != nil {
		log.Fatal(err)
	}

	m, err := spirv.Decode(data)
	if err != nil {
		log.Fatal(err)
	}
	for _, in := range m.Instructions {
		if in.Op == spirv.OpEntryPoint {
			name, _ := spirv.CutString(in.Args[2:])
			fmt.Println(spirv.ExecutionModel(in.Args[0]), name)
		}
	}
	// Output:
	// Kernel scale
	// Kernel reduce
}

func ExampleAssemble() {
	_, err := spirv.Assemble([]byte("OpCapability Addresses\nOpCapability Kernal\n"))
	fmt.Println(err)
	// Output: 2:14: OpCapability: unknown Capability "Kernal"; did you mean Kernel?
}

// Build a module and print it.
func ExampleModule_Disassemble() {
	m := &spirv.Module{Version: spirv.Version12}
	integer, answer := m.NewID(), m.NewID()
	m.Instructions = []spirv.Instruction{
		{Op: spirv.OpName, Args: spirv.AppendString([]uint32{uint32(answer)}, "answer")},
		{Op: spirv.OpTypeInt, Result: integer, Args: []uint32{32, 0}},
		{Op: spirv.OpConstant, Type: integer, Result: answer, Args: []uint32{42}},
	}
	text, err := m.Disassemble(nil)
	if err != nil {
		log.Fatal(err)
	}
	os.Stdout.Write(text)
	// Output:
	// ; SPIR-V
	// ; Version: 1.2
	// ; Generator: 0; 0
	// ; Bound: 3
	// ; Schema: 0
	//                OpName %answer "answer"
	//        %uint = OpTypeInt 32 0
	//      %answer = OpConstant %uint 42
}

func ExampleInstruction_String() {
	access := spirv.MemoryAccessVolatile | spirv.MemoryAccessAligned
	fmt.Println(spirv.Instruction{Op: spirv.OpLoad, Type: 1, Result: 5, Args: []uint32{4, uint32(access), 16}})
	// Output: %5 = OpLoad %1 %4 Volatile|Aligned 16
}
