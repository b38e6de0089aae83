// Package printf implements OpenCL C's printf in two halves. A kernel only stores each call's
// arguments as a record in a buffer, which is ordinary code that any target can widen. The host
// formats the records after the launch.
//
// A record is a row of 8-byte words: its size in bytes, then for the format and each argument a
// description and the value, padded to whole words.
package printf

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

const (
	wordSize   = 8
	headerSize = int(unsafe.Sizeof(abi.PrintfBuffer{}))
	maxRecord  = 64 << 10
	// The last record may reach past the capacity. Refused calls all write to the space after that,
	// which saves each call a branch.
	discarded = abi.PrintfCapacity + maxRecord

	// BufferSize is the memory behind abi.Group.Printf. It must start as zeros.
	BufferSize = headerSize + discarded + maxRecord
)

func describe(t ir.Type) uint64 { return uint64(t.Kind) | uint64(t.Lanes())<<8 }

// Lower replaces every OpPrintf in m.
func Lower(m *ir.Module) error {
	var l lowerer
	for _, f := range m.Funcs {
		isPrintf := func(v ir.Value) bool { return f.Op(v) == ir.OpPrintf }
		changed := false
		for id := range f.Blocks {
			values := f.Blocks[id].Values
			if !slices.ContainsFunc(values, isPrintf) {
				continue
			}
			changed, f.Blocks[id].Values = true, nil
			b := ir.NewBuilder(f, ir.BlockID(id))
			for _, v := range values {
				if !isPrintf(v) {
					f.Blocks[id].Values = append(f.Blocks[id].Values, v)
				} else if err := l.call(b, v); err != nil {
					return err
				}
			}
		}
		if changed {
			f.ResolveAliases()
		}
	}
	if l.copier != nil {
		m.Funcs = slices.Insert(m.Funcs, 0, l.copier)
	}
	return nil
}

type lowerer struct {
	copier *ir.Func // once a call needs it
}

func (l *lowerer) call(b *ir.Builder, call ir.Value) error {
	f := b.F
	b.Pos = f.Instr(call).Pos
	args, size := slices.Clone(f.Args(call)), wordSize
	copied, stored := copiedLengths(f, call), make([]ir.Type, len(args))
	for i, arg := range args {
		switch stored[i] = f.Type(arg); {
		case copied[i] > 0:
			stored[i] = ir.I8.Vec(copied[i])
		case stored[i].IsBool():
			stored[i] = stored[i].WithElem(ir.I32)
			args[i] = b.Convert(ir.OpZExt, stored[i], arg)
		}
		size += wordSize + abi.AlignUp(stored[i].Size(), wordSize)
	}
	if size > maxRecord {
		return fmt.Errorf("%s: the arguments of printf take %d bytes, and the limit is %d", b.Pos, size, maxRecord)
	}
	buffer := b.Convert(ir.OpIntToPtr, ir.Ptr(ir.SpaceGlobal), b.Query(ir.QueryPrintfBuffer, 0))
	reserve := ir.Sync{RMW: ir.RMWAdd, Scope: ir.ScopeDevice}
	start := b.Emit(ir.OpAtomicRMW, ir.I64, reserve.Aux(), buffer, f.ConstInt(ir.I64, int64(size)))
	fits := b.OpImm(ir.OpULt, start, abi.PrintfCapacity)
	record := b.Op(ir.OpPtrAdd, b.Offset(buffer, int64(headerSize)), b.Select(fits, start, f.ConstInt(ir.I64, discarded)))
	offset := int64(wordSize)
	for i, arg := range args {
		b.Store(b.Offset(record, offset), f.Const(ir.I64, describe(stored[i])), wordSize)
		if value := b.Offset(record, offset+wordSize); copied[i] == 0 {
			b.Store(value, arg, wordSize)
		} else {
			if l.copier == nil {
				l.copier = newCopier()
			}
			b.Call(l.copier, value, b.Convert(ir.OpSpaceCast, ir.Ptr(ir.SpaceGeneric), arg), f.ConstInt(ir.I64, int64(copied[i])))
		}
		offset += int64(wordSize + abi.AlignUp(stored[i].Size(), wordSize))
	}
	b.Store(record, f.ConstInt(ir.I64, int64(size)), wordSize)
	f.Replace(call, b.Select(fits, f.ConstInt(ir.I32, 0), f.ConstInt(ir.I32, -1)))
	return nil
}

// Prints reports whether a lowered module needs a buffer.
func Prints(m *ir.Module) bool {
	for _, f := range m.Funcs {
		for b := range f.Blocks {
			for _, v := range f.Blocks[b].Values {
				if in := f.Instr(v); in.Op == ir.OpQuery && in.Query().Kind == ir.QueryPrintfBuffer {
					return true
				}
			}
		}
	}
	return false
}
