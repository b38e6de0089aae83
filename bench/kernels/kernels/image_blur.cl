// A box filter on an image object, with the radius as an argument.
__constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

__kernel void image_blur(__write_only image2d_t out, __read_only image2d_t in, int radius)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    if (at.x >= get_image_width(out) || at.y >= get_image_height(out))
        return;
    float4 sum = 0;
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++)
            sum += read_imagef(in, nearest, at + (int2)(dx, dy));
    write_imagef(out, at, sum / ((2 * radius + 1) * (2 * radius + 1)));
}
