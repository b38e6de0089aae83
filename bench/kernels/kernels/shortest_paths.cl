// One step of Floyd and Warshall's algorithm, in place.
__kernel void shortest_paths(__global uint *distance, uint n, uint via)
{
    int to = get_global_id(0), from = get_global_id(1);
    uint detour = distance[from * n + via] + distance[via * n + to];
    if (detour < distance[from * n + to])
        distance[from * n + to] = detour;
}
