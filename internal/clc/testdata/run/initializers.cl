// Designators, elided braces and constant initialisers.

typedef struct { int x, y; } point;
typedef struct { point ends[2]; char name[4]; float2 weight; } line;
typedef union { uint all; uchar first; point p; } overlay;
struct anonymous { int a; struct { int b, c; }; int d; };

#define INITIALIZERS(space, prefix) \
    space line prefix##elided[] = {1, 2, 3, 4, "ab", 5, {{6}}, 7}; \
    space line prefix##named = {.ends[1].x = 1, 2, "abcd", .ends[0] = {.y = 3}}; \
    space int prefix##sparse[] = {[4] = 1, 2, [1] = 3, 4}; \
    space int prefix##ranges[8] = {[0 ... 7] = 1, [2 ... 3] = 2, 3}; \
    space point prefix##ranged[] = {[0 ... 2].x = 7, 8}; \
    space point prefix##again[1] = {[0].x = 1, [0] = {.y = 2}}; \
    space overlay prefix##unions[] = {{1}, {.all = ~0u, .first = 2}, {.p.x = 3, .p.y = 4}, 5}; \
    space struct anonymous prefix##inner = {.c = 1, 2, .a = 3, 4}; \
    space char prefix##words[][4] = {"a", {"bc"}, {'d'}}; \
    space int prefix##braced = {3}, prefix##empty[2] = {};

#define HOLD(in) \
    sizeof in##elided == 3 * sizeof(line) && in##elided[0].ends[1].y == 4 && in##elided[0].name[1] == 'b' && \
    in##elided[0].weight.y == 5 && in##elided[1].ends[0].x == 6 && in##elided[1].ends[1].x == 0 && in##elided[2].ends[0].x == 7 && \
    in##named.ends[1].y == 2 && in##named.name[3] == 'd' && in##named.ends[0].y == 3 && in##named.weight.x == 0 && \
    sizeof in##sparse == 24 && in##sparse[5] == 2 && in##sparse[2] == 4 && in##sparse[3] == 0 && \
    in##ranges[1] == 1 && in##ranges[3] == 2 && in##ranges[4] == 3 && in##ranges[7] == 1 && \
    in##ranged[1].x == 7 && in##ranged[1].y == 0 && in##ranged[2].y == 8 && in##again[0].x == 0 && in##again[0].y == 2 && \
    in##unions[1].all == 2 && in##unions[2].p.x == 3 && in##unions[2].p.y == 4 && in##unions[3].all == 5 && \
    in##inner.a == 3 && in##inner.b == 4 && in##inner.c == 1 && in##inner.d == 2 && \
    sizeof in##words == 12 && in##words[1][1] == 'c' && in##words[2][0] == 'd' && in##words[2][1] == 0 && \
    in##braced == 3 && in##empty[1] == 0

INITIALIZERS(constant, constant_)

constant int size = 3;
constant int sized[size + 1] = {10, 20, size * 10};
constant int derived = sized[1] + (size > 2 ? 1 : 1 / 0);
constant point origin = (point){1, 2};
constant point copies[] = {origin, {origin.y}};
constant int *constant pointers[] = {sized + 1, &sized[2], &origin.y, &copies[1].x, 0};
constant char *constant text = "text" + 1;
extern constant int later[];
constant int *constant early = later;
constant int later[] = {42};

constant int4 quad = (int4)(1, 2, 3, 4);
constant int chosen[] = {sized[0] && sized[3], sized[3] || !sized[3], sized[0] ? quad.z : 0, quad.hi.y, (quad > 2).w};
constant long addresses[] = {&sized[3] - sized, sized < sized + 1, !sized, (bool)sized, (long)sized + 4};
constant int *constant copied = pointers[1];

constant int elvis[] = {sized[1] ?: 5, sized[3] ?: sized[0], ((sized[3] ?: 0) ?: 0) ?: 7, ((quad - 1) ?: quad * 9).x};
constant int *constant first_set[] = {pointers[4] ?: pointers[0], pointers[1] ?: sized};
constant int2 mixed = __builtin_shufflevector(quad, quad * 2, 1, 6);
enum { REVERSED = __builtin_bitreverse32(sized[0]), LENGTH = sized[3] ?: 3 };

// Addresses that are given out of order, given again, or covered by what comes later.
typedef struct { constant int *p, *q; } pair;
constant int *constant backward[] = {[3] = sized + 2, [2] = sized, [1] = sized + 1, [0] = sized, [2] = sized + 1, [0] = 0};
constant pair pairs[] = {[1].q = sized, [0] = {sized, sized + 1}, [1] = {.p = sized + 2}, [0].p = sized + 2};
constant union { constant int *p; int halves[2]; } covered = {.p = sized, .halves[1] = 6};

#define TEN(n) n, n + 1, n + 2, n + 3, n + 4, n + 5, n + 6, n + 7, n + 8, n + 9

TEST
{
    INITIALIZERS(private, private_)
    ASSERT(HOLD(constant_));
    ASSERT(HOLD(private_));
    ASSERT(sizeof sized == 16 && sized[V(2)] == 30 && derived == 21 && copies[0].y == 2 && copies[1].x == 2);
    ASSERT(*pointers[V(0)] == 20 && *pointers[1] == 30 && *pointers[2] == 2 && *pointers[3] == 2 && !pointers[4]);
    ASSERT(*text == 'e' && *early == 42 && __func__[1] == 'e' && sizeof __func__ == 5);

    ASSERT(chosen[0] == 0 && chosen[1] == 1 && chosen[2] == 3 && chosen[3] == 4 && chosen[4] == -1 && *copied == 30);
    ASSERT(addresses[0] == 3 && addresses[1] && !addresses[2] && addresses[3] && *(constant int *)addresses[4] == 20);

    ASSERT(elvis[0] == 20 && elvis[1] == 10 && elvis[2] == 7 && elvis[3] == 9 && *first_set[0] == 20 && *first_set[1] == 30);
    ASSERT(mixed.x == 2 && mixed.y == 6 && REVERSED == 0x50000000 && LENGTH == 3 && (sized[1] ?: V(4)) == 20 && (sized[3] ?: V(4)) == 4);
    ASSERT(!backward[V(0)] && *backward[V(1)] == 20 && *backward[V(2)] == 20 && *backward[V(3)] == 30 && *backward[3] == 30);
    ASSERT(*pairs[V(0)].p == 30 && *pairs[V(0)].q == 20 && *pairs[V(1)].p == 30 && !pairs[V(1)].q);
    ASSERT(covered.halves[V(0)] == 0 && covered.halves[V(1)] == 6);

    const int n = 2;
    constant int within[n] = {5, 6};
    point p = {V(1), V(2)};
    line l = {p, {V(3)}, .weight = {V(4), 5}};
    ASSERT(within[V(1)] == 6 && l.ends[0].y == 2 && l.ends[1].x == 3 && l.ends[1].y == 0 && l.weight.x == 4);

    for (int i = 0; i < 2; i++) {
        int changed[50] = {TEN(0), TEN(10), TEN(20), TEN(30)}, small[3] = {i}, *literal = (int[]){1, 2};
        const int read[] = {TEN(0), TEN(10), TEN(20), TEN(30)};
        ASSERT(changed[V(39)]++ == 39 && changed[45]++ == 0 && small[0] == i && small[2]++ == 0 && literal[1]++ == 2);
        ASSERT(read[i + 30] == 30 + i && *(read + 3) == 3);
    }
}
