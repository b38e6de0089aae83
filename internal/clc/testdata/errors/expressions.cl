// The rules for expressions.

struct point { int across, down; };
int twice(int x);
void f(struct point p, struct point *q, int count) {
    cuont /* ERROR "undeclared identifier 'cuont'; did you mean 'count'?" */ = cuont + 1;
    get_globl_id /* ERROR "did you mean 'get_global_id'?" */(0);
    p.acros /* ERROR "no member named 'acros' in 'struct point'; did you mean 'across'?" */ = 1;
    count = q. /* ERROR "did you mean '->'?" */ down + p-> /* ERROR "did you mean '.'?" */ down;
    count . /* ERROR "not a struct" */ x = 1;
    count[ /* ERROR "cannot subscript" */ 0] = q[1.0f /* ERROR "must be an integer" */].down;
    count /* ERROR "is not a function" */(1);
    count = twice /* ERROR "must be called" */;
    twice(1, 2 /* ERROR "too many arguments" */), twice() /* ERROR "too few arguments" */;
    twice(p /* ERROR "passing 'struct point' to a parameter of type 'int'" */);
    count = p + /* ERROR "invalid operands to '+' ('struct point' and 'int')" */ 1;
    count = 1.0f % /* ERROR "invalid operands" */ 2 + ~ /* ERROR "invalid operand" */ 1.0f;
    count = 0.5f /* ERROR "must be an integer or a pointer" */ ? 1 : 2;
    count = sizeof /* ERROR "invalid application" */(struct never);
    count = ( /* ERROR "cannot cast" */ int)p;
}

struct point { int x; const int y; };
struct point make(void);
constant int table[2] = {1, 2};
void f(const int c, struct point p, const global int *q, sampler_t s) {
    int list[2];
    c = /* ERROR "variable 'c' of read-only type" */ 1;
    table[0]++ /* ERROR "read-only type 'constant int'" */;
    *q += /* ERROR "read-only" */ 1;
    p = /* ERROR "const member" */ make();
    make().x = /* ERROR "not assignable" */ 1;
    list = /* ERROR "cannot assign" */ 0;
    c + 1 = /* ERROR "not assignable" */ 2;
    s = /* ERROR "cannot assign" */ 0;
    int *r = & /* ERROR "cannot take the address" */ 1;
}

void f(int4 i, uint4 u, float4 f, char4 c, float2 pair) {
    i = u /* ERROR "use convert_int4()" */;
    i = ( /* ERROR "use convert_int4()" */ int4)f;
    i = i + /* ERROR "vectors of different types" */ u;
    f = f * /* ERROR "greater rank" */ 2.0, c = c + /* ERROR "greater rank" */ 1;
    f = (float4)( /* ERROR "needs 4 elements, but has 3" */ pair, 1);
    f = (float4)(i /* ERROR "cannot have type 'int2'" */ .xy, pair);
    f.x = pair.z /* ERROR "no component 'z'" */ + f.xq /* ERROR "invalid vector component" */;
    f.xyzwx /* ERROR "selects 5 components" */;
    f.xx = /* ERROR "names a component twice" */ pair;
    float *p = & /* ERROR "address of a vector element" */ f.x;
    f = c ? /* ERROR "must agree in number and size" */ f : f;
    f++ /* ERROR "invalid operand" */;
    i = 1 << /* ERROR "invalid operands" */ i;
    i = as_int4 /* ERROR "(4 bytes) as 'int4' (16 bytes)" */(c);
    if (i /* ERROR "any() or all()" */ < 0) return;
    f /* ERROR "incompatible" */ .x += f;
}

void f(global int *g, local int *l, const global int *readonly, global float *real, int n) {
    g = l /* ERROR "changes the address space" */;
    g = ( /* ERROR "changes the address space" */ global int *)l;
    g = n /* ERROR "without a cast" */, n = g /* ERROR "without a cast" */;
    g = readonly /* WARNING "discards qualifiers" */;
    g = real /* WARNING "incompatible pointer types" */;
    global uint *u = g /* WARNING "different sign" */;
    n = g == /* WARNING "distinct pointer types" */ real, n = g == /* WARNING "pointer and an integer" */ 1;
    n = g - /* ERROR "invalid operands" */ real;
    g = NULL, l = 0, g = (global void *)real, n = !g && l != NULL;
}

void f(int i, uint u, float x, float4 v, constant int *c) {
    max /* ERROR "call of 'max' with (int, uint) is ambiguous" */(i, u);
    sqrt /* ERROR "ambiguous" */(2);
    dot /* ERROR "no overload of 'dot' takes (float4, float2)" */(v, v.xy);
    atomic_add /* ERROR "no overload" */(c, 1);
    clamp(nothing /* ERROR "undeclared" */, i, x);
}

void f(int i, long l, float x, float4 v, int4 w) {
    printf("%d %5.2f %lu %s %v4hlf %#v4hlx %c %p 100%%\n", i, x, l, "text", v, w, 'c', &i);
    printf("%d", l /* WARNING "'%d' needs 'int', but the argument has type 'long'" */);
    printf("%f", i /* WARNING "needs 'float'" */), printf("%v2hlf", v /* WARNING "needs 'float2'" */);
    printf("%d %d" /* WARNING "more conversions" */, i), printf("", i /* WARNING "not used" */);
    printf("%y" /* WARNING "invalid conversion '%y'" */, i);
    char format[] = "%d";
    printf(format /* ERROR "address space" */, i);
}

int f(int a) {
    int list[4], *end = &list[4];
    char c = 300 /* WARNING "changes value from 300 to 44" */, d = 0xff;
    uint u = -1, v = 1.5 /* WARNING "changes value from 1.5 to 1" */, w = 1e3;
    list[4 /* WARNING "index 4 is outside 'list'" */] = 0 ? list[9] / 0 : a;
    if (a = /* WARNING "assignment used as a condition" */ 1) a == /* WARNING "unused" */ 2;
    if ((a = 1)); /* WARNING "empty body" */
    if (a & /* WARNING "lower precedence" */ 1 == 0) return 1;
} /* WARNING "can reach its end" */
int *g(void) { int own; return & /* WARNING "address of private variable" */ own; }
int ruled_out(int a) { if (!0) { return 0; } a /= 0; later: return a / /* WARNING "division by zero" */ 0; }
enum side { left, right };
int h(enum side s) { switch (s) { case left: return 1; case right: return 2; } }
int i(int a) { while (1) if (a--) return 1; }
