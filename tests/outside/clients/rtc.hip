// Compiles a template at run time. With an argument, the kernel is one that amdopt refuses.
#include "check.h"
#include <hip/hiprtc.h>
#include <cmath>
#include <string>

const char *source = R"(
__constant__ float scale = 2;
template <typename T> __global__ void curve(T *values) {
    T x = values[threadIdx.x];
#ifdef REFUSED
    asm volatile("image_load v0, v0, s[0:7] dmask:1" : : : "v0");
#endif
    values[threadIdx.x] = scale * pow(x, T(1.5)) + sin(x) + fmod(x, T(3));
})";

int main(int count, char **) {
    hiprtcProgram program;
    const char *options[] = {"-DREFUSED"}, *name;
    size_t size;
    OK(hiprtcCreateProgram(&program, source, "curve.hip", 0, nullptr, nullptr));
    OK(hiprtcAddNameExpression(program, "curve<double>"));
    if (hiprtcCompileProgram(program, count - 1, options)) {
        OK(hiprtcGetProgramLogSize(program, &size));
        std::string log(size, 0);
        OK(hiprtcGetProgramLog(program, log.data()));
        return printf("build log: %s\n", log.c_str()), 3;
    }
    OK(hiprtcGetLoweredName(program, "curve<double>", &name) || hiprtcGetCodeSize(program, &size));
    std::vector<char> code(size);
    hipModule_t module;
    hipFunction_t curve;
    OK(hiprtcGetCode(program, code.data()));
    OK(hipModuleLoadData(&module, code.data()) || hipModuleGetFunction(&curve, module, name));

    std::vector<double> values(50);
    for (int i = 0; i < 50; i++) values[i] = exp(i * 0.7);
    double *device = upload(values);
    void *parameters[] = {&device};
    OK(hipModuleLaunchKernel(curve, 1, 1, 1, 50, 1, 1, 0, 0, parameters, nullptr));
    auto got = download(device, 50);
    for (int i = 0; i < 50; i++) EXPECT(fabs(got[i] / (2 * pow(values[i], 1.5) + sin(values[i]) + fmod(values[i], 3)) - 1) < 1e-14);
}
