// launch HSACO KERNEL GROUPS_XYZ SIZE_XYZ LOCAL_BYTES ARGUMENTS [OFFSET BUFFER]...
// Runs one kernel on the bytes of the file ARGUMENTS, with a pointer to each BUFFER at its OFFSET, and writes those back.
#include <hip/hip_runtime.h>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#define CHECK(call) if ((call) != hipSuccess) return fprintf(stderr, "%s fails\n", #call), 1

static std::string contents(const char *path) {
  std::ifstream file(path, std::ios::binary);
  return std::string(std::istreambuf_iterator<char>(file), {});
}

int main(int count, char **words) {
  hipModule_t module;
  hipFunction_t kernel;
  CHECK(hipModuleLoad(&module, words[1]));
  CHECK(hipModuleGetFunction(&kernel, module, words[2]));
  std::string arguments = contents(words[10]);
  std::vector<std::pair<void *, std::string>> buffers;
  for (int at = 11; at < count; at += 2) {
    auto &[pointer, bytes] = buffers.emplace_back(nullptr, contents(words[at + 1]));
    CHECK(hipMalloc(&pointer, bytes.size()));
    CHECK(hipMemcpy(pointer, bytes.data(), bytes.size(), hipMemcpyHostToDevice));
    memcpy(&arguments[atoi(words[at])], &pointer, sizeof pointer);
  }
  size_t size = arguments.size();
  void *extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, arguments.data(), HIP_LAUNCH_PARAM_BUFFER_SIZE, &size, HIP_LAUNCH_PARAM_END};
  auto number = [&](int at) { return atoi(words[at]); };
  CHECK(hipModuleLaunchKernel(kernel, number(3), number(4), number(5), number(6), number(7), number(8), number(9), 0, nullptr, extra));
  CHECK(hipDeviceSynchronize());
  int at = 12;
  for (auto &[pointer, bytes] : buffers) {
    CHECK(hipMemcpy(bytes.data(), pointer, bytes.size(), hipMemcpyDeviceToHost));
    std::ofstream(words[at], std::ios::binary) << bytes;
    at += 2;
  }
}
