package runtime

import (
	"slices"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/clc/lang"
)

func TestDeviceTypes(t *testing.T) {
	f, p := newFixture(t), testPlatform()
	for _, deviceType := range []uint64{cl.DeviceTypeAll, cl.DeviceTypeDefault, cl.DeviceTypeCPU | cl.DeviceTypeGPU} {
		f.equal(len(must(p.Devices(deviceType))), 1)
	}
	f.fails(errOf(p.Devices(cl.DeviceTypeGPU)), cl.DeviceNotFound)
	f.fails(errOf(p.Devices(0)), cl.InvalidDeviceType)
	f.fails(errOf(p.Devices(1<<20)), cl.InvalidDeviceType)
}

func TestDeviceInfo(t *testing.T) {
	f := newFixture(t)
	const unassigned = 0x105f
	for param := uint32(cl.DeviceType); param <= cl.DeviceLatestConformanceVersionPassed; param++ {
		if _, err := f.device.Info(param); err != nil && param != unassigned {
			t.Error(err)
		}
	}
	f.fails(errOf(f.device.Info(cl.PlatformName)), cl.InvalidValue)

	names := strings.Fields(must(f.device.Info(cl.DeviceExtensions)).(string))
	if len(names) != len(lang.Extensions) || !slices.Contains(names, "cl_khr_icd") {
		t.Errorf("the extensions are %v", names)
	}
	var versions []uint32
	for _, v := range must(f.device.Info(cl.DeviceOpenCLCAllVersions)).([]NameVersion) {
		versions = append(versions, v.Version)
	}
	f.equal(versions, []uint32{0x400000, 0x401000, 0x402000, 0xc00000, 0xc01000})
}

func TestProperties(t *testing.T) {
	f := newFixture(t)
	newContext := func(p ...uint64) error {
		return errOf(testPlatform().NewContextOfType(cl.DeviceTypeAll, ContextOptions{Properties: p}))
	}
	f.ok(newContext(cl.ContextInteropUserSync, cl.True, 0))
	f.fails(newContext(cl.ContextInteropUserSync, 2, 0), cl.InvalidProperty)
	f.fails(newContext(cl.ContextInteropUserSync, 1, cl.ContextInteropUserSync, 1, 0), cl.InvalidProperty, "twice")
	f.fails(newContext(cl.ContextPlatform, 0xbad, 0), cl.InvalidPlatform)
	f.fails(errOf(testPlatform().NewContext([]*Device{nil}, ContextOptions{})), cl.InvalidDevice)

	newQueue := func(p ...uint64) (*Queue, error) { return f.context.NewQueueWithProperties(f.device, p) }
	given := []uint64{cl.QueueProperties, cl.QueueProfilingEnable, 0}
	f.equal(must(must(newQueue(given...)).Info(cl.QueuePropertiesArray)), given)
	f.fails(errOf(newQueue(cl.QueueProperties, 1<<20, 0)), cl.InvalidValue)
	f.fails(errOf(newQueue(cl.QueueSize, 1024, 0)), cl.InvalidValue)
	f.fails(errOf(newQueue(cl.QueueProperties, cl.QueueOnDevice|cl.QueueOutOfOrderExecModeEnable, 0)), cl.InvalidQueueProperties)

	s := must(f.context.NewSamplerWithProperties(Properties{cl.SamplerFilterMode, cl.FilterLinear, 0}))
	f.equal(uint32(s.bits), uint32(0x25)) // CLK_FILTER_LINEAR | CLK_ADDRESS_CLAMP | CLK_NORMALIZED_COORDS_TRUE
	f.fails(errOf(f.context.NewSamplerWithProperties(Properties{cl.SamplerFilterMode, 1, 0})), cl.InvalidValue)
}
