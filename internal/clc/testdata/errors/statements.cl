// The rules for statements.

int f(int n, float x) {
    break /* ERROR "not within a loop or switch" */;
    case /* ERROR "not within a switch" */ 1:
    switch (x /* ERROR "needs an integer" */) { case 1: continue /* ERROR "not within a loop" */; }
    switch (n) {
    case 1 ... 5: case 3 /* ERROR "duplicate case value 3" */:
    case n /* ERROR "not an integer constant" */:
    case 9 /* WARNING "empty case range" */ ... 7:
    default: default /* ERROR "multiple default" */:
        ({ case /* ERROR "not within a switch" */ 8: 1; });
    }
again: again /* ERROR "redefinition of label" */:
    goto agian /* ERROR "undeclared label 'agian'; did you mean 'again'?" */;
    goto inside /* ERROR "into a statement expression" */;
    n = ({ inside: goto again; 1; });
    __attribute__((opencl_unroll_hint /* WARNING "just before a loop" */)) n++;
    __attribute__((opencl_unroll_hint(n /* ERROR "not an integer constant" */))) while (n) n--;
    return /* ERROR "should return a value" */;
}
void g(void) { return /* ERROR "should not return a value" */ 1; }
void h(void) { return g(); }
