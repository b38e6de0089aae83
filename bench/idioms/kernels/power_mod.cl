// Raises 7 to a power, modulo a number below 2^32.
__kernel void power_mod(__global ulong *out, __global const ulong *exponents, __global const ulong *moduli)
{
    int i = get_global_id(0);
    ulong base = 7, result = 1, modulus = moduli[i];
    for (ulong left = exponents[i]; left != 0; left >>= 1) {
        if (left & 1)
            result = result * base % modulus;
        base = base * base % modulus;
    }
    out[i] = result;
}
