// Independent chains of an addition and an exclusive or, in vectors of type T.
#define EACH(step) step(0) step(1) step(2) step(3) step(4) step(5)
#define START(k) T x##k = a + k, y##k = a;
#define STEP(k) x##k += y##k; y##k ^= x##k;
#define ADD(k) + y##k

__kernel void integer_peak(__global T *out, __global const T *in, int rounds)
{
    T a = in[get_global_id(0)];
    EACH(START)
    for (int r = 0; r < rounds; r++) {
        EACH(STEP)
    }
    out[get_global_id(0)] = EACH(ADD);
}
