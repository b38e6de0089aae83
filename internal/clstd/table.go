package clstd

// This file declares the built-in functions, with the versions and features that each needs.

import "github.com/trefoil-cl/trefoil/internal/clc/lang"

// row gives every one of its names the same overloads. A name may be in several rows, and has braces
// for alternatives as in a shell.
type row struct {
	names string
	forms string // templates of a function f, parted by semicolons
	types string // that T runs over; see ParseTypes
	needs need
}

// need is what a program must have to use a row. Extensions are there in every version.
type need struct {
	version lang.Version
	feature lang.Feature
}

var (
	always     = need{lang.CL10, lang.Int64}
	from11     = need{lang.CL11, lang.Int64}
	from12     = need{lang.CL12, lang.Int64}
	from20     = need{lang.CL20, lang.Int64}
	dotProduct = need{lang.CL10, lang.DotProduct4x8}
	workGroups = need{lang.CL10, lang.WorkGroupCollectives}
	subGroups  = need{lang.CL10, lang.SubGroups}
)

func (n need) since() lang.Version { return max(n.version, n.feature.Since()) }

const (
	unary   = "T f(T)"
	binary  = "T f(T,T)"
	ternary = "T f(T,T,T)"

	atomicObject = "volatile SHARED_SPACE atomic_T*"
	atomicFlag   = "volatile SHARED_SPACE atomic_flag*"
	legacyObject = "volatile SHARED_SPACE T*"
	explicit     = ",memory_order)"
	scoped       = ",memory_order,memory_scope)"
	exchange     = "bool f(" + atomicObject + ",SPACE T*,T"

	integers32And64 = "int uint long ulong"
	atomicTypes     = integers32And64 + " float double"
	groupTypes      = integers32And64 + " real"
	narrowIntegers  = "char uchar short ushort"
	collectives     = "{reduce,scan_inclusive,scan_exclusive}_{add,min,max}"

	sampledImages = "image1d_t image1d_array_t image2d_t image2d_array_t image3d_t"
	colourImages  = sampledImages + " image1d_buffer_t"
	depthImages   = "image2d_depth_t image2d_array_depth_t"
	flatImages    = "image2d_t image2d_array_t " + depthImages
	sampleAtInt   = " f(read_only T,sampler_t,C);"
	sampleAtFloat = " f(read_only T,sampler_t,F)"
)

// table follows the order of the specification. What an overload needs for its types alone (generic
// pointers, read_write images) is not spelt out. For the conversions, vector loads and stores and
// shuffles, see families.go.
var table = [...]row{
	// Work-items.
	{"get_work_dim", "uint f()", "", always},
	{"get_{global_size,global_id,local_size,local_id,num_groups,group_id}", "size_t f(uint)", "", always},
	{"get_global_offset", "size_t f(uint)", "", from11},
	{"get_enqueued_local_size", "size_t f(uint)", "", from20},
	{"get_{global,local}_linear_id", "size_t f()", "", from20},
	{"get_{,max_}sub_group_size get_{,enqueued_}num_sub_groups get_sub_group_{,local_}id", "uint f()", "", subGroups},

	// Maths.
	{"{,a}{cos,sin,tan}{,h,pi} cbrt ceil erf erfc exp exp2 exp10 expm1 fabs floor lgamma " +
		"log log2 log10 log1p logb rint round rsqrt sqrt tgamma trunc", unary, "real all", always},
	{"atan2 atan2pi copysign fdim fmax fmin fmod hypot nextafter pow powr remainder", binary, "real all", always},
	{"maxmag minmag", binary, "real all", from11},
	{"fmax fmin", "T f(T,S)", "real vectors", always},
	{"fma mad", ternary, "real all", always},
	{"fract modf sincos", "T f(T,SPACE T*)", "real all", always},
	{"frexp lgamma_r", "T f(T,SPACE intN*)", "real all", always},
	{"remquo", "T f(T,T,SPACE intN*)", "real all", always},
	{"ilogb", "intN f(T)", "real all", always},
	{"ldexp pown rootn", "T f(T,intN)", "real all", always},
	{"ldexp", "T f(T,int)", "real vectors", always},
	{"nan", "T f(U)", "real all", always},
	{"{half,native}_{cos,exp,exp2,exp10,log,log2,log10,recip,rsqrt,sin,sqrt,tan}", unary, "float all", always},
	{"{half,native}_{divide,powr}", binary, "float all", always},

	// Integers.
	{"abs", "U f(T)", "integer all", always},
	{"abs_diff", "U f(T,T)", "integer all", always},
	{"add_sat sub_sat hadd rhadd max min mul_hi rotate", binary, "integer all", always},
	{"max min", "T f(T,S)", "integer vectors", from11},
	{"clamp", ternary, "integer all", from11},
	{"clamp", "T f(T,S,S)", "integer vectors", from11},
	{"clz", unary, "integer all", always},
	{"popcount", unary, "integer all", from12},
	{"ctz", unary, "integer all", from20},
	{"mad_hi mad_sat", ternary, "integer all", always},
	{"upsample", "W f(T,U)", narrowIntegers + " int uint all", always},
	{"mul24", binary, "int uint all", always},
	{"mad24", ternary, "int uint all", always},
	{"dot", "uint f(uchar4,uchar4);int f(char4,char4);int f(uchar4,char4);int f(char4,uchar4)", "", dotProduct},
	{"dot_acc_sat", "uint f(uchar4,uchar4,uint);int f(char4,char4,int);int f(uchar4,char4,int);" +
		"int f(char4,uchar4,int)", "", dotProduct},
	{"dot_4x8packed_uu_uint", "uint f(uint,uint)", "", dotProduct},
	{"dot_4x8packed_{ss,us,su}_int", "int f(uint,uint)", "", dotProduct},
	{"dot_acc_sat_4x8packed_uu_uint", "uint f(uint,uint,uint)", "", dotProduct},
	{"dot_acc_sat_4x8packed_{ss,us,su}_int", "int f(uint,uint,int)", "", dotProduct},
	{"bitfield_insert", "T f(T,T,uint,uint)", "integer all", always},
	{"bitfield_extract_signed", "I f(T,uint,uint)", "integer all", always},
	{"bitfield_extract_unsigned", "U f(T,uint,uint)", "integer all", always},
	{"bit_reverse", unary, "integer all", always},

	// Common functions.
	{"degrees radians sign", unary, "real all", always},
	{"max min step", binary, "real all", always},
	{"clamp mix smoothstep", ternary, "real all", always},
	{"max min", "T f(T,S)", "real vectors", always},
	{"clamp", "T f(T,S,S)", "real vectors", always},
	{"mix", "T f(T,T,S)", "real vectors", always},
	{"step", "T f(S,T)", "real vectors", always},
	{"smoothstep", "T f(S,S,T)", "real vectors", always},

	// Geometry.
	{"cross", binary, "real 3 4", always},
	{"dot distance", "S f(T,T)", "real 1 2 3 4", always},
	{"length", "S f(T)", "real 1 2 3 4", always},
	{"normalize", unary, "real 1 2 3 4", always},
	{"fast_distance", "S f(T,T)", "float 1 2 3 4", always},
	{"fast_length", "S f(T)", "float 1 2 3 4", always},
	{"fast_normalize", unary, "float 1 2 3 4", always},

	// Relations.
	{"is{equal,notequal,greater,greaterequal,less,lessequal,lessgreater,ordered,unordered}", "R f(T,T)", "real all", always},
	{"is{finite,inf,nan,normal} signbit", "R f(T)", "real all", always},
	{"any all", "int f(T)", "signed all", always},
	{"bitselect", ternary, "number all", always},
	{"select", "T f(T,T,I);T f(T,T,U)", "number all", always},

	// Barriers, fences and address spaces.
	{"barrier {,read_,write_}mem_fence", "void f(cl_mem_fence_flags)", "", always},
	{"work_group_barrier", "void f(cl_mem_fence_flags);void f(cl_mem_fence_flags,memory_scope)", "", from20},
	{"sub_group_barrier", "void f(cl_mem_fence_flags);void f(cl_mem_fence_flags,memory_scope)", "", subGroups},
	{"to_global", "global void *f(const volatile generic void*)", "", from20},
	{"to_local", "local void *f(const volatile generic void*)", "", from20},
	{"to_private", "private void *f(const volatile generic void*)", "", from20},
	{"get_fence", "cl_mem_fence_flags f(const volatile generic void*)", "", from20},

	// Asynchronous copies.
	{"async_work_group_copy", "event_t f(local T*,const global T*,size_t,event_t);" +
		"event_t f(global T*,const local T*,size_t,event_t)", "number all", always},
	{"async_work_group_strided_copy", "event_t f(local T*,const global T*,size_t,size_t,event_t);" +
		"event_t f(global T*,const local T*,size_t,size_t,event_t)", "number all", from11},
	{"wait_group_events", "void f(int,private event_t*);void f(int,generic event_t*)", "", always},
	{"prefetch", "void f(const global T*,size_t)", "number all", always},

	// Atomics.
	{"atomic_init", "void f(" + atomicObject + ",T)", atomicTypes, from20},
	{"atomic_work_item_fence", "void f(cl_mem_fence_flags" + scoped, "", from20},
	{"atomic_store", "void f(" + atomicObject + ",T)", atomicTypes, from20},
	{"atomic_store_explicit", "void f(" + atomicObject + ",T" + explicit + ";void f(" + atomicObject + ",T" + scoped, atomicTypes, from20},
	{"atomic_load", "T f(" + atomicObject + ")", atomicTypes, from20},
	{"atomic_load_explicit", "T f(" + atomicObject + explicit + ";T f(" + atomicObject + scoped, atomicTypes, from20},
	{"atomic_exchange", "T f(" + atomicObject + ",T)", atomicTypes, from20},
	{"atomic_exchange_explicit", "T f(" + atomicObject + ",T" + explicit + ";T f(" + atomicObject + ",T" + scoped, atomicTypes, from20},
	{"atomic_compare_exchange_{strong,weak}", exchange + ")", atomicTypes, from20},
	{"atomic_compare_exchange_{strong,weak}_explicit",
		exchange + ",memory_order" + explicit + ";" + exchange + ",memory_order" + scoped, atomicTypes, from20},
	{"atomic_fetch_{add,sub,or,xor,and,min,max}", "T f(" + atomicObject + ",T)", integers32And64, from20},
	{"atomic_fetch_{add,sub,or,xor,and,min,max}_explicit",
		"T f(" + atomicObject + ",T" + explicit + ";T f(" + atomicObject + ",T" + scoped, integers32And64, from20},
	{"atomic_flag_test_and_set", "bool f(" + atomicFlag + ")", "", from20},
	{"atomic_flag_test_and_set_explicit", "bool f(" + atomicFlag + explicit + ";bool f(" + atomicFlag + scoped, "", from20},
	{"atomic_flag_clear", "void f(" + atomicFlag + ")", "", from20},
	{"atomic_flag_clear_explicit", "void f(" + atomicFlag + explicit + ";void f(" + atomicFlag + scoped, "", from20},
	{"atomic_{add,sub,xchg,min,max,and,or,xor}", "T f(" + legacyObject + ",T)", "int uint", from11},
	{"atomic_xchg", "T f(" + legacyObject + ",T)", "float", from11},
	{"atomic_{inc,dec}", "T f(" + legacyObject + ")", "int uint", from11},
	{"atomic_cmpxchg", "T f(" + legacyObject + ",T,T)", "int uint", from11},
	{"atom_{add,sub,xchg,min,max,and,or,xor}", "T f(" + legacyObject + ",T)", integers32And64, always},
	{"atom_{inc,dec}", "T f(" + legacyObject + ")", integers32And64, always},
	{"atom_cmpxchg", "T f(" + legacyObject + ",T,T)", integers32And64, always},

	// Images.
	{"read_imagef", "float4" + sampleAtInt + "float4" + sampleAtFloat, sampledImages, always},
	{"read_imagef", "float4 f(READABLE T,C)", colourImages, from12},
	{"write_imagef", "void f(WRITABLE T,C,float4)", colourImages, always},
	{"read_imageh", "half4" + sampleAtInt + "half4" + sampleAtFloat, sampledImages, always},
	{"read_imageh", "half4 f(READABLE T,C)", colourImages, from12},
	{"write_imageh", "void f(WRITABLE T,C,half4)", colourImages, always},
	{"read_imagei", "int4" + sampleAtInt + "int4" + sampleAtFloat, sampledImages, always},
	{"read_imagei", "int4 f(READABLE T,C)", colourImages, from12},
	{"write_imagei", "void f(WRITABLE T,C,int4)", colourImages, always},
	{"read_imageui", "uint4" + sampleAtInt + "uint4" + sampleAtFloat, sampledImages, always},
	{"read_imageui", "uint4 f(READABLE T,C)", colourImages, from12},
	{"write_imageui", "void f(WRITABLE T,C,uint4)", colourImages, always},
	{"read_imagef", "float" + sampleAtInt + "float" + sampleAtFloat + ";float f(READABLE T,C)", depthImages, from12},
	{"write_imagef", "void f(WRITABLE T,C,float)", depthImages, from12},
	{"get_image_{width,channel_data_type,channel_order}", "int f(ANY_ACCESS T)", colourImages + " " + depthImages, always},
	{"get_image_height", "int f(ANY_ACCESS T)", flatImages + " image3d_t", always},
	{"get_image_depth", "int f(ANY_ACCESS image3d_t)", "", always},
	{"get_image_dim", "int2 f(ANY_ACCESS T)", flatImages, always},
	{"get_image_dim", "int4 f(ANY_ACCESS image3d_t)", "", always},
	{"get_image_array_size", "size_t f(ANY_ACCESS T)", "image1d_array_t image2d_array_t image2d_array_depth_t", from12},

	// Work-groups.
	{"work_group_{all,any}", "int f(int)", "", workGroups},
	{"work_group_broadcast", "T f(T,size_t);T f(T,size_t,size_t);T f(T,size_t,size_t,size_t)", groupTypes, workGroups},
	{"work_group_" + collectives, unary, groupTypes, workGroups},

	// Sub-groups.
	{"sub_group_{all,any}", "int f(int)", "", subGroups},
	{"sub_group_broadcast", "T f(T,uint)", groupTypes, subGroups},
	{"sub_group_" + collectives, unary, groupTypes, subGroups},
	{"sub_group_broadcast", "T f(T,uint)", narrowIntegers, subGroups},
	{"sub_group_broadcast", "T f(T,uint)", "number vectors", subGroups},
	{"sub_group_" + collectives, unary, narrowIntegers, subGroups},
	{"sub_group_rotate", "T f(T,int)", "number", always},
	{"sub_group_clustered_rotate", "T f(T,int,uint)", "number", always},
	{"sub_group_shuffle{,_xor}", "T f(T,uint)", "number", always},
	{"sub_group_shuffle_{up,down}", "T f(T,uint)", "number", always},
}

// absent lists the built-ins that Trefoil lacks, so that a program which uses one is told why.
var absent = [...]struct{ names, feature string }{
	{"{read,write}_pipe {,work_group_,sub_group_}{reserve,commit}_{read,write}_pipe is_valid_reserve_id " +
		"get_pipe_{num,max}_packets", "pipes"},
	{"enqueue_{kernel,marker} get_default_queue ndrange_{1,2,3}D {retain,release,create_user,is_valid}_event " +
		"set_user_event_status capture_event_profiling_info get_kernel_{work_group_size,preferred_work_group_size_multiple} " +
		"get_kernel_{sub_group_count,max_sub_group_size}_for_ndrange", "device-side enqueue"},
	{"async_work_group_copy_{2D2D,3D3D}", "cl_khr_extended_async_copies"},
	{"async_work_group_copy_fence", "cl_khr_async_work_group_copy_fence"},
	{"get_image_num_mip_levels", "cl_khr_mipmap_image"},
	{"get_image_num_samples", "cl_khr_gl_msaa_sharing"},
	{"clock_read_{,hilo_}{device,work_group,sub_group}", "cl_khr_kernel_clock"},
	{"sub_group_{elect,non_uniform_all,non_uniform_any,non_uniform_all_equal}", "cl_khr_subgroup_non_uniform_vote"},
	{"sub_group_{non_uniform_broadcast,broadcast_first,inverse_ballot} get_sub_group_{eq,ge,gt,le,lt}_mask " +
		"sub_group_ballot{,_bit_extract,_bit_count,_inclusive_scan,_exclusive_scan,_find_lsb,_find_msb}", "cl_khr_subgroup_ballot"},
	{"sub_group_non_uniform_{reduce,scan_inclusive,scan_exclusive}_{add,mul,min,max,and,or,xor,logical_and,logical_or,logical_xor}",
		"cl_khr_subgroup_non_uniform_arithmetic"},
	{"sub_group_clustered_reduce_{add,mul,min,max,and,or,xor,logical_and,logical_or,logical_xor}", "cl_khr_subgroup_clustered_reduce"},
	{"work_group_{reduce,scan_inclusive,scan_exclusive}_{mul,and,or,xor,logical_and,logical_or,logical_xor}",
		"cl_khr_work_group_uniform_arithmetic"},
}
