// The edges of a picture, by the Sobel operator, scaled to the global size. knot.cl draws a picture
// to try it on.
//
//     trefoil run examples/edges.cl --global 1280,720 picture=knot.png -o edges.png

constant sampler_t smooth = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

kernel void edges(read_only image2d_t picture, write_only image2d_t result)
{
    int2 pixel = (int2)(get_global_id(0), get_global_id(1));
    float2 size = convert_float2(get_image_dim(result));

    float3 across = 0, down = 0;
    for (int y = -1; y <= 1; y++) {
        for (int x = -1; x <= 1; x++) {
            float2 at = (convert_float2(pixel + (int2)(x, y)) + 0.5f) / size;
            float3 colour = read_imagef(picture, smooth, at).xyz;
            across += x * (2 - y * y) * colour;
            down += y * (2 - x * x) * colour;
        }
    }
    write_imagef(result, pixel, (float4)(2 * hypot(across, down), 1));
}
