// A lock taken and released within one turn of a loop, the usual way to keep a wave from waiting on itself.
// REQUIRES: clang
// RUN: amdopt run -mcpu=cypress %s
// RUN: amdopt run -mcpu=cayman %s
// RUN: amdopt run -mcpu=tahiti %s
// RUN: amdopt run -mcpu=gfx803 %s
// RUN: amdopt run -mcpu=gfx900 %s
// RUN: amdopt run -mcpu=gfx906 %s
kernel void locked(volatile global uint *total, volatile global uint *lock)
{
    for (bool done = false; !done;) {
        if (atomic_cmpxchg(lock, 0, 1) == 0) {
            *total += 3;
            mem_fence(CLK_GLOBAL_MEM_FENCE);
            atomic_xchg(lock, 0);
            done = true;
        }
    }
}

/*!
[test]
name: locked
kernel_name: locked
global_size: 8 0 0
local_size: 8 0 0
arg_in: 0 buffer uint[1] 0
arg_out: 0 buffer uint[1] 24
arg_in: 1 buffer uint[1] 0
!*/
