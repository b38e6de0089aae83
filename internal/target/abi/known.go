package abi

// This file lists the arguments that a hot variant takes as constants.

import "encoding/binary"

// Known lists parts of a kernel's arguments with their bytes. An image counts as its Image. It is
// a string so that Facts can be compared.
type Known string

// A part is stored as the parameter's index, an offset and a length, of 16 bits each, and the bytes.
const partHeader = 6

// With returns the list with one more part.
func (k Known) With(param, offset int, bytes []byte) Known {
	var header []byte
	for _, n := range [...]int{param, offset, len(bytes)} {
		header = binary.LittleEndian.AppendUint16(header, uint16(n))
	}
	return k + Known(header) + Known(bytes)
}

// Bytes returns size bytes from an offset in an argument, if one part has them all.
func (k Known) Bytes(param int, offset int64, size int) (bytes []byte, ok bool) {
	for k != "" {
		field := func(i int) int { return int(k[2*i]) | int(k[2*i+1])<<8 }
		start, length := offset-int64(field(1)), field(2)
		if field(0) == param && start >= 0 && start <= int64(length-size) {
			return []byte(k[partHeader+start:][:size]), true
		}
		k = k[partHeader+length:]
	}
	return nil, false
}
