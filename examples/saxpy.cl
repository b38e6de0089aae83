// y = a*x + y, one element for each work-item.
//
//     trefoil run examples/saxpy.cl --global 8 a=2 x=range y=ones

kernel void saxpy(float a, global const float *x, global float *y)
{
    size_t i = get_global_id(0);
    y[i] += a * x[i];
}
