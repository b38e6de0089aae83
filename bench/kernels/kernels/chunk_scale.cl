// Each work-item converts a run of samples.
__kernel void chunk_scale(__global float *out, __global const short *in, float gain, int chunk)
{
    size_t first = get_global_id(0) * chunk;
    for (int i = 0; i < chunk; i++)
        out[first + i] = clamp(in[first + i] * gain, -1.0f, 1.0f);
}
