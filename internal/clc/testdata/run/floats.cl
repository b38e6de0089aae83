// Floating constants, conversions and operators.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

// a * a - b is 2^-24 if it is fused, and 0 if the product is rounded.
float fused(float a, float b) { return a * a - b; }
float negated(float a, float b) { return b - a * a; }
float updated(float a, float b) { return b -= a * a; }
float separate(float a, float b)
{
#pragma OPENCL FP_CONTRACT OFF
    return a * a - b;
}
float afterwards(float a, float b) { return -(a * a) + b; }
float statements(float a, float b) { float p = a * a; return p - b; }

TEST
{
    ASSERT(TYPE(1.0, double) && TYPE(1.f, float) && TYPE(1e1h, half) && TYPE(V(1.0h) + V(1l), half));
    ASSERT(0x1.8p1f == 3 && .5e1 == 5 && 0x10p-4 == 1 && as_uint(0.1f) == 0x3dcccccd && as_ushort(0.1h) == 0x2e66);
    ASSERT(as_uint(1.00000005960464477539062500001f) == 0x3f800001 && as_uint(1e-45f) == 1);
    ASSERT(V(1.5f) + V(2) == 3.5f && V(1.0f) / V(4) == 0.25 && V(3.0) * V(0.5f) - V(1) == 0.5);
    ASSERT(V(0.1f) != V(0.1) && (float)V(0.1) == 0.1f && V(16777217) == V(16777216.0f));
    ASSERT((int)V(-2.9f) == -2 && (uint)V(4e9f) == 4000000000u && (ulong)V(1e19) == 10000000000000000000ul);
    ASSERT((float)V(ULONG_MAX) == 0x1p64f && (double)V(-1) == -1 && (float)V((uchar)200) == 200);
    ASSERT((float)V(0x8000008000000001ul) == 0x1.000002p63f && (half)V(2049) == 2048 && (half)V(65520.0f) == INFINITY);
    ASSERT(V(2048.0h) + V(1.0h) == 2048 && V(1.0h) / V(3.0h) == 0x1.554p-2f);
    ASSERT(as_uint(-V(0.0f)) == 0x80000000 && V(-0.0f) == 0 && !V(-0.0f) && V(1.0f) / V(0.0f) == HUGE_VAL);
    ASSERT(V(NAN) != V(NAN) && !(V(NAN) < 1) && !(V(NAN) >= 1) && !(V(NAN) > 1) && !(V(NAN) == V(NAN)) && !!V(NAN));
    ASSERT(as_uint(as_float(V(0x7f800001))) == 0x7f800001 && as_double(V(0x3ff0000000000000)) == 1);
    ASSERT((V(0.5f) && V(2.0)) == 1 && (V(0.0f) || V(0.0)) == 0 && (V(1) ? V(1) : V(2.5f)) / 2 == 0.5f);

    float f = 1;
    ASSERT(f++ == 1 && --f == 1 && (f += 0.5) == 1.5f && (f *= 2) == 3 && (f /= 2) == 1.5f);

    volatile float a = 0x1.001p0f, b = 0x1.002p0f;
    ASSERT(fused(a, b) == 0x1p-24f && negated(a, b) == -0x1p-24f && updated(a, b) == -0x1p-24f);
    ASSERT(separate(a, b) == 0 && afterwards(a, b) == -0x1p-24f && statements(a, b) == 0);
}
