package x86

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/testenv"
)

// sample makes an instruction with random operands of the kinds that its opcode takes.
func sample(op opcode, rng *rand.Rand) realInst {
	enc := &encodings[op]
	extended := op.has(evex) || enc.name[0] == 'v' && !op.has(vexOnly) && rng.IntN(2) == 0
	pick := func(c class) reg {
		switch {
		case c == opmask:
			return k0 + reg(rng.IntN(8))
		case c == vector && extended:
			return ymm0 + reg(rng.IntN(32))
		}
		return reg(rng.IntN(16)) + ymm0*reg(c)
	}
	oneOf := func(sizes ...uint8) uint8 { return sizes[rng.IntN(len(sizes))] }
	own := map[byte]class{'v': vector, 'k': opmask}[enc.name[0]]
	regClass, rmClass := own, own
	in := realInst{op: op, size: oneOf(4, 8), double: rng.IntN(2) == 0, cond: cond(rng.IntN(16)), vvvv: noReg, imm: int64(rng.IntN(128))}
	widest := uint8(32)
	if extended {
		widest = 64
	}
	if own == vector {
		in.size = oneOf(16, 32, widest)
	}
	if op.has(toMask) {
		regClass = opmask
	}
	scalar := oneOf(4, 8)
	indexed := enc.form == formGather || enc.form == formScatter
	mustBeMemory := enc.form == formStore || enc.form == formStoreVia || indexed
	switch op {
	case opStore:
		in.size = oneOf(2, 4, 8)
	case opStoreB, opSetByte:
		in.size = 1
	case opMovsxd:
		in.size = 8
	case opLea, opPrefetch, opXchg, opXadd, opVmaskLoadD, opVmaskLoadQ, opVmaskedLoad:
		mustBeMemory = true
	case opVmovScalar, opVstoreScalar:
		in.size, mustBeMemory = scalarOf(in.double), true
	case opVmovd, opVmovq, opVmovdOut, opVmovqOut, opVpextrd, opVpextrq, opVpinsrd, opVpinsrq, opVcvtsi2ss, opVcvtsi2sd:
		in.size, rmClass = scalar, general
	case opVcvttss2si, opVcvttsd2si:
		in.size, regClass = scalar, general
	case opVmovmskps, opVmovmskpd, opKmovOut, opKmovOutByte:
		regClass = general
	case opVpbroadcastGPR, opKmovIn:
		rmClass = general
	case opVpmovm2d, opVpmovm2q:
		rmClass = opmask
	case opVshufi32x4, opVextracti32x8, opVinserti32x8:
		in.size = 64
	case opVstored, opVstoreq, opVucomiss, opVucomisd, opVsqrtScalar:
		in.size = scalarOf(in.double)
	case opVextracti128, opVinserti128, opVextractStore, opVperm2i128, opVpermd, opVpermq:
		in.size = oneOf(32, widest)
	case opVadd, opVsub, opVmul, opVdiv, opVmin, opVmax, opVcmp, opVcmpMask:
		in.size = oneOf(scalarOf(in.double), 16, 32, widest)
		in.imm |= 64 // objdump spells the usual predicates into the name
	}
	if enc.form == formFMA {
		in.size = oneOf(scalarOf(in.double), 16, 32, widest)
	}
	if op == opVpcmp || op == opVpcmpu {
		in.imm |= 64
	}
	if op.has(imm32) && rng.IntN(2) == 0 || op == opMovImm {
		in.imm = int64(rng.Int32())
	}
	in.reg, in.is4, in.rm = pick(regClass), pick(own), direct(pick(rmClass))
	switch enc.form {
	case formRVM, formRVMR, formVM, formStoreVia, formFMA, formTernary:
		in.vvvv = pick(own)
	}
	if mustBeMemory || !op.has(regOnly) && rng.IntN(2) == 0 {
		in.rm = operand{area: areaBase, base: pick(general), index: pick(general), scale: 1 << rng.IntN(4), disp: []int32{0, 8, -128, 128, 192, 8128, -70000}[rng.IntN(7)]}
		if in.rm.index == rsp || rng.IntN(2) == 0 {
			in.rm.index = noReg
		} else if rng.IntN(8) == 0 {
			in.rm.area, in.rm.base = areaIndexOnly, noReg
		}
	}
	switch {
	case indexed && extended:
		two := rng.Perm(32)
		in.reg, in.rm.index, in.mask = ymm0+reg(two[0]), ymm0+reg(two[1]), uint8(1+rng.IntN(7))
	case indexed:
		three := rng.Perm(16)
		in.reg, in.vvvv, in.rm.index = ymm0+reg(three[0]), ymm0+reg(three[1]), ymm0+reg(three[2])
	case extended && (op.has(perLane) || slices.Contains([]opcode{opVmaskedLoad, opVmaskedStore, opVpmovzxbd, opVpmovdbStore}, op)):
		in.mask = uint8(rng.IntN(8))
		in.zeroing = in.mask != 0 && !op.has(toMask|writes) && rng.IntN(2) == 0
		in.broadcast = op.has(perLane) && in.size >= 16 && in.rm.area != noMemory && rng.IntN(2) == 0
	}
	return in
}

func scalarOf(double bool) uint8 {
	if double {
		return 8
	}
	return 4
}

func TestEncodingAgreesWithObjdump(t *testing.T) {
	objdump := testenv.Tool(t, "objdump")
	rng := rand.New(rand.NewPCG(1, 2))
	var e encoder
	var want []string
	broadcast := regexp.MustCompile(`(\[.*\])\{1to\d+\}`)
	for op := opNone + 1; op < opSet; op++ {
		for range 60 {
			in := sample(op, rng)
			e.encode(&in)
			want = append(want, broadcast.ReplaceAllString(strings.ReplaceAll(in.String(), ", ", ","), "BCST $1"))
		}
	}
	for _, n := range []int64{-5, 1 << 40} {
		e.encode(&realInst{op: opMovImm, reg: r15, imm: n})
		want = append(want, fmt.Sprintf("mov r15,%#x", uint64(n)))
	}
	path := filepath.Join(t.TempDir(), "code")
	if err := os.WriteFile(path, e.code, 0o600); err != nil {
		t.Fatal(err)
	}
	text, err := exec.Command(objdump, "-D", "-b", "binary", "-m", "i386:x86-64", "-M", "intel", "--no-show-raw-insn", path).Output()
	if err != nil {
		t.Fatal(err)
	}
	got := regexp.MustCompile(`(?m)^ *[0-9a-f]+:\t(.*)$`).FindAllStringSubmatch(string(text), -1)
	if len(got) != len(want) {
		t.Errorf("objdump finds %d instructions of %d", len(got), len(want))
	}
	decoration := regexp.MustCompile(`\{evex\} |[A-Z]+ PTR |[DQ]WORD |\{1to\d+\}|\+0x0\b|abs\b`)
	for i := range min(len(got), len(want)) {
		if line := strings.Join(strings.Fields(decoration.ReplaceAllString(got[i][1], "")), " "); line != want[i] {
			t.Fatalf("wrote %q, which objdump reads as %q", want[i], line)
		}
	}
}
