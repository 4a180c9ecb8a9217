// Loads the hsaco that its argument names, which amdopt has made of module.cl.
#include "check.h"

int main(int, char **arguments) {
    hipModule_t module;
    hipFunction_t shift;
    hipDeviceptr_t bias;
    size_t size;
    int n = 100, chosen = 7;
    int *values = upload(std::vector<int>(n, 21));
    void *parameters[] = {&values, &n};
    OK(hipModuleLoad(&module, arguments[1]) || hipModuleGetFunction(&shift, module, "shift"));
    OK(hipModuleGetGlobal(&bias, &size, module, "bias") || hipMemcpyHtoD(bias, &chosen, size));
    OK(hipModuleLaunchKernel(shift, 2, 1, 1, 64, 1, 1, 0, 0, parameters, nullptr));
    auto got = download(values, n);
    for (int i = 0; i < n; i++) EXPECT(got[i] == 149 + i % 2 * 100);
    OK(hipModuleUnload(module));
}
