package x86

// The instructions that are generated.

type opcode uint16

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
	opPrefetch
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
	opVrsqrt
	opVcmp
	opVucomiss
	opVucomisd
	opVroundps
	opVroundpd
	opVand
	opVxor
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
	opVpaddb
	opVpaddw
	opVpsubb
	opVpsubw
	opVpaddd
	opVpaddq
	opVpsubd
	opVpsubq
	opVpmulld
	opVpmaddwd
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
	opVpminsb
	opVpmaxsb
	opVpminub
	opVpmaxub
	opVpminsw
	opVpmaxsw
	opVpminuw
	opVpmaxuw
	opVpmullw
	opVpmulhw
	opVpmulhuw
	opVpabsb
	opVpabsw
	opVpsrlw
	opVpsraw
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
	opVpmovsxbd
	opVpmovsxwd
	opVpmovzxdq
	opVpmovsxdq
	opVpbroadcastd
	opVpbroadcastq
	opVextracti128
	opVinserti128
	opVperm2i128
	opVextractStore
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

	// These need AVX-512.
	opVmaskedLoad
	opVmaskedStore
	opVcmpMask
	opVpcmp
	opVpcmpu
	opVptestm
	opVptestnm
	opVpblendm
	opVpternlog
	opVpermi2
	opVpermt2
	opVprol
	opVprolv
	opVpsraq
	opVpsravq
	opVpmullq
	opVpminsq
	opVpmaxsq
	opVpminuq
	opVpmaxuq
	opVpabsq
	opVrcp14
	opVrsqrt14
	opVplzcnt
	opVpopcnt
	opVpbroadcastGPR
	opVshufi32x4
	opVextracti32x8
	opVinserti32x8
	opVpmovqd
	opVpmovdw
	opVpmovdb
	opVpmovdwStore
	opVpmovdbStore
	opVpmovm2d
	opVpmovm2q
	opVpmovd2m
	opVcvtudq2ps
	opVcvtudq2pd
	opVcvtqq2ps
	opVcvtuqq2ps
	opVcvtqq2pd
	opVcvtuqq2pd
	opVcvttps2udq
	opVcvttpd2udq
	opVcvttps2qq
	opVcvttps2uqq
	opVcvttpd2qq
	opVcvttpd2uqq
	opMaskedGatherDD
	opMaskedGatherDQ
	opMaskedGatherQD
	opMaskedGatherQQ
	opScatterDD
	opScatterDQ
	opScatterQD
	opScatterQQ
	opKmov
	opKstore
	opKmovIn
	opKmovOut
	opKmovOutByte
	opKand
	opKandn
	opKor
	opKxor
	opKnot
	opKunpckbw
	opKshiftr
	opKortest
	opKortestByte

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
