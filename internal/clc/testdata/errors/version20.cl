// options: -cl-std=CL2.0

kernel void a(read_only pipe /* ERROR "pipes are not supported" */ int p) {}
void b(void) {
    queue_t /* ERROR "device-side enqueue" */ q;
    enqueue_kernel /* ERROR "device-side enqueue" */(1);
    int (^ /* ERROR "blocks are not supported" */ block)(int) = ^(int x) { return x; };
    get_pipe_num_packets /* ERROR "pipes" */(0);
}

local int a /* ERROR "global or constant address space" */;
void f(int *any, global int *g, local int *l, constant int *c, global atomic_int *atomic, global int **nested) {
    any = g, any = l, g = (global int *)any;
    g = any /* ERROR "changes the address space" */;
    any = c /* ERROR "changes the address space" */;
    any = ( /* ERROR "changes the address space" */ int *)c;
    int **deeper = nested /* ERROR "changes the address space" */;
    bool same = g == any || g == /* ERROR "disjoint address spaces" */ l;
    *atomic = /* ERROR "atomic_ functions" */ 1;
    int x = * /* ERROR "atomic_ functions" */ atomic;
    to_global /* ERROR "no overload" */(c);
}
