// The host sets and reads a module's variables, between launches too.
#include "check.h"

__constant__ int weights[4] = {1, 1, 1, 1};
__constant__ float unset[3];
__device__ int total = 100;
__device__ long zeros[5000];
__device__ int left = 7, right = 9;
__device__ int *table[2] = {&left, &right};
static __device__ unsigned launches;

__global__ void weigh(int *out) {
    int i = threadIdx.x;
    out[i] = weights[i % 4] * i + *table[i % 2] + (int)unset[i % 3] + zeros[i * 70] + launches;
    atomicAdd(&total, i);
    zeros[i * 70] = 1000;
}

__global__ void count() { launches += 1, right = -right; }

int main() {
    const int chosen[4] = {2, 3, 5, 7};
    const float floats[3] = {10, 20, 30};
    OK(hipMemcpyToSymbol(HIP_SYMBOL(weights), chosen, sizeof chosen));
    OK(hipMemcpyToSymbol(HIP_SYMBOL(unset), floats, sizeof floats));
    int *out = upload(std::vector<int>(64));
    for (int round = 0; round < 2; round++) {
        weigh<<<1, 64>>>(out);
        auto got = download(out, 64);
        for (int i = 0; i < 64; i++)
            EXPECT(got[i] == chosen[i % 4] * i + (i % 2 ? 9 - 18 * round : 7) + floats[i % 3] + 1001 * round);
        count<<<1, 1>>>();
    }
    int sum;
    size_t size;
    OK(hipMemcpyFromSymbol(&sum, HIP_SYMBOL(total), sizeof sum));
    OK(hipGetSymbolSize(&size, HIP_SYMBOL(zeros)));
    EXPECT(sum == 100 + 63 * 64 && size == sizeof(long) * 5000);
}
