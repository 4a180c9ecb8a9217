// What the runtime does for a running kernel: printf, malloc and a barrier for the whole grid. With an argument, assert.
#include <hip/hip_runtime.h>
#include <hip/hip_cooperative_groups.h>
#include <cassert>
#include <cstdio>
#include <string>
#include <unistd.h>

__global__ void speaks(int base) {
  if (threadIdx.x % 32 == 1) printf("lane %d says %s %.1f\n", base + (int)threadIdx.x, "hello", 0.5 * threadIdx.x);
}

__global__ void allocates(int *out) {
  int *own = (int *)malloc(4 * sizeof(int));
  for (int i = 0; i < 4; i++) ((volatile int *)own)[i] = threadIdx.x + i;
  __syncthreads();
  out[threadIdx.x] = ((volatile int *)own)[0] + ((volatile int *)own)[3];
  free(own);
}

// Each group reads what the next has written.
__global__ void meets(int *written, int *out) {
  if (threadIdx.x == 0) written[blockIdx.x] = 10 * blockIdx.x + 1;
  cooperative_groups::this_grid().sync();
  if (threadIdx.x == 0) out[blockIdx.x] = written[(blockIdx.x + 1) % gridDim.x];
}

__global__ void asserts(int count) { assert(count == 1); }

#define REQUIRE(condition) if (!(condition)) return fprintf(stderr, "line %d fails\n", __LINE__), 1

int main(int count, char **) {
  asserts<<<1, 1>>>(count);
  REQUIRE(hipDeviceSynchronize() == hipSuccess);

  FILE *captured = tmpfile();
  dup2(fileno(captured), 1);
  speaks<<<1, 64>>>(100);
  REQUIRE(hipDeviceSynchronize() == hipSuccess);
  fflush(stdout);
  std::string text(200, 0);
  text.resize(pread(fileno(captured), text.data(), text.size(), 0));
  REQUIRE(text == "lane 101 says hello 0.5\nlane 133 says hello 16.5\n");

  int *out, *written, results[8];
  REQUIRE(hipMalloc(&out, sizeof results) == hipSuccess && hipMalloc(&written, sizeof results) == hipSuccess);
  allocates<<<1, 8>>>(out);
  REQUIRE(hipMemcpy(results, out, sizeof results, hipMemcpyDeviceToHost) == hipSuccess);
  for (int i = 0; i < 8; i++) REQUIRE(results[i] == 2 * i + 3);

  void *arguments[] = {&written, &out};
  REQUIRE(hipLaunchCooperativeKernel((void *)meets, 3, 128, arguments, 0, 0) == hipSuccess);
  REQUIRE(hipMemcpy(results, out, sizeof results, hipMemcpyDeviceToHost) == hipSuccess);
  REQUIRE(results[0] == 11 && results[1] == 21 && results[2] == 1);
}
