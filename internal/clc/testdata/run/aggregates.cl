// Structs, unions and arrays: their layout, and their values.

typedef struct { char c; int i; short s; } padded;
typedef struct __attribute__((packed)) { char c; int i; short list[2]; float4 v; } packed;
typedef struct { char c; int i __attribute__((packed)); char d __attribute__((aligned(8))); } mixed;
typedef struct { short s[3]; } __attribute__((aligned(16))) aligned;
typedef int loose __attribute__((aligned(1)));
#pragma pack(push, 2)
struct pushed { char c; long l; };
#pragma pack(pop)
struct anonymous { int a; union { float f; struct { short low, high; }; }; int z; };
struct node { struct node *next; int value; };
struct flexible { int n; long items[]; };
typedef struct { int x, y; } point;
typedef struct { int list[3]; } triple;

point make(int x, int y) { return (point){x, y}; }
point swap(point p) { int x = p.x; p.x = p.y; p.y = x; return p; }
point either(bool first, point a, point b) { return first ? a : swap(b); }
triple three(void) { triple t = {{1, 2, 3}}; return t; }
int changed(point copy, point *original) { original->x = 100; return copy.x; }
int sum(int n, int rows[][2]) { int s = 0; while (n--) s += rows[n][0] * rows[n][1]; return s; }

TEST
{
    ASSERT(sizeof(padded) == 12 && __builtin_offsetof(padded, s) == 8 && _Alignof(padded) == 4);
    ASSERT(sizeof(packed) == 25 && __builtin_offsetof(packed, list[1]) == 7 && _Alignof(packed) == 1);
    ASSERT(sizeof(mixed) == 16 && __builtin_offsetof(mixed, i) == 1 && __builtin_offsetof(mixed, d) == 8);
    ASSERT(sizeof(aligned) == 16 && sizeof(struct { char c; loose l; }) == 5 && sizeof(struct pushed) == 10);
    ASSERT(sizeof(struct { char c; float3 v; }) == 32 && sizeof(union { char c[5]; int i; }) == 8);
    ASSERT(sizeof(struct flexible) == 8 && (size_t)&((struct anonymous *)0)->high == 6 && sizeof(int[2][3]) == 24);
    ASSERT(sizeof(int (*)[3]) == 8 && sizeof(int *[3]) == 24 && sizeof "ab" "c" == 4);

    char unaligned;
    _Alignas(64) char far;
    char wide[3] __attribute__((aligned(256)));
    ASSERT((size_t)&far % 64 == 0 && (size_t)wide % 256 == 0 && __alignof__(far) == 64 && &unaligned != &far);

    global packed *g = (global packed *)memory;
    g[1].i = 0x04030201, g[1].list[V(1)] = 5, g[1].v = 2, g[1].v.y++;
    ASSERT(((global uchar *)memory)[27] == 2 && g[1].list[1] == 5 && g[1].v.x + g[1].v.y == 5);

    struct anonymous a = {1, {1.0f}, 2};
    ASSERT(a.high == 0x3f80 && a.low == 0 && a.z == 2);

    point p = make(1, 2), q = p;
    p = swap(p);
    ASSERT(p.x == 2 && p.y == 1 && q.x == 1 && swap(swap(q)).y == 2);
    p = (point){p.y, p.x};
    ASSERT(p.x == 1 && p.y == 2 && either(V(0), p, p).x == 2 && either(V(1), p, p).x == 1);
    ASSERT((q = p = make(5, 6)).y == 6 && q.x == 5 && (V(0), q).y == 6 && ({ point r = q; r.x++; r; }).x == 6);
    ASSERT(changed(p, &p) == 5 && p.x == 100 && three().list[V(2)] == 3);
    p = p;
    ASSERT(p.x == 100 && (&p)->y == 6);

    struct node last = {0, 3}, first = {&last, 4};
    ASSERT(first.next->value == 3 && !first.next->next);

    int grid[3][2] = {1, 2, 3, 4, 5, 6};
    int (*row)[2] = grid + 1, *cell = &grid[2][1];
    ASSERT(sum(3, grid) == 44 && (*row)[1] == 4 && row[1][0] == 5 && 1[grid[0]] == 2 && cell[-1] == 5);
    ASSERT(cell - *grid == 5 && grid - row == -1 && cell > *row && *(cell - V(2u)) == 4 && *--cell == 5 && *cell++ == 5);
    padded list[3];
    ASSERT(&list[2] - list == 2 && list - &list[V(2)] == -2 && (char *)(&list + 1) - (char *)list == 36);
}
