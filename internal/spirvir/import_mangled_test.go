package spirvir

import (
	"testing"

	"github.com/trefoil-cl/trefoil/internal/clstd"
)

func TestDemangle(t *testing.T) {
	for mangled, want := range map[string]string{
		"_Z12get_work_dimv":                                             "get_work_dim()",
		"_Z5clampDv4_jS_S_":                                             "clamp(uint4,uint4,uint4)",
		"_Z6vload4mPU3AS1Kh":                                            "vload4(ulong,uchar)",
		"_Z6remquoDv2_fS_PU3AS4Dv2_i":                                   "remquo(float2,float2,int2)",
		"_Z8shuffle2Dv2_cS_Dv4_h":                                       "shuffle2(char2,char2,uchar4)",
		"_Z11read_imagef14ocl_image2d_ro11ocl_samplerDv2_f":             "read_imagef(void,void,float2)",
		"_Z21async_work_group_copyPU3AS3Dv2_tPU3AS1KS_m9ocl_event":      "async_work_group_copy(ushort2,ushort2,ulong,void)",
		"_Z25atomic_fetch_min_explicitPU3AS4VU7_Atomicjj12memory_order": "atomic_fetch_min_explicit(atomic_uint,uint,void)",
		"sqrt": "", "_Z9sqrt": "", "_Z3maxS_": "", "_Z3maxDv4": "", "_ZN3std3maxEii": "", "_Z3maxPU": "",
	} {
		got := ""
		if name, params, ok := demangle(mangled); ok {
			got = clstd.Signature{Name: name, Params: params}.String()
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", mangled, got, want)
		}
	}
}
