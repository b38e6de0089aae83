// Integer constants, conversions and operators.

TEST
{
    ASSERT(TYPE(2147483647, int) && TYPE(2147483648, long) && TYPE(0x80000000, uint) && TYPE(0x100000000, long));
    ASSERT(TYPE(1u, uint) && TYPE(4294967296u, ulong) && TYPE(1l, long) && TYPE(0x8000000000000000, ulong));
    ASSERT(010 == 8 && 0b101 == 5 && 0xfF == 255 && 'a' == 97 && '\377' == -1 && '\n' == 10);
    ASSERT(TYPE('a', int) && TYPE(true, bool) && true == 1 && false == 0);
    ASSERT(TYPE(V((char)1) + V((uchar)1), int) && TYPE(V(1u) + V(1l), long) && TYPE(V(1) + V(1u), uint));
    ASSERT(TYPE(V((short)1) << V(1l), int) && TYPE(-V((ushort)1), int) && TYPE(V(1l) < V(2l), int));
    ASSERT(sizeof(bool) == 1 && sizeof(unsigned) == 4 && sizeof(long unsigned int) == 8 && sizeof(size_t) == 8);

    ASSERT(V(7) / V(2) == 3 && V(-7) / V(2) == -3 && V(-7) % V(2) == -1 && V(7) % V(-2) == 1);
    ASSERT(V(-7) / V(2u) == 2147483644u && V(-7) % V(10u) == 9);
    ASSERT(V(-1) > V(1u) && V(-1l) < V(1u) && V(-1) >= V(-1) && V(2) <= V(3) && !(V(3) <= V(2)));
    ASSERT(V(1) << V(33) == 2 && V(1l) << V(65) == 2 && V((char)1) << V(9) == 512 && V(1) << V(-1) == INT_MIN);
    ASSERT(V(-8) >> V(1) == -4 && V(0xfffffff8u) >> V(1) == 0x7ffffffc && V((uchar)0x80) >> V(1) == 0x40);
    ASSERT((V(12) & V(10)) == 8 && (V(12) | V(10)) == 14 && (V(12) ^ V(10)) == 6 && ~V((uchar)0) == -1);
    ASSERT(-V(1u) == 0xffffffffu && +V((char)-1) == -1 && !V(5) == 0 && !V(0l) == 1);
    ASSERT(V(0xffffffffu) + V(1u) == 0 && V((uchar)200) + V((uchar)100) == 300);
    ASSERT((char)V(200) == -56 && (uchar)V(-1) == 255 && (ulong)V(-1) == ULONG_MAX && (long)V(~0u) == 4294967295);
    ASSERT((bool)V(256) == 1 && (bool)V(0x100000000) == 1 && (bool)V(0.5f) == 1 && (bool)V(-0.0f) == 0);
    ASSERT(!(char)V(256) && (int)V(0x100000000) == 0 && !(int)V(0.5f));
    ASSERT((V(2) && V(3)) == 1 && (V(0) || V(0)) == 0 && (V(0) || V(4)) == 1 && (V(1) ? V(2) : V(3u)) == 2);
    ASSERT((V(0) ? V(1u) : V(-1)) > 0 && (V(0) ?: V(4)) == 4 && (V(3) ?: V(4)) == 3);

    int i = 5;
    ASSERT(i++ == 5 && i == 6 && ++i == 7 && i-- == 7 && --i == 5);
    ASSERT((i += 3) == 8 && (i *= 2) == 16 && (i /= 3) == 5 && (i %= 3) == 2 && (i <<= 4) == 32 && (i >>= 1) == 16);
    ASSERT((i |= 3) == 19 && (i &= 6) == 2 && (i ^= 7) == 5 && (i -= 6) == -1);
    ASSERT((i = 7, i *= 1.5f) == 10 && (i /= 2u) == 5);
    ASSERT((0 && i++, 1 || i++, V(0) && i++, V(1) || i++, i) == 5);
    ASSERT((i++ ?: 0) == 5 && i == 6 && sizeof(i++) == 4 && i == 6);
    char c = 127;
    ASSERT(++c == -128 && (c >>= 1) == -64 && (c /= -1) == 64 && (c <<= 9) == 0);
    uchar u = 0;
    ASSERT(u-- == 0 && u == 255 && (u /= -1) == 1);
    bool b = 2;
    ASSERT(b == 1 && ++b == 1 && --b == 0 && --b == 1 && (b += 255) == 1 && (b &= 2) == 0 && b + 0.5f == 0.5f);

    enum colour { red, green = 5, blue, last = blue * 2 } colour = blue;
    enum sign { minus = -1, plus = 1 } sign = minus;
    enum __attribute__((packed)) small { few = 200 };
    enum fixed : short { least = -3, more };
    ASSERT(sizeof(enum fixed) == 2 && more == -2);
    enum wide { big = 0x100000000 };
    ASSERT(red == 0 && colour == 6 && last == 12 && ++colour == 7 && TYPE(red, int));
    ASSERT(sign < 0 && colour - 8 > 0 && sizeof(enum small) == 1 && sizeof(enum wide) == 8 && big >> 32 == 1);
}
