// Loads the hsaco that its argument names, which amdopt has made of shader.comp.
#include "check.h"

int main(int, char **arguments) {
    hipModule_t module;
    hipFunction_t shader;
    float *numbers = upload(std::vector<float>(128, 21)), scale = 2;
    unsigned size = 100 * sizeof(float);
    void *parameters[] = {&numbers, &size, &scale};
    OK(hipModuleLoad(&module, arguments[1]) || hipModuleGetFunction(&shader, module, "main"));
    OK(hipModuleLaunchKernel(shader, 2, 1, 1, 64, 1, 1, 0, 0, parameters, nullptr));
    auto got = download(numbers, 128);
    for (int i = 0; i < 128; i++) EXPECT(got[i] == (i < 100 ? 42 : 21));
}
