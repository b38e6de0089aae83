// The Levenshtein distance from each word to a query, with one row of the table in private memory.
__kernel void edit_distance(__global uchar *distances, __global const uchar *words, __constant uchar *query, int length, int n)
{
    int w = get_global_id(0);
    if (w >= n)
        return;
    short row[33];
    for (int j = 0; j <= length; j++)
        row[j] = j;
    for (int i = 0; i < length; i++) {
        uchar letter = words[w * length + i];
        short corner = row[0]++;
        for (int j = 1; j <= length; j++) {
            short best = min(min(row[j], row[j - 1]) + 1, corner + (letter != query[j - 1]));
            corner = row[j];
            row[j] = best;
        }
    }
    distances[w] = row[length];
}
