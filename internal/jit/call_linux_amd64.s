#include "go_asm.h"
#include "textflag.h"

// Round to nearest, keep denormals, mask all exceptions.
DATA defaultMXCSR<>(SB)/4, $0x1f80
GLOBL defaultMXCSR<>(SB), RODATA|NOPTR, $4

// func enter(c *Context, entry, stackTop uint64)
// The wrapper that the toolchain puts around it restores Go's R14 and X15.
TEXT ·enter(SB), NOSPLIT|NOFRAME, $0-24
	MOVQ c+0(FP), R15
	MOVQ entry+8(FP), AX
	MOVQ stackTop+16(FP), BX
	MOVQ SP, Context_sp(R15)
	MOVQ BP, Context_bp(R15)
	STMXCSR Context_mxcsr(R15)
	LDMXCSR defaultMXCSR<>(SB)
	MOVQ BX, SP
	CALL AX
	JMP leave<>(SB)

// leave returns from enter, whatever all registers but R15 hold.
TEXT leave<>(SB), NOSPLIT|NOFRAME, $0
	MOVQ Context_sp(R15), SP
	MOVQ Context_bp(R15), AX
	XCHGQ BP, AX // a plain move would look to vet like the loss of a caller's BP
	LDMXCSR Context_mxcsr(R15)
	VZEROUPPER
	RET

// Offsets in the kernel's siginfo and ucontext.
#define INFO_CODE 8
#define INFO_ADDRESS 16
#define SAVED_R15 96
#define SAVED_RIP 168

#define SYS_RT_SIGACTION 13
#define SYS_RT_SIGRETURN 15
#define SYS_GETPID 39
#define SYS_KILL 62

// Each stub is a C function (signal DI, siginfo SI, ucontext DX) with its own row of displaced actions.
#define STUB(n) \
	LEAQ ·displaced+(n*const_signalLimit*action__size)(SB), R8; \
	JMP handle<>(SB)

TEXT stub0<>(SB), NOSPLIT|NOFRAME, $0
	STUB(0)

TEXT stub1<>(SB), NOSPLIT|NOFRAME, $0
	STUB(1)

TEXT stub2<>(SB), NOSPLIT|NOFRAME, $0
	STUB(2)

TEXT stub3<>(SB), NOSPLIT|NOFRAME, $0
	STUB(3)

// handle changes only registers that a C function may.
TEXT handle<>(SB), NOSPLIT|NOFRAME, $0
	MOVL DI, DI
	CMPL INFO_CODE(SI), $0
	JLE pass // sent by a process, not raised by an instruction

	MOVQ SAVED_RIP(DX), AX
	MOVQ AX, CX
	SUBQ ·arenaStart(SB), CX
	CMPQ CX, ·arenaBytes(SB)
	JAE foreign

	MOVQ SAVED_R15(DX), CX
	MOVQ DI, Context_signal(CX)
	MOVQ AX, Context_pc(CX)
	MOVL INFO_CODE(SI), AX
	MOVQ AX, Context_cause(CX)
	MOVQ INFO_ADDRESS(SI), AX
	MOVQ AX, Context_address(CX)
	LEAQ leave<>(SB), AX
	MOVQ AX, SAVED_RIP(DX)
	RET

foreign:
	LEAQ runtime·text(SB), CX
	CMPQ AX, CX
	JB pass
	LEAQ runtime·etext(SB), CX
	CMPQ AX, CX
	JAE pass
	MOVQ ·goHandler(SB), AX
	TESTQ AX, AX
	JZ pass
	JMP AX

pass:
	IMUL3Q $action__size, DI, CX
	ADDQ CX, R8
	MOVQ action_handler(R8), AX
	CMPQ AX, $1 // SIG_DFL is 0, and SIG_IGN 1
	JLS reinstate
	JMP AX

reinstate:
	// With the old action back, the instruction faults again. A signal that was sent is sent again.
	MOVL INFO_CODE(SI), R9
	MOVQ R8, SI
	XORL DX, DX
	MOVL $8, R10
	MOVL $SYS_RT_SIGACTION, AX
	SYSCALL
	CMPL R9, $0
	JGT done
	MOVL $SYS_GETPID, AX
	SYSCALL
	MOVL DI, SI
	MOVL AX, DI
	MOVL $SYS_KILL, AX
	SYSCALL

done:
	RET

// Unwinders know a signal frame by these very instructions.
TEXT restorer<>(SB), NOSPLIT|NOFRAME, $0
	MOVQ $SYS_RT_SIGRETURN, AX
	SYSCALL
	INT $3

// func handlerAddresses(stubs *[stubCount]uint64) (restorer uint64)
TEXT ·handlerAddresses(SB), NOSPLIT, $0-16
	MOVQ stubs+0(FP), BX
	LEAQ stub0<>(SB), AX
	MOVQ AX, 0(BX)
	LEAQ stub1<>(SB), AX
	MOVQ AX, 8(BX)
	LEAQ stub2<>(SB), AX
	MOVQ AX, 16(BX)
	LEAQ stub3<>(SB), AX
	MOVQ AX, 24(BX)
	LEAQ restorer<>(SB), AX
	MOVQ AX, restorer+8(FP)
	RET
