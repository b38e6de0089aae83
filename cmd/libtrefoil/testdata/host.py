"""A Python host: Ctrl-C, faulthandler and multiprocessing work as they do without Trefoil."""

import ctypes
import faulthandler
import multiprocessing
import os
import signal
import sys
import threading
import time
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint64, c_void_p
from typing import Any

CPU, FINE_GRAIN = 2, 1 << 10
# It says that it has started, and ends when it is told to.
SOURCE = b"kernel void k(volatile global int *p) { p[0] = 1; while (!p[1]); }"
cl = ctypes.CDLL("libOpenCL.so.1")


def make(function: Any, *args: Any) -> c_void_p:
    function.restype = c_void_p
    made = c_void_p(function(*args))
    assert made, function.__name__
    return made


class Session:
    def __init__(self) -> None:
        platform, device = c_void_p(), c_void_p()
        assert cl.clGetPlatformIDs(1, byref(platform), None) == 0
        assert cl.clGetDeviceIDs(platform, c_uint64(CPU), 1, byref(device), None) == 0
        context = make(cl.clCreateContext, None, 1, byref(device), None, None, None)
        self.queue = make(cl.clCreateCommandQueue, context, device, c_uint64(0), None)
        program = make(cl.clCreateProgramWithSource, context, 1, byref(c_char_p(SOURCE)), None, None)
        assert cl.clBuildProgram(program, 0, None, None, None, None) == 0
        self.kernel = make(cl.clCreateKernel, program, b"k", None)
        self.shared = make(cl.clSVMAlloc, context, c_uint64(FINE_GRAIN), c_size_t(8), 0)
        self.flags = ctypes.cast(self.shared, ctypes.POINTER(c_int))
        self.flags[1] = 1

    def run(self, argument: c_void_p) -> int:
        cl.clSetKernelArgSVMPointer(self.kernel, 0, argument)
        return int(cl.clEnqueueTask(self.queue, self.kernel, 0, None, None) or cl.clFinish(self.queue))


def interrupt() -> None:
    session = Session()
    session.flags[0] = session.flags[1] = 0

    def press() -> None:
        while not session.flags[0]:
            time.sleep(0.001)
        os.kill(os.getpid(), signal.SIGINT)
        session.flags[1] = 1

    try:
        threading.Thread(target=press).start()
        session.run(session.shared)
        time.sleep(60)
    except KeyboardInterrupt:
        print("interrupted", session.run(session.shared))


def crash() -> None:
    session = Session()
    assert session.run(session.shared) == 0
    faulthandler.enable()
    time.sleep(0.001)
    print("kernel fault", session.run(c_void_p()), flush=True)
    ctypes.string_at(8)


def work() -> None:
    session = Session()
    assert session.run(session.shared) == 0


def children() -> None:
    def status(method: Any, target: Any) -> int:
        child = multiprocessing.get_context(method).Process(target=target)
        child.start()
        child.join()
        return int(child.exitcode)

    print("early", status("fork", work), flush=True)
    session = Session()
    print("fork", status("fork", lambda: sys.exit(-session.run(session.shared))), flush=True)
    print("spawn", status("spawn", work), session.run(session.shared))


if __name__ == "__main__":
    {"interrupt": interrupt, "crash": crash, "children": children}[sys.argv[1]]()
