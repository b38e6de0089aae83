package x86

// The instructions that are generated, and how each is encoded: see Intel's manual, volume 2.

type opcode uint8

const (
	opNone opcode = iota

	opMov
	opMovImm
	opMovzxB
	opMovzxW
	opMovsxB
	opMovsxW
	opMovsxd
	opStore
	opStoreB
	opLea
	opAdd
	opOr
	opAnd
	opSub
	opXor
	opImul
	opAddImm
	opOrImm
	opAndImm
	opXorImm
	opImulImm
	opShlImm
	opShrImm
	opSarImm
	opRorx
	opShlx
	opShrx
	opSarx
	opAndn
	opBlsr
	opNeg
	opLzcnt
	opTzcnt
	opPopcnt
	opCmp
	opCmpImm
	opTest
	opCmov
	opSetByte
	opMulWide
	opImulWide
	opDivWide
	opIdivWide
	opCdq
	opXchg
	opXadd
	opCmpxchg
	opMfence
	opUd2
	opRet

	opVmovups
	opVstoreups
	opVmovScalar
	opVstoreScalar
	opVmovd
	opVmovq
	opVmovdOut
	opVmovqOut
	opVstored
	opVstoreq
	opVadd
	opVsub
	opVmul
	opVdiv
	opVmin
	opVmax
	opVsqrt
	opVsqrtScalar
	opVcmp
	opVucomiss
	opVucomisd
	opVroundps
	opVroundpd
	opVandps
	opVxorps
	opVcvtdq2ps
	opVcvttps2dq
	opVcvtdq2pd
	opVcvttpd2dq
	opVcvtps2pd
	opVcvtpd2ps
	opVcvtph2ps
	opVcvtps2ph
	opVcvtsi2ss
	opVcvtsi2sd
	opVcvttss2si
	opVcvttsd2si
	opVpaddd
	opVpaddq
	opVpsubd
	opVpsubq
	opVpmulld
	opVpmuludq
	opVpmuldq
	opVpand
	opVpandn
	opVpor
	opVpxor
	opVpminsd
	opVpmaxsd
	opVpminud
	opVpmaxud
	opVpabsd
	opVpcmpeqd
	opVpcmpeqq
	opVpcmpgtd
	opVpcmpgtq
	opVpslld
	opVpsllq
	opVpsrld
	opVpsrlq
	opVpsrad
	opVpsllvd
	opVpsllvq
	opVpsrlvd
	opVpsrlvq
	opVpsravd
	opVpmovzxbd
	opVpmovzxwd
	opVpmovzxdq
	opVpmovsxdq
	opVpbroadcastd
	opVpbroadcastq
	opVextracti128
	opVinserti128
	opVperm2i128
	opVpermd
	opVpermq
	opVpshufb
	opVpshufd
	opVshufps
	opVpunpckldq
	opVpunpckhdq
	opVpunpcklqdq
	opVpunpckhqdq
	opVpblendd
	opVblendvps
	opVpextrd
	opVpextrq
	opVpinsrd
	opVpinsrq
	opVmovmskps
	opVmovmskpd
	opVmaskLoadD
	opVmaskLoadQ
	opVmaskStoreD
	opVmaskStoreQ
	opVgatherDD
	opVgatherDQ
	opVgatherQD
	opVgatherQQ

	// Selection picks one of the first four, and allocation adds fma213 or fma231 as it suits.
	opVfmadd
	opVfmsub
	opVfnmadd
	opVfnmsub
)

const (
	fma213 opcode = 4
	fma231 opcode = 8
)

// These stand for several instructions, or for none, and are spelled out after allocation.
const (
	opSet      = opVfmadd + 12 + iota // dst = cond ? 1 : 0
	opDivide                          // imm: signedOperands, wantRemainder
	opMulHigh                         // imm: signedOperands
	opCAS                             // A: expected, C: new
	opLaneLoop                        // A: mask bits; see selector.laneLoop
	opCall                            // imm: the callee's index
	opJump                            // imm: label
	opJcc
	opLabel
	numOpcodes
)

// form says where the operands of an inst go. B is a register or memory.
type form uint8

const (
	formSpecial  form = iota
	formNone          // no operands
	formRM            // dst ← B
	formRVM           // dst ← A, B
	formRVMR          // dst ← A, B, C
	formVM            // dst ← B, with dst in VEX.vvvv and an extension in ModRM.reg
	formMR            // dst ← A, with dst in ModRM.rm
	formTied          // dst = A op B, overwriting A
	formTiedOne       // dst = op A, overwriting A
	formCompare       // flags ← A, B
	formOne           // B alone
	formStore         // memory ← A
	formStoreVia      // memory ← C, under the mask A
	formFMA           // dst = A×B + C, overwriting one of them
	formGather        // dst ← memory, under the mask B
)

type traits uint32

const (
	vex       traits = 1 << iota
	w1               // VEX.W is always 1
	sized            // W, and the 66 prefix, follow the size of a general register
	byElement        // the prefix, and the name's suffix, say ps, pd, ss or sd
	imm8
	imm32    // with a short form at code+2
	withCond // the condition is added to the code
	commutes
	regOnly // B cannot be memory
	halfReg // the ModRM.reg operand is half the size
	locked
	plainLoad // given memory, it gives the bytes as they are, so that its user can take it over
	writes    // to memory, or orders it
	setsFlags // for the instruction after it
	readsFlags
	countInV // the operands are written dst, B, A
)

// Prefixes and opcode maps, numbered as in VEX.
const (
	p66, pF3, pF2     = 1, 2, 3
	m0F, m0F38, m0F3A = 1, 2, 3
)

// Sizes of the B operand that follow the instruction's size.
const (
	whole   = 0
	half    = -2
	quarter = -4
)

type encoding struct {
	name   string
	form   form
	prefix uint8
	space  uint8
	code   uint8
	ext    uint8 // ModRM.reg, where no operand goes there
	rmSize int8
	traits traits
}

func (op opcode) has(t traits) bool { return encodings[op].traits&t != 0 }

// rmBytes is the size of the B operand at an instruction size.
func (op opcode) rmBytes(size uint8) uint8 {
	switch n := encodings[op].rmSize; {
	case n > 0:
		return uint8(n)
	case n < 0:
		return size / uint8(-n)
	}
	return size
}

var encodings = [numOpcodes]encoding{
	opMov:      {"mov", formRM, 0, 0, 0x8b, 0, whole, sized | plainLoad},
	opMovImm:   {"mov", formSpecial, 0, 0, 0xb8, 0, whole, sized},
	opMovzxB:   {"movzx", formRM, 0, m0F, 0xb6, 0, 1, sized},
	opMovzxW:   {"movzx", formRM, 0, m0F, 0xb7, 0, 2, sized},
	opMovsxB:   {"movsx", formRM, 0, m0F, 0xbe, 0, 1, sized},
	opMovsxW:   {"movsx", formRM, 0, m0F, 0xbf, 0, 2, sized},
	opMovsxd:   {"movsxd", formRM, 0, 0, 0x63, 0, 4, sized},
	opStore:    {"mov", formStore, 0, 0, 0x89, 0, whole, sized | writes},
	opStoreB:   {"mov", formStore, 0, 0, 0x88, 0, whole, sized | writes},
	opLea:      {"lea", formRM, 0, 0, 0x8d, 0, whole, sized},
	opAdd:      {"add", formTied, 0, 0, 0x03, 0, whole, sized | commutes},
	opOr:       {"or", formTied, 0, 0, 0x0b, 0, whole, sized | commutes},
	opAnd:      {"and", formTied, 0, 0, 0x23, 0, whole, sized | commutes},
	opSub:      {"sub", formTied, 0, 0, 0x2b, 0, whole, sized},
	opXor:      {"xor", formTied, 0, 0, 0x33, 0, whole, sized | commutes},
	opImul:     {"imul", formTied, 0, m0F, 0xaf, 0, whole, sized | commutes},
	opAddImm:   {"add", formTiedOne, 0, 0, 0x81, 0, whole, sized | imm32},
	opOrImm:    {"or", formTiedOne, 0, 0, 0x81, 1, whole, sized | imm32},
	opAndImm:   {"and", formTiedOne, 0, 0, 0x81, 4, whole, sized | imm32},
	opXorImm:   {"xor", formTiedOne, 0, 0, 0x81, 6, whole, sized | imm32},
	opImulImm:  {"imul", formRM, 0, 0, 0x69, 0, whole, sized | imm32},
	opShlImm:   {"shl", formTiedOne, 0, 0, 0xc1, 4, whole, sized | imm8},
	opShrImm:   {"shr", formTiedOne, 0, 0, 0xc1, 5, whole, sized | imm8},
	opSarImm:   {"sar", formTiedOne, 0, 0, 0xc1, 7, whole, sized | imm8},
	opRorx:     {"rorx", formRM, pF2, m0F3A, 0xf0, 0, whole, vex | sized | imm8},
	opShlx:     {"shlx", formRVM, p66, m0F38, 0xf7, 0, whole, vex | sized | countInV},
	opShrx:     {"shrx", formRVM, pF2, m0F38, 0xf7, 0, whole, vex | sized | countInV},
	opSarx:     {"sarx", formRVM, pF3, m0F38, 0xf7, 0, whole, vex | sized | countInV},
	opAndn:     {"andn", formRVM, 0, m0F38, 0xf2, 0, whole, vex | sized},
	opBlsr:     {"blsr", formVM, 0, m0F38, 0xf3, 1, whole, vex | sized},
	opNeg:      {"neg", formTiedOne, 0, 0, 0xf7, 3, whole, sized},
	opLzcnt:    {"lzcnt", formRM, pF3, m0F, 0xbd, 0, whole, sized},
	opTzcnt:    {"tzcnt", formRM, pF3, m0F, 0xbc, 0, whole, sized},
	opPopcnt:   {"popcnt", formRM, pF3, m0F, 0xb8, 0, whole, sized},
	opCmp:      {"cmp", formCompare, 0, 0, 0x3b, 0, whole, sized | setsFlags},
	opCmpImm:   {"cmp", formOne, 0, 0, 0x81, 7, whole, sized | imm32 | setsFlags},
	opTest:     {"test", formCompare, 0, 0, 0x85, 0, whole, sized | setsFlags | regOnly},
	opCmov:     {"cmov", formTied, 0, m0F, 0x40, 0, whole, sized | withCond | readsFlags},
	opSetByte:  {"set", formOne, 0, m0F, 0x90, 0, 1, withCond},
	opMulWide:  {"mul", formOne, 0, 0, 0xf7, 4, whole, sized},
	opImulWide: {"imul", formOne, 0, 0, 0xf7, 5, whole, sized},
	opDivWide:  {"div", formOne, 0, 0, 0xf7, 6, whole, sized},
	opIdivWide: {"idiv", formOne, 0, 0, 0xf7, 7, whole, sized},
	opCdq:      {"cdq", formNone, 0, 0, 0x99, 0, whole, sized},
	opXchg:     {"xchg", formTied, 0, 0, 0x87, 0, whole, sized | writes},
	opXadd:     {"xadd", formTied, 0, m0F, 0xc1, 0, whole, sized | writes | locked},
	opCmpxchg:  {"cmpxchg", formStore, 0, m0F, 0xb1, 0, whole, sized | writes | locked},
	opMfence:   {"mfence", formSpecial, 0, m0F, 0xae, 6, whole, writes},
	opUd2:      {"ud2", formNone, 0, m0F, 0x0b, 0, whole, writes},
	opRet:      {"ret", formNone, 0, 0, 0xc3, 0, whole, writes},

	opVmovups:      {"vmovups", formRM, 0, m0F, 0x10, 0, whole, vex | plainLoad},
	opVstoreups:    {"vmovups", formStore, 0, m0F, 0x11, 0, whole, vex | writes},
	opVmovScalar:   {"vmov", formRM, 0, m0F, 0x10, 0, whole, vex | byElement | plainLoad},
	opVstoreScalar: {"vmov", formStore, 0, m0F, 0x11, 0, whole, vex | byElement | writes},
	opVmovd:        {"vmovd", formRM, p66, m0F, 0x6e, 0, 4, vex | plainLoad},
	opVmovq:        {"vmovq", formRM, p66, m0F, 0x6e, 0, 8, vex | w1 | plainLoad},
	opVmovdOut:     {"vmovd", formMR, p66, m0F, 0x7e, 0, 4, vex},
	opVmovqOut:     {"vmovq", formMR, p66, m0F, 0x7e, 0, 8, vex | w1},
	opVstored:      {"vmovd", formStore, p66, m0F, 0x7e, 0, 4, vex | writes},
	opVstoreq:      {"vmovq", formStore, p66, m0F, 0xd6, 0, 8, vex | writes},
	opVadd:         {"vadd", formRVM, 0, m0F, 0x58, 0, whole, vex | byElement | commutes},
	opVsub:         {"vsub", formRVM, 0, m0F, 0x5c, 0, whole, vex | byElement},
	opVmul:         {"vmul", formRVM, 0, m0F, 0x59, 0, whole, vex | byElement | commutes},
	opVdiv:         {"vdiv", formRVM, 0, m0F, 0x5e, 0, whole, vex | byElement},
	opVmin:         {"vmin", formRVM, 0, m0F, 0x5d, 0, whole, vex | byElement},
	opVmax:         {"vmax", formRVM, 0, m0F, 0x5f, 0, whole, vex | byElement},
	opVsqrt:        {"vsqrt", formRM, 0, m0F, 0x51, 0, whole, vex | byElement},
	opVsqrtScalar:  {"vsqrt", formRVM, 0, m0F, 0x51, 0, whole, vex | byElement},
	opVcmp:         {"vcmp", formRVM, 0, m0F, 0xc2, 0, whole, vex | byElement | imm8},
	opVucomiss:     {"vucomiss", formCompare, 0, m0F, 0x2e, 0, 4, vex | setsFlags},
	opVucomisd:     {"vucomisd", formCompare, p66, m0F, 0x2e, 0, 8, vex | setsFlags},
	opVroundps:     {"vroundps", formRM, p66, m0F3A, 0x08, 0, whole, vex | imm8},
	opVroundpd:     {"vroundpd", formRM, p66, m0F3A, 0x09, 0, whole, vex | imm8},
	opVandps:       {"vandps", formRVM, 0, m0F, 0x54, 0, whole, vex | commutes},
	opVxorps:       {"vxorps", formRVM, 0, m0F, 0x57, 0, whole, vex | commutes},
	opVcvtdq2ps:    {"vcvtdq2ps", formRM, 0, m0F, 0x5b, 0, whole, vex},
	opVcvttps2dq:   {"vcvttps2dq", formRM, pF3, m0F, 0x5b, 0, whole, vex},
	opVcvtdq2pd:    {"vcvtdq2pd", formRM, pF3, m0F, 0xe6, 0, half, vex},
	opVcvttpd2dq:   {"vcvttpd2dq", formRM, p66, m0F, 0xe6, 0, whole, vex | halfReg},
	opVcvtps2pd:    {"vcvtps2pd", formRM, 0, m0F, 0x5a, 0, half, vex},
	opVcvtpd2ps:    {"vcvtpd2ps", formRM, p66, m0F, 0x5a, 0, whole, vex | halfReg},
	opVcvtph2ps:    {"vcvtph2ps", formRM, p66, m0F38, 0x13, 0, half, vex},
	opVcvtps2ph:    {"vcvtps2ph", formMR, p66, m0F3A, 0x1d, 0, half, vex | imm8},
	opVcvtsi2ss:    {"vcvtsi2ss", formRVM, pF3, m0F, 0x2a, 0, whole, vex | sized},
	opVcvtsi2sd:    {"vcvtsi2sd", formRVM, pF2, m0F, 0x2a, 0, whole, vex | sized},
	opVcvttss2si:   {"vcvttss2si", formRM, pF3, m0F, 0x2c, 0, 4, vex | sized},
	opVcvttsd2si:   {"vcvttsd2si", formRM, pF2, m0F, 0x2c, 0, 8, vex | sized},
	opVpaddd:       {"vpaddd", formRVM, p66, m0F, 0xfe, 0, whole, vex | commutes},
	opVpaddq:       {"vpaddq", formRVM, p66, m0F, 0xd4, 0, whole, vex | commutes},
	opVpsubd:       {"vpsubd", formRVM, p66, m0F, 0xfa, 0, whole, vex},
	opVpsubq:       {"vpsubq", formRVM, p66, m0F, 0xfb, 0, whole, vex},
	opVpmulld:      {"vpmulld", formRVM, p66, m0F38, 0x40, 0, whole, vex | commutes},
	opVpmuludq:     {"vpmuludq", formRVM, p66, m0F, 0xf4, 0, whole, vex | commutes},
	opVpmuldq:      {"vpmuldq", formRVM, p66, m0F38, 0x28, 0, whole, vex | commutes},
	opVpand:        {"vpand", formRVM, p66, m0F, 0xdb, 0, whole, vex | commutes},
	opVpandn:       {"vpandn", formRVM, p66, m0F, 0xdf, 0, whole, vex},
	opVpor:         {"vpor", formRVM, p66, m0F, 0xeb, 0, whole, vex | commutes},
	opVpxor:        {"vpxor", formRVM, p66, m0F, 0xef, 0, whole, vex | commutes},
	opVpminsd:      {"vpminsd", formRVM, p66, m0F38, 0x39, 0, whole, vex | commutes},
	opVpmaxsd:      {"vpmaxsd", formRVM, p66, m0F38, 0x3d, 0, whole, vex | commutes},
	opVpminud:      {"vpminud", formRVM, p66, m0F38, 0x3b, 0, whole, vex | commutes},
	opVpmaxud:      {"vpmaxud", formRVM, p66, m0F38, 0x3f, 0, whole, vex | commutes},
	opVpabsd:       {"vpabsd", formRM, p66, m0F38, 0x1e, 0, whole, vex},
	opVpcmpeqd:     {"vpcmpeqd", formRVM, p66, m0F, 0x76, 0, whole, vex | commutes},
	opVpcmpeqq:     {"vpcmpeqq", formRVM, p66, m0F38, 0x29, 0, whole, vex | commutes},
	opVpcmpgtd:     {"vpcmpgtd", formRVM, p66, m0F, 0x66, 0, whole, vex},
	opVpcmpgtq:     {"vpcmpgtq", formRVM, p66, m0F38, 0x37, 0, whole, vex},
	opVpslld:       {"vpslld", formVM, p66, m0F, 0x72, 6, whole, vex | imm8 | regOnly},
	opVpsllq:       {"vpsllq", formVM, p66, m0F, 0x73, 6, whole, vex | imm8 | regOnly},
	opVpsrld:       {"vpsrld", formVM, p66, m0F, 0x72, 2, whole, vex | imm8 | regOnly},
	opVpsrlq:       {"vpsrlq", formVM, p66, m0F, 0x73, 2, whole, vex | imm8 | regOnly},
	opVpsrad:       {"vpsrad", formVM, p66, m0F, 0x72, 4, whole, vex | imm8 | regOnly},
	opVpsllvd:      {"vpsllvd", formRVM, p66, m0F38, 0x47, 0, whole, vex},
	opVpsllvq:      {"vpsllvq", formRVM, p66, m0F38, 0x47, 0, whole, vex | w1},
	opVpsrlvd:      {"vpsrlvd", formRVM, p66, m0F38, 0x45, 0, whole, vex},
	opVpsrlvq:      {"vpsrlvq", formRVM, p66, m0F38, 0x45, 0, whole, vex | w1},
	opVpsravd:      {"vpsravd", formRVM, p66, m0F38, 0x46, 0, whole, vex},
	opVpmovzxbd:    {"vpmovzxbd", formRM, p66, m0F38, 0x31, 0, quarter, vex},
	opVpmovzxwd:    {"vpmovzxwd", formRM, p66, m0F38, 0x33, 0, half, vex},
	opVpmovzxdq:    {"vpmovzxdq", formRM, p66, m0F38, 0x35, 0, half, vex},
	opVpmovsxdq:    {"vpmovsxdq", formRM, p66, m0F38, 0x25, 0, half, vex},
	opVpbroadcastd: {"vpbroadcastd", formRM, p66, m0F38, 0x58, 0, 4, vex},
	opVpbroadcastq: {"vpbroadcastq", formRM, p66, m0F38, 0x59, 0, 8, vex},
	opVextracti128: {"vextracti128", formMR, p66, m0F3A, 0x39, 0, half, vex | imm8},
	opVinserti128:  {"vinserti128", formRVM, p66, m0F3A, 0x38, 0, half, vex | imm8},
	opVperm2i128:   {"vperm2i128", formRVM, p66, m0F3A, 0x46, 0, whole, vex | imm8},
	opVpermd:       {"vpermd", formRVM, p66, m0F38, 0x36, 0, whole, vex},
	opVpermq:       {"vpermq", formRM, p66, m0F3A, 0x00, 0, whole, vex | w1 | imm8},
	opVpshufb:      {"vpshufb", formRVM, p66, m0F38, 0x00, 0, whole, vex},
	opVpshufd:      {"vpshufd", formRM, p66, m0F, 0x70, 0, whole, vex | imm8},
	opVshufps:      {"vshufps", formRVM, 0, m0F, 0xc6, 0, whole, vex | imm8},
	opVpunpckldq:   {"vpunpckldq", formRVM, p66, m0F, 0x62, 0, whole, vex},
	opVpunpckhdq:   {"vpunpckhdq", formRVM, p66, m0F, 0x6a, 0, whole, vex},
	opVpunpcklqdq:  {"vpunpcklqdq", formRVM, p66, m0F, 0x6c, 0, whole, vex},
	opVpunpckhqdq:  {"vpunpckhqdq", formRVM, p66, m0F, 0x6d, 0, whole, vex},
	opVpblendd:     {"vpblendd", formRVM, p66, m0F3A, 0x02, 0, whole, vex | imm8},
	opVblendvps:    {"vblendvps", formRVMR, p66, m0F3A, 0x4a, 0, whole, vex},
	opVpextrd:      {"vpextrd", formMR, p66, m0F3A, 0x16, 0, 4, vex | imm8},
	opVpextrq:      {"vpextrq", formMR, p66, m0F3A, 0x16, 0, 8, vex | w1 | imm8},
	opVpinsrd:      {"vpinsrd", formRVM, p66, m0F3A, 0x22, 0, 4, vex | imm8},
	opVpinsrq:      {"vpinsrq", formRVM, p66, m0F3A, 0x22, 0, 8, vex | w1 | imm8},
	opVmovmskps:    {"vmovmskps", formRM, 0, m0F, 0x50, 0, whole, vex | regOnly},
	opVmovmskpd:    {"vmovmskpd", formRM, p66, m0F, 0x50, 0, whole, vex | regOnly},
	opVmaskLoadD:   {"vpmaskmovd", formRVM, p66, m0F38, 0x8c, 0, whole, vex},
	opVmaskLoadQ:   {"vpmaskmovq", formRVM, p66, m0F38, 0x8c, 0, whole, vex | w1},
	opVmaskStoreD:  {"vpmaskmovd", formStoreVia, p66, m0F38, 0x8e, 0, whole, vex | writes},
	opVmaskStoreQ:  {"vpmaskmovq", formStoreVia, p66, m0F38, 0x8e, 0, whole, vex | w1 | writes},
	opVgatherDD:    {"vpgatherdd", formGather, p66, m0F38, 0x90, 0, whole, vex},
	opVgatherDQ:    {"vpgatherdq", formGather, p66, m0F38, 0x90, 0, half, vex | w1},
	opVgatherQD:    {"vpgatherqd", formGather, p66, m0F38, 0x91, 0, whole, vex | halfReg},
	opVgatherQQ:    {"vpgatherqq", formGather, p66, m0F38, 0x91, 0, whole, vex | w1},

	opVfmadd:           {"vfmadd132", formFMA, p66, m0F38, 0x98, 0, whole, vex | commutes},
	opVfmsub:           {"vfmsub132", formFMA, p66, m0F38, 0x9a, 0, whole, vex | commutes},
	opVfnmadd:          {"vfnmadd132", formFMA, p66, m0F38, 0x9c, 0, whole, vex | commutes},
	opVfnmsub:          {"vfnmsub132", formFMA, p66, m0F38, 0x9e, 0, whole, vex | commutes},
	opVfmadd + fma213:  {"vfmadd213", formFMA, p66, m0F38, 0xa8, 0, whole, vex},
	opVfmsub + fma213:  {"vfmsub213", formFMA, p66, m0F38, 0xaa, 0, whole, vex},
	opVfnmadd + fma213: {"vfnmadd213", formFMA, p66, m0F38, 0xac, 0, whole, vex},
	opVfnmsub + fma213: {"vfnmsub213", formFMA, p66, m0F38, 0xae, 0, whole, vex},
	opVfmadd + fma231:  {"vfmadd231", formFMA, p66, m0F38, 0xb8, 0, whole, vex},
	opVfmsub + fma231:  {"vfmsub231", formFMA, p66, m0F38, 0xba, 0, whole, vex},
	opVfnmadd + fma231: {"vfnmadd231", formFMA, p66, m0F38, 0xbc, 0, whole, vex},
	opVfnmsub + fma231: {"vfnmsub231", formFMA, p66, m0F38, 0xbe, 0, whole, vex},

	opSet:      {name: "set", traits: readsFlags},
	opDivide:   {name: "divide"},
	opMulHigh:  {name: "mulhigh"},
	opCAS:      {name: "cas", traits: writes},
	opLaneLoop: {name: "laneloop", traits: writes},
	opCall:     {name: "call", traits: writes},
	opJump:     {name: "jmp"},
	opJcc:      {name: "j", traits: withCond},
}

// cond is a condition code. Flipping the lowest bit negates it.
type cond uint8

const (
	condB  cond = 2
	condAE cond = 3
	condE  cond = 4
	condNE cond = 5
	condBE cond = 6
	condA  cond = 7
	condP  cond = 10
	condL  cond = 12
	condGE cond = 13
	condLE cond = 14
	condG  cond = 15
)

func (c cond) not() cond { return c ^ 1 }

func (c cond) String() string {
	return [...]string{"o", "no", "b", "ae", "e", "ne", "be", "a", "s", "ns", "p", "np", "l", "ge", "le", "g"}[c]
}
