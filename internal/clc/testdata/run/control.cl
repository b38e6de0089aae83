// Statements.

int classify(long x)
{
    switch (x) {
        int skipped;
    case LONG_MIN: return 1;
    case -5 ... -1: return 2;
    default: skipped = 3; return skipped;
    case 0:
    case 1: x += 10;
    case 2: x += 100; break;
    case 7: case 9: case 11: return 4;
    case LONG_MAX: return 5;
    }
    return x;
}

int high(uint x)
{
    switch (x) {
    case 0: return 1;
    case 1 ... 0x7fffffff: return 2;
    case 0x80000000: return 3;
    case 0x80000001 ... 0xfffffffe: return 4;
    case -1: return 5;
    }
    return 0;
}

int duff(int n)
{
    int steps = 0, rounds = (n + 3) / 4;
    switch (n % 4) {
    case 0: do { steps++;
    case 3: steps++;
    case 2: steps++;
    case 1: steps++;
            } while (--rounds > 0);
    }
    return steps;
}

int into_dead_code(int n)
{
    int sum = 0;
    goto inside;
    if (0)
        for (sum = 1000; n > 0; n--) {
            sum += 10;
        inside:
            sum++;
        }
    return sum;
}

int leave_expression(int x) { return 1 + ({ if (x) return 10; 2; }); }

int undefined(void);

TEST
{
    ASSERT(classify(V(LONG_MIN)) == 1 && classify(V(-5)) == 2 && classify(V(-6)) == 3 && classify(V(8)) == 3);
    ASSERT(classify(V(1)) == 111 && classify(V(2)) == 102 && classify(V(11)) == 4 && classify(V(LONG_MAX)) == 5);
    ASSERT(high(V(0)) == 1 && high(V(9)) == 2 && high(V(1u << 31)) == 3 && high(V(-2)) == 4 && high(V(-1)) == 5);
    ASSERT(duff(V(1)) == 1 && duff(V(6)) == 6 && duff(V(8)) == 8);
    ASSERT(into_dead_code(V(3)) == 23 && leave_expression(V(1)) == 10 && leave_expression(V(0)) == 3);

    int n = 0;
    for (int i = 0, j = 10; i < j; i++, j--) {
        switch (i) {
        case 1: continue;
        case 2: break;
        default: n += 100;
        }
        if (i == 3)
            break;
        n++;
    }
    ASSERT(n == 202);
    n = 0;
    do {
        if (++n < 3)
            continue;
        n += 10;
    } while (n < 2);
    ASSERT(n == 2);
    while (V(0))
        n = 0;
    for (;;)
        if (n++ > 5) break; else if (n == 4) n++; else continue;
    ASSERT(n == 7);
    switch (V((char)-1)) case 255: n = 0;
    switch (V(1)) {}
    if (0)
        n = undefined();
    ASSERT(n == 7);

#pragma unroll 2
    for (int i = 0; i < V(5); i++) n++;
    __attribute__((opencl_unroll_hint)) while (n < 20) n++;
    ASSERT(n == 20);

    typedef int T;
    {
        T T = 3, n = T * 2;
        ASSERT(n == 6);
    }
    T size_t = 4;
    struct tag { char c; };
    {
        struct tag { long l; };
        ASSERT(sizeof(struct tag) == 8 && size_t * 2 == 8);
    }
    ASSERT(sizeof(struct tag) == 1 && n == 20);
}
