// The image built-ins. Each puts its coordinates in one form, (x, y, z or layer), and leaves the rest
// to image_sample.cl and image_pixel.cl.

// image_info mirrors abi.Image.
typedef struct {
    global uchar *data;
    ulong row_pitch, slice_pitch;
    uint width, height, depth, layers;
    uint order, channel_type, channels, pixel_size;
} image_info;

// A helper takes an image as a pointer to void, since it cannot take a struct.
#define HANDLE(image) __builtin_astype(image, const global void *)
#define INFO(handle) ((const global image_info *)(handle))

// point puts coordinates in that form.
#pragma types image1d_t image1d_buffer_t
int3 point(ANY_ACCESS T image, int at) { return (int3)(at, 0, 0); }
float3 point(ANY_ACCESS T image, float at) { return (float3)(at, 0, 0); }

int3 point(ANY_ACCESS image1d_array_t image, int2 at) { return (int3)(at.x, 0, at.y); }
float3 point(ANY_ACCESS image1d_array_t image, float2 at) { return (float3)(at.x, 0, at.y); }

#pragma types image2d_t image2d_depth_t
int3 point(ANY_ACCESS T image, int2 at) { return (int3)(at, 0); }
float3 point(ANY_ACCESS T image, float2 at) { return (float3)(at, 0); }

#pragma types image2d_array_t image2d_array_depth_t image3d_t
int3 point(ANY_ACCESS T image, int4 at) { return at.xyz; }
float3 point(ANY_ACCESS T image, float4 at) { return at.xyz; }

// axes counts the coordinates that a sampler addresses and filters. A layer is not one of them.
#pragma types image1d_t image1d_array_t
int axes(read_only T image) { return 1; }

#pragma types image2d_t image2d_array_t image2d_depth_t image2d_array_depth_t
int axes(read_only T image) { return 2; }

int axes(read_only image3d_t image) { return 3; }

#define READ_PIXEL read_pixel(HANDLE(image), point(image, at))
#define SAMPLE sample(HANDLE(image), __builtin_astype(sampler, uint), point(image, at), axes(image))
#define WRITE_PIXEL(color) write_pixel(HANDLE(image), point(image, at), as_uint4(color))

#pragma types image1d_t image1d_buffer_t image1d_array_t image2d_t image2d_array_t image3d_t
float4 read_imagef(READABLE T image, C at) { return as_float4(READ_PIXEL); }
half4 read_imageh(READABLE T image, C at) { return convert_half4(as_float4(READ_PIXEL)); }
int4 read_imagei(READABLE T image, C at) { return as_int4(READ_PIXEL); }
uint4 read_imageui(READABLE T image, C at) { return READ_PIXEL; }

void write_imagef(WRITABLE T image, C at, float4 color) { WRITE_PIXEL(color); }
void write_imageh(WRITABLE T image, C at, half4 color) { WRITE_PIXEL(convert_float4(color)); }
void write_imagei(WRITABLE T image, C at, int4 color) { WRITE_PIXEL(color); }
void write_imageui(WRITABLE T image, C at, uint4 color) { WRITE_PIXEL(color); }

#pragma types image1d_t image1d_array_t image2d_t image2d_array_t image3d_t
float4 read_imagef(read_only T image, sampler_t sampler, C at) { return as_float4(SAMPLE); }
float4 read_imagef(read_only T image, sampler_t sampler, F at) { return as_float4(SAMPLE); }
half4 read_imageh(read_only T image, sampler_t sampler, C at) { return convert_half4(as_float4(SAMPLE)); }
half4 read_imageh(read_only T image, sampler_t sampler, F at) { return convert_half4(as_float4(SAMPLE)); }

// Integers are never filtered.
#define SAMPLE_NEAREST sample_nearest(HANDLE(image), __builtin_astype(sampler, uint), point(image, at), axes(image))
int4 read_imagei(read_only T image, sampler_t sampler, C at) { return as_int4(SAMPLE); }
int4 read_imagei(read_only T image, sampler_t sampler, F at) { return as_int4(SAMPLE_NEAREST); }
uint4 read_imageui(read_only T image, sampler_t sampler, C at) { return SAMPLE; }
uint4 read_imageui(read_only T image, sampler_t sampler, F at) { return SAMPLE_NEAREST; }

#pragma types image2d_depth_t image2d_array_depth_t
float read_imagef(READABLE T image, C at) { return as_float4(READ_PIXEL).x; }
float read_imagef(read_only T image, sampler_t sampler, C at) { return as_float4(SAMPLE).x; }
float read_imagef(read_only T image, sampler_t sampler, F at) { return as_float4(SAMPLE).x; }
void write_imagef(WRITABLE T image, C at, float depth) { WRITE_PIXEL((float4)depth); }

#pragma types image1d_t image1d_buffer_t image1d_array_t image2d_t image2d_array_t image2d_depth_t image2d_array_depth_t image3d_t
int get_image_width(ANY_ACCESS T image) { return INFO(HANDLE(image))->width; }
int get_image_channel_order(ANY_ACCESS T image) { return INFO(HANDLE(image))->order; }
int get_image_channel_data_type(ANY_ACCESS T image) { return INFO(HANDLE(image))->channel_type; }

#pragma types image2d_t image2d_array_t image2d_depth_t image2d_array_depth_t image3d_t
int get_image_height(ANY_ACCESS T image) { return INFO(HANDLE(image))->height; }

int get_image_depth(ANY_ACCESS image3d_t image) { return INFO(HANDLE(image))->depth; }

int4 get_image_dim(ANY_ACCESS image3d_t image) {
    return (int4)(get_image_width(image), get_image_height(image), get_image_depth(image), 0);
}

#pragma types image2d_t image2d_array_t image2d_depth_t image2d_array_depth_t
int2 get_image_dim(ANY_ACCESS T image) { return (int2)(get_image_width(image), get_image_height(image)); }

#pragma types image1d_array_t image2d_array_t image2d_array_depth_t
size_t get_image_array_size(ANY_ACCESS T image) { return INFO(HANDLE(image))->layers; }
