// One stream waits for another's event. Memory is pinned, registered, managed and set.
#include "check.h"

__global__ void step(unsigned *values, unsigned factor, unsigned term) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    values[i] = values[i] * factor + term + i;
}

int main() {
    const size_t n = 4096, bytes = n * sizeof(unsigned);
    hipStream_t first, second;
    hipEvent_t start, done;
    unsigned *device, *pinned, *managed, *registered;
    std::vector<unsigned> own(n, 3);
    OK(hipStreamCreate(&first) || hipStreamCreateWithFlags(&second, hipStreamNonBlocking));
    OK(hipEventCreate(&start) || hipEventCreate(&done));
    OK(hipMalloc(&device, bytes) || hipHostMalloc(&pinned, bytes) || hipMallocManaged(&managed, bytes));
    OK(hipHostRegister(own.data(), bytes, 0) || hipHostGetDevicePointer((void **)&registered, own.data(), 0));

    OK(hipEventRecord(start, first) || hipMemsetAsync(device, 1, bytes, first));
    for (int round = 0; round < 5; round++) step<<<n / 128, 128, 0, first>>>(device, 3, round);
    OK(hipEventRecord(done, first) || hipStreamWaitEvent(second, done, 0));
    step<<<n / 64, 64, 0, second>>>(device, 5, 9);
    OK(hipMemcpyAsync(pinned, device, bytes, hipMemcpyDeviceToHost, second));
    OK(hipMemcpyAsync((char *)managed + 1, (char *)device + 2, 1001, hipMemcpyDefault, second));
    step<<<n / 64, 64, 0, first>>>(registered, 2, 0);
    OK(hipDeviceSynchronize());

    float milliseconds;
    OK(hipEventElapsedTime(&milliseconds, start, done));
    EXPECT(milliseconds > 0 && memcmp((char *)managed + 1, (char *)pinned + 2, 1001) == 0);
    for (unsigned i = 0; i < n; i++) {
        unsigned expected = 0x01010101;
        for (int round = 0; round < 5; round++) expected = expected * 3 + round + i;
        EXPECT(pinned[i] == expected * 5 + 9 + i && own[i] == 6 + i);
    }
    OK(hipHostUnregister(own.data()) || hipFree(device) || hipStreamDestroy(first) || hipStreamDestroy(second));
}
