package x86

// How each instruction is encoded: see Intel's manual, volume 2.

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
	formTernary       // dst ← A, C, B, overwriting A
	formGather        // dst ← memory, under the mask B or a mask register
	formScatter       // memory ← A, under a mask register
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

	evex    // it has no VEX form
	vexOnly // it has no EVEX form, and so is not for AVX-512 code
	evexW1  // EVEX.W is 1, though VEX.W is not
	dOrQ    // EVEX.W, and a suffix to the EVEX form's name, give the size of a lane
	perLane // operands and result have lanes of the size that EVEX.W gives, so it can mask and broadcast
	toMask  // the result is a mask register
	longVEX // VEX.L is 1, though it takes no vector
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

// Abbreviations for the table.
const (
	lanes32  = vex | perLane
	lanes64  = vex | perLane | evexW1
	anyLanes = vex | perLane | dOrQ
	floats   = vex | perLane | byElement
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

// laneBytes is the size of a lane as EVEX.W gives it.
func (op opcode) laneBytes(double bool) uint8 {
	if op.has(w1|evexW1) || double && (op.has(byElement|dOrQ) || encodings[op].form == formFMA) {
		return 8
	}
	return 4
}

var encodings = [numOpcodes]encoding{
	opMov:      {"mov", formRM, 0, 0, 0x8b, 0, whole, sized | plainLoad},
	opMovImm:   {"mov", formSpecial, 0, 0, 0xb8, 0, whole, sized},
	opMovzxB:   {"movzx", formRM, 0, m0F, 0xb6, 0, 1, sized | plainLoad},
	opMovzxW:   {"movzx", formRM, 0, m0F, 0xb7, 0, 2, sized | plainLoad},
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
	opPrefetch: {"prefetcht0", formOne, 0, m0F, 0x18, 1, 1, 0},
	opMfence:   {"mfence", formSpecial, 0, m0F, 0xae, 6, whole, writes},
	opUd2:      {"ud2", formNone, 0, m0F, 0x0b, 0, whole, writes},
	opRet:      {"ret", formNone, 0, 0, 0xc3, 0, whole, writes},

	opVmovups:       {"vmovups", formRM, 0, m0F, 0x10, 0, whole, vex | plainLoad},
	opVstoreups:     {"vmovups", formStore, 0, m0F, 0x11, 0, whole, vex | writes},
	opVmovScalar:    {"vmov", formRM, 0, m0F, 0x10, 0, whole, vex | byElement | plainLoad},
	opVstoreScalar:  {"vmov", formStore, 0, m0F, 0x11, 0, whole, vex | byElement | writes},
	opVmovd:         {"vmovd", formRM, p66, m0F, 0x6e, 0, 4, vex | plainLoad},
	opVmovq:         {"vmovq", formRM, p66, m0F, 0x6e, 0, 8, vex | w1 | plainLoad},
	opVmovdOut:      {"vmovd", formMR, p66, m0F, 0x7e, 0, 4, vex},
	opVmovqOut:      {"vmovq", formMR, p66, m0F, 0x7e, 0, 8, vex | w1},
	opVstored:       {"vmovd", formStore, p66, m0F, 0x7e, 0, 4, vex | writes},
	opVstoreq:       {"vmovq", formStore, p66, m0F, 0xd6, 0, 8, vex | evexW1 | writes},
	opVadd:          {"vadd", formRVM, 0, m0F, 0x58, 0, whole, floats | commutes},
	opVsub:          {"vsub", formRVM, 0, m0F, 0x5c, 0, whole, floats},
	opVmul:          {"vmul", formRVM, 0, m0F, 0x59, 0, whole, floats | commutes},
	opVdiv:          {"vdiv", formRVM, 0, m0F, 0x5e, 0, whole, floats},
	opVmin:          {"vmin", formRVM, 0, m0F, 0x5d, 0, whole, floats},
	opVmax:          {"vmax", formRVM, 0, m0F, 0x5f, 0, whole, floats},
	opVsqrt:         {"vsqrt", formRM, 0, m0F, 0x51, 0, whole, floats},
	opVsqrtScalar:   {"vsqrt", formRVM, 0, m0F, 0x51, 0, whole, vex | byElement},
	opVrsqrt:        {"vrsqrtps", formRM, 0, m0F, 0x52, 0, whole, vex | vexOnly},
	opVcmp:          {"vcmp", formRVM, 0, m0F, 0xc2, 0, whole, vex | vexOnly | byElement | imm8},
	opVucomiss:      {"vucomiss", formCompare, 0, m0F, 0x2e, 0, 4, vex | setsFlags},
	opVucomisd:      {"vucomisd", formCompare, p66, m0F, 0x2e, 0, 8, vex | evexW1 | setsFlags},
	opVroundps:      {"vroundps", formRM, p66, m0F3A, 0x08, 0, whole, lanes32 | imm8},
	opVroundpd:      {"vroundpd", formRM, p66, m0F3A, 0x09, 0, whole, lanes64 | imm8},
	opVand:          {"vand", formRVM, 0, m0F, 0x54, 0, whole, floats | commutes},
	opVxor:          {"vxor", formRVM, 0, m0F, 0x57, 0, whole, floats | commutes},
	opVcvtdq2ps:     {"vcvtdq2ps", formRM, 0, m0F, 0x5b, 0, whole, lanes32},
	opVcvttps2dq:    {"vcvttps2dq", formRM, pF3, m0F, 0x5b, 0, whole, lanes32},
	opVcvtdq2pd:     {"vcvtdq2pd", formRM, pF3, m0F, 0xe6, 0, half, vex},
	opVcvttpd2dq:    {"vcvttpd2dq", formRM, p66, m0F, 0xe6, 0, whole, vex | evexW1 | halfReg},
	opVcvtps2pd:     {"vcvtps2pd", formRM, 0, m0F, 0x5a, 0, half, vex},
	opVcvtpd2ps:     {"vcvtpd2ps", formRM, p66, m0F, 0x5a, 0, whole, vex | evexW1 | halfReg},
	opVcvtph2ps:     {"vcvtph2ps", formRM, p66, m0F38, 0x13, 0, half, vex},
	opVcvtps2ph:     {"vcvtps2ph", formMR, p66, m0F3A, 0x1d, 0, half, vex | imm8},
	opVcvtsi2ss:     {"vcvtsi2ss", formRVM, pF3, m0F, 0x2a, 0, whole, vex | sized},
	opVcvtsi2sd:     {"vcvtsi2sd", formRVM, pF2, m0F, 0x2a, 0, whole, vex | sized},
	opVcvttss2si:    {"vcvttss2si", formRM, pF3, m0F, 0x2c, 0, 4, vex | sized},
	opVcvttsd2si:    {"vcvttsd2si", formRM, pF2, m0F, 0x2c, 0, 8, vex | sized},
	opVpaddb:        {"vpaddb", formRVM, p66, m0F, 0xfc, 0, whole, vex | commutes},
	opVpaddw:        {"vpaddw", formRVM, p66, m0F, 0xfd, 0, whole, vex | commutes},
	opVpsubb:        {"vpsubb", formRVM, p66, m0F, 0xf8, 0, whole, vex},
	opVpsubw:        {"vpsubw", formRVM, p66, m0F, 0xf9, 0, whole, vex},
	opVpaddd:        {"vpaddd", formRVM, p66, m0F, 0xfe, 0, whole, lanes32 | commutes},
	opVpaddq:        {"vpaddq", formRVM, p66, m0F, 0xd4, 0, whole, lanes64 | commutes},
	opVpsubd:        {"vpsubd", formRVM, p66, m0F, 0xfa, 0, whole, lanes32},
	opVpsubq:        {"vpsubq", formRVM, p66, m0F, 0xfb, 0, whole, lanes64},
	opVpmulld:       {"vpmulld", formRVM, p66, m0F38, 0x40, 0, whole, lanes32 | commutes},
	opVpmaddwd:      {"vpmaddwd", formRVM, p66, m0F, 0xf5, 0, whole, vex | commutes},
	opVpmuludq:      {"vpmuludq", formRVM, p66, m0F, 0xf4, 0, whole, lanes64 | commutes},
	opVpmuldq:       {"vpmuldq", formRVM, p66, m0F38, 0x28, 0, whole, lanes64 | commutes},
	opVpand:         {"vpand", formRVM, p66, m0F, 0xdb, 0, whole, anyLanes | commutes},
	opVpandn:        {"vpandn", formRVM, p66, m0F, 0xdf, 0, whole, anyLanes},
	opVpor:          {"vpor", formRVM, p66, m0F, 0xeb, 0, whole, anyLanes | commutes},
	opVpxor:         {"vpxor", formRVM, p66, m0F, 0xef, 0, whole, anyLanes | commutes},
	opVpminsd:       {"vpminsd", formRVM, p66, m0F38, 0x39, 0, whole, lanes32 | commutes},
	opVpmaxsd:       {"vpmaxsd", formRVM, p66, m0F38, 0x3d, 0, whole, lanes32 | commutes},
	opVpminud:       {"vpminud", formRVM, p66, m0F38, 0x3b, 0, whole, lanes32 | commutes},
	opVpmaxud:       {"vpmaxud", formRVM, p66, m0F38, 0x3f, 0, whole, lanes32 | commutes},
	opVpabsd:        {"vpabsd", formRM, p66, m0F38, 0x1e, 0, whole, lanes32},
	opVpminsb:       {"vpminsb", formRVM, p66, m0F38, 0x38, 0, whole, vex | commutes},
	opVpmaxsb:       {"vpmaxsb", formRVM, p66, m0F38, 0x3c, 0, whole, vex | commutes},
	opVpminub:       {"vpminub", formRVM, p66, m0F, 0xda, 0, whole, vex | commutes},
	opVpmaxub:       {"vpmaxub", formRVM, p66, m0F, 0xde, 0, whole, vex | commutes},
	opVpminsw:       {"vpminsw", formRVM, p66, m0F, 0xea, 0, whole, vex | commutes},
	opVpmaxsw:       {"vpmaxsw", formRVM, p66, m0F, 0xee, 0, whole, vex | commutes},
	opVpminuw:       {"vpminuw", formRVM, p66, m0F38, 0x3a, 0, whole, vex | commutes},
	opVpmaxuw:       {"vpmaxuw", formRVM, p66, m0F38, 0x3e, 0, whole, vex | commutes},
	opVpmullw:       {"vpmullw", formRVM, p66, m0F, 0xd5, 0, whole, vex | commutes},
	opVpmulhw:       {"vpmulhw", formRVM, p66, m0F, 0xe5, 0, whole, vex | commutes},
	opVpmulhuw:      {"vpmulhuw", formRVM, p66, m0F, 0xe4, 0, whole, vex | commutes},
	opVpabsb:        {"vpabsb", formRM, p66, m0F38, 0x1c, 0, whole, vex},
	opVpabsw:        {"vpabsw", formRM, p66, m0F38, 0x1d, 0, whole, vex},
	opVpsrlw:        {"vpsrlw", formVM, p66, m0F, 0x71, 2, whole, vex | imm8 | regOnly},
	opVpsraw:        {"vpsraw", formVM, p66, m0F, 0x71, 4, whole, vex | imm8 | regOnly},
	opVpcmpeqd:      {"vpcmpeqd", formRVM, p66, m0F, 0x76, 0, whole, vex | vexOnly | commutes},
	opVpcmpeqq:      {"vpcmpeqq", formRVM, p66, m0F38, 0x29, 0, whole, vex | vexOnly | commutes},
	opVpcmpgtd:      {"vpcmpgtd", formRVM, p66, m0F, 0x66, 0, whole, vex | vexOnly},
	opVpcmpgtq:      {"vpcmpgtq", formRVM, p66, m0F38, 0x37, 0, whole, vex | vexOnly},
	opVpslld:        {"vpslld", formVM, p66, m0F, 0x72, 6, whole, lanes32 | imm8 | regOnly},
	opVpsllq:        {"vpsllq", formVM, p66, m0F, 0x73, 6, whole, lanes64 | imm8 | regOnly},
	opVpsrld:        {"vpsrld", formVM, p66, m0F, 0x72, 2, whole, lanes32 | imm8 | regOnly},
	opVpsrlq:        {"vpsrlq", formVM, p66, m0F, 0x73, 2, whole, lanes64 | imm8 | regOnly},
	opVpsrad:        {"vpsrad", formVM, p66, m0F, 0x72, 4, whole, lanes32 | imm8 | regOnly},
	opVpsllvd:       {"vpsllvd", formRVM, p66, m0F38, 0x47, 0, whole, lanes32},
	opVpsllvq:       {"vpsllvq", formRVM, p66, m0F38, 0x47, 0, whole, vex | perLane | w1},
	opVpsrlvd:       {"vpsrlvd", formRVM, p66, m0F38, 0x45, 0, whole, lanes32},
	opVpsrlvq:       {"vpsrlvq", formRVM, p66, m0F38, 0x45, 0, whole, vex | perLane | w1},
	opVpsravd:       {"vpsravd", formRVM, p66, m0F38, 0x46, 0, whole, lanes32},
	opVpmovzxbd:     {"vpmovzxbd", formRM, p66, m0F38, 0x31, 0, quarter, vex},
	opVpmovzxwd:     {"vpmovzxwd", formRM, p66, m0F38, 0x33, 0, half, vex},
	opVpmovsxbd:     {"vpmovsxbd", formRM, p66, m0F38, 0x21, 0, quarter, vex},
	opVpmovsxwd:     {"vpmovsxwd", formRM, p66, m0F38, 0x23, 0, half, vex},
	opVpmovzxdq:     {"vpmovzxdq", formRM, p66, m0F38, 0x35, 0, half, vex},
	opVpmovsxdq:     {"vpmovsxdq", formRM, p66, m0F38, 0x25, 0, half, vex},
	opVpbroadcastd:  {"vpbroadcastd", formRM, p66, m0F38, 0x58, 0, 4, vex},
	opVpbroadcastq:  {"vpbroadcastq", formRM, p66, m0F38, 0x59, 0, 8, vex | evexW1},
	opVextracti128:  {"vextracti128", formMR, p66, m0F3A, 0x39, 0, 16, vex | imm8},
	opVinserti128:   {"vinserti128", formRVM, p66, m0F3A, 0x38, 0, 16, vex | imm8},
	opVperm2i128:    {"vperm2i128", formRVM, p66, m0F3A, 0x46, 0, whole, vex | vexOnly | imm8},
	opVextractStore: {"vextracti128", formStore, p66, m0F3A, 0x39, 0, 16, vex | imm8 | writes},
	opVpermd:        {"vpermd", formRVM, p66, m0F38, 0x36, 0, whole, vex},
	opVpermq:        {"vpermq", formRM, p66, m0F3A, 0x00, 0, whole, vex | w1 | imm8},
	opVpshufb:       {"vpshufb", formRVM, p66, m0F38, 0x00, 0, whole, vex},
	opVpshufd:       {"vpshufd", formRM, p66, m0F, 0x70, 0, whole, vex | imm8},
	opVshufps:       {"vshufps", formRVM, 0, m0F, 0xc6, 0, whole, vex | imm8},
	opVpunpckldq:    {"vpunpckldq", formRVM, p66, m0F, 0x62, 0, whole, vex},
	opVpunpckhdq:    {"vpunpckhdq", formRVM, p66, m0F, 0x6a, 0, whole, vex},
	opVpunpcklqdq:   {"vpunpcklqdq", formRVM, p66, m0F, 0x6c, 0, whole, vex | evexW1},
	opVpunpckhqdq:   {"vpunpckhqdq", formRVM, p66, m0F, 0x6d, 0, whole, vex | evexW1},
	opVpblendd:      {"vpblendd", formRVM, p66, m0F3A, 0x02, 0, whole, vex | vexOnly | imm8},
	opVblendvps:     {"vblendvps", formRVMR, p66, m0F3A, 0x4a, 0, whole, vex | vexOnly},
	opVpextrd:       {"vpextrd", formMR, p66, m0F3A, 0x16, 0, 4, vex | imm8},
	opVpextrq:       {"vpextrq", formMR, p66, m0F3A, 0x16, 0, 8, vex | w1 | imm8},
	opVpinsrd:       {"vpinsrd", formRVM, p66, m0F3A, 0x22, 0, 4, vex | imm8},
	opVpinsrq:       {"vpinsrq", formRVM, p66, m0F3A, 0x22, 0, 8, vex | w1 | imm8},
	opVmovmskps:     {"vmovmskps", formRM, 0, m0F, 0x50, 0, whole, vex | vexOnly | regOnly},
	opVmovmskpd:     {"vmovmskpd", formRM, p66, m0F, 0x50, 0, whole, vex | vexOnly | regOnly},
	opVmaskLoadD:    {"vpmaskmovd", formRVM, p66, m0F38, 0x8c, 0, whole, vex | vexOnly},
	opVmaskLoadQ:    {"vpmaskmovq", formRVM, p66, m0F38, 0x8c, 0, whole, vex | vexOnly | w1},
	opVmaskStoreD:   {"vpmaskmovd", formStoreVia, p66, m0F38, 0x8e, 0, whole, vex | vexOnly | writes},
	opVmaskStoreQ:   {"vpmaskmovq", formStoreVia, p66, m0F38, 0x8e, 0, whole, vex | vexOnly | w1 | writes},
	opVgatherDD:     {"vpgatherdd", formGather, p66, m0F38, 0x90, 0, whole, vex | vexOnly},
	opVgatherDQ:     {"vpgatherdq", formGather, p66, m0F38, 0x90, 0, half, vex | vexOnly | w1},
	opVgatherQD:     {"vpgatherqd", formGather, p66, m0F38, 0x91, 0, whole, vex | vexOnly | halfReg},
	opVgatherQQ:     {"vpgatherqq", formGather, p66, m0F38, 0x91, 0, whole, vex | vexOnly | w1},

	opVmaskedLoad:    {"vmovu", formRM, 0, m0F, 0x10, 0, whole, evex | byElement},
	opVmaskedStore:   {"vmovu", formStore, 0, m0F, 0x11, 0, whole, evex | byElement | writes},
	opVcmpMask:       {"vcmp", formRVM, 0, m0F, 0xc2, 0, whole, evex | floats | imm8 | toMask},
	opVpcmp:          {"vpcmp", formRVM, p66, m0F3A, 0x1f, 0, whole, evex | anyLanes | imm8 | toMask},
	opVpcmpu:         {"vpcmpu", formRVM, p66, m0F3A, 0x1e, 0, whole, evex | anyLanes | imm8 | toMask},
	opVptestm:        {"vptestm", formRVM, p66, m0F38, 0x27, 0, whole, evex | anyLanes | commutes | toMask},
	opVptestnm:       {"vptestnm", formRVM, pF3, m0F38, 0x27, 0, whole, evex | anyLanes | commutes | toMask},
	opVpblendm:       {"vpblendm", formRVM, p66, m0F38, 0x64, 0, whole, evex | anyLanes},
	opVpternlog:      {"vpternlog", formTernary, p66, m0F3A, 0x25, 0, whole, evex | anyLanes | imm8},
	opVpermi2:        {"vpermi2d", formTernary, p66, m0F38, 0x76, 0, whole, evex},
	opVpermt2:        {"vpermt2d", formTernary, p66, m0F38, 0x7e, 0, whole, evex},
	opVprol:          {"vprol", formVM, p66, m0F, 0x72, 1, whole, evex | anyLanes | imm8},
	opVprolv:         {"vprolv", formRVM, p66, m0F38, 0x15, 0, whole, evex | anyLanes},
	opVpsraq:         {"vpsraq", formVM, p66, m0F, 0x72, 4, whole, evex | lanes64 | imm8},
	opVpsravq:        {"vpsravq", formRVM, p66, m0F38, 0x46, 0, whole, evex | lanes64},
	opVpmullq:        {"vpmullq", formRVM, p66, m0F38, 0x40, 0, whole, evex | lanes64 | commutes},
	opVpminsq:        {"vpminsq", formRVM, p66, m0F38, 0x39, 0, whole, evex | lanes64 | commutes},
	opVpmaxsq:        {"vpmaxsq", formRVM, p66, m0F38, 0x3d, 0, whole, evex | lanes64 | commutes},
	opVpminuq:        {"vpminuq", formRVM, p66, m0F38, 0x3b, 0, whole, evex | lanes64 | commutes},
	opVpmaxuq:        {"vpmaxuq", formRVM, p66, m0F38, 0x3f, 0, whole, evex | lanes64 | commutes},
	opVpabsq:         {"vpabsq", formRM, p66, m0F38, 0x1f, 0, whole, evex | lanes64},
	opVrcp14:         {"vrcp14ps", formRM, p66, m0F38, 0x4c, 0, whole, evex | lanes32},
	opVrsqrt14:       {"vrsqrt14ps", formRM, p66, m0F38, 0x4e, 0, whole, evex | lanes32},
	opVplzcnt:        {"vplzcnt", formRM, p66, m0F38, 0x44, 0, whole, evex | anyLanes},
	opVpopcnt:        {"vpopcnt", formRM, p66, m0F38, 0x55, 0, whole, evex | anyLanes},
	opVpbroadcastGPR: {"vpbroadcast", formRM, p66, m0F38, 0x7c, 0, whole, evex | dOrQ | regOnly},
	opVshufi32x4:     {"vshufi32x4", formRVM, p66, m0F3A, 0x43, 0, whole, evex | imm8},
	opVextracti32x8:  {"vextracti32x8", formMR, p66, m0F3A, 0x3b, 0, half, evex | imm8},
	opVinserti32x8:   {"vinserti32x8", formRVM, p66, m0F3A, 0x3a, 0, half, evex | imm8},
	opVpmovqd:        {"vpmovqd", formMR, pF3, m0F38, 0x35, 0, half, evex},
	opVpmovdw:        {"vpmovdw", formMR, pF3, m0F38, 0x33, 0, half, evex},
	opVpmovdb:        {"vpmovdb", formMR, pF3, m0F38, 0x31, 0, quarter, evex},
	opVpmovdwStore:   {"vpmovdw", formStore, pF3, m0F38, 0x33, 0, half, evex | writes},
	opVpmovdbStore:   {"vpmovdb", formStore, pF3, m0F38, 0x31, 0, quarter, evex | writes},
	opVpmovm2d:       {"vpmovm2d", formRM, pF3, m0F38, 0x38, 0, whole, evex | regOnly},
	opVpmovm2q:       {"vpmovm2q", formRM, pF3, m0F38, 0x38, 0, whole, evex | w1 | regOnly},
	opVpmovd2m:       {"vpmovd2m", formRM, pF3, m0F38, 0x39, 0, whole, evex | regOnly | toMask},
	opVcvtudq2ps:     {"vcvtudq2ps", formRM, pF2, m0F, 0x7a, 0, whole, evex | lanes32},
	opVcvtudq2pd:     {"vcvtudq2pd", formRM, pF3, m0F, 0x7a, 0, half, evex},
	opVcvtqq2ps:      {"vcvtqq2ps", formRM, 0, m0F, 0x5b, 0, whole, evex | w1 | halfReg},
	opVcvtuqq2ps:     {"vcvtuqq2ps", formRM, pF2, m0F, 0x7a, 0, whole, evex | w1 | halfReg},
	opVcvtqq2pd:      {"vcvtqq2pd", formRM, pF3, m0F, 0xe6, 0, whole, evex | lanes64},
	opVcvtuqq2pd:     {"vcvtuqq2pd", formRM, pF3, m0F, 0x7a, 0, whole, evex | lanes64},
	opVcvttps2udq:    {"vcvttps2udq", formRM, 0, m0F, 0x78, 0, whole, evex | lanes32},
	opVcvttpd2udq:    {"vcvttpd2udq", formRM, 0, m0F, 0x78, 0, whole, evex | w1 | halfReg},
	opVcvttps2qq:     {"vcvttps2qq", formRM, p66, m0F, 0x7a, 0, half, evex},
	opVcvttps2uqq:    {"vcvttps2uqq", formRM, p66, m0F, 0x78, 0, half, evex},
	opVcvttpd2qq:     {"vcvttpd2qq", formRM, p66, m0F, 0x7a, 0, whole, evex | lanes64},
	opVcvttpd2uqq:    {"vcvttpd2uqq", formRM, p66, m0F, 0x78, 0, whole, evex | lanes64},
	opMaskedGatherDD: {"vpgatherdd", formGather, p66, m0F38, 0x90, 0, whole, evex},
	opMaskedGatherDQ: {"vpgatherdq", formGather, p66, m0F38, 0x90, 0, half, evex | w1},
	opMaskedGatherQD: {"vpgatherqd", formGather, p66, m0F38, 0x91, 0, whole, evex | halfReg},
	opMaskedGatherQQ: {"vpgatherqq", formGather, p66, m0F38, 0x91, 0, whole, evex | w1},
	opScatterDD:      {"vpscatterdd", formScatter, p66, m0F38, 0xa0, 0, whole, evex | writes},
	opScatterDQ:      {"vpscatterdq", formScatter, p66, m0F38, 0xa0, 0, half, evex | w1 | writes},
	opScatterQD:      {"vpscatterqd", formScatter, p66, m0F38, 0xa1, 0, whole, evex | halfReg | writes},
	opScatterQQ:      {"vpscatterqq", formScatter, p66, m0F38, 0xa1, 0, whole, evex | w1 | writes},
	opKmov:           {"kmovw", formRM, 0, m0F, 0x90, 0, 2, vex | toMask},
	opKstore:         {"kmovw", formStore, 0, m0F, 0x91, 0, 2, vex | writes},
	opKmovIn:         {"kmovw", formRM, 0, m0F, 0x92, 0, 4, vex | regOnly | toMask},
	opKmovOut:        {"kmovw", formRM, 0, m0F, 0x93, 0, 2, vex | regOnly},
	opKmovOutByte:    {"kmovb", formRM, p66, m0F, 0x93, 0, 1, vex | regOnly},
	opKand:           {"kandw", formRVM, 0, m0F, 0x41, 0, 2, vex | longVEX | regOnly | toMask},
	opKandn:          {"kandnw", formRVM, 0, m0F, 0x42, 0, 2, vex | longVEX | regOnly | toMask},
	opKor:            {"korw", formRVM, 0, m0F, 0x45, 0, 2, vex | longVEX | regOnly | toMask},
	opKxor:           {"kxorw", formRVM, 0, m0F, 0x47, 0, 2, vex | longVEX | regOnly | toMask},
	opKnot:           {"knotw", formRM, 0, m0F, 0x44, 0, 2, vex | regOnly | toMask},
	opKunpckbw:       {"kunpckbw", formRVM, p66, m0F, 0x4b, 0, 1, vex | longVEX | regOnly | toMask},
	opKshiftr:        {"kshiftrw", formRM, p66, m0F3A, 0x30, 0, 2, vex | w1 | imm8 | regOnly | toMask},
	opKortest:        {"kortestw", formCompare, 0, m0F, 0x98, 0, 2, vex | regOnly | setsFlags},
	opKortestByte:    {"kortestb", formCompare, p66, m0F, 0x98, 0, 1, vex | regOnly | setsFlags},

	opVfmadd:           {"vfmadd132", formFMA, p66, m0F38, 0x98, 0, whole, vex | perLane | commutes},
	opVfmsub:           {"vfmsub132", formFMA, p66, m0F38, 0x9a, 0, whole, vex | perLane | commutes},
	opVfnmadd:          {"vfnmadd132", formFMA, p66, m0F38, 0x9c, 0, whole, vex | perLane | commutes},
	opVfnmsub:          {"vfnmsub132", formFMA, p66, m0F38, 0x9e, 0, whole, vex | perLane | commutes},
	opVfmadd + fma213:  {"vfmadd213", formFMA, p66, m0F38, 0xa8, 0, whole, vex | perLane},
	opVfmsub + fma213:  {"vfmsub213", formFMA, p66, m0F38, 0xaa, 0, whole, vex | perLane},
	opVfnmadd + fma213: {"vfnmadd213", formFMA, p66, m0F38, 0xac, 0, whole, vex | perLane},
	opVfnmsub + fma213: {"vfnmsub213", formFMA, p66, m0F38, 0xae, 0, whole, vex | perLane},
	opVfmadd + fma231:  {"vfmadd231", formFMA, p66, m0F38, 0xb8, 0, whole, vex | perLane},
	opVfmsub + fma231:  {"vfmsub231", formFMA, p66, m0F38, 0xba, 0, whole, vex | perLane},
	opVfnmadd + fma231: {"vfnmadd231", formFMA, p66, m0F38, 0xbc, 0, whole, vex | perLane},
	opVfnmsub + fma231: {"vfnmsub231", formFMA, p66, m0F38, 0xbe, 0, whole, vex | perLane},

	opSet:      {name: "set", traits: readsFlags},
	opDivide:   {name: "divide"},
	opMulHigh:  {name: "mulhigh"},
	opCAS:      {name: "cas", traits: writes},
	opLaneLoop: {name: "laneloop", traits: writes},
	opCall:     {name: "call", traits: writes},
	opJump:     {name: "jmp"},
	opJcc:      {name: "j", traits: withCond},
}
