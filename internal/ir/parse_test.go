package ir

import (
	"strings"
	"testing"
)

// everyOp is in canonical form, and has each op that a block can hold.
const everyOp = `global @table constant size 16 align 8 internal readonly hex 010203 reloc 8 @name -1
global @name constant size 8 align 1 text "a; \"b\"\n"
global @tile local size 64 align 4
global @other global size 4 align 4 imported

func @"abs(int)"(%x i32) i32 builtin

func @ints(%a i32, %b i32) i32 internal noinline {
b0:
	%1 = add i32 %a, 1 nsw
	%2 = sub i32 -1, %1
	%3 = mul i32 %2, 0x7fffffff
	%4 = sdiv i32 %3, %b
	%5 = udiv i32 %4, %b
	%6 = srem i32 %5, %b
	%7 = urem i32 %6, %b
	%8 = smulhi i32 %7, %b
	%9 = umulhi i32 %8, %b
	%10 = and i32 %9, %b
	%11 = or i32 %10, %b
	%12 = xor i32 %11, undef
	%13 = shl i32 %12, %b
	%14 = lshr i32 %13, %b
	%15 = ashr i32 %14, %b
	%16 = rotl i32 %15, %b
	%17 = smin i32 %16, %b
	%18 = smax i32 %17, %b
	%19 = umin i32 %18, %b
	%20 = umax i32 %19, %b
	%21 = abs i32 %20
	%22 = clz i32 %21
	%23 = ctz i32 %22
	%24 = popcount i32 %23
	%25 = eq bool %24, 0
	%26 = ne bool i32 0, %24
	%27 = slt bool %a, %b
	%28 = sle bool %a, %b
	%29 = ult bool %a, %b
	%30 = ule bool %a, %b
	%31 = select i32 %25, 1, %a
	%32 = trunc i8 %31
	%33 = zext i64 %32
	%34 = sext i16 %25
	%35 = inttoptr ptr.global %33
	%36 = spacecast ptr.generic %35
	%37 = ptrtoint i64 %36
	%38 = inspace bool %36 local
	%39 = eq bool %36, null
	return 0
}

func @floats(%a f32, %v f32x4) f32 weak alwaysinline {
b0:
	%1 = fadd f32 %a, 0.1 finite nsz unsafe
	%2 = fsub f32 -0.0, %1
	%3 = fmul f32 %2, 1e+30
	%4 = fdiv f32 %3, -Inf
	%5 = fmin f32 %4, #7fc00001
	%6 = fmax f32 %5, +Inf
	%7 = fma f32 %6, %a, 1.0 contracted
	%8 = fneg f32 %7
	%9 = fabs f32 %8
	%10 = sqrt f32 %9
	%11 = floor f32 %10
	%12 = ceil f32 %11
	%13 = roundzero f32 %12
	%14 = roundeven f32 %13
	%15 = feq boolx4 %v, 2.0
	%16 = fne bool %a, %a
	%17 = flt bool %a, %a
	%18 = fle bool %a, %a
	%19 = funordered bool %a, %a
	%20 = fext f64 %a
	%21 = ftrunc f16 %20
	%22 = ftos i32 %21
	%23 = ftou i64 f16 0.33325195
	%24 = stof f32 %22
	%25 = utof f64 %23
	%26 = bitcast i64x2 %v
	%27 = vector f32x2 %a, 3.0
	%28 = splat f32x4 %a
	%29 = extract f32 %v lane 3
	%30 = insert f32x4 %v, 0.0 lane 1
	%31 = shuffle f32x3 %v, undef lanes 3 0 7
	%32 = context i64 offset 8
	%33 = context ptr.local offset 16
	%34 = permute f32x4 %v, i32x4 1
	%35 = inparts i32x4 i32x4 1, i32x4 2 parts 2057
	%36 = maskbits i32 %15
	%37 = estimate f32 %a, 3.0 quotient rough
	return %14
}

kernel @memory(%p ptr.global noalias, %s ptr.constant struct 24 8, %n i32) size 8 1 1 nonuniform {
	slot $x size 16 align 16
b0:
	%1 = query i64 globalid 2 below 100
	%2 = query i64 workdim
	%3 = ptradd ptr.global %p, 4
	%4 = load f32x4 %3 align 4 volatile
	store $x, i32 7 align 16
	copy $x, @table, 16 align 8
	fill @tile, 0, 64 align 4
	jump b1
b1: unroll 4
	%5 = phi i32 b0: 0, b1: %6
	%6 = call i32 @"abs(int)" %5
	%7 = slt bool %6, %n
	branch %7, b1, b2
b2: cold
	%8 = atomicload f32 %p acquire device
	atomicstore %p, i64 1 release alldevices
	%9 = atomicrmw i32 %p, 1 umax relaxed workgroup
	%10 = atomiccas i32 %p, 0, %9 seqcst device
	fence acqrel workitem imagemem
	barrier seqcst workgroup localmem globalmem
	subgroupbarrier seqcst subgroup
	%11 = subgroupshuffle i32 %10, 0
	%12 = printf i32 @name, %11, f64 1.5
	%13 = maskedload f32x4 %p, boolx4 true
	maskedstore %p, %13, boolx4 false
	%14 = gather f32x4 %p, i32x4 2, boolx4 true scale 4
	scatter %p, i64x4 2, %14, boolx4 true scale 8
	branch true, b3, b4
b3:
	return
b4:
	unreachable
}
`

func TestTextRoundTrips(t *testing.T) {
	m := MustParse(everyOp)
	if got := m.String(); got != everyOp {
		t.Errorf("got:\n%s\nwant:\n%s", got, everyOp)
	}
	positioned := m.Text(ShowPositions | ShowIDs)
	if got := MustParse("\n\n" + positioned).Text(ShowPositions); got != m.Text(ShowPositions) {
		t.Errorf("positions changed:\n%s", got)
	}
	var seen [NumOps]bool
	for _, f := range m.Funcs {
		for v := range f.instrs {
			seen[f.Op(Value(v))] = true
		}
	}
	for op := OpConst; op < NumOps; op++ {
		if !seen[op] && op != OpAlias {
			t.Errorf("the test lacks %s", op)
		}
	}
}

func TestTextIsCanonical(t *testing.T) {
	got := MustParse(`
		func @f(%p ptr.global) i16 { ; a comment
			slot $unused size 4
			%first = load i16 %p
			branch true, right, left
		left:
			jump right
		right:
			%both = phi i16 left: 0xffff, entry: %first
			return %both
		}`).String()
	want := `func @f(%p ptr.global) i16 {
b0:
	%1 = load i16 %p align 2
	branch true, b2, b1
b1:
	jump b2
b2:
	%2 = phi i16 b0: %1, b1: -1
	return %2
}
`
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestEqualNamesAreToldApart(t *testing.T) {
	m := MustParse("global @a local size 1\nglobal @b local size 1\nfunc @f(%x i32, %y i32, %z i32)")
	m.Globals[1].Name = "a"
	m.Funcs[0].Params[1].Name, m.Funcs[0].Params[2].Name = "x", ""
	want := "global @a local size 1 align 1\nglobal @a.1 local size 1 align 1\n\nfunc @f(%x i32, %x.1 i32, %arg2 i32)\n"
	if got := m.String(); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestParseErrors(t *testing.T) {
	for body, want := range map[string]string{
		"%x = frob i32 1":                    "line 2: unknown op frob",
		"%x = add %a, 1":                     "expected the type of %x",
		"%x = add i32 %y, 1":                 "%y is not defined",
		"%a = add i32 1, 1":                  "%a is defined twice",
		"%x = add i8 256, 1":                 "256 is not a literal of type i8",
		"%x = add i32x 1, 1":                 "malformed type i32x",
		"%x = add i32 1, 1 quickly":          "unexpected quickly",
		"store ptr.global null, 1":           "1 needs a type",
		"jump nowhere":                       "nowhere is not defined",
		"jump b\nb:\n%x = phi i32 b: 1":      "b is not a predecessor",
		"jump b\nb:\n%x = phi i32":           "an operand for each predecessor",
		"call @\"g":                          "malformed string",
		"%x = extract i32 i32x2 0 lane many": "expected a number",
	} {
		_, err := Parse("func @f(%a i32) {\n" + body + "\n}")
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", body, err, want)
		}
	}
}
