// Marks where a pattern starts in a text.
__kernel void string_search(__global uchar *found, __global const char *text, __constant char *pattern, int length, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    int k = 0;
    while (k < length && text[i + k] == pattern[k])
        k++;
    found[i] = k == length;
}
