// Vector literals, operators and components.
// options: -cl-std=CL3.0

typedef int quad __attribute__((ext_vector_type(4)));
constant int4 table = (int4)((int2)(1, 2), 3, 4) * 2 + (int4)(1, 2, 3, 4).wzyx;
constant uchar4 bytes = as_uchar4(0x04030201);
constant float3 picked = (int3)(-1, 0, -1) ? (float3)(1, 2, 3) : (float3)(9);

int4 count(int *calls) { return (int4)(0, 1, 2, 3) + 10 * ++*calls; }

TEST
{
    ASSERT(sizeof(char3) == 4 && _Alignof(long16) == 128 && vec_step(float3) == 4 && vec_step(1) == 1 && TYPE((quad)0, int4));
    SAME((int4)(V(1), V((int2)(2, 3)), V(4.5f)), (int4){1, 2, 3, 4});
    SAME((short8)(V((short3)(1, 2, 3)), V((short4)(4)), 5), (short8)(1, 2, 3, 4, 4, 4, 4, 5));
    SAME((int4)(V((int2)(1, 2)), V((int2)(3, 4))), (int4)(1, 2, 3, 4));
    SAME((float2)V(3), (float2)(3, 3));
    SAME((uchar4)true, (uchar4)(255));
    SAME((int2)((V(1), V(2))), (int2)(2, 2));
    SAME((int4)(1, 2, 3, V(4)).wz, (int2)(4, 3));
    SAME((int2)(memory)[0], (int2)(0, 0));
    SAME(table, (int4)(6, 7, 8, 9));
    SAME(bytes, (uchar4)(1, 2, 3, 4));
    SAME(picked, (float3)(1, 9, 3));

    SAME(V((uchar2)(200, 1)) + V((uchar)100), (uchar2)(44, 101));
    SAME(V(1) - V((float2)(0.5f, 2)), (float2)(0.5f, -1));
    SAME(V((char2)(1, -128)) << V(9), (char2)(2, 0));
    SAME(V((short2)(-8, 8)) >> V((short2)(1, 18)), (short2)(-4, 2));
    SAME(V((int3)(7, -7, 8)) / V(2) + V((int3)(7, -7, 8)) % V(2), (int3)(4, -4, 4));
    SAME(-V((int2)(1, -2)) ^ ~V((int2)(0, 1)), (int2)(0, -4));
    SAME(V((uchar2)(1, 200)) > V((uchar2)(2, 100)), (char2)(0, -1));
    SAME(V((double2)(1, NAN)) != V((double2)(1, NAN)), (long2)(0, -1));
    SAME(V((int2)(1)) == V((int2)(1)), (int2)(-1));
    SAME(!V((float2)(0, 2)), (int2)(-1, 0));
    SAME(V((int4)(0, 0, 1, 2)) && V((int4)(0, 3, 0, 1)), (int4)(0, 0, 0, -1));
    SAME(V((float2)(0, 0.5f)) || V(0), (int2)(0, -1));
    SAME(V((int4)(-1, 1, 0, INT_MIN)) ? V((float4)(1, 2, 3, 4)) : V(9), (float4)(1, 9, 9, 4));
    SAME(V((uchar2)(0x80, 0x7f)) ? V((char)1) : V((char)2), (char2)(1, 2));
    SAME(V(0) ? V((int2)(1, 2)) : V(3), (int2)(3, 3));
    SAME(as_ushort2(V(0x00020001)), (ushort2)(1, 2));
    SAME(as_int3(V((uint4)(1, 2, 3, 4))), (int3)(1, 2, 3));
    SAME(as_uint3(V((float3)(1))), (uint3)(0x3f800000));
    ASSERT(as_long(V((int2)(1, 2))) == 0x200000001 && (as_int(V((uchar3)(1, 2, 3))) & 0xffffff) == 0x030201);

    int8 v = (int8)(0, 1, 2, 3, 4, 5, 6, 7);
    SAME((int8)(v.hi, v.even), (int8)(4, 5, 6, 7, 0, 2, 4, 6));
    SAME(v.odd.lo.yx, (int2)(3, 1));
    SAME(v.abgr, v.S3210);
    SAME(v.xxy, (int3)(0, 0, 1));
    ASSERT(v.xyz.hi.x == 2 && v.xyz.odd.lo == 1 && v[5] == 5 && v[V(6)] == 6 && v.odd[V(2)] == 5 && (v + 1)[V(1)] == 2);
    v.s70 = v.s07;
    v.xyz.hi = (int2)(20, 99);
    v.odd.hi += 100;
    v.even[V(2)]++;
    v[V(1)] = -1;
    SAME(v, (int8)(7, -1, 20, 3, 5, 105, 6, 100));
    SAME(v.lo++, (int4)(7, -1, 20, 3));
    SAME(v.xy = 5, (int2)(5));
    ASSERT(v.z == 21);

    int calls = 0;
    SAME(count(&calls).wx * 0 + 1, (int2)(1));
    ASSERT(count(&calls).y == 21 && calls == 2);

    global int4 *p = (global int4 *)memory;
    p[0] = p[1] = 9;
    p->wx = (int2)(1, 2);
    p[1].yz -= (int2)(1, 2);
    SAME((int8)(p[0], p[1]), (int8)(2, 9, 9, 1, 9, 8, 7, 9));
    SAME(__builtin_shufflevector(p[0], p[1], 0, 6, 3), (int3)(2, 7, 1));
    SAME(__builtin_convertvector(V((float2)(1.5f, -2.5f)), short2), (short2)(1, -2));
}
