// Dynamic shared memory lies after the static, and private arrays go to scratch.
#include "check.h"

extern __shared__ double dynamic[];

__global__ void reverse(double *values, int step) {
    __shared__ char marks[131];
    int i = threadIdx.x + threadIdx.y * blockDim.x, n = blockDim.x * blockDim.y, own[40];
    for (int k = 0; k < 40; k++) own[k * step % 40] = k;
    if (i < 131) marks[i] = i % 100;
    dynamic[i] = values[blockIdx.x * n + i];
    __syncthreads();
    values[blockIdx.x * n + i] = dynamic[n - 1 - i] + marks[i % 131] + own[i * step % 40];
}

int main() {
    const int n = 200;
    std::vector<double> values(3 * n);
    for (int i = 0; i < 3 * n; i++) values[i] = i * 0.5;
    double *device = upload(values);
    reverse<<<3, dim3(20, 10), n * sizeof(double)>>>(device, 7);
    auto got = download(device, 3 * n);
    for (int i = 0; i < 3 * n; i++) EXPECT(got[i] == values[i / n * n + n - 1 - i % n] + i % n % 131 % 100 + i % n % 40);
}
