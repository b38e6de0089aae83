package runtime

// This file has the platform, its list of devices, and its versions and extensions.

import (
	"strings"
	"sync"
	"time"

	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/clc/lang"
	"github.com/trefoil-cl/trefoil/internal/device"
)

// Version is Trefoil's.
const Version = "0.1.0"

const (
	platformName = "Trefoil"
	profile      = "FULL_PROFILE"
)

// Platform is a set of devices.
type Platform struct {
	identity
	devices []*Device        // that work in the host's memory
	cards   func() []*Device // nil if there can be none
	epoch   time.Time

	observer Observer // or nil
}

// NewPlatform returns a platform of these devices. The first is the default.
func NewPlatform(devices ...device.Device) *Platform {
	p := &Platform{epoch: time.Now()}
	for _, d := range devices {
		p.devices = append(p.devices, &Device{platform: p, driver: d})
	}
	if len(devices) > 0 {
		bulkThreads.Store(int32(devices[0].Info().ComputeUnits))
	}
	return p
}

// Cards says how a platform finds its GPUs.
type Cards struct {
	// Find is called once, when a GPU is first asked for.
	Find func() []device.Card
	// Found, if not nil, sees each device before anyone else does.
	Found func(*Device)
	// StandIn, if not nil, does the work of every GPU, within that GPU's limits.
	StandIn device.Device
}

// WithCards adds GPUs to a platform that is not yet in use, and returns it.
func (p *Platform) WithCards(cards Cards) *Platform {
	p.cards = sync.OnceValue(func() (found []*Device) {
		for _, c := range cards.Find() {
			d := &Device{platform: p, card: c, driver: cards.StandIn}
			if cards.Found != nil {
				cards.Found(d)
			}
			found = append(found, d)
		}
		return found
	})
	return p
}

// Devices returns the devices that match a cl_device_type. It fails if there is none.
func (p *Platform) Devices(deviceType uint64) ([]*Device, error) {
	const known = cl.DeviceTypeDefault | cl.DeviceTypeCPU | cl.DeviceTypeGPU |
		cl.DeviceTypeAccelerator | cl.DeviceTypeCustom
	if deviceType != cl.DeviceTypeAll && (deviceType == 0 || deviceType&^known != 0) {
		return nil, Errorf(cl.InvalidDeviceType, "%#x is not a device type", deviceType)
	}
	var found []*Device
	for i, d := range p.devices {
		if deviceType&d.deviceType() != 0 || i == 0 && deviceType&cl.DeviceTypeDefault != 0 {
			found = append(found, d)
		}
	}
	if deviceType&cl.DeviceTypeGPU != 0 && p.cards != nil {
		found = append(found, p.cards()...)
	}
	if found == nil {
		return nil, Errorf(cl.DeviceNotFound, "no device has type %#x", deviceType)
	}
	return found, nil
}

// Now returns the time in nanoseconds. The host, the devices and profiling share this one clock.
func (p *Platform) Now() uint64 { return uint64(time.Since(p.epoch)) }

// Info answers a cl_platform_info query.
func (p *Platform) Info(param uint32) (any, error) {
	switch param {
	case cl.PlatformProfile:
		return profile, nil
	case cl.PlatformVersion:
		return versionText("OpenCL", lang.PlatformVersion), nil
	case cl.PlatformNumericVersion:
		return packLanguageVersion(lang.PlatformVersion), nil
	case cl.PlatformName, cl.PlatformVendor:
		return platformName, nil
	case cl.PlatformExtensions:
		return joinNames(extensions()), nil
	case cl.PlatformExtensionsWithVersion:
		return extensions(), nil
	case cl.PlatformHostTimerResolution:
		return uint64(1), nil
	case cl.PlatformICDSuffixKHR:
		return strings.ToUpper(platformName), nil
	}
	return nil, unknownQuery("a platform", param)
}

// NameVersion is a cl_name_version.
type NameVersion struct {
	Name    string
	Version uint32
}

func packVersion(major, minor int) uint32 {
	return uint32(major<<(cl.VersionMinorBits+cl.VersionPatchBits) | minor<<cl.VersionPatchBits)
}

func packLanguageVersion(v lang.Version) uint32 { return packVersion(v.Major(), v.Minor()) }

func versionText(subject string, v lang.Version) string {
	return subject + " " + v.String() + " " + platformName + " " + Version
}

func extensions() []NameVersion {
	list := make([]NameVersion, len(lang.Extensions))
	for i, e := range lang.Extensions {
		list[i] = NameVersion{e.Name, packVersion(e.Major, 0)}
	}
	return list
}

func hasExtension(name string) bool {
	_, ok := lang.FindExtension(name)
	return ok
}

func joinNames(list []NameVersion) string {
	names := make([]string, len(list))
	for i, entry := range list {
		names[i] = entry.Name
	}
	return strings.Join(names, " ")
}
