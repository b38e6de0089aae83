// Adds up the decimal numbers in each line of 128 characters.
__kernel void parse_numbers(__global uint *sums, __global const char *text)
{
    __global const char *p = text + 128 * get_global_id(0), *end = p + 128;
    uint sum = 0;
    while (p < end) {
        while (p < end && (*p < '0' || *p > '9'))
            p++;
        uint number = 0;
        while (p < end && *p >= '0' && *p <= '9')
            number = number * 10 + *p++ - '0';
        sum += number;
    }
    sums[get_global_id(0)] = sum;
}
