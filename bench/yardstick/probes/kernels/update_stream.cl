// Reads a buffer and writes it back.
__kernel void update_stream(__global uint *data)
{
    data[get_global_id(0)] += 1;
}
