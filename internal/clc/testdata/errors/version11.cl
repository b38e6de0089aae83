// options: -cl-std=CL1.1

static /* ERROR "OpenCL C 1.1 does not have the 'static'" */ int f(void) { return 1; }
extern /* ERROR "OpenCL C 1.1 does not have the 'extern'" */ int g(void);
