// The assignment step of k-means, with each point's features side by side.
__kernel void nearest_centre(__global int *nearest, __global const float *points, __global const float *centres,
                             int features, int count, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    float least = INFINITY;
    int best = 0;
    for (int c = 0; c < count; c++) {
        float distance = 0;
        for (int k = 0; k < features; k++) {
            float d = points[i * features + k] - centres[c * features + k];
            distance += d * d;
        }
        if (distance < least) {
            least = distance;
            best = c;
        }
    }
    nearest[i] = best;
}
