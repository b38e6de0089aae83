// Solves Kepler's equation by Newton's method, in double precision.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

__kernel void kepler(__global double *eccentric, __global const double2 *orbits, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    double mean = orbits[i].x, e = orbits[i].y, angle = mean, step;
    do {
        step = (angle - e * sin(angle) - mean) / (1 - e * cos(angle));
        angle -= step;
    } while (fabs(step) > 1e-12);
    eccentric[i] = angle;
}
