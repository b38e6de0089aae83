// The least odd factor of each number, or 0 for none.
__kernel void trial_division(__global int *factors, __global const int *numbers)
{
    int n = numbers[get_global_id(0)], found = 0;
    for (int d = 3; d * d <= n; d += 2)
        if (n % d == 0) {
            found = d;
            break;
        }
    factors[get_global_id(0)] = found;
}
