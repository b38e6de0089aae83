// Reading and writing one pixel in any format. A color travels as four words, which hold floats or
// integers as the channel type says. The format is the same for all work-items, so its branches are
// cheap, and a kernel has one copy of each function however often it reads.

#define IS_SRGB(order) ((order) >= CLK_sRGB && (order) <= CLK_sBGRA)
#define IS_INTEGER_CHANNEL(type) ((type) >= CLK_SIGNED_INT8 && (type) <= CLK_UNSIGNED_INT32)

bool is_inside(const global void *image, int3 at) {
    const global image_info *info = image;
    return ((uint)at.x < info->width) & ((uint)at.y < info->height) & ((uint)at.z < info->depth * info->layers);
}

global uchar *pixel_address(const global void *image, int3 at) {
    const global image_info *info = image;
    return info->data + ((uint)at.z * info->slice_pitch + (uint)at.y * info->row_pitch + (uint)at.x * (ulong)info->pixel_size);
}

// load_words returns a pixel's bytes, followed by zeros. A host may give pixels that are aligned only
// to a channel, so nothing here assumes any alignment.
#define WORD_AT(type, p, i) (((global struct { type value; } __attribute__((packed)) *)(p))[i].value)

uint4 load_words(global uchar *p, uint size) {
    uint4 words = 0;
    if (size >= 4) {
        words.x = WORD_AT(uint, p, 0);
        if (size >= 8)
            words.y = WORD_AT(uint, p, 1);
        if (size >= 16)
            words.zw = (uint2)(WORD_AT(uint, p, 2), WORD_AT(uint, p, 3));
    } else {
        for (uint i = 0; i < size; i++)
            words.x |= p[i] << 8 * i;
    }
    return words;
}

void store_words(global uchar *p, uint size, uint4 words) {
    if (size >= 4) {
        WORD_AT(uint, p, 0) = words.x;
        if (size >= 8)
            WORD_AT(uint, p, 1) = words.y;
        if (size >= 16)
            WORD_AT(uint, p, 2) = words.z, WORD_AT(uint, p, 3) = words.w;
    } else {
        for (uint i = 0; i < size; i++)
            p[i] = words.x >> 8 * i;
    }
}

// A channel type's layout gives each channel's width and its place in its word. Types with channels
// of 16 bits put the last two in the second word. Rows follow the types from CLK_SNORM_INT8.
#define BYTES {8, 8, 8, 8, 0, 8, 16, 24}
#define SHORTS {16, 16, 16, 16, 0, 16, 0, 16}
#define WORDS {32, 32, 32, 32, 0, 0, 0, 0}
constant uchar channel_layouts[17][8] = {
    BYTES, SHORTS, BYTES, SHORTS,     // SNORM, UNORM
    {5, 6, 5, 1, 11, 5, 0, 16},       // UNORM_SHORT_565
    {5, 5, 5, 1, 10, 5, 0, 16},       // UNORM_SHORT_555
    {10, 10, 10, 2, 20, 10, 0, 30},   // UNORM_INT_101010
    BYTES, SHORTS, WORDS,             // SIGNED
    BYTES, SHORTS, WORDS,             // UNSIGNED
    SHORTS, WORDS,                    // HALF_FLOAT, FLOAT
    {24, 1, 1, 1, 0, 24, 24, 24},     // UNORM_INT24
    {10, 10, 10, 2, 22, 12, 2, 0},    // UNORM_INT_101010_2
};

uint4 channel_widths(uint type) { return convert_uint4(vload4(0, channel_layouts[type - CLK_SNORM_INT8])); }
uint4 channel_places(uint type) { return convert_uint4(vload4(1, channel_layouts[type - CLK_SNORM_INT8])); }

#define IS_SNORM(type) ((type) <= CLK_SNORM_INT16)
#define IS_SIGNED_CHANNEL(type) (IS_SNORM(type) || (type) >= CLK_SIGNED_INT8 && (type) <= CLK_SIGNED_INT32)

// channel_maxima returns the largest number that each channel holds.
uint4 channel_maxima(uint type) { return (uint4)UINT_MAX >> (32 - channel_widths(type) + (uint)IS_SIGNED_CHANNEL(type)); }

uint4 unpack_channels(uint4 words, uint type) {
    uint4 width = channel_widths(type);
    if (width.x == 32)
        return words;
    uint4 on_top = (width.x == 16 ? words.xxyy : words.xxxx) << (32 - width - channel_places(type));
    int4 number = IS_SIGNED_CHANNEL(type) ? as_int4(on_top) >> as_int4(32 - width) : as_int4(on_top >> (32 - width));
    if (RARELY(IS_INTEGER_CHANNEL(type)))
        return as_uint4(number);
    if (RARELY(type == CLK_HALF_FLOAT))
        return as_uint4(convert_float4(as_half4(convert_short4(number))));
    return as_uint4(fmax(convert_float4(number) / convert_float4(as_int4(channel_maxima(type))), -1.0f));
}

uint4 pack_channels(uint4 channels, uint type) {
    uint4 width = channel_widths(type);
    if (width.x == 32)
        return channels;
    int4 most = as_int4(channel_maxima(type)), least = IS_SIGNED_CHANNEL(type) ? ~most : 0;
    float4 real = as_float4(channels);
    uint4 number;
    if (RARELY(type == CLK_HALF_FLOAT))
        number = convert_uint4(as_ushort4(convert_half4(real)));
    else if (RARELY(IS_INTEGER_CHANNEL(type)))
        number = IS_SIGNED_CHANNEL(type) ? as_uint4(clamp(as_int4(channels), least, most)) : min(channels, as_uint4(most));
    else
        number = as_uint4(clamp(convert_int4_sat_rte(real * convert_float4(most)), least, most));
    uint4 placed = (number & (uint4)UINT_MAX >> (32 - width)) << channel_places(type);
    uint low = placed.x | placed.y, high = placed.z | placed.w;
    return (uint4)(width.x == 16 ? low : low | high, high, 0, 0);
}

// to_color spreads a pixel's channels over red, green, blue and alpha.
uint4 to_color(uint4 c, uint order, uint one) {
    if (RARELY(order != CLK_RGBA)) {
        // The channels beyond a pixel's own are zero.
        if (order == CLK_BGRA || order == CLK_sBGRA) return c.zyxw;
        if (order == CLK_ARGB) return c.yzwx;
        if (order == CLK_ABGR) return c.wzyx;
        if (order == CLK_A) return (uint4)(0, 0, 0, c.x);
        if (order == CLK_RA) return (uint4)(c.x, 0, 0, c.y);
        if (order == CLK_INTENSITY) return c.xxxx;
        if (order == CLK_LUMINANCE) return (uint4)(c.xxx, one);
        if (order == CLK_Rx) return (uint4)(c.x, 0, 0, one);
        if (order == CLK_RGx) return (uint4)(c.xy, 0, one);
        if (order != CLK_sRGBA) return (uint4)(c.xyz, one);
    }
    return c;
}

// to_channels is the reverse of to_color.
uint4 to_channels(uint4 c, uint order) {
    if (RARELY(order != CLK_RGBA)) {
        if (order == CLK_BGRA || order == CLK_sBGRA) return c.zyxw;
        if (order == CLK_ARGB) return c.wxyz;
        if (order == CLK_ABGR) return c.wzyx;
        if (order == CLK_A) return c.wwww;
        if (order == CLK_RA) return c.xwww;
        if (order == CLK_RGB || order == CLK_RGBx) return (uint4)(c.xyz, 0);
    }
    return c;
}

NOINLINE float from_srgb(float c) {
    float curved = fmin(powr((c + 0.055f) / 1.055f, 2.4f), 1.0f);
    return c <= 0.04045f ? c / 12.92f : c == 1 ? c : curved;
}

NOINLINE float to_srgb(float c) {
    c = clamp(c, 0.0f, 1.0f);
    float curved = mad(1.055f, powr(c, 1 / 2.4f), -0.055f);
    return c < 0.0031308f ? 12.92f * c : curved;
}

#define ON_RGB(convert, c) (uint3)(as_uint(convert(as_float(c.x))), as_uint(convert(as_float(c.y))), as_uint(convert(as_float(c.z))))

// read_pixel gives the border color outside the image: that of a pixel of zeros.
NOINLINE uint4 read_pixel(const global void *image, int3 at) {
    const global image_info *info = image;
    uint order = info->order, type = info->channel_type;
    bool inside = is_inside(image, at);
    uint4 words = load_words(pixel_address(image, inside ? at : 0), info->pixel_size);

    bool padded = order == CLK_Rx || order == CLK_RGx || order == CLK_RGBx || order == CLK_sRGBx;
    uint one = padded && !inside ? 0 : IS_INTEGER_CHANNEL(type) ? 1 : as_uint(1.0f);
    uint4 color = to_color(unpack_channels(inside ? words : 0, type), order, one);
    if (RARELY(IS_SRGB(order)))
        color.xyz = ON_RGB(from_srgb, color);
    return color;
}

// write_pixel does nothing outside the image.
NOINLINE void write_pixel(const global void *image, int3 at, uint4 color) {
    const global image_info *info = image;
    if (RARELY(IS_SRGB(info->order)))
        color.xyz = ON_RGB(to_srgb, color);
    uint4 words = pack_channels(to_channels(color, info->order), info->channel_type);
    if (is_inside(image, at))
        store_words(pixel_address(image, at), info->pixel_size, words);
}
