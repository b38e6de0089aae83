// A padded convolution layer with a rectifier. One flat id is taken apart into channel, row and column.
__kernel void conv_layer(__global float *out, __global const float *in, __global const float *weights,
                         int channels, int side, int window, int n)
{
    int id = get_global_id(0);
    if (id >= n)
        return;
    int x = id % side, y = id / side % side, filter = id / (side * side);
    float sum = 0;
    for (int c = 0; c < channels; c++)
        for (int j = 0; j < window; j++)
            for (int i = 0; i < window; i++) {
                int row = y + j - window / 2, column = x + i - window / 2;
                if (row >= 0 && row < side && column >= 0 && column < side)
                    sum += in[(c * side + row) * side + column] * weights[((filter * channels + c) * window + j) * window + i];
            }
    out[id] = fmax(sum, 0);
}
