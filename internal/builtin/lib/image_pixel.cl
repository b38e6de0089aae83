// Reading and writing one pixel in any format. A color travels as four words, which hold floats or
// integers as the channel type says. The format is the same for all work-items, so its branches are
// cheap, and a kernel has one copy of each function however often it reads. Its hot variant knows the
// format, and inlines them.

// FORMAT_HAS keeps a branch, so that no format pays for the code of another.
#define FORMAT_HAS(condition) RARELY(condition)

#define IS_WORD_CHANNEL(type) ((type) == CLK_FLOAT || (type) == CLK_SIGNED_INT32 || (type) == CLK_UNSIGNED_INT32)
#define IS_INTEGER_CHANNEL(type) ((type) >= CLK_SIGNED_INT8 && (type) <= CLK_UNSIGNED_INT32)

bool is_inside(const global void *image, int3 at) {
    const global image_info *info = image;
    return ((uint)at.x < info->width) & ((uint)at.y < info->height) & ((uint)at.z < info->depth * info->layers);
}

// Offsets of 32 bits fill half as many registers, and serve all but the largest images.
bool is_huge(const global void *image) {
    const global image_info *info = image;
    return info->slice_pitch * (info->depth * info->layers) + info->row_pitch * info->height > INT_MAX;
}

#define OFFSET(type, at) \
    ((type)(uint)at.z * (type)info->slice_pitch + (type)(uint)at.y * (type)info->row_pitch + (type)(uint)at.x * info->pixel_size)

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
        words.x = size == 2 ? WORD_AT(ushort, p, 0) : *p;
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
    } else if (size == 2) {
        WORD_AT(ushort, p, 0) = words.x;
    } else {
        *p = words.x;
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
    if (FORMAT_HAS(type == CLK_UNORM_INT8)) {
        int4 bytes = (int4)(words.x & 0xff, words.x >> 8 & 0xff, words.x >> 16 & 0xff, words.x >> 24);
        return as_uint4(convert_float4(bytes) * (1.0f / 255));
    }
    if (FORMAT_HAS(IS_WORD_CHANNEL(type)))
        return words;
    uint4 width = channel_widths(type);
    uint4 on_top = (width.x == 16 ? words.xxyy : words.xxxx) << (32 - width - channel_places(type));
    int4 number = IS_SIGNED_CHANNEL(type) ? as_int4(on_top) >> as_int4(32 - width) : as_int4(on_top >> (32 - width));
    if (FORMAT_HAS(IS_INTEGER_CHANNEL(type)))
        return as_uint4(number);
    if (FORMAT_HAS(type == CLK_HALF_FLOAT))
        return as_uint4(convert_float4(as_half4(convert_short4(number))));
    return as_uint4(fmax(convert_float4(number) / convert_float4(as_int4(channel_maxima(type))), -1.0f));
}

uint4 pack_channels(uint4 channels, uint type) {
    float4 real = as_float4(channels);
    if (FORMAT_HAS(type == CLK_UNORM_INT8)) {
        uint4 bytes = as_uint4(convert_int4_rte(clamp(real, 0.0f, 1.0f) * 255));
        return (uint4)(bytes.x | bytes.y << 8 | bytes.z << 16 | bytes.w << 24, 0, 0, 0);
    }
    if (FORMAT_HAS(IS_WORD_CHANNEL(type)))
        return channels;
    int4 most = as_int4(channel_maxima(type)), least = IS_SIGNED_CHANNEL(type) ? ~most : 0;
    uint4 width = channel_widths(type), number;
    if (FORMAT_HAS(type == CLK_HALF_FLOAT))
        number = convert_uint4(as_ushort4(convert_half4(real)));
    else if (FORMAT_HAS(IS_INTEGER_CHANNEL(type)))
        number = IS_SIGNED_CHANNEL(type) ? as_uint4(clamp(as_int4(channels), least, most)) : min(channels, as_uint4(most));
    else
        number = as_uint4(clamp(convert_int4_sat_rte(real * convert_float4(most)), least, most));
    uint4 placed = (number & (uint4)UINT_MAX >> (32 - width)) << channel_places(type);
    uint low = placed.x | placed.y, high = placed.z | placed.w;
    return (uint4)(width.x == 16 ? low : low | high, high, 0, 0);
}

// from_srgb needs x^2.4, which is x^2 times its own fifth root. Newton's method finds that from
// x^(3/8), which is within 7% of it, in far less code than powr takes.
float3 from_srgb(float3 c) {
    float3 x = (c + 0.055f) / 1.055f, square = x * x;
    float3 root = sqrt(sqrt(x * sqrt(x)));
#pragma nounroll
    for (int step = 0; step < 3; step++)
        root = fma(square / (root * root * (root * root)) - root, 0.2f, root);
    return c <= 0.04045f ? c / 12.92f : c == 1 ? c : square * root;
}

// to_color spreads a pixel's channels over red, green, blue and alpha. Those that it lacks are zero.
uint4 to_color(uint4 c, uint order, uint type) {
    if (FORMAT_HAS(order == CLK_RGBA))
        return c;
    if (FORMAT_HAS(order == CLK_BGRA))
        return c.zyxw;
    uint one = IS_INTEGER_CHANNEL(type) ? 1 : as_uint(1.0f);
    if (FORMAT_HAS(order == CLK_R || order == CLK_RG || order == CLK_RGB || order == CLK_DEPTH))
        return (uint4)(c.xyz, one);
    if (FORMAT_HAS(order == CLK_sRGBA || order == CLK_sBGRA))
        return (uint4)(as_uint3(from_srgb(as_float3(order == CLK_sRGBA ? c.xyz : c.zyx))), c.w);
    return order == CLK_ARGB        ? c.yzwx
           : order == CLK_ABGR      ? c.wzyx
           : order == CLK_A         ? c.yyyx
           : order == CLK_RA        ? c.xzzy
           : order == CLK_INTENSITY ? c.xxxx
                                    : (uint4)(c.xxx, one);
}

// to_channels is the reverse of to_color. No sRGB image can be written.
uint4 to_channels(uint4 c, uint order) {
    if (FORMAT_HAS(order == CLK_RGBA || order == CLK_R))
        return c;
    return order == CLK_BGRA   ? c.zyxw
           : order == CLK_ARGB ? c.wxyz
           : order == CLK_ABGR ? c.wzyx
           : order == CLK_A    ? c.wwww
           : order == CLK_RA   ? c.xwww
           : order == CLK_RGB  ? (uint4)(c.xyz, 0)
                               : c;
}

// read_pixel gives the border color outside the image: that of a pixel of zeros.
NOINLINE uint4 read_pixel(const global void *image, int3 at) {
    const global image_info *info = image;
    uint4 words = 0;
    if (is_inside(image, at)) {
        if (RARELY(is_huge(image)))
            words = load_words(info->data + OFFSET(ulong, at), info->pixel_size);
        else
            words = load_words(info->data + (int)OFFSET(uint, at), info->pixel_size);
    }
    return to_color(unpack_channels(words, info->channel_type), info->order, info->channel_type);
}

// write_pixel does nothing outside the image.
NOINLINE void write_pixel(const global void *image, int3 at, uint4 color) {
    const global image_info *info = image;
    uint4 words = pack_channels(to_channels(color, info->order), info->channel_type);
    if (is_inside(image, at))
        store_words(info->data + OFFSET(ulong, at), info->pixel_size, words);
}
