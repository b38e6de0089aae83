package ir

// This file has the attributes that instructions pack into Aux: queries, memory orders, scopes and notes.

// QueryKind is something that a work-item can ask about its launch.
type QueryKind uint8

// The queries. Those up to QueryEnqueuedLocalSize have a dimension, from 0 to 2.
const (
	QueryGlobalID QueryKind = iota
	QueryLocalID
	QueryGroupID
	QueryGlobalSize
	QueryGlobalOffset
	QueryNumGroups
	QueryLocalSize // of this group, which may be the smaller last one
	QueryEnqueuedLocalSize
	QueryWorkDim
	QuerySubGroupSize // the largest; sub-groups take work-items in order of linear local id
	QueryPrintfBuffer // the address of the launch's abi.PrintfBuffer
	NumQueryKinds
)

// Query is the Aux of OpQuery.
type Query struct {
	Kind  QueryKind
	Dim   uint8
	Limit uint32 // if not 0, the answer is known to be below it
}

// Aux packs the query.
func (q Query) Aux() uint64 { return uint64(q.Kind) | uint64(q.Dim)<<8 | uint64(q.Limit)<<32 }

// Query unpacks the Aux of an OpQuery.
func (in *Instr) Query() Query {
	return Query{QueryKind(in.Aux), uint8(in.Aux >> 8), uint32(in.Aux >> 32)}
}

// RMW is what an OpAtomicRMW does to memory.
type RMW uint8

// The read-modify-write operations.
const (
	RMWExchange RMW = iota
	RMWAdd
	RMWSub
	RMWAnd
	RMWOr
	RMWXor
	RMWSMin
	RMWSMax
	RMWUMin
	RMWUMax
)

// Op returns the op that makes the new value from the old one and the operand, or OpInvalid for
// RMWExchange.
func (r RMW) Op() Op {
	return [...]Op{OpInvalid, OpAdd, OpSub, OpAnd, OpOr, OpXor, OpSMin, OpSMax, OpUMin, OpUMax}[r]
}

// Order is a memory order.
type Order uint8

// The memory orders.
const (
	Relaxed Order = iota
	Acquire
	Release
	AcquireRelease
	SeqCst
)

// Scope is a memory scope.
type Scope uint8

// The memory scopes, narrowest first.
const (
	ScopeWorkItem Scope = iota
	ScopeSubGroup
	ScopeWorkGroup
	ScopeDevice
	ScopeAllDevices
)

// Fenced is the set of memories that a fence or barrier orders, as CLK_*_MEM_FENCE has it.
type Fenced uint8

// The memories.
const (
	FenceLocal Fenced = 1 << iota
	FenceGlobal
	FenceImage
)

// Sync is the Aux of atomics, fences and barriers.
type Sync struct {
	Order  Order
	Scope  Scope
	Fenced Fenced
	RMW    RMW
}

// Aux packs the fields.
func (s Sync) Aux() uint64 {
	return uint64(s.Order) | uint64(s.Scope)<<8 | uint64(s.Fenced)<<16 | uint64(s.RMW)<<24
}

// Sync unpacks the Aux of an atomic, fence or barrier.
func (in *Instr) Sync() Sync {
	return Sync{Order(in.Aux), Scope(in.Aux >> 8), Fenced(in.Aux >> 16), RMW(in.Aux >> 24)}
}

// Note is what the source says of a pointer, for the checker alone. An unused OpPtrAdd of 0 carries it,
// so no target need know of it. A Note above NoteUnset is the alignment of a vector there, of which
// only some lanes are accessed.
type Note uint64

// NoteUnset says that a variable in a loop is declared again, and has no value.
const NoteUnset Note = 1

// Note returns the instruction's note, or 0.
func (in *Instr) Note() Note {
	if in.Op != OpPtrAdd {
		return 0
	}
	return Note(in.Aux)
}

// Parts is the Aux of OpInParts. An op with one operand takes the first.
type Parts struct {
	Op   Op
	Bits int
}

// Aux packs the parts.
func (p Parts) Aux() uint64 { return uint64(p.Op) | uint64(p.Bits)<<8 }

// Parts unpacks the Aux of an OpInParts.
func (in *Instr) Parts() Parts { return Parts{Op(in.Aux), int(in.Aux >> 8)} }
