package runtime

// This file describes a device in OpenCL's terms. What the hardware decides comes from its driver,
// and what the compiler decides from package lang.

import (
	"hash/fnv"

	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/clc/lang"
	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// Device is one of a platform's devices. It cannot be partitioned, and lives as long as the platform.
type Device struct {
	identity
	platform *Platform
	driver   device.Device // nil for a GPU, of which each context opens a session
	card     device.Card
}

// Platform returns the device's platform.
func (d *Device) Platform() *Platform { return d.platform }

// Describe returns the driver's own description of the device.
func (d *Device) Describe() *device.Info {
	switch {
	case d.card == nil:
		return d.driver.Info()
	case d.driver == nil:
		return d.card.Info()
	}
	info := *d.card.Info()
	standIn := d.driver.Info()
	info.SubGroupSize, info.Checks = standIn.SubGroupSize, standIn.Checks
	return &info
}

func (d *Device) deviceType() uint64 { return byKind[uint64](d, cl.DeviceTypeCPU, cl.DeviceTypeGPU) }

func (d *Device) unavailable() bool { return d.Describe().Unavailable != nil }

// byKind chooses between the answer of a CPU and that of a GPU.
func byKind[T any](d *Device, cpu, gpu T) T {
	if d.card != nil {
		return gpu
	}
	return cpu
}

// maxGroupSizes returns the most work-items that a group may have in each dimension.
func (d *Device) maxGroupSizes() [3]uint64 {
	info := d.Describe()
	return [3]uint64{uint64(info.MaxGroupSize), uint64(info.MaxGroupSize), uint64(byKind(d, info.MaxGroupSize, info.MaxGroupDepth))}
}

const (
	maxDimensions       = 3
	hostQueueProperties = cl.QueueOutOfOrderExecModeEnable | cl.QueueProfilingEnable
)

// Info answers a cl_device_info query.
func (d *Device) Info(param uint32) (any, error) {
	for _, topic := range [...]func(uint32) any{
		d.identityInfo, d.executionInfo, d.memoryInfo, d.imageInfo, d.arithmeticInfo, languageInfo, ilInfo, absentInfo,
	} {
		if answer := topic(param); answer != nil {
			return answer, nil
		}
	}
	if param == cl.DeviceParentDevice {
		return nil, nil
	}
	return nil, unknownQuery("a device", param)
}

func (d *Device) identityInfo(param uint32) any {
	switch param {
	case cl.DeviceType:
		return d.deviceType()
	case cl.DeviceName:
		return d.Describe().Name
	case cl.DeviceVendor:
		return d.Describe().Vendor
	case cl.DeviceVendorID:
		return d.Describe().VendorID
	case cl.DevicePlatform:
		return d.platform
	case cl.DeviceProfile:
		return profile
	case cl.DeviceVersion:
		return versionText("OpenCL", lang.PlatformVersion)
	case cl.DeviceNumericVersion:
		return packLanguageVersion(lang.PlatformVersion)
	case cl.DriverVersion:
		return Version
	case cl.DeviceLatestConformanceVersionPassed:
		return "v0000-01-01-00"
	case cl.DeviceExtensions:
		return joinNames(extensions())
	case cl.DeviceExtensionsWithVersion:
		return extensions()
	case cl.DeviceUUID:
		return byKind(d, uuid(d.Describe().Vendor+" "+d.Describe().Name), d.Describe().UUID[:])
	case cl.DriverUUID:
		return uuid(platformName + " " + Version)
	case cl.DeviceLUID:
		return make([]byte, cl.LUIDSize)
	case cl.DeviceAvailable:
		return !d.unavailable()
	case cl.DeviceCompilerAvailable, cl.DeviceLinkerAvailable, cl.DeviceEndianLittle,
		cl.DevicePreferredInteropUserSync:
		return true
	case cl.DeviceReferenceCount:
		return uint32(1)
	}
	return nil
}

// uuid derives a version 8 UUID (RFC 9562) from a name.
func uuid(name string) []byte {
	hash := fnv.New128a()
	hash.Write([]byte(name))
	id := hash.Sum(nil)
	id[6] = id[6]&0x0f | 0x80
	id[8] = id[8]&0x3f | 0x80
	return id
}

func (d *Device) executionInfo(param uint32) any {
	info := d.Describe()
	switch param {
	case cl.DeviceMaxComputeUnits:
		return uint32(info.ComputeUnits)
	case cl.DeviceMaxClockFrequency:
		return uint32(info.ClockMHz)
	case cl.DeviceMaxWorkItemDimensions:
		return uint32(maxDimensions)
	case cl.DeviceMaxWorkGroupSize:
		return uint64(info.MaxGroupSize)
	case cl.DeviceMaxWorkGroupSizes:
		sizes := d.maxGroupSizes()
		return sizes[:]
	case cl.DevicePreferredWorkGroupSizeMultiple:
		return uint64(info.SubGroupSize)
	case cl.DeviceMaxNumSubGroups:
		return uint32(info.MaxGroupSize / info.SubGroupSize)
	case cl.DeviceExecutionCapabilities:
		return byKind[uint64](d, cl.ExecKernel|cl.ExecNativeKernel, cl.ExecKernel)
	case cl.DeviceQueueOnHostProperties:
		return uint64(hostQueueProperties)
	case cl.DeviceProfilingTimerResolution:
		return byKind[uint64](d, 1, 1000)
	case cl.DevicePrintfBufferSize:
		return uint64(info.PrintfBuffer)
	case cl.DeviceMaxParameterSize:
		return uint64(4096)
	case cl.DeviceNonUniformWorkGroupSupport:
		return true
	}
	return nil
}

func (d *Device) memoryInfo(param uint32) any {
	info := d.Describe()
	switch param {
	case cl.DeviceAddressBits:
		return uint32(64)
	case cl.DeviceGlobalMemSize:
		return uint64(info.GlobalMemory)
	case cl.DeviceMaxMemAllocSize:
		return uint64(info.MaxAlloc)
	case cl.DeviceGlobalMemCacheType:
		return uint32(cl.ReadWriteCache)
	case cl.DeviceGlobalMemCacheSize:
		return uint64(info.CacheSize)
	case cl.DeviceGlobalMemCachelineSize:
		return uint32(info.CacheLine)
	case cl.DeviceLocalMemType:
		return byKind[uint32](d, cl.Global, cl.Local)
	case cl.DeviceLocalMemSize:
		return uint64(info.LocalMemory)
	case cl.DeviceMemBaseAddrAlign:
		return uint32(abi.MaxAlign * 8)
	case cl.DeviceMinDataTypeAlignSize:
		return uint32(abi.MaxAlign)
	case cl.DeviceMaxConstantBufferSize:
		return uint64(min(info.MaxAlloc, 128<<20))
	case cl.DeviceMaxConstantArgs:
		return uint32(64)
	case cl.DeviceMaxGlobalVariableSize, cl.DeviceGlobalVariablePreferredTotalSize:
		return uint64(16 << 20)
	case cl.DeviceHostUnifiedMemory:
		return byKind(d, true, false)
	case cl.DeviceErrorCorrectionSupport:
		return info.Corrects
	case cl.DeviceSVMCapabilities:
		return cl.DeviceSVMCoarseGrainBuffer | byKind[uint64](d, cl.DeviceSVMFineGrainBuffer|cl.DeviceSVMAtomics, 0)
	case cl.DevicePreferredPlatformAtomicAlignment, cl.DevicePreferredGlobalAtomicAlignment:
		return uint32(byKind(d, info.CacheLine, 0))
	case cl.DevicePreferredLocalAtomicAlignment:
		return uint32(0) // natural alignment
	}
	return nil
}

func (d *Device) imageInfo(param uint32) any {
	switch param {
	case cl.DeviceImageSupport:
		return lang.Images.Supported()
	case cl.DeviceMaxReadImageArgs, cl.DeviceMaxWriteImageArgs, cl.DeviceMaxReadWriteImageArgs:
		return uint32(128)
	case cl.DeviceMaxSamplers:
		return uint32(32)
	case cl.DeviceImage2DMaxWidth, cl.DeviceImage2DMaxHeight:
		return uint64(maxImage2D)
	case cl.DeviceImage3DMaxWidth, cl.DeviceImage3DMaxHeight, cl.DeviceImage3DMaxDepth:
		return uint64(maxImage3D)
	case cl.DeviceImageMaxArraySize:
		return uint64(maxImageLayers)
	case cl.DeviceImageMaxBufferSize:
		return maxImageBuffer(uint64(d.Describe().MaxAlloc))
	case cl.DeviceImagePitchAlignment, cl.DeviceImageBaseAddressAlignment:
		return uint32(1) // pixel
	}
	return nil
}

func (d *Device) arithmeticInfo(param uint32) any {
	const ieee = cl.FPDenorm | cl.FPInfNaN | cl.FPRoundToNearest | cl.FPFMA
	lanes := func(elemSize int) uint32 { return uint32(min(max(d.Describe().VectorBytes/elemSize, 1), 16)) }
	switch param {
	case cl.DeviceSingleFPConfig:
		return uint64(ieee | cl.FPCorrectlyRoundedDivideSqrt)
	case cl.DeviceDoubleFPConfig:
		// OpenCL 1.x requires the directed roundings of double. Kernels reach them through conversions.
		return bitsIf(lang.FP64.Supported(), ieee|cl.FPRoundToZero|cl.FPRoundToInf)
	case cl.DeviceHalfFPConfig:
		return bitsIf(hasExtension("cl_khr_fp16"), ieee)
	case cl.DevicePreferredVectorWidthChar, cl.DevicePreferredVectorWidthShort, cl.DevicePreferredVectorWidthInt,
		cl.DevicePreferredVectorWidthLong, cl.DevicePreferredVectorWidthFloat:
		return uint32(1) // the compiler makes vectors across work-items
	case cl.DevicePreferredVectorWidthDouble:
		return uint32(bitsIf(lang.FP64.Supported(), 1))
	case cl.DevicePreferredVectorWidthHalf, cl.DeviceNativeVectorWidthHalf:
		return uint32(bitsIf(hasExtension("cl_khr_fp16"), 1))
	case cl.DeviceNativeVectorWidthChar:
		return lanes(1)
	case cl.DeviceNativeVectorWidthShort:
		return lanes(2)
	case cl.DeviceNativeVectorWidthInt, cl.DeviceNativeVectorWidthFloat:
		return lanes(4)
	case cl.DeviceNativeVectorWidthLong, cl.DeviceNativeVectorWidthDouble:
		return lanes(8)
	case cl.DeviceIntegerDotProductCapabilities:
		return bitsIf(lang.DotProduct4x8.Supported(), cl.DeviceIntegerDotProductInput4x8Bit) |
			bitsIf(lang.DotProduct4x8Packed.Supported(), cl.DeviceIntegerDotProductInput4x8BitPacked)
	case cl.DeviceIntegerDotProductAccelerationProperties8Bit,
		cl.DeviceIntegerDotProductAccelerationProperties4x8BitPacked:
		return make([]uint32, 6) // no form has an instruction of its own
	}
	return nil
}

func languageInfo(param uint32) any {
	atomics := cl.DeviceAtomicOrderRelaxed | cl.DeviceAtomicScopeWorkGroup |
		bitsIf(lang.AtomicOrderAcqRel.Supported(), cl.DeviceAtomicOrderAcqRel) |
		bitsIf(lang.AtomicOrderSeqCst.Supported(), cl.DeviceAtomicOrderSeqCst) |
		bitsIf(lang.AtomicScopeDevice.Supported(), cl.DeviceAtomicScopeDevice) |
		bitsIf(lang.AtomicScopeAllDevices.Supported(), cl.DeviceAtomicScopeAllDevices)
	var list []NameVersion
	switch param {
	case cl.DeviceOpenCLCVersion:
		return versionText("OpenCL C", lang.CL12)
	case cl.DeviceOpenCLCAllVersions:
		for _, v := range lang.Versions {
			// All of 2.0 includes pipes and device-side enqueue.
			whole := v != lang.CL20 || lang.Pipes.Supported() && lang.DeviceEnqueue.Supported()
			if whole && v <= lang.PlatformVersion {
				list = append(list, NameVersion{"OpenCL C", packLanguageVersion(v)})
			}
		}
		return list
	case cl.DeviceOpenCLCFeatures:
		for _, f := range lang.Features() {
			list = append(list, NameVersion{f.String(), packLanguageVersion(lang.CL30)})
		}
		return list
	case cl.DeviceAtomicMemoryCapabilities:
		return atomics
	case cl.DeviceAtomicFenceCapabilities:
		return atomics | cl.DeviceAtomicOrderAcqRel | cl.DeviceAtomicScopeWorkItem
	case cl.DeviceGenericAddressSpaceSupport:
		return lang.GenericAddressSpace.Supported()
	case cl.DeviceWorkGroupCollectiveFunctionsSupport:
		return lang.WorkGroupCollectives.Supported()
	}
	return nil
}

// absentInfo answers for the features that no device has.
func absentInfo(param uint32) any {
	switch param {
	case cl.DevicePipeSupport, cl.DeviceLUIDValid,
		cl.DeviceSubGroupIndependentForwardProgress:
		return false
	case cl.DeviceMaxPipeArgs, cl.DevicePipeMaxActiveReservations, cl.DevicePipeMaxPacketSize,
		cl.DeviceQueueOnDevicePreferredSize, cl.DeviceQueueOnDeviceMaxSize, cl.DeviceMaxOnDeviceQueues,
		cl.DeviceMaxOnDeviceEvents, cl.DevicePartitionMaxSubDevices, cl.DeviceNodeMask:
		return uint32(0)
	case cl.DeviceQueueOnDeviceProperties, cl.DeviceDeviceEnqueueCapabilities, cl.DevicePartitionAffinityDomain:
		return uint64(0)
	case cl.DevicePartitionProperties, cl.DevicePartitionType:
		return []uint64{0}
	case cl.DeviceBuiltInKernels:
		return ""
	case cl.DeviceBuiltInKernelsWithVersion:
		return []NameVersion{}
	}
	return nil
}

func bitsIf(condition bool, bits uint64) uint64 {
	if condition {
		return bits
	}
	return 0
}
