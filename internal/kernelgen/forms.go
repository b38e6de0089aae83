package kernelgen

// This file lists the forms of expressions. Each is defined, and has one result, for all operands.
//
// In a form for the type T, a small letter is a hole, and means the same each time that it occurs:
//
//	$a $b $c  a T                          $k     a T, often a constant
//	$u $s     T as unsigned and signed     $d $e  T as floating
//	$h        half a T                     $j     half a T, unsigned
//	$x        an integer with T's lanes    $z     any scalar integer
//	$p $q     a condition
//
// Anything else is text:
//
//	$T $U $V  the name of T, and of it as unsigned and signed
//	$W $R     a cast to a type whose arithmetic wraps, and the cast back
//	$0 $1 $I  zero, one and infinity       $N     1 to 100           $D  neither 0 nor -1
//	$B        T's bits                     $H     just over half     $S  any number below them
//	$C        a comparison                 $O     one of & | ^       $A  one of + - *
//	$Z        clz or ctz                   $P     2, 3 or 4

import (
	"fmt"
	"strings"
)

type form struct {
	feature, text string
	fits          func(*ctype) bool // nil for all
}

func isScalar(t *ctype) bool     { return t.lanes == 1 }
func isVector(t *ctype) bool     { return t.lanes > 1 }
func isSigned(t *ctype) bool     { return t.kind == signed }
func isUnsigned(t *ctype) bool   { return t.kind == unsigned }
func isWord(t *ctype) bool       { return t.bits == 32 }
func isPromoted(t *ctype) bool   { return t.lanes == 1 && t.bits < 32 }
func isNotByte(t *ctype) bool    { return t.bits > 8 }
func isNotHalf(t *ctype) bool    { return t.bits > 16 }
func isSignedWide(t *ctype) bool { return t.kind == signed && t.bits >= 32 }
func isMask(t *ctype) bool       { return t.kind == signed && t.lanes > 1 }
func isFloat(t *ctype) bool      { return t.kind == floating }

var commonIntegerForms = []form{
	{"wrapping arithmetic", "$R($W($a) $A $W($k))", nil},
	{"wrapping arithmetic", "$R($W($a) + $W($b))", nil},
	{"wrapping arithmetic", "$R($W($k) - $W($a))", nil},
	{"signed arithmetic", "(($a >> $H) $A ($k >> $H))", isSigned},
	{"signed arithmetic", "($a % $N $A $N)", isSignedWide},
	{"promotion", "($a + $k)", isPromoted},
	{"bitwise", "($a $O $k)", nil},
	{"bitwise", "($a ^ $b)", nil},
	{"shift", "($a >> $S)", nil},
	{"shift", "$R($W($a) << $S)", nil},
	{"conditional", "($q ? $a : $k)", nil},
}

var integerForms = []form{
	{"wrapping arithmetic", "$R(-$W($a))", nil},
	{"signed arithmetic", "(-($a | $1))", isSigned},
	{"promotion", "(($a - $b) / 2)", isPromoted},
	{"bitwise", "(~$a)", nil},
	{"bitwise", "(($a $O $k) $O $a)", nil},
	{"bitwise", "($a & $b | ~$a & $c)", nil},
	{"bitwise", "($a & ~$b)", nil},
	{"shift", "($R($W($a) << $S) >> $S)", nil},
	{"mixed types", "($T)($x $O $z)", isScalar},
	{"mixed types", "($T)($q ? $x : $z)", isScalar},
	{"variable shift", "($a >> $b)", nil},
	{"variable shift", "$R($W($a) << $W($b))", nil},
	{"shift", "($a << $S | $a >> ($B - $S))", func(t *ctype) bool { return isUnsigned(t) && !isPromoted(t) }},
	{"division by a constant", "($a / $D)", nil},
	{"division by a constant", "($a % $D)", nil},
	{"division", "(($a | $1) / ($b | $1))", nil},
	{"division", "(($a | $1) % ($b | $1))", nil},
	{"division", "($a / (($b & $N) + $1))", nil},
	{"division", "($b > 0 ? $a % $b : $a)", isScalar},
	{"conditional", "($a $C $k ? $a : $k)", nil},
	{"conditional", "($a < $0 ? $R(-$W($a)) : $a)", isSigned},
	{"conditional", "($s ? $a : $b)", isVector},
	{"vector comparison", "($a $C $k ? $b : $c)", isVector},
	{"comparison", "($T)$q", isScalar},
	{"integer built-in", "min($a, $k)", nil},
	{"integer built-in", "max($a, $k)", nil},
	{"integer built-in", "clamp($a, $0, $N)", nil},
	{"integer built-in", "abs(($V)($s | ($V)(1)))", isUnsigned},
	{"integer built-in", "abs_diff($a, $b)", isUnsigned},
	{"integer built-in", "add_sat($a, $k)", nil},
	{"integer built-in", "sub_sat($a, $k)", nil},
	{"integer built-in", "mad_sat($a, $b, $k)", nil},
	{"integer built-in", "hadd($a, $k)", nil},
	{"integer built-in", "rhadd($a, $k)", nil},
	{"integer built-in", "mul_hi($a, $k)", nil},
	{"integer built-in", "mad_hi($a, $k, $b)", isUnsigned},
	{"integer built-in", "rotate($a, $k)", nil},
	{"integer built-in", "$Z($a $O $k)", nil},
	{"integer built-in", "$Z($a)", nil},
	{"integer built-in", "popcount($a)", nil},
	{"integer built-in", "upsample($h, $j)", isNotByte},
	{"integer built-in", "mul24($a >> 17, $k >> 17)", isWord},
	{"integer built-in", "mad24($a >> 18, $b >> 18, $N)", isWord},
	{"select", "bitselect($a, $b, $k)", nil},
	{"select", "select($a, $k, $s)", nil},
}

// maskForms are for signed vectors.
var maskForms = []form{
	{"vector comparison", "($a $C $k)", nil},
	{"vector comparison", "($u $C as_$U($k))", nil},
	{"vector comparison", "($a && !$b || $c)", nil},
	{"vector comparison", "($e $C $d)", isNotByte},
	{"vector comparison", "isnan($e)", isNotByte},
}

var commonFloatForms = []form{
	{"float arithmetic", "($a $A $k)", nil},
	{"float arithmetic", "($a + $b)", nil},
	{"float arithmetic", "($a * $k + $b)", nil},
	{"fma", "fma($a, $k, $b)", nil},
	{"conditional", "($q ? $a : $k)", nil},
}

// The sign of a zero from fmin or fmax is not specified, so 0 is added. fmin also rids a sign of NaNs.
var floatForms = []form{
	{"float arithmetic", "(-$a)", nil},
	{"float arithmetic", "($k - $a)", nil},
	{"float division", "($a / $k)", isNotHalf},
	{"float division", "($k / $a)", isNotHalf},
	{"float division", "sqrt(fabs($a))", isNotHalf},
	{"float arithmetic", "(-$a $A $k)", nil},
	{"fma", "fma(-$a, $b, -$c)", nil},
	{"fma", "($q ? fma($a, $b, $c) : $c)", nil},
	{"fma", "($q ? fma($a, $b, $c) : $a)", nil},
	{"conditional", "($q ? $a $A $b : $a)", nil},
	{"mixed types", "($T)((double)$a $A (double)$k)", func(t *ctype) bool { return t == tFloat }},
	{"mixed types", "($T)($a $A $z)", func(t *ctype) bool { return isScalar(t) && isNotHalf(t) }},
	{"conditional", "($a $C $k ? $a : $k)", nil},
	{"float built-in", "fabs($a)", nil},
	{"float built-in", "floor($a)", nil},
	{"float built-in", "ceil($a)", nil},
	{"float built-in", "trunc($a)", nil},
	{"float built-in", "rint($a)", nil},
	{"float built-in", "round($a)", nil},
	{"float built-in", "(fmin($a, $k) + $0)", nil},
	{"float built-in", "(fmax($a, $k) + $0)", nil},
	{"float built-in", "clamp(fmin($a, $I), $1, $N)", nil},
	{"float built-in", "copysign($a, fmin($b, $I))", nil},
	{"float built-in", "fdim($a, $k)", nil},
	{"float built-in", "step(fmin($a, $I), fmin($k, $I))", nil},
	{"float built-in", "sign($a)", nil},
	{"select", "select($a, $k, $s)", nil},
}

// conditionForms are for any scalar T, and give an int.
var conditionForms = []form{
	{"comparison", "($a $C $k)", nil},
	{"comparison", "($a $C $b)", nil},
	{"comparison", "($a $C $N)", nil},
	{"comparison", "(($z & 3) != 0)", nil},
	{"comparison", "(($z & 1) == 0)", nil},
	{"comparison", "($z % $P == 0)", nil},
	{"mixed types", "($x $C $z)", nil},
	{"short circuit", "($q && $p)", nil},
	{"short circuit", "($q || $p)", nil},
	{"short circuit", "($a $C $N && $a $C $k)", nil},
	{"comparison", "(!$q)", nil},
	{"comparison", "($q $O $p)", nil},
	{"comparison", "(int)(bool)$a", nil},
	{"float built-in", "isnan($a)", isFloat},
	{"float built-in", "isfinite($a)", isFloat},
	{"float built-in", "isunordered($a, $b)", isFloat},
	{"float built-in", "signbit(fmin($a, $I))", isFloat},
}

// apply fills in one of the forms that fit t.
func (g *generator) apply(forms []form, t *ctype, depth int) *node {
	f := pick(g, forms...)
	for f.fits != nil && !f.fits(t) {
		f = pick(g, forms...)
	}
	n := valueOf(t, "").has(f.feature)
	var meanings [128]string
	var out strings.Builder
	for i := 0; i < len(f.text); i++ {
		if f.text[i] != '$' {
			out.WriteByte(f.text[i])
			continue
		}
		i++
		letter := f.text[i]
		switch {
		case letter < 'a' && (meanings[letter] == "" || letter == 'C' || letter == 'O'):
			meanings[letter] = g.spell(letter, t)
		case meanings[letter] == "":
			meanings[letter] = fmt.Sprint("$", len(n.kids))
			n.add(g.hole(letter, t, depth-1))
		}
		out.WriteString(meanings[letter])
	}
	n.text = out.String()
	return n
}

func (g *generator) hole(letter byte, t *ctype, depth int) *node {
	switch letter {
	case 'k':
		if g.oneIn(2) {
			return g.constant(t)
		}
	case 'u':
		t = t.as(unsigned)
	case 's':
		t = t.as(signed)
	case 'd', 'e':
		t = t.as(floating)
	case 'x':
		t = g.typeLike(false, t.lanes)
	case 'z':
		t = g.typeLike(false, 1)
	case 'h':
		t = number(t.kind, t.bits/2, t.lanes)
	case 'j':
		t = number(unsigned, t.bits/2, t.lanes)
	case 'p', 'q':
		return g.condition(depth)
	}
	return g.value(t, depth)
}

func (g *generator) spell(letter byte, t *ctype) string {
	switch letter {
	case 'T':
		return t.name
	case 'U':
		return t.as(unsigned).name
	case 'V':
		return t.as(signed).name
	case 'W':
		return reinterpretation(t, wrapping(t))
	case 'R':
		return reinterpretation(wrapping(t), t)
	case 'N':
		return literal(t, 1+g.IntN(pick(g, 8, 100)))
	case 'D':
		bits := g.integerBits(t.bits)
		if ones := ^uint64(0) >> (64 - t.bits); bits&ones == 0 || bits&ones == ones {
			bits = 7
		}
		return fmt.Sprintf("(%s)(%s)", t.name, integerLiteral(t.element(), bits))
	case 'P':
		return pick(g, "2", "3", "3", "4")
	case 'B':
		return fmt.Sprint(t.bits)
	case 'H':
		return fmt.Sprint(t.bits/2 + 1)
	case 'S':
		return fmt.Sprint(pick(g, 1, 1+g.IntN(t.bits-1), 1+g.IntN(t.bits-1), t.bits/2, t.bits-1))
	case 'C':
		return pick(g, "<", "<", "<=", ">", ">", ">=", "==", "!=")
	case 'O':
		return pick(g, "&", "|", "^")
	case 'A':
		return pick(g, "+", "-", "*")
	case 'Z':
		if g.modern && g.oneIn(2) {
			return "ctz"
		}
		return "clz"
	case 'I':
		return "(" + t.name + ")(INFINITY)"
	}
	return literal(t, int(letter-'0'))
}

// wrapping returns the unsigned type in which to compute with t. A small scalar would be promoted to int.
func wrapping(t *ctype) *ctype {
	if isPromoted(t) {
		return tUint
	}
	return t.as(unsigned)
}

// reinterpretation is what to put before an integer in brackets to give it another type.
func reinterpretation(from, to *ctype) string {
	switch {
	case from == to:
		return ""
	case to.lanes > 1:
		return "as_" + to.name
	}
	return "(" + to.name + ")"
}
