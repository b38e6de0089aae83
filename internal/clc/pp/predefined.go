package pp

// This file holds the predefined macros. One is looked up when its name first appears in a program,
// so a compilation pays only for those that it mentions.

import (
	"strconv"
	"strings"
	"sync"

	"github.com/trefoil-cl/trefoil/internal/clc/lang"
)

// predefined returns the macro that the language gives that name, or nil.
func (p *preprocessor) predefined(name string) *macro {
	if name == "" || name[0] >= 'a' && name != "kernel_exec" && !strings.HasPrefix(name, "cl_") {
		return nil
	}
	if computed := computedMacro(name); computed != nil {
		return &macro{name: name, computed: computed}
	}
	definition, ok := fixedDefinitions()[name]
	if !ok {
		if definition, ok = configured(name, p.Lang); !ok {
			return nil
		}
	}
	return p.readMacro(&lexer{p: p, src: definition}, name)
}

// configured returns the definition of a macro that depends on build options.
func configured(name string, config *lang.Config) (definition string, ok bool) {
	switch name {
	case "__OPENCL_VERSION__":
		return strconv.Itoa(int(lang.PlatformVersion)), true
	case "__OPENCL_C_VERSION__":
		return strconv.Itoa(int(config.Version)), true
	case "__FAST_RELAXED_MATH__":
		return "1", config.FastRelaxedMath
	}
	if strings.HasPrefix(name, "__opencl_c_") {
		for f := lang.Feature(0); f.Supported(); f++ {
			if f.String() == name {
				return "1", config.Has(f)
			}
		}
	}
	extension, _ := lang.FindExtension(name)
	return "1", extension.Language
}

// fixedDefinitions maps a name to what follows it in a #define.
var fixedDefinitions = sync.OnceValue(func() map[string]string {
	definitions := make(map[string]string, len(fixedMacros)+3*len(mathConstants))
	for _, m := range fixedMacros {
		name, _, _ := strings.Cut(m.name, "(")
		definitions[name] = m.name[len(name):] + " " + m.body
	}
	for _, c := range mathConstants {
		definitions[c.name] = c.body
		definitions[c.name+"_F"] = c.body + "f"
		definitions[c.name+"_H"] = c.body + "h"
	}
	return definitions
})

type definition struct{ name, body string }

// mathConstants each come as double, float and half.
var mathConstants = [...]definition{
	{"M_E", "2.718281828459045235360287471352662498"},
	{"M_LOG2E", "1.442695040888963407359924681001892137"},
	{"M_LOG10E", "0.434294481903251827651128918916605082"},
	{"M_LN2", "0.693147180559945309417232121458176568"},
	{"M_LN10", "2.302585092994045684017991454684364208"},
	{"M_PI", "3.141592653589793238462643383279502884"},
	{"M_PI_2", "1.570796326794896619231321691639751442"},
	{"M_PI_4", "0.785398163397448309615660845819875721"},
	{"M_1_PI", "0.318309886183790671537767526745028724"},
	{"M_2_PI", "0.636619772367581343075535053490057448"},
	{"M_2_SQRTPI", "1.128379167095512573896158903121545172"},
	{"M_SQRT2", "1.414213562373095048801688724209698079"},
	{"M_SQRT1_2", "0.707106781186547524400844362104849039"},
}

var fixedMacros = [...]definition{
	{"CL_VERSION_1_0", "100"},
	{"CL_VERSION_1_1", "110"},
	{"CL_VERSION_1_2", "120"},
	{"CL_VERSION_2_0", "200"},
	{"CL_VERSION_3_0", "300"},
	{"CL_VERSION_3_1", "310"},
	{"__TREFOIL__", "1"},
	{"__STDC__", "1"},
	{"__STDC_HOSTED__", "0"},
	{"__STDC_VERSION__", "199901L"},
	{"__ENDIAN_LITTLE__", "1"},
	{"__IMAGE_SUPPORT__", "1"},
	{"NULL", "((void *)0)"},
	{"ATOMIC_FLAG_INIT", "0"},
	{"ATOMIC_VAR_INIT(value)", "(value)"},
	{"__kernel_exec(X,typen)", "__kernel __attribute__((work_group_size_hint(X, 1, 1))) __attribute__((vec_type_hint(typen)))"},
	{"kernel_exec(X,typen)", "__kernel_exec(X, typen)"},

	{"CHAR_BIT", "8"},
	{"CHAR_MAX", "SCHAR_MAX"},
	{"CHAR_MIN", "SCHAR_MIN"},
	{"SCHAR_MAX", "127"},
	{"SCHAR_MIN", "(-127 - 1)"},
	{"UCHAR_MAX", "255"},
	{"SHRT_MAX", "32767"},
	{"SHRT_MIN", "(-32767 - 1)"},
	{"USHRT_MAX", "65535"},
	{"INT_MAX", "2147483647"},
	{"INT_MIN", "(-2147483647 - 1)"},
	{"UINT_MAX", "0xffffffff"},
	{"LONG_MAX", "0x7fffffffffffffffL"},
	{"LONG_MIN", "(-0x7fffffffffffffffL - 1)"},
	{"ULONG_MAX", "0xffffffffffffffffUL"},

	{"MAXFLOAT", "FLT_MAX"},
	{"HUGE_VALF", "(__builtin_huge_valf())"},
	{"HUGE_VAL", "(__builtin_huge_val())"},
	{"INFINITY", "(__builtin_inff())"},
	{"NAN", "(__builtin_nanf(\"\"))"},
	{"FP_ILOGB0", "INT_MIN"},
	{"FP_ILOGBNAN", "INT_MAX"},
	{"FP_FAST_FMAF", "1"},
	{"FP_FAST_FMA", "1"},

	{"FLT_DIG", "6"},
	{"FLT_MANT_DIG", "24"},
	{"FLT_MAX_10_EXP", "+38"},
	{"FLT_MAX_EXP", "+128"},
	{"FLT_MIN_10_EXP", "-37"},
	{"FLT_MIN_EXP", "-125"},
	{"FLT_RADIX", "2"},
	{"FLT_MAX", "0x1.fffffep127f"},
	{"FLT_MIN", "0x1.0p-126f"},
	{"FLT_EPSILON", "0x1.0p-23f"},

	{"DBL_DIG", "15"},
	{"DBL_MANT_DIG", "53"},
	{"DBL_MAX_10_EXP", "+308"},
	{"DBL_MAX_EXP", "+1024"},
	{"DBL_MIN_10_EXP", "-307"},
	{"DBL_MIN_EXP", "-1021"},
	{"DBL_RADIX", "2"},
	{"DBL_MAX", "0x1.fffffffffffffp1023"},
	{"DBL_MIN", "0x1.0p-1022"},
	{"DBL_EPSILON", "0x1.0p-52"},

	{"HALF_DIG", "3"},
	{"HALF_MANT_DIG", "11"},
	{"HALF_MAX_10_EXP", "+4"},
	{"HALF_MAX_EXP", "+16"},
	{"HALF_MIN_10_EXP", "-4"},
	{"HALF_MIN_EXP", "-13"},
	{"HALF_RADIX", "2"},
	{"HALF_MAX", "0x1.ffcp15h"},
	{"HALF_MIN", "0x1.0p-14h"},
	{"HALF_EPSILON", "0x1.0p-10h"},

	{"CLK_LOCAL_MEM_FENCE", "1"},
	{"CLK_GLOBAL_MEM_FENCE", "2"},
	{"CLK_IMAGE_MEM_FENCE", "4"},

	{"CLK_NORMALIZED_COORDS_FALSE", "0"},
	{"CLK_NORMALIZED_COORDS_TRUE", "1"},
	{"CLK_ADDRESS_NONE", "0"},
	{"CLK_ADDRESS_CLAMP_TO_EDGE", "2"},
	{"CLK_ADDRESS_CLAMP", "4"},
	{"CLK_ADDRESS_REPEAT", "6"},
	{"CLK_ADDRESS_MIRRORED_REPEAT", "8"},
	{"CLK_FILTER_NEAREST", "0x10"},
	{"CLK_FILTER_LINEAR", "0x20"},

	{"CLK_R", "0x10B0"},
	{"CLK_A", "0x10B1"},
	{"CLK_RG", "0x10B2"},
	{"CLK_RA", "0x10B3"},
	{"CLK_RGB", "0x10B4"},
	{"CLK_RGBA", "0x10B5"},
	{"CLK_BGRA", "0x10B6"},
	{"CLK_ARGB", "0x10B7"},
	{"CLK_INTENSITY", "0x10B8"},
	{"CLK_LUMINANCE", "0x10B9"},
	{"CLK_Rx", "0x10BA"},
	{"CLK_RGx", "0x10BB"},
	{"CLK_RGBx", "0x10BC"},
	{"CLK_DEPTH", "0x10BD"},
	{"CLK_sRGB", "0x10BF"},
	{"CLK_sRGBx", "0x10C0"},
	{"CLK_sRGBA", "0x10C1"},
	{"CLK_sBGRA", "0x10C2"},
	{"CLK_ABGR", "0x10C3"},
	{"CLK_SNORM_INT8", "0x10D0"},
	{"CLK_SNORM_INT16", "0x10D1"},
	{"CLK_UNORM_INT8", "0x10D2"},
	{"CLK_UNORM_INT16", "0x10D3"},
	{"CLK_UNORM_SHORT_565", "0x10D4"},
	{"CLK_UNORM_SHORT_555", "0x10D5"},
	{"CLK_UNORM_INT_101010", "0x10D6"},
	{"CLK_SIGNED_INT8", "0x10D7"},
	{"CLK_SIGNED_INT16", "0x10D8"},
	{"CLK_SIGNED_INT32", "0x10D9"},
	{"CLK_UNSIGNED_INT8", "0x10DA"},
	{"CLK_UNSIGNED_INT16", "0x10DB"},
	{"CLK_UNSIGNED_INT32", "0x10DC"},
	{"CLK_HALF_FLOAT", "0x10DD"},
	{"CLK_FLOAT", "0x10DE"},
	{"CLK_UNORM_INT_101010_2", "0x10E0"},

	// Portable headers test these macros of GCC's and clang's.
	{"__CHAR_BIT__", "8"},
	{"__INT_MAX__", "2147483647"},
	{"__LONG_MAX__", "9223372036854775807L"},
	{"__FLT_MAX__", "FLT_MAX"},
	{"__FLT_MIN__", "FLT_MIN"},
	{"__FLT_EPSILON__", "FLT_EPSILON"},
	{"__DBL_MAX__", "DBL_MAX"},
	{"__DBL_MIN__", "DBL_MIN"},
	{"__DBL_EPSILON__", "DBL_EPSILON"},
	{"__SIZEOF_POINTER__", "8"},
	{"__SIZEOF_SIZE_T__", "8"},
	{"__SIZEOF_LONG__", "8"},
	{"__SIZEOF_INT__", "4"},
	{"__SIZE_TYPE__", "unsigned long"},
	{"__PTRDIFF_TYPE__", "long"},
	{"__LITTLE_ENDIAN__", "1"},
	{"__ORDER_LITTLE_ENDIAN__", "1234"},
	{"__ORDER_BIG_ENDIAN__", "4321"},
	{"__BYTE_ORDER__", "__ORDER_LITTLE_ENDIAN__"},
}
