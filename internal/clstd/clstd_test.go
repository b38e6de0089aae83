package clstd

import (
	"slices"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/clc/lang"
)

func TestEveryOverloadIsDistinctAndReadsBack(t *testing.T) {
	if len(table) > 256 {
		t.Fatal("rowsByName numbers rows in a byte")
	}
	seen := map[string]bool{}
	for _, name := range Names() {
		overloads := Overloads(name, nil)
		if len(overloads) == 0 {
			t.Errorf("%s has no overload", name)
		}
		for _, s := range overloads {
			text := s.String()
			if seen[text] {
				t.Errorf("%s is listed twice", text)
			}
			seen[text] = true
			if back, err := Parse(text); err != nil || back.Name != name || !slices.Equal(back.Params, s.Params) {
				t.Errorf("Parse(%q) = %v, %v", text, back, err)
			}
		}
	}
}

func TestOverloads(t *testing.T) {
	for _, test := range []struct {
		text   string
		result string // or "" for no such overload
		since  lang.Version
	}{
		{"get_global_id(uint)", "ulong", lang.CL10},
		{"get_local_linear_id()", "ulong", lang.CL20},
		{"clamp(int4,int,int)", "int4", lang.CL11},
		{"clamp(int4,int4,int)", "", 0},
		{"abs(char16)", "uchar16", lang.CL10},
		{"popcount(long)", "long", lang.CL12},
		{"upsample(short3,ushort3)", "int3", lang.CL10},
		{"isnan(double)", "int", lang.CL10},
		{"isnan(double2)", "long2", lang.CL10},
		{"isless(half8,half8)", "short8", lang.CL10},
		{"nan(ushort4)", "half4", lang.CL10},
		{"atanpi(float)", "float", lang.CL10},
		{"frexp(double3,local int3*)", "double3", lang.CL10},
		{"frexp(double3,generic int3*)", "double3", lang.CL20},
		{"fract(float,constant float*)", "", 0},
		{"native_sin(double)", "", 0},
		{"dot(float8,float8)", "", 0},
		{"dot(uchar4,char4)", "int", lang.CL10},
		{"select(float2,float2,uint2)", "float2", lang.CL10},
		{"convert_uchar4_sat_rte(float4)", "uchar4", lang.CL10},
		{"convert_uchar4(float2)", "", 0},
		{"convert_float_sat(int)", "", 0},
		{"convert_size_t(int)", "", 0},
		{"convert_int5(int4)", "", 0},
		{"vload3(ulong,const constant short*)", "short3", lang.CL10},
		{"vload(ulong,const global int*)", "", 0},
		{"vloada_half16(ulong,const global half*)", "float16", lang.CL10},
		{"vload_half_rtz(ulong,const global half*)", "", 0},
		{"vstore_half2_rtn(double2,ulong,private half*)", "void", lang.CL10},
		{"shuffle2(float4,float4,uint16)", "float16", lang.CL10},
		{"atomic_xchg(volatile local float*,float)", "float", lang.CL11},
		{"atomic_compare_exchange_weak(volatile global atomic_double*,private double*,double)", "bool", lang.CL20},
		{"atomic_fetch_add(volatile global atomic_float*,float)", "", 0},
		{"read_imagef(read_write image2d_depth_t,int2)", "float", lang.CL20},
		{"read_imagei(write_only image2d_t,int2)", "", 0},
		{"get_image_dim(write_only image3d_t)", "int4", lang.CL10},
		{"to_local(const volatile generic void*)", "local void*", lang.CL20},
		{"sub_group_scan_exclusive_min(uchar)", "uchar", lang.CL20},
	} {
		s, err := Parse(test.text)
		if err != nil {
			t.Fatal(err)
		}
		for _, version := range lang.Versions {
			got, want := "", ""
			if found, ok := Find(Overloads(s.Name, &lang.Config{Version: version}), s.Params); ok {
				got = found.Result.String()
			}
			if version >= test.since {
				want = test.result
			}
			if got != want {
				t.Errorf("in %v, %s gives %q, want %q", version, test.text, got, want)
			}
		}
	}
}

func TestParseRejects(t *testing.T) {
	for _, text := range []string{"", "f", "(int)", "f(int", "f(quad)", "f(int,)", "f(T)", "f(int*)", "f(SPACE int*)", "f(image2d_t)"} {
		if s, err := Parse(text); err == nil {
			t.Errorf("Parse(%q) = %v", text, s)
		}
	}
}

func TestUnavailable(t *testing.T) {
	for name, want := range map[string]string{
		"ctz":              "needs OpenCL C 2.0 or later, and this is 1.2",
		"get_sub_group_id": "needs OpenCL C 2.0",
		"read_pipe":        "needs pipes",
		"enqueue_kernel":   "needs device-side enqueue",
		"sub_group_ballot": "needs cl_khr_subgroup_ballot",
		"sin":              "",
		"frobnicate":       "",
	} {
		if got := Unavailable(name, lang.Default()); !strings.HasPrefix(got, want) || (got == "") != (want == "") {
			t.Errorf("Unavailable(%s) = %q, want %q", name, got, want)
		}
	}
}
