// Independent chains of fused multiply-adds, in vectors of type T.
#define EACH(step) step(0) step(1) step(2) step(3) step(4) step(5) step(6) step(7) step(8) step(9) step(10) step(11)
#define START(k) T x##k = a + k;
#define STEP(k) x##k = fma(x##k, a, a);
#define ADD(k) + x##k

__kernel void float_peak(__global T *out, __global const T *in, int rounds)
{
    T a = in[get_global_id(0)];
    EACH(START)
    for (int r = 0; r < rounds; r++) {
        EACH(STEP)
    }
    out[get_global_id(0)] = EACH(ADD);
}
