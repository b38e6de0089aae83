// Syntax errors, and recovery from them without further errors.

int f(int a) {
    int x = 1 /* ERROR "expected ';' after declaration" */
    x = a /* ERROR "expected ';' after expression" */
    x = a + ; /* ERROR "expected expression" */
    x = (a + 1; /* ERROR "expected ')'" */
    x = f(a)) /* ERROR "extraneous ')'" */;
    if (x > 1 { /* ERROR "expected ')'" */ x = y /* ERROR "undeclared identifier 'y'" */; }
    if x /* ERROR "expected '(' after 'if'" */ { x = 1; } else { x = 2; }
    for (int i = 0; i < * /* ERROR "invalid operand" */ 3; i++) x++;
    for (int i = ; /* ERROR "expected expression" */ i < 3; i++) x += i;
    int lost = ] /* ERROR "expected expression" */;
    return lost + x /* ERROR "expected ';' after return" */
}

struct s { int a; int b[; /* ERROR "expected expression" */ int c; } /* ERROR "expected ';' after struct" */
int g(struct s *p) { return p->b[0] + p->c; }

void f(int a, int b c /* ERROR "expected ')'" */) { a = b; }
void g(void) { f(1, 2); }
} /* ERROR "extraneous closing brace" */

flaot /* ERROR "unknown type name 'flaot'; did you mean 'float'?" */ f(unit4 /* ERROR "did you mean 'uint4'?" */ *p) {
    foo /* ERROR "unknown type name" */ x = 1;
    bar /* ERROR "unknown type name" */ *y = &x;
    return (baz /* ERROR "unknown type name" */)x + *(qux /* ERROR "unknown type name" */ *)y + p->x;
}

struct point { int x; };
point /* ERROR "must use 'struct'" */ f(void);
kernel k /* ERROR "a type specifier is required" */(void) {}
unsigned float /* ERROR "cannot combine" */ g(void);
static extern /* ERROR "cannot combine" */ int h(void);
static one /* WARNING "taken to be 'int'" */(void) { return 1; }
struct last { int a /* WARNING "expected ';'" */ };
enum small : uchar { big /* ERROR "does not fit" */ = 256 };
struct bits { int a : /* ERROR "bit-fields are not supported" */ 3; };

void f(void) {
    register /* ERROR "'register' storage class" */ int a;
    int half /* ERROR "'half' is a keyword" */ = 1;
    int local /* ERROR "'local' is a keyword" */ = 1;
    private local /* ERROR "multiple address spaces" */ int b;
    __generic /* ERROR "needs -cl-std=CL2.0" */ int *p;
    if (a) int /* ERROR "needs a block" */ c;
    asm /* ERROR "inline assembly is not supported" */ volatile("nop");
    void g(void) { /* ERROR "function definition is not allowed here" */ }
    a = uint /* ERROR "'uint' is a type" */ + 1;
    a = 08 /* ERROR "invalid digit" */ + 1.0q /* ERROR "invalid floating constant" */ + 0x1.8 /* ERROR "invalid floating" */;
    do a++; until /* ERROR "expected 'while'" */ (a);
}

void f(int n) {
    if (n) {
        n = m /* ERROR "undeclared identifier 'm'" */;
} /* ERROR "expected '}'" */
void g(void) { f(1, 2 /* ERROR "too many arguments" */); }
void h(void) { do { g(); /* ERROR "expected '}'" */
