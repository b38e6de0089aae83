// The generic address space, program-scope variables and atomics.
// options: -cl-std=CL2.0

typedef struct { int a; float b; } pair;
int zeroed[4], initialized = 5;
static global int *to_initialized = &initialized;
int *literal = (int[]){1, 2};
const int fixed = 3;
atomic_int counter = ATOMIC_VAR_INIT(7);
int tentative, tentative;

int next(void) { static int calls = 10; return calls++; }
int where(const int *p) { return (to_global(p) != NULL) + 2 * (to_local(p) != NULL) + 4 * (to_private(p) != NULL); }
void set(pair *p, pair value) { *p = value; }

TEST
{
    int own = 1;
    local pair in_local;
    int *p = V(1) ? (int *)memory : &own;
    ASSERT(where(memory) == 1 && where(shared) == 2 && where(&own) == 4 && where(zeroed) == 1);
    ASSERT(p == memory && p != &own && (global int *)p == memory && p != NULL && p - memory == 0);
    ASSERT(TYPE(to_local((pair *)&in_local), local pair *) && get_fence(shared) == CLK_LOCAL_MEM_FENCE);
    set(&in_local, (pair){1, 2});
    set((pair *)memory, in_local);
    ASSERT(memory[0] == 1 && as_float(memory[1]) == 2);

    ASSERT(zeroed[V(3)] == 0 && *to_initialized == 5 && literal[1] == 2 && fixed == 3 && tentative == 0);
    int first = next();
    ASSERT(first >= 10 && next() == first + 1);
    ASSERT(atomic_fetch_add(&counter, 1u) == 7 && atomic_exchange_explicit(&counter, 7, memory_order_relaxed) == 8);
    ASSERT(atomic_add((global uint *)memory, 1) == 1 && atomic_add(memory, 1u) == 2);
}
