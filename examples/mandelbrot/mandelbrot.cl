struct view {
    float2 centre;
    float step;  // between pixels
    int rounds;
};

kernel void mandelbrot(struct view view, global uchar4 *pixels)
{
    float2 size = (float2)(get_global_size(0), get_global_size(1));
    float2 c = view.centre + view.step * ((float2)(get_global_id(0), get_global_id(1)) - size / 2);
    float2 z = 0;
    int n = 0;
    for (; n < view.rounds && dot(z, z) < 256; n++)
        z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;

    float3 colour = 0;
    if (n < view.rounds) {
        float smooth = n + 4 - log2(log2(dot(z, z)));
        colour = 0.5f + 0.5f * cos(0.15f * smooth + (float3)(3.0f, 3.6f, 4.0f));
    }
    pixels[get_global_id(1) * get_global_size(0) + get_global_id(0)] = (uchar4)(convert_uchar3_sat(255 * colour), 255);
}
