// Rotates an image object about its centre, with linear filtering.
__constant sampler_t linear = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

__kernel void image_rotate(__write_only image2d_t out, __read_only image2d_t in, float cosine, float sine)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1)), size = get_image_dim(out);
    if (any(at >= size))
        return;
    float2 centre = convert_float2(size) / 2, d = convert_float2(at) - centre;
    float2 from = centre + (float2)(cosine * d.x - sine * d.y, sine * d.x + cosine * d.y);
    write_imagef(out, at, read_imagef(in, linear, from));
}
