// Makes the fault that its argument names. The simulator must stop it.
#include "check.h"
#include <string>

__global__ void fill(int *values) { values[blockIdx.x * blockDim.x + threadIdx.x] = 1; }

__global__ void spin(volatile int *flag) { while (*flag == 0) {} }

__global__ void count(int *total) { *total += 1; }

int main(int, char **arguments) {
    std::string fault = arguments[1];
    std::vector<int> on_host(100);
    int *values = upload(on_host);
    printf("before the launch\n");
    if (fault == "freed") OK(hipFree(values));
    if (fault == "endless") spin<<<1, 64>>>(values);
    else if (fault == "race") count<<<2, 1>>>(values);
    else fill<<<2, 64>>>(fault == "host" ? on_host.data() : values);
    return hipDeviceSynchronize();
}
