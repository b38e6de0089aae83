package spirv_test

import (
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/trefoil-cl/trefoil/spirv"
)

// binaryOf returns a SPIR-V 1.2 module with the bound 10.
func binaryOf(order binary.ByteOrder, words ...uint32) []byte {
	data, _ := binary.Append(nil, order, append([]uint32{0x07230203, 0x00010200, 7, 10, 0}, words...))
	return data
}

func TestBinaryForm(t *testing.T) {
	words := []uint32{
		2<<16 | 17, 6,
		4<<16 | 5, 2, 'f' | 'o'<<8 | 'u'<<16 | 'r'<<24, 0,
		4<<16 | 21, 1, 64, 0,
		5<<16 | 43, 1, 2, 4, 1,
		1<<16 | 253,
	}
	want := &spirv.Module{Version: spirv.Version12, Generator: 7, Bound: 10, Instructions: []spirv.Instruction{
		{Op: spirv.OpCapability, Args: []uint32{uint32(spirv.CapabilityKernel)}},
		{Op: spirv.OpName, Args: spirv.AppendString([]uint32{2}, "four")},
		{Op: spirv.OpTypeInt, Result: 1, Args: []uint32{64, 0}},
		{Op: spirv.OpConstant, Type: 1, Result: 2, Args: []uint32{4, 1}},
		{Op: spirv.OpReturn},
	}}
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		got, err := spirv.Decode(binaryOf(order, words...))
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%v (-want +got):\n%s", order, diff)
		}
	}
	if got, err := want.Encode(); err != nil || !slices.Equal(got, binaryOf(binary.LittleEndian, words...)) {
		t.Errorf("Encode gave %x, %v", got, err)
	}
}

func TestDecodeErrors(t *testing.T) {
	module := func(words ...uint32) []byte { return binaryOf(binary.LittleEndian, words...) }
	patched := func(at int, b byte) []byte { return slices.Replace(module(), at, at+1, b) }
	for want, data := range map[string][]byte{
		"is empty":                    nil,
		"LLVM bitcode":                []byte("BC\xc0\xde...."),
		"assembly text":               []byte("OpCapability Kernel"),
		"the bytes 7f 45 4c 46":       []byte("\x7fELF"),
		"the header alone":            module()[:12],
		"not a whole number":          append(module(), 0),
		"is SPIR-V 1.7":               patched(5, 7),
		"is malformed":                patched(4, 1),
		"over the limit":              patched(15, 1),
		"word count is 0":             module(17),
		"after 2 of the instruction":  module(4<<16|21, 1),
		"(opcode 9) at byte 20":       module(1<<16 | 9),
		"needs a result id":           module(1<<16 | 19),
		"needs a result type":         module(1<<16 | 1),
		"id 10 is not below":          module(2<<16|19, 10),
		"the id 0":                    module(2<<16|249, 0),
		"a number is missing":         module(3<<16|71, 1, 44),
		"too many operands":           module(3<<16|17, 6, 6),
		"999 is not a known Capab":    module(2<<16|17, 999),
		"0x40 is not a known bit":     module(4<<16|62, 1, 2, 0x40),
		"no terminating zero":         module(2<<16|10, 0x41414141),
		"padding is not zero":         module(2<<16|10, 0x41004141),
		"cannot be 0 bits wide":       module(4<<16|21, 1, 0, 0),
		"64-bit number takes 2 words": module(4<<16|21, 1, 64, 0, 4<<16|43, 1, 2, 0),
		"the result type is not":      module(4<<16|43, 1, 2, 0),
		"the selector is not":         module(5<<16|251, 1, 2, 0, 3),
		"earlier OpExtInstImport":     module(5<<16|12, 1, 2, 3, 0),
		"OpConstant cannot be the op": module(5<<16|52, 1, 2, 43, 0),
	} {
		if _, err := spirv.Decode(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestEncodeErrors(t *testing.T) {
	for want, in := range map[string]spirv.Instruction{
		"instruction 1 (OpReturn): it cannot have a result id": {Op: spirv.OpReturn, Result: 1},
		"it cannot have a result type":                         {Op: spirv.OpLabel, Type: 1, Result: 1},
		"the limit is 65535":                                   {Op: spirv.OpExtension, Args: spirv.AppendString(nil, strings.Repeat("x", 1<<18))},
	} {
		m := spirv.Module{Version: spirv.Version10, Bound: 2, Instructions: []spirv.Instruction{in}}
		if _, err := m.Encode(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestTooManyInstructions(t *testing.T) {
	const header, nop = "\x03\x02\x23\x07\x00\x00\x01\x00\x00\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00", "\x00\x00\x01\x00"
	_, err := spirv.Decode([]byte(header + strings.Repeat(nop, 1<<23+1)))
	if err == nil || !strings.Contains(err.Error(), "limit of 8388608 instructions") {
		t.Errorf("got %v", err)
	}
}
