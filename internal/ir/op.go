package ir

// This file lists every operation, with its meaning and its traits.

// Op is an operation. Unless its comment says otherwise it works lane by lane, and its operands
// and result have one type. No operation traps; only memory accesses can fault.
type Op uint8

// The operations.
const (
	OpInvalid Op = iota // a deleted instruction

	// Leaves belong to no block and dominate every use.
	OpConst  // Aux: the bits of every lane, zero-extended
	OpUndef  // any value
	OpParam  // Aux: index into Func.Params
	OpGlobal // the address of Func.Global(v)
	OpSlot   // the address of Func.Slots[Aux], private memory that lives as long as the call

	OpPhi   // one operand for each of the block's Preds, in order; phis come first in a block
	OpAlias // its operand; see Func.Replace. None is left when a pass ends.

	// Integers wrap. And, Or and Xor also take bools.
	OpAdd
	OpSub
	OpMul
	OpSDiv // x/0 is x, and the most negative number over -1 is itself
	OpUDiv
	OpSRem // x%0 is 0
	OpURem
	OpSMulHi
	OpUMulHi
	OpAnd
	OpOr
	OpXor
	OpShl // shifts and rotations take their count modulo the width
	OpLShr
	OpAShr
	OpRotL
	OpSMin
	OpSMax
	OpUMin
	OpUMax
	OpAbs
	OpClz // the width, for 0
	OpCtz // the width, for 0
	OpPopcount

	// Floats follow IEEE 754, round to nearest even and keep denormals. Which NaN results is open.
	OpFAdd
	OpFSub
	OpFMul
	OpFDiv
	OpFMin // a<b ? a : b, but a where b is NaN
	OpFMax // a>b ? a : b, but a where b is NaN
	OpFMA  // a*b+c, rounded once
	OpFNeg // changes the sign bit alone, as does FAbs
	OpFAbs
	OpSqrt
	OpFloor
	OpCeil
	OpRoundZero
	OpRoundEven
	OpEstimate // (f32) or (f32, f32); Aux: Estimate. Only the built-in library makes it.

	// Comparisons give a bool for each lane. The first six take integers or pointers.
	OpEq
	OpNe
	OpSLt
	OpSLe
	OpULt
	OpULe
	OpFEq
	OpFNe // true if either is NaN
	OpFLt
	OpFLe
	OpFUnordered

	OpSelect // (condition, a, b); the condition is one bool, or one for each lane

	// Conversions keep the number of lanes, but for Bitcast.
	OpTrunc
	OpZExt // also from bool
	OpSExt // also from bool
	OpFExt
	OpFTrunc
	OpSToF
	OpUToF
	OpFToS // rounds toward zero; out of range gives some value, on which targets may differ
	OpFToU
	OpBitcast  // between types of one Size, as through little-endian memory; no bools or pointers
	OpPtrToInt // to i64
	OpIntToPtr // from i64
	OpSpaceCast

	OpVector  // one scalar operand for each lane
	OpSplat   // one scalar operand for all lanes
	OpExtract // (vector); Aux: lane
	OpInsert  // (vector, scalar); Aux: lane
	OpShuffle // (a, b) of one vector type; Func.Indices(v) picks each result lane from a then b

	OpPtrAdd  // (pointer, i64 bytes); the result points into the same object; Aux: a Note, or 0
	OpInSpace // (generic pointer) bool; Aux: the Space asked about
	OpLoad    // (pointer); Aux: alignment
	OpStore   // (pointer, value); Aux: alignment
	OpCopy    // (to, from, i64 size); the two are the same or disjoint; Aux: alignment of both
	OpFill    // (to, i8 value, i64 size); Aux: alignment

	// Atomics work on 32- and 64-bit scalars. Aux: Sync.
	OpAtomicLoad  // (pointer)
	OpAtomicStore // (pointer, value)
	OpAtomicRMW   // (pointer, integer) the old value
	OpAtomicCAS   // (pointer, expected integer, new integer) the old value
	OpFence

	OpBarrier         // of the work-group; Aux: Sync
	OpSubGroupBarrier // Aux: Sync
	OpSubGroupShuffle // (scalar, i32 index) the scalar as that work-item of the sub-group has it
	OpQuery           // i64; Aux: Query
	OpPrintf          // (constant format, arguments...) i32
	OpCall            // (arguments...) of Func.Callee(v); there is no recursion

	// Only widening makes these. A mask has a bool for each lane; lanes that are off touch no
	// memory, and load as any value. So does stacking for a GPU, which keeps an alignment in Aux.
	OpContext     // an i64 or pointer from the call's abi.Group; Aux: its offset there
	OpPermute     // (vector, i32 vector) picks lanes by index, modulo their number
	OpMaskBits    // (mask) an i32, or beyond 32 lanes an i64, with bit n set where lane n is on
	OpInParts     // (i32 vector, i32 vector) an op on each byte or half of the lanes; Aux: Parts. Only a target makes it.
	OpMaskedLoad  // (pointer, mask)
	OpMaskedStore // (pointer, vector, mask)
	OpGather      // (pointer, signed i32 or i64 indices, mask with a lane on); Aux: bytes per index, up to 8
	OpScatter     // (pointer, indices, vector, mask), lowest lane first; Aux as for Gather

	// Each block ends in exactly one terminator.
	OpJump
	OpBranch // (bool) to Succs[0] if true, else Succs[1]; the two differ
	OpReturn // (value), or nothing
	OpUnreachable

	NumOps
)

// Class is an op's type rule.
type Class uint8

// The classes.
const (
	ClassOther        Class = iota // a rule of its own
	ClassInt                       // integers of one type
	ClassBitwise                   // integers or bools of one type
	ClassFloat                     // floats of one type
	ClassIntCompare                // two integers or pointers, to bools
	ClassFloatCompare              // two floats, to bools
	ClassConvert                   // one operand of another type
)

// Traits says what an op does besides giving a value.
type Traits uint8

// The traits.
const (
	Reads      Traits = 1 << iota // may read memory, and so fault
	Writes                        // may write memory or order accesses; never dead
	Convergent                    // no pass may add to or change the conditions under which it runs
	Commutes                      // its first two operands may be swapped
	Leaf
	Terminator
)

// Variadic is the Arity of an op with no fixed number of operands.
const Variadic = -1

// OpInfo is a row of the op table.
type OpInfo struct {
	Name   string
	Arity  int8
	Class  Class
	Traits Traits
}

const readsWrites = Reads | Writes

var ops = [NumOps]OpInfo{
	OpInvalid: {"invalid", 0, ClassOther, 0},
	OpConst:   {"const", 0, ClassOther, Leaf},
	OpUndef:   {"undef", 0, ClassOther, Leaf},
	OpParam:   {"param", 0, ClassOther, Leaf},
	OpGlobal:  {"global", 0, ClassOther, Leaf},
	OpSlot:    {"slot", 0, ClassOther, Leaf},
	OpPhi:     {"phi", Variadic, ClassOther, 0},
	OpAlias:   {"alias", 1, ClassOther, 0},

	OpAdd:      {"add", 2, ClassInt, Commutes},
	OpSub:      {"sub", 2, ClassInt, 0},
	OpMul:      {"mul", 2, ClassInt, Commutes},
	OpSDiv:     {"sdiv", 2, ClassInt, 0},
	OpUDiv:     {"udiv", 2, ClassInt, 0},
	OpSRem:     {"srem", 2, ClassInt, 0},
	OpURem:     {"urem", 2, ClassInt, 0},
	OpSMulHi:   {"smulhi", 2, ClassInt, Commutes},
	OpUMulHi:   {"umulhi", 2, ClassInt, Commutes},
	OpAnd:      {"and", 2, ClassBitwise, Commutes},
	OpOr:       {"or", 2, ClassBitwise, Commutes},
	OpXor:      {"xor", 2, ClassBitwise, Commutes},
	OpShl:      {"shl", 2, ClassInt, 0},
	OpLShr:     {"lshr", 2, ClassInt, 0},
	OpAShr:     {"ashr", 2, ClassInt, 0},
	OpRotL:     {"rotl", 2, ClassInt, 0},
	OpSMin:     {"smin", 2, ClassInt, Commutes},
	OpSMax:     {"smax", 2, ClassInt, Commutes},
	OpUMin:     {"umin", 2, ClassInt, Commutes},
	OpUMax:     {"umax", 2, ClassInt, Commutes},
	OpAbs:      {"abs", 1, ClassInt, 0},
	OpClz:      {"clz", 1, ClassInt, 0},
	OpCtz:      {"ctz", 1, ClassInt, 0},
	OpPopcount: {"popcount", 1, ClassInt, 0},

	OpFAdd:      {"fadd", 2, ClassFloat, Commutes},
	OpFSub:      {"fsub", 2, ClassFloat, 0},
	OpFMul:      {"fmul", 2, ClassFloat, Commutes},
	OpFDiv:      {"fdiv", 2, ClassFloat, 0},
	OpFMin:      {"fmin", 2, ClassFloat, 0},
	OpFMax:      {"fmax", 2, ClassFloat, 0},
	OpFMA:       {"fma", 3, ClassFloat, Commutes},
	OpFNeg:      {"fneg", 1, ClassFloat, 0},
	OpFAbs:      {"fabs", 1, ClassFloat, 0},
	OpSqrt:      {"sqrt", 1, ClassFloat, 0},
	OpFloor:     {"floor", 1, ClassFloat, 0},
	OpCeil:      {"ceil", 1, ClassFloat, 0},
	OpRoundZero: {"roundzero", 1, ClassFloat, 0},
	OpRoundEven: {"roundeven", 1, ClassFloat, 0},

	OpEstimate: {"estimate", Variadic, ClassOther, 0},

	OpEq:         {"eq", 2, ClassIntCompare, Commutes},
	OpNe:         {"ne", 2, ClassIntCompare, Commutes},
	OpSLt:        {"slt", 2, ClassIntCompare, 0},
	OpSLe:        {"sle", 2, ClassIntCompare, 0},
	OpULt:        {"ult", 2, ClassIntCompare, 0},
	OpULe:        {"ule", 2, ClassIntCompare, 0},
	OpFEq:        {"feq", 2, ClassFloatCompare, Commutes},
	OpFNe:        {"fne", 2, ClassFloatCompare, Commutes},
	OpFLt:        {"flt", 2, ClassFloatCompare, 0},
	OpFLe:        {"fle", 2, ClassFloatCompare, 0},
	OpFUnordered: {"funordered", 2, ClassFloatCompare, Commutes},
	OpSelect:     {"select", 3, ClassOther, 0},

	OpTrunc:     {"trunc", 1, ClassConvert, 0},
	OpZExt:      {"zext", 1, ClassConvert, 0},
	OpSExt:      {"sext", 1, ClassConvert, 0},
	OpFExt:      {"fext", 1, ClassConvert, 0},
	OpFTrunc:    {"ftrunc", 1, ClassConvert, 0},
	OpSToF:      {"stof", 1, ClassConvert, 0},
	OpUToF:      {"utof", 1, ClassConvert, 0},
	OpFToS:      {"ftos", 1, ClassConvert, 0},
	OpFToU:      {"ftou", 1, ClassConvert, 0},
	OpBitcast:   {"bitcast", 1, ClassConvert, 0},
	OpPtrToInt:  {"ptrtoint", 1, ClassConvert, 0},
	OpIntToPtr:  {"inttoptr", 1, ClassConvert, 0},
	OpSpaceCast: {"spacecast", 1, ClassConvert, 0},

	OpVector:  {"vector", Variadic, ClassOther, 0},
	OpSplat:   {"splat", 1, ClassOther, 0},
	OpExtract: {"extract", 1, ClassOther, 0},
	OpInsert:  {"insert", 2, ClassOther, 0},
	OpShuffle: {"shuffle", 2, ClassOther, 0},

	OpPtrAdd:  {"ptradd", 2, ClassOther, 0},
	OpInSpace: {"inspace", 1, ClassOther, 0},
	OpLoad:    {"load", 1, ClassOther, Reads},
	OpStore:   {"store", 2, ClassOther, Writes},
	OpCopy:    {"copy", 3, ClassOther, readsWrites},
	OpFill:    {"fill", 3, ClassOther, Writes},

	OpAtomicLoad:  {"atomicload", 1, ClassOther, readsWrites},
	OpAtomicStore: {"atomicstore", 2, ClassOther, readsWrites},
	OpAtomicRMW:   {"atomicrmw", 2, ClassOther, readsWrites},
	OpAtomicCAS:   {"atomiccas", 3, ClassOther, readsWrites},
	OpFence:       {"fence", 0, ClassOther, readsWrites},

	OpBarrier:         {"barrier", 0, ClassOther, readsWrites | Convergent},
	OpSubGroupBarrier: {"subgroupbarrier", 0, ClassOther, readsWrites | Convergent},
	OpSubGroupShuffle: {"subgroupshuffle", 2, ClassOther, Convergent},
	OpQuery:           {"query", 0, ClassOther, 0},
	OpPrintf:          {"printf", Variadic, ClassOther, readsWrites},
	OpCall:            {"call", Variadic, ClassOther, readsWrites | Convergent},

	OpContext:     {"context", 0, ClassOther, 0},
	OpPermute:     {"permute", 2, ClassOther, 0},
	OpInParts:     {"inparts", 2, ClassOther, 0},
	OpMaskBits:    {"maskbits", 1, ClassOther, 0},
	OpMaskedLoad:  {"maskedload", 2, ClassOther, Reads},
	OpMaskedStore: {"maskedstore", 3, ClassOther, Writes},
	OpGather:      {"gather", 3, ClassOther, Reads},
	OpScatter:     {"scatter", 4, ClassOther, Writes},

	OpJump:        {"jump", 0, ClassOther, Terminator},
	OpBranch:      {"branch", 1, ClassOther, Terminator},
	OpReturn:      {"return", Variadic, ClassOther, Terminator},
	OpUnreachable: {"unreachable", 0, ClassOther, Terminator},
}

// Info returns the op's row of the table.
func (op Op) Info() *OpInfo { return &ops[op] }

func (op Op) String() string { return ops[op].Name }

// Has reports whether the op has any of the traits.
func (op Op) Has(t Traits) bool { return ops[op].Traits&t != 0 }

// Pure reports whether the op's value depends on its operands alone, so that it may be moved,
// shared, or run where the program would not have run it.
func (op Op) Pure() bool {
	return op != OpPhi && !op.Has(Reads|Writes|Convergent|Terminator)
}

// Flags qualify an instruction.
type Flags uint8

// The flags.
const (
	// NoSignedWrap on Add, Sub, Mul or Shl: the program does not use a result that overflowed.
	NoSignedWrap Flags = 1 << iota
	// Volatile on a memory access: it is never removed, merged, or moved past another.
	Volatile
	// Contracted on FMA: the source had a product and a sum, or mad.
	Contracted
	// FiniteMath, NoSignedZeros and UnsafeMath carry the -cl-* options to float instructions.
	FiniteMath
	NoSignedZeros
	UnsafeMath
	// Settled beside those three: the optimiser may no longer act on them, though a target may.
	Settled
)
