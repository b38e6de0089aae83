package x86

// Instructions as text, in Intel's syntax, for dumps.

import (
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"
)

func (r reg) name(size uint8) string {
	switch {
	case r >= k0:
		return "k" + strconv.Itoa(int(r.number()))
	case r >= ymm0:
		return [...]string{"xmm", "ymm", "zmm"}[size/32] + strconv.Itoa(int(r.number()))
	case r >= 8:
		return "r" + strconv.Itoa(int(r)) + map[uint8]string{1: "b", 2: "w", 4: "d"}[size]
	}
	word := [...]string{"ax", "cx", "dx", "bx", "sp", "bp", "si", "di"}[r]
	switch size {
	case 1:
		return strings.TrimSuffix(word, "x") + "l"
	case 2:
		return word
	case 4:
		return "e" + word
	}
	return "r" + word
}

// text takes the size of the register, or of a vector of indices.
func (o operand) text(size uint8) string {
	var terms []string
	switch o.area {
	case noMemory:
		return o.base.name(size)
	case areaPool:
		terms = append(terms, "pool")
	case areaBase:
		terms = append(terms, o.base.name(8))
	}
	if o.index != noReg {
		if o.index < ymm0 {
			size = 8
		}
		terms = append(terms, fmt.Sprintf("%s*%d", o.index.name(size), o.scale))
	}
	text := strings.Join(terms, "+")
	if o.disp != 0 {
		text += fmt.Sprintf("%+#x", o.disp)
	}
	return "[" + text + "]"
}

var renamedByEVEX = strings.NewReplacer("i128", "i32x4", "round", "rndscale")

func (in *realInst) mnemonic() string {
	enc := &encodings[in.op]
	switch {
	case enc.traits&byElement != 0 || enc.form == formFMA:
		return enc.name + [...]string{"ps", "pd", "ss", "sd"}[elementPrefix(in)]
	case enc.traits&withCond != 0:
		return enc.name + in.cond.String()
	case enc.traits&locked != 0:
		return "lock " + enc.name
	case in.op == opCdq && in.size == 8:
		return "cqo"
	case in.needsEVEX() && enc.traits&dOrQ != 0:
		return enc.name + [...]string{4: "d", 8: "q"}[in.op.laneBytes(in.double)]
	case in.needsEVEX():
		return renamedByEVEX.Replace(enc.name)
	}
	return enc.name
}

func (in *realInst) operands() []string {
	enc := &encodings[in.op]
	name := func(r reg) string {
		switch {
		case r == noReg:
			return ""
		case r < ymm0 && enc.traits&sized == 0:
			return r.name(4)
		case enc.traits&halfReg != 0:
			return r.name(in.size / 2)
		}
		return r.name(in.size)
	}
	first, second := name(in.reg), name(in.vvvv)
	switch {
	case in.op == opMovImm && in.imm>>32 == 0:
		return []string{in.reg.name(4), fmt.Sprintf("%#x", in.imm)}
	case in.op == opMovImm:
		return []string{in.reg.name(8), fmt.Sprintf("%#x", in.imm)}
	case in.op == opJump || in.op == opJcc:
		return []string{fmt.Sprintf("L%d", in.imm)}
	case enc.form == formSpecial || enc.form == formNone:
		return nil
	}
	rm := in.rm.text(in.op.rmBytes(in.size))
	if in.op == opVpbroadcastGPR {
		rm = in.rm.text(in.op.laneBytes(in.double))
	}
	if in.broadcast {
		rm += fmt.Sprintf("{1to%d}", in.size/in.op.laneBytes(in.double))
	}
	switch {
	case enc.form == formGather && in.mask == 0 || enc.traits&countInV != 0:
		return []string{first, rm, second}
	case enc.form == formStore || enc.form == formScatter || enc.form == formMR || enc.form == formTied && enc.traits&writes != 0 || in.op == opTest:
		return []string{rm, first}
	case enc.form == formStoreVia:
		return []string{rm, second, first}
	case enc.form == formVM:
		return []string{second, rm}
	case enc.form == formTiedOne || enc.form == formOne:
		return []string{rm}
	case enc.form == formRVMR:
		return []string{first, second, rm, name(in.is4)}
	case in.vvvv != noReg:
		return []string{first, second, rm}
	}
	return []string{first, rm}
}

func (in *realInst) String() string {
	operands := in.operands()
	if in.mask != 0 {
		operands[0] += fmt.Sprintf("{k%d}", in.mask)
	}
	if in.zeroing {
		operands[0] += "{z}"
	}
	if in.op.has(imm8 | imm32) {
		operands = append(operands, fmt.Sprintf("%#x", in.imm))
	}
	return strings.TrimSpace(in.mnemonic() + " " + strings.Join(operands, ", "))
}

func (p *pool) String() string {
	var text strings.Builder
	for offset := 0; offset < len(p.data); offset += 4 {
		if offset == 0 {
			text.WriteString("\npool:")
		}
		if offset%32 == 0 {
			fmt.Fprintf(&text, "\n  %5x ", offset)
		}
		fmt.Fprintf(&text, " %08x", binary.LittleEndian.Uint32(p.data[offset:]))
	}
	return text.String() + "\n"
}
