// What the HIP clients share. Each checks its own results.
#include <hip/hip_runtime.h>
#include <cstdio>
#include <cstdlib>
#include <vector>

#define EXPECT(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), exit(1)))
#define OK(call) EXPECT((call) == 0)

template <typename T> T *upload(const std::vector<T> &values) {
    T *pointer;
    OK(hipMalloc(&pointer, values.size() * sizeof(T)));
    OK(hipMemcpy(pointer, values.data(), values.size() * sizeof(T), hipMemcpyHostToDevice));
    return pointer;
}

template <typename T> std::vector<T> download(const T *pointer, size_t count) {
    std::vector<T> values(count);
    OK(hipMemcpy(values.data(), pointer, count * sizeof(T), hipMemcpyDeviceToHost));
    return values;
}
