package ir

import (
	"strings"
	"testing"
)

func wantInvalid(t *testing.T, what string, m *Module, want string) {
	t.Helper()
	if err := Verify(m); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%s: got %v, want %s", what, err, want)
	}
}

func TestVerifyRefusesText(t *testing.T) {
	for body, want := range map[string]string{
		"%x = add i32 %i, i64 1":                             "needs integers of one type; the operands are [i32 i64]",
		"%x = add i32 %i":                                    "needs 2 operands",
		"%x = add bool true, true":                           "needs integers",
		"%x = fadd i32 %i, %i":                               "needs floats",
		"%x = eq bool %v, %v":                                "needs integers or pointers",
		"%x = flt bool %v, %v":                               "a bool for each lane",
		"%x = select f32x4 boolx2 true, %v, %v":              "needs a condition",
		"%x = zext i32 %i":                                   "converts between",
		"%x = trunc bool %i":                                 "converts between",
		"%x = bitcast i64 %p":                                "converts between",
		"%x = ftos i32 %v":                                   "converts between",
		"%x = vector i32x3 %i, %i":                           "a scalar for each lane",
		"%x = extract f32 %v lane 4":                         "one of its lanes",
		"%x = shuffle f32x2 %v, %v lanes 0 8":                "indices within",
		"%x = maskbits i32 %v":                               "32 bools",
		"%x = ptradd ptr.global %p, %i":                      "and an i64",
		"%x = inspace bool %p local":                         "a generic pointer",
		"%x = load bool %p align 1":                          "other than bool",
		"%x = load i32 %p align 3":                           "power of two",
		"store ptr.constant null, %i":                        "writes constant memory",
		"%x = gather f32x4 %p, i32x4 0, boolx4 true scale 3": "a scale of",
		"maskedstore %p, %v, boolx2 true":                    "a bool for each lane",
		"%x = atomicrmw i16 %p, 1 add":                       "i32 or i64",
		"%x = subgroupshuffle f32x4 %v, 0":                   "a scalar",
		"%x = query i64 globalid 3":                          "known query and dimension",
		"call @f %i":                                         "needs 3 arguments",
		"call @f %i, %v, %p":                                 "recursion reaches @f",
		"return %i\nnext:":                                   "the function's result type",
		"return":                                             "a terminator before the end",
		"%x = add i32 %i, %i\nnext:":                         "b0 does not end in a terminator",
		"jump entry\nnext:":                                  "is the entry and has a predecessor",
		"branch true, next, next\nnext:":                     "on both sides",
		"%x = add i32 %x, 1":                                 "used before it is defined",
		"jump b\nb:\nfence\n%x = phi i32 entry: 1":           "a phi after",
		"branch true, a, b\na:\n%x = abs i32 1\njump b\nb:\n%y = abs i32 %x":               "defined in b1, which does not dominate b2",
		"branch true, a, b\na:\n%x = abs i32 1\njump b\nb:\n%y = phi i32 entry: %x, a: %x": "does not dominate b0",
	} {
		m, err := Parse("func @f(%i i32, %v f32x4, %p ptr.global) {\n" + body + "\nreturn\n}")
		if err != nil {
			t.Fatalf("%s: %v", body, err)
		}
		wantInvalid(t, body, m, want)
	}
}

func TestVerifyRefusesDamage(t *testing.T) {
	for want, damage := range map[string]func(m *Module, f *Func, load Value){
		"still listed":                    func(_ *Module, f *Func, load Value) { f.Delete(load) },
		"is in no block":                  func(_ *Module, f *Func, _ Value) { f.Blocks[0].Values = f.Blocks[0].Values[1:] },
		"operand 0 is missing":            func(_ *Module, f *Func, load Value) { f.SetArg(load, 0, 999) },
		"says that it is in b1":           func(_ *Module, f *Func, load Value) { f.Instr(load).Block = 1 },
		"malformed global":                func(m *Module, _ *Func, _ Value) { m.Globals[0].Space = SpaceConstant },
		"does not list it":                func(_ *Module, f *Func, _ Value) { f.Blocks[1].Preds = nil },
		"0 operands for 1 predecessors":   func(_ *Module, f *Func, _ Value) { f.SetArgs(f.Phis(1)[0]) },
		"@g is not in the module":         func(m *Module, _ *Func, _ Value) { m.Globals = nil },
		"the callee is not in the module": func(m *Module, _ *Func, _ Value) { m.Funcs = m.Funcs[1:] },
		"relocation out of":               func(m *Module, _ *Func, _ Value) { m.Globals[0].Relocs = []Reloc{{Target: m.Globals[0]}} },
	} {
		m := MustParse(`global @g global size 4
			func @callee(%x i32)
			func @f() {
				%x = load i32 @g
				jump next
			next:
				%y = phi i32 entry: %x
				call @callee %y
				return
			}`)
		f := m.Func("f")
		damage(m, f, f.Blocks[0].Values[0])
		wantInvalid(t, "damage", m, want)
	}
}
