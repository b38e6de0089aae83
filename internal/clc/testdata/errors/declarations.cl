// The rules for types, variables and functions in OpenCL C 1.2.

int counter /* ERROR "must be in the constant address space" */;
const int limit /* ERROR "must be in the constant address space" */ = 1;
constant int unset /* ERROR "must be initialized" */;
constant int twice = 1, twice /* ERROR "redefinition" */ = 2;
extern constant int other;
constant float other /* ERROR "different type" */ = 1;
int one(void);
constant int called = one /* ERROR "must be a constant" */();
constant int divided = 1 /* ERROR "must be a constant" */ / /* WARNING "division by zero" */ 0;
sampler_t changing /* ERROR "must be const" */ = 0;
const sampler_t fixed = CLK_FILTER_NEAREST | CLK_ADDRESS_CLAMP;
constant event_t event /* ERROR "only be a private variable" */ = 0;

void f(int n) {
    local int a /* ERROR "only a kernel can declare" */;
    global int b /* ERROR "cannot be in the global address space" */;
    static int c /* ERROR "must be in the constant address space" */;
    static constant int d = 1;
    int e[n /* ERROR "variable length arrays" */], g[- /* ERROR "negative size" */ 1], h /* ERROR "needs a size" */[];
    int n /* ERROR "redefinition of 'n'" */;
    void v /* ERROR "incomplete type" */;
    struct never s /* ERROR "incomplete type" */;
    image2d_t image /* ERROR "only be a parameter" */;
    int (* /* ERROR "pointers to functions" */ pointer)(void);
    restrict /* ERROR "restrict requires a pointer" */ int r;
    char huge /* ERROR "limit" */[1l << 31], vast[ /* ERROR "limit" */ 1l << 30][1l << 30];
}

kernel void k(void) {
    local int a /* ERROR "cannot have an initializer" */ = 1;
    { local int b /* ERROR "outermost scope" */; }
}

kernel int a /* ERROR "must return void" */(void) { return 0; }
static /* ERROR "cannot be static" */ kernel void b(void) {}
kernel void c(int *p /* ERROR "must point to global" */, global int *global *q /* ERROR "pointer to a pointer" */) {}
typedef size_t length;
kernel void d(bool x /* ERROR "cannot be the type" */, length y /* ERROR "cannot be the type" */, event_t z /* ERROR "cannot be" */) {}
struct holder { struct { global int *p; } inner[2]; };
kernel void e(struct holder h /* ERROR "cannot be the type" */, global struct holder *fine) {}
void f(global int x /* ERROR "parameter cannot be in the global" */);
void g(read_only /* ERROR "only to images" */ int x, read_write /* ERROR "need -cl-std=CL2.0" */ image2d_t y);
int h /* ERROR "variadic" */(int n, ...);
int main /* ERROR "'main'" */(void);
private int i( /* ERROR "return type cannot have an address space" */ void);
kernel /* ERROR "only a function" */ constant int j = 1;

int f(int);
float f /* ERROR "conflicting types" */(int);
int g(void) { return 1; }
int g /* ERROR "redefinition" */(void) { return 2; }
static int g /* ERROR "follows non-static" */(void);
typedef int g /* ERROR "different kind of symbol" */;
typedef int same;
typedef int same;
typedef float same /* ERROR "different types" */;
typedef unsigned int uint;

static int missing(void);
int f(void) { return missing /* ERROR "never defined" */(); }

struct a { int x; float x /* ERROR "duplicate member" */; union { int x /* ERROR "duplicate member" */; }; };
struct a /* ERROR "redefinition" */ { int y; };
union a /* ERROR "declared as struct" */ *f(void);
struct b { struct b self /* ERROR "incomplete type" */; image2d_t image /* ERROR "cannot have type" */; };
struct c { int list /* ERROR "not at the end" */[]; global int x /* ERROR "address space" */; };
enum d { first = 1.5f /* ERROR "not an integer constant" */, first /* ERROR "redefinition" */ };
_Static_assert(sizeof /* ERROR "static assertion failed: "wrong size"" */(int) == 8, "wrong size");

void a(void) __attribute__((frobnicate /* WARNING "unknown attribute" */, __const__));
void b(void) __attribute__((reqd_work_group_size /* ERROR "only to kernels" */(1, 1, 1)));
kernel void c(void) __attribute__((reqd_work_group_size(1, 0 /* ERROR "needs sizes" */, 1)));
kernel void d(void) __attribute__((work_group_size_hint /* ERROR "takes 3 arguments" */(1)));
typedef int e __attribute__((aligned(3 /* ERROR "power of 2" */)));
typedef struct { char c; int i; } f __attribute__((packed /* WARNING "does not apply here" */));
__attribute__((packed /* WARNING "does not apply here" */)) struct h { char c; int i; };
typedef int i __attribute__((aligned(1 /* ERROR "limit of 65536" */ << 20)));
typedef int wide __attribute__((aligned(16)));
typedef wide j[ /* ERROR "not a multiple of its alignment" */ 2];
typedef int g __attribute__((ext_vector_type(5 /* ERROR "2, 3, 4, 8 or 16" */)));

struct point { int x, y; };
void f(int n) {
    int a[2] = {1, 2, 3 /* WARNING "excess elements" */};
    int b[2] = {[2 /* ERROR "outside" */] = 1};
    int c[2] = 1 /* ERROR "list in braces" */;
    struct point d = {.z /* ERROR "no member named 'z'" */ = 1}, e = {[ /* ERROR "cannot initialize" */ 0] = 1};
    struct point g = 1 /* ERROR "incompatible types" */;
    char h[2] = "abc" /* WARNING "too long" */;
    int4 i = { /* ERROR "needs 4 elements, but has 2" */ 1, 2};
    int j[4] = {[0 ... 3] = n /* ERROR "needs a constant or a variable" */ ++};
}

constant int list[2] = {1, 2};
constant int narrow = ( /* ERROR "must be a constant" */ int)list;
constant long scaled = ( /* ERROR "must be a constant" */ long)list * 2;
constant int outside = list /* ERROR "must be a constant" */[2 /* WARNING "outside" */];
kernel void k(void) {
    local int shared;
    local int *constant where = & /* ERROR "must be a constant" */ shared;
}
void f(struct never *p) { p + /* ERROR "pointer to incomplete type" */ 1; }

void f(global int *p) {
    atomic_int /* ERROR "needs OpenCL C 2.0" */ a;
    work_group_barrier /* ERROR "needs OpenCL C 2.0" */(CLK_LOCAL_MEM_FENCE);
    int generic = 1, pipe = 2;
}
