// A host whose program is large enough for the disk cache.

#include "host.h"

int main(void) {
	static char source[1 << 18];
	char *end = stpcpy(source, "constant uint t[] = {2, 3, 5, 7}; kernel void k(global uint *p) { uint a = *p;");
	cl_uint table[] = {2, 3, 5, 7}, got = 1, want = got;
	for (int i = 0; i < 500; i++) {
		end += sprintf(end, "a = a * 3 + t[a >> 7 & 3];%300s\n", "");
		want = want * 3 + table[want >> 7 & 3];
	}
	strcpy(end, "*p = a; }");
	open_device();
	run_on(kernel_of(source), 1, &got, sizeof got);
	CHECK(got == want);
}
