// Package lang says which dialect of OpenCL C is being compiled, and holds the one list of the
// features and extensions that Trefoil supports.
package lang

import "fmt"

// Version is a version of OpenCL C, as __OPENCL_C_VERSION__ gives it.
type Version int

// The versions.
const (
	CL10 Version = 100
	CL11 Version = 110
	CL12 Version = 120
	CL20 Version = 200
	CL30 Version = 300
	CL31 Version = 310

	// DefaultVersion applies without -cl-std, however new the device.
	DefaultVersion = CL12
	// PlatformVersion is the version of OpenCL that the devices report.
	PlatformVersion = CL31
)

// Versions lists what -cl-std accepts.
var Versions = []Version{CL10, CL11, CL12, CL20, CL30, CL31}

// Major is the number before the dot.
func (v Version) Major() int { return int(v) / 100 }

// Minor is the number after the dot.
func (v Version) Minor() int { return int(v) / 10 % 10 }

// String gives "1.2".
func (v Version) String() string { return fmt.Sprintf("%d.%d", v.Major(), v.Minor()) }

// Config is what build options say about the language. Configs compare with ==.
type Config struct {
	Version Version

	SinglePrecisionConstant bool
	// An option that implies others sets them too, so test only the switch that a rewrite needs.
	MadEnable         bool
	NoSignedZeros     bool
	FiniteMath        bool
	UnsafeMath        bool
	FastRelaxedMath   bool
	DenormsAreZero    bool
	CorrectDivideSqrt bool

	UniformWorkGroups bool // -cl-uniform-work-group-size; see NonUniform
	KernelArgInfo     bool
	NoWarnings        bool
	WarningsAreErrors bool

	// Library says that the built-in library is being compiled.
	Library bool
}

// Default returns the Config of a build without options.
func Default() *Config { return &Config{Version: DefaultVersion} }

// NonUniform reports whether kernels take a global size that the local size does not divide.
func (c *Config) NonUniform() bool { return c.Version >= CL20 && !c.UniformWorkGroups }
