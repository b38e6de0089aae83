// One level of a breadth-first search: marks the unvisited neighbours of the vertices at a level.
__kernel void frontier(__global uchar *next, __global const int *levels, __global const int *first_edge,
                       __global const int *edges, int level, int n)
{
    int vertex = get_global_id(0);
    if (vertex < n && levels[vertex] == level)
        for (int e = first_edge[vertex]; e < first_edge[vertex + 1]; e++)
            if (levels[edges[e]] < 0)
                next[edges[e]] = 1;
}
