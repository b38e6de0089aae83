// Samplers: addressing and filtering, by the formulas of the specification. A sampler is usually a
// constant, so most of this folds away in the kernel. The border is left to read_pixel.

#define ADDRESSING(sampler) ((sampler) & (CLK_ADDRESS_CLAMP_TO_EDGE | CLK_ADDRESS_CLAMP | CLK_ADDRESS_MIRRORED_REPEAT))

// unnormalized returns a coordinate in pixels, and within one tile if the sampler repeats.
float unnormalized(uint sampler, float s, int size) {
    if (ADDRESSING(sampler) == CLK_ADDRESS_REPEAT)
        s -= floor(s);
    if (ADDRESSING(sampler) == CLK_ADDRESS_MIRRORED_REPEAT)
        s = fabs(s - 2 * rint(s / 2));
    return sampler & CLK_NORMALIZED_COORDS_TRUE ? s * size : s;
}

// whole converts a whole number, leaving room to add one to it.
int whole(float x) { return clamp(x, -0x1p30f, 0x1p30f); }

// addressed brings an index into the image, unless the sampler has a border. If the sampler repeats,
// the index is at most one pixel outside.
int addressed(uint sampler, int i, int size) {
    if (ADDRESSING(sampler) == CLK_ADDRESS_REPEAT)
        return i < 0 ? i + size : i >= size ? i - size : i;
    return ADDRESSING(sampler) == CLK_ADDRESS_CLAMP ? i : clamp(i, 0, size - 1);
}

int nearest_index(uint sampler, float s, int size) {
    return addressed(sampler, whole(floor(unnormalized(sampler, s, size))), size);
}

int nearest_layer(const global void *image, int layer) { return clamp(layer, 0, (int)INFO(image)->layers - 1); }

uint4 sample(const global void *image, uint sampler, int3 at, int axes) {
    int x = addressed(sampler, at.x, INFO(image)->width);
    int y = addressed(sampler, at.y, INFO(image)->height);
    int z = addressed(sampler, at.z, INFO(image)->depth);
    int layer = nearest_layer(image, at.z);
    return read_pixel(image, (int3)(x, axes > 1 ? y : 0, axes > 2 ? z : layer));
}

uint4 sample_nearest(const global void *image, uint sampler, float3 at, int axes) {
    int x = nearest_index(sampler, at.x, INFO(image)->width);
    int y = nearest_index(sampler, at.y, INFO(image)->height);
    int z = nearest_index(sampler, at.z, INFO(image)->depth);
    int layer = nearest_layer(image, whole(rint(at.z)));
    return read_pixel(image, (int3)(x, axes > 1 ? y : 0, axes > 2 ? z : layer));
}

uint4 sample(const global void *image, uint sampler, float3 at, int axes) {
    if (sampler & CLK_FILTER_LINEAR)
        return as_uint4(sample_linear(image, sampler, at, axes));
    return sample_nearest(image, sampler, at, axes);
}

// neighbours returns the two indices around a coordinate, and the weight of the second.
int2 neighbours(uint sampler, float s, int size, private float *weight) {
    float u = unnormalized(sampler, s, size) - 0.5f;
    int i = whole(floor(u));
    *weight = u - floor(u);
    return (int2)(addressed(sampler, i, size), addressed(sampler, i + 1, size));
}

NOINLINE float4 sample_linear(const global void *image, uint sampler, float3 at, int axes) {
    float a, b, c;
    int2 x = neighbours(sampler, at.x, INFO(image)->width, &a);
    int2 y = neighbours(sampler, at.y, INFO(image)->height, &b);
    int2 z = neighbours(sampler, at.z, INFO(image)->depth, &c);
    int layer = nearest_layer(image, whole(rint(at.z)));
    if (axes < 2)
        y = 0, b = 0;
    if (axes < 3)
        z = layer, c = 0;

    float4 sum = 0;
    for (int corner = 0; corner < 1 << axes; corner++) {
        float weight = (corner & 1 ? a : 1 - a) * (corner & 2 ? b : 1 - b) * (corner & 4 ? c : 1 - c);
        int3 place = (int3)(corner & 1 ? x.y : x.x, corner & 2 ? y.y : y.x, corner & 4 ? z.y : z.x);
        sum += weight * as_float4(read_pixel(image, place));
    }
    return sum;
}
