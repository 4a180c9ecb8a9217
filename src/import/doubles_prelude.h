/* The functions of doubles that take a size_t. GCN's library, which has the others, knows them by a wider one.
   Each is defined under its mangled name, since one overload of ours would hide all of clang's. */
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define __DEFINE(SIGNATURE, SYMBOL) inline SIGNATURE __asm__("_Z" SYMBOL); __attribute__((always_inline)) inline SIGNATURE
#define __EACH_SPACE(DEFINE, ...) DEFINE(global, 1, __VA_ARGS__) DEFINE(local, 3, __VA_ARGS__) DEFINE(private, 5, __VA_ARGS__)
#define __EACH_LANE(N) _Pragma("unroll") for (int i = 0; i < N; i++)

#define __LOAD(SPACE, AS, N, LENGTH) \
    __DEFINE(double##N __load##N##AS(size_t at, const SPACE double *from), #LENGTH "vload" #N "jPU3AS" #AS "Kd") { \
        double##N all; __EACH_LANE(N) all[i] = from[at * N + i]; return all; }
#define __STORE(SPACE, AS, N, LENGTH) \
    __DEFINE(void __store##N##AS(double##N all, size_t at, SPACE double *to), #LENGTH "vstore" #N "Dv" #N "_djPU3AS" #AS "d") { \
        __EACH_LANE(N) to[at * N + i] = all[i]; }

/* Rounded to odd, a float rounds to the same half as the double does, in every mode. */
static inline float __rounded_to_odd(double x) {
    ulong bits = as_ulong(x), magnitude = bits << 1 >> 1;
    uint exponent = clamp((int)(magnitude >> 52) - 896, 1, 254), fraction = (uint)(bits >> 29) & 0x7fffff | (bits << 35 != 0);
    uint special = magnitude == 0 ? 0 : magnitude > 0x7ff0000000000000 ? 0x7fc00000 : 0x7f800000;
    return as_float((uint)(bits >> 63) << 31 | (magnitude == 0 || magnitude >> 52 == 0x7ff ? special : exponent << 23 | fraction));
}
#define __STORE_HALF(SPACE, AS, NAME, LENGTH, N) \
    __DEFINE(void __##NAME##AS(double x, size_t at, SPACE half *to), #LENGTH #NAME "djPU3AS" #AS "Dh") { \
        NAME(__rounded_to_odd(x), at, to); }
#define __STORE_HALVES(SPACE, AS, NAME, LENGTH, N) \
    __DEFINE(void __##NAME##AS(double##N all, size_t at, SPACE half *to), #LENGTH #NAME "Dv" #N "_djPU3AS" #AS "Dh") { \
        float##N odd; __EACH_LANE(N) odd[i] = __rounded_to_odd(all[i]); NAME(odd, at, to); }
#define __EACH_MODE(DEFINE, NAME, PLAIN, ROUNDED, N) __EACH_SPACE(DEFINE, NAME, PLAIN, N) \
    __EACH_SPACE(DEFINE, NAME##_rte, ROUNDED, N) __EACH_SPACE(DEFINE, NAME##_rtz, ROUNDED, N) \
    __EACH_SPACE(DEFINE, NAME##_rtp, ROUNDED, N) __EACH_SPACE(DEFINE, NAME##_rtn, ROUNDED, N)

/* After the width come the lengths of the names. */
#define __WIDTH(N, LOAD, STORE, HALF, ROUNDED_HALF, ALIGNED, ROUNDED_ALIGNED) \
    __EACH_SPACE(__LOAD, N, LOAD) __LOAD(constant, 4, N, LOAD) __EACH_SPACE(__STORE, N, STORE) \
    __EACH_MODE(__STORE_HALVES, vstore_half##N, HALF, ROUNDED_HALF, N) \
    __EACH_MODE(__STORE_HALVES, vstorea_half##N, ALIGNED, ROUNDED_ALIGNED, N)
__EACH_MODE(__STORE_HALF, vstore_half, 11, 15, 1)
__WIDTH(2, 6, 7, 12, 16, 13, 17) __WIDTH(3, 6, 7, 12, 16, 13, 17) __WIDTH(4, 6, 7, 12, 16, 13, 17)
__WIDTH(8, 6, 7, 12, 16, 13, 17) __WIDTH(16, 7, 8, 13, 17, 14, 18)
