// Makes one text both an OpenCL kernel and a program for the host, which prints what the kernel must write.
// It needs no library on the device, so that any clang can compile it.
typedef signed char schar;
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef ushort __attribute__((may_alias)) any_ushort;
typedef ulong __attribute__((may_alias)) any_ulong;
typedef uint quad __attribute__((vector_size(16)));
typedef struct { uchar tag; short parts[3]; ulong wide; uint last; } Record;

#if defined __R600__
#define LOCAL_ID __builtin_r600_read_tidig_x()
#define GROUP_ID __builtin_r600_read_tgid_x()
void group_barrier(void) __asm("llvm.r600.group.barrier") __attribute__((convergent));
#define BARRIER group_barrier()
#elif defined __AMDGCN__
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define LOCAL_ID __builtin_amdgcn_workitem_id_x()
#define GROUP_ID __builtin_amdgcn_workgroup_id_x()
#define FENCE(order) __builtin_amdgcn_fence(order, "workgroup")
#define BARRIER FENCE(__ATOMIC_RELEASE), __builtin_amdgcn_s_barrier(), FENCE(__ATOMIC_ACQUIRE)
#endif

#ifdef BARRIER
#pragma OPENCL FP_CONTRACT OFF
#define SHARED local
#else
#include <stdio.h>
#include <ucontext.h>
#define kernel
#define global
#define constant const
#define SHARED static
#define BARRIER swapcontext(&items[LOCAL_ID], &scheduler)
static uint LOCAL_ID, GROUP_ID, output[OUTPUTS], input[] = {INPUT};
static ucontext_t scheduler, items[SIZE];
static char stacks[SIZE][1 << 16], is_done;
void test(uint *, const uint *, uint, uint);
static void item(void) { test(output, input, SIZE, SCALAR), is_done = 1; }

int main(void) {
    for (GROUP_ID = 0; GROUP_ID < GROUPS; GROUP_ID++) {
        for (uint id = 0; id < SIZE; id++) {
            getcontext(&items[id]);
            items[id].uc_stack = (stack_t){.ss_sp = stacks[id], .ss_size = sizeof stacks[id]};
            items[id].uc_link = &scheduler;
            makecontext(&items[id], item, 0);
        }
        for (is_done = 0; !is_done;)
            for (LOCAL_ID = 0; LOCAL_ID < SIZE; LOCAL_ID++) swapcontext(&scheduler, &items[LOCAL_ID]);
    }
    for (uint at = 0; at < OUTPUTS; at++) printf("0x%x ", output[at]);
}
#endif

// A NaN has no fixed bits, and TeraScale flushes denormals. So `tame` gives one NaN, and a zero for what is tiny.
#define FLOAT(T, U, QUIET, INFINITE, TINY) \
    static inline U bits_##T(T x) { union { T f; U u; } both = {.f = x}; return x != x ? QUIET : both.u; } \
    static inline T from_##T(U u) { \
        union { T f; U u; } both = {.u = (u << 1 >> 1) > INFINITE ? QUIET : (u & INFINITE) < TINY ? u & ~((U)-1 >> 1) : u}; \
        return both.f; \
    } \
    static inline T tame_##T(T x) { return from_##T(bits_##T(x)); }
FLOAT(float, uint, 0x7fc00000u, 0x7f800000u, 0x01000000u)
#ifndef __R600__
FLOAT(double, ulong, 0x7ff8000000000000ul, 0x7ff0000000000000ul, 0)
#endif

#define DIVISION(T, OVERFLOWS) \
    static inline T div_##T(T a, T b) { return b == 0 || OVERFLOWS ? a : a / b; } \
    static inline T rem_##T(T a, T b) { return b == 0 || OVERFLOWS ? a : a % b; }
DIVISION(schar, 0) DIVISION(uchar, 0) DIVISION(short, 0) DIVISION(ushort, 0) DIVISION(uint, 0) DIVISION(ulong, 0)
DIVISION(int, a == -2147483647 - 1 && b == -1) DIVISION(long, a == -9223372036854775807l - 1 && b == -1)
