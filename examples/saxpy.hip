#include <hip/hip_runtime.h>
#include <cstdio>
#include <vector>

__global__ void saxpy(float a, const float *x, float *y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}

int main() {
    const int n = 1000, bytes = n * sizeof(float);
    std::vector<float> values(n, 2.0f);
    float *x, *y;
    if (hipMalloc(&x, bytes) || hipMalloc(&y, bytes)) return 1;
    if (hipMemcpy(x, values.data(), bytes, hipMemcpyHostToDevice) || hipMemcpy(y, x, bytes, hipMemcpyDefault)) return 1;
    saxpy<<<(n + 255) / 256, 256>>>(20.0f, x, y, n);
    if (hipMemcpy(values.data(), y, bytes, hipMemcpyDeviceToHost)) return 1;
    printf("%g\n", values[n - 1]);
    return values[n - 1] != 42.0f;
}
