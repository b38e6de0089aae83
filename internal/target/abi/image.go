package abi

// This file lays out images and samplers as kernels see them.

// Image describes an image to the built-in library. A size that the image's type lacks is 1.
type Image struct {
	Data        uint64 // address of the first pixel
	RowPitch    uint64
	SlicePitch  uint64 // between the planes of a 3D image or the layers of a 1D or 2D array
	Width       uint32
	Height      uint32
	Depth       uint32
	Layers      uint32
	Order       uint32 // cl_channel_order
	ChannelType uint32 // cl_channel_type
	Channels    uint32 // stored for each pixel
	PixelSize   uint32
}

// Sampler is the value of a sampler_t. The bits are those of the CLK_* macros.
type Sampler uint32

// The parts of a sampler.
const (
	SamplerNormalized Sampler = 1

	AddressNone           Sampler = 0
	AddressClampToEdge    Sampler = 2
	AddressClamp          Sampler = 4
	AddressRepeat         Sampler = 6
	AddressMirroredRepeat Sampler = 8

	FilterNearest Sampler = 0x10
	FilterLinear  Sampler = 0x20
)
