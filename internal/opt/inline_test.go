package opt_test

import (
	"testing"

	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/opt"
)

func TestInlineCallsTakesTheWantedCallAndLendsItsPosition(t *testing.T) {
	const square = "func @square(%x i32) i32 {\n%y = mul i32 %x, %x\nreturn %y\n}\n"
	m := ir.MustParse(square + "func @f(%x i32) i32 {\n%a = call i32 @square %x\n%b = call i32 @square %a\nreturn %b\n}")
	want := ir.MustParse(square + "func @f(%x i32) i32 {\n%a = call i32 @square %x\n%b = mul i32 %a, %a\nreturn %b\n}")
	callee, f := m.Func("square"), m.Func("f")
	callee.Instr(callee.Blocks[0].Values[0]).Pos = diag.Pos(0) // as in the built-in library
	call := f.Blocks[0].Values[1]
	pos := f.Instr(call).Pos

	seen := 0
	opt.InlineCalls(f, func(*ir.Func) bool {
		seen++
		return seen == 2
	})
	if m.String() != want.String() {
		t.Errorf("got\n%swant\n%s", m, want)
	}
	if got := f.Instr(f.Blocks[0].Values[1]).Pos; got != pos {
		t.Errorf("the copy is at %s, want %s", got, pos)
	}
}
