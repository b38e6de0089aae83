package opt

// Reading and writing parts of a value as if it lay in little-endian memory.

import "github.com/trefoil-cl/trefoil/internal/ir"

// reinterpret returns the bytes of x as a value of type t, which has the same size.
func reinterpret(b *ir.Builder, x ir.Value, t ir.Type) ir.Value {
	from := b.F.Type(x)
	switch {
	case from.IsPtr() && t.IsPtr():
		return b.Convert(ir.OpSpaceCast, t, x)
	case from.IsPtr():
		x = b.Convert(ir.OpPtrToInt, from.WithElem(ir.I64), x)
	case t.IsPtr():
		return b.Convert(ir.OpIntToPtr, t, b.Convert(ir.OpBitcast, t.WithElem(ir.I64), x))
	}
	return b.Convert(ir.OpBitcast, t, x)
}

func isWordSize(size int) bool { return size <= 8 && size&(size-1) == 0 }

// readBytes returns the value of type t that lies within x at offset.
func readBytes(b *ir.Builder, x ir.Value, offset int, t ir.Type) ir.Value {
	whole, size := b.F.Type(x), t.Size()
	laneSize := whole.ElemSize()
	lane := offset / laneSize
	switch {
	case size == whole.Size():
		return reinterpret(b, x, t)
	case whole.IsVector() && offset%laneSize+size <= laneSize:
		return readBytes(b, b.Extract(x, lane), offset%laneSize, t)
	case whole.IsVector() && offset%laneSize == 0 && size%laneSize == 0:
		indices := make([]int16, size/laneSize)
		for i := range indices {
			indices[i] = int16(lane + i)
		}
		return reinterpret(b, b.Shuffle(x, x, indices), t)
	case whole.IsVector() || !isWordSize(size):
		return readBytes(b, reinterpret(b, x, ir.I8.Vec(whole.Size())), offset, t)
	}
	word := b.OpImm(ir.OpLShr, reinterpret(b, x, ir.Int(whole.Bits())), int64(8*offset))
	return reinterpret(b, b.Convert(ir.OpTrunc, ir.Int(8*size), word), t)
}

// writeBytes returns x with the bytes from offset replaced by those of part.
func writeBytes(b *ir.Builder, x ir.Value, offset int, part ir.Value) ir.Value {
	whole, size := b.F.Type(x), b.F.Type(part).Size()
	laneSize := whole.ElemSize()
	lane := offset / laneSize
	switch {
	case size == whole.Size():
		return reinterpret(b, part, whole)
	case whole.IsVector() && offset%laneSize == 0 && size%laneSize == 0:
		part = reinterpret(b, part, whole.Vec(size/laneSize))
		for i := range size / laneSize {
			x = b.Insert(x, lane+i, b.Extract(part, i))
		}
		return x
	case whole.IsVector() && offset%laneSize+size <= laneSize:
		return b.Insert(x, lane, writeBytes(b, b.Extract(x, lane), offset%laneSize, part))
	case whole.IsVector() || !isWordSize(size):
		return reinterpret(b, writeBytes(b, reinterpret(b, x, ir.I8.Vec(whole.Size())), offset, part), whole)
	}
	word, field := ir.Int(whole.Bits()), ir.Int(8*size)
	kept := b.OpImm(ir.OpAnd, reinterpret(b, x, word), ^int64(field.Ones()<<(8*offset)))
	placed := b.OpImm(ir.OpShl, b.Convert(ir.OpZExt, word, reinterpret(b, part, field)), int64(8*offset))
	return reinterpret(b, b.Op(ir.OpOr, kept, placed), whole)
}

// repeatByte returns the value of type t whose bytes are all x.
func repeatByte(b *ir.Builder, x ir.Value, t ir.Type) ir.Value {
	const eachByte = 0x0101010101010101
	if bits, ok := b.F.ConstBits(x); ok {
		return b.F.Const(t, bits*eachByte)
	}
	word := b.OpImm(ir.OpMul, b.Convert(ir.OpZExt, ir.Int(t.Bits()), x), eachByte)
	return b.Splat(reinterpret(b, word, t.Elem()), t.Lanes())
}
