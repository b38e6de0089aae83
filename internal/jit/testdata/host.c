// A host with signal handlers and floating-point state of its own. It ends by dying of its own fault.
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <xmmintrin.h>

int faultsAreCaught(void);

static struct sigaction displaced;
static sigjmp_buf resume;
static volatile int expecting, *nowhere;

static void handler(int signal, siginfo_t *info, void *context) {
    if (expecting)
        siglongjmp(resume, 1);
    puts("passed on");
    displaced.sa_sigaction(signal, info, context);
}

static void *report(void *name) {
    _mm_setcsr(0xff80);
    int caught = faultsAreCaught();
    printf("%s %d %x\n", (char *)name, caught, _mm_getcsr() & ~0x3f);
    return NULL;
}

int main(void) {
    setbuf(stdout, NULL);
    report("first");

    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, &displaced);
    pthread_t thread;
    pthread_create(&thread, NULL, report, "displaced");
    pthread_join(thread, NULL);

    expecting = 1;
    if (!sigsetjmp(resume, 1))
        *nowhere = 1;
    puts("own fault");
    expecting = 0;
    *nowhere = 1;
}
