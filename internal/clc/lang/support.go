package lang

// This file is the list of what Trefoil supports. Predefined macros, built-in functions and device
// queries all derive from it.

// Feature is an optional feature of OpenCL C 3.0.
type Feature uint8

// The features. Those from Pipes onward are not supported; they are here so that messages can name them.
const (
	Int64 Feature = iota
	FP64
	Images
	Image3DWrites
	ReadWriteImages
	GenericAddressSpace
	ProgramScopeVariables
	AtomicOrderAcqRel
	AtomicOrderSeqCst
	AtomicScopeDevice
	AtomicScopeAllDevices
	WorkGroupCollectives
	SubGroups
	DotProduct4x8
	DotProduct4x8Packed

	Pipes
	DeviceEnqueue
)

var features = [...]struct {
	macro string
	since Version
}{
	Int64:                 {"__opencl_c_int64", CL10},
	FP64:                  {"__opencl_c_fp64", CL10},
	Images:                {"__opencl_c_images", CL10},
	Image3DWrites:         {"__opencl_c_3d_image_writes", CL10},
	ReadWriteImages:       {"__opencl_c_read_write_images", CL20},
	GenericAddressSpace:   {"__opencl_c_generic_address_space", CL20},
	ProgramScopeVariables: {"__opencl_c_program_scope_global_variables", CL20},
	AtomicOrderAcqRel:     {"__opencl_c_atomic_order_acq_rel", CL20},
	AtomicOrderSeqCst:     {"__opencl_c_atomic_order_seq_cst", CL20},
	AtomicScopeDevice:     {"__opencl_c_atomic_scope_device", CL20},
	AtomicScopeAllDevices: {"__opencl_c_atomic_scope_all_devices", CL20},
	WorkGroupCollectives:  {"__opencl_c_work_group_collective_functions", CL20},
	SubGroups:             {"__opencl_c_subgroups", CL20},
	DotProduct4x8:         {"__opencl_c_integer_dot_product_input_4x8bit", CL10},
	DotProduct4x8Packed:   {"__opencl_c_integer_dot_product_input_4x8bit_packed", CL10},
	Pipes:                 {"__opencl_c_pipes", CL20},
	DeviceEnqueue:         {"__opencl_c_device_enqueue", CL20},
}

// String gives the name of the feature's macro.
func (f Feature) String() string { return features[f].macro }

// Since is the first version of the language that has the feature.
func (f Feature) Since() Version { return features[f].since }

// Supported reports whether Trefoil has the feature at all.
func (f Feature) Supported() bool { return f < Pipes }

// Features returns the supported features.
func Features() []Feature {
	var list []Feature
	for f := Feature(0); f.Supported(); f++ {
		list = append(list, f)
	}
	return list
}

// Has reports whether a program may use the feature.
func (c *Config) Has(f Feature) bool { return f.Supported() && c.Version >= f.Since() }

// Extension is a device extension that Trefoil supports. One that extends the language is usable in
// every version, whatever `#pragma OPENCL EXTENSION` says.
type Extension struct {
	Name     string
	Major    int  // its version is Major.0.0
	Language bool // it extends OpenCL C, and so has a macro; otherwise only the API
}

// Extensions lists the supported extensions.
var Extensions = []Extension{
	{"cl_khr_3d_image_writes", 1, true},
	{"cl_khr_byte_addressable_store", 1, true},
	{"cl_khr_create_command_queue", 1, false},
	{"cl_khr_depth_images", 1, true},
	{"cl_khr_device_uuid", 1, false},
	{"cl_khr_expect_assume", 1, false},
	{"cl_khr_extended_bit_ops", 1, true},
	{"cl_khr_fp16", 1, true},
	{"cl_khr_fp64", 1, true},
	{"cl_khr_global_int32_base_atomics", 1, true},
	{"cl_khr_global_int32_extended_atomics", 1, true},
	{"cl_khr_icd", 1, false},
	{"cl_khr_il_program", 1, false},
	{"cl_khr_image2d_from_buffer", 1, false},
	{"cl_khr_int64_base_atomics", 1, true},
	{"cl_khr_int64_extended_atomics", 1, true},
	{"cl_khr_integer_dot_product", 2, true},
	{"cl_khr_local_int32_base_atomics", 1, true},
	{"cl_khr_local_int32_extended_atomics", 1, true},
	{"cl_khr_spirv_linkonce_odr", 1, false},
	{"cl_khr_spirv_no_integer_wrap_decoration", 1, false},
	{"cl_khr_spirv_queries", 1, false},
	{"cl_khr_subgroup_extended_types", 1, true},
	{"cl_khr_subgroup_rotate", 1, true},
	{"cl_khr_subgroup_shuffle", 1, true},
	{"cl_khr_subgroup_shuffle_relative", 1, true},
	{"cl_khr_suggested_local_work_size", 1, false},
}

// FindExtension returns the supported extension of that name.
func FindExtension(name string) (Extension, bool) {
	for _, e := range Extensions {
		if e.Name == name {
			return e, true
		}
	}
	return Extension{}, false
}
