/* Each function of amdopt.h, with what is right and what is wrong. It is also compiled as C++. */
#undef NDEBUG
#include <amdopt.h>
#include <assert.h>
#include <string.h>

static const char KERNEL[] = "define amdgpu_kernel void @k(i8 %value, ptr addrspace(1) %p) \"amdgpu-odd\"=\"1\" {\n"
                             "  store i8 %value, ptr addrspace(1) %p\n"
                             "  ret void\n"
                             "}";

static void fails(amdopt_message *error, uint32_t kind, uint32_t line) {
    assert(error && error->kind == kind && error->line == line && *error->text);
    amdopt_error_free(error);
}

int main(void) {
    amdopt_compiler *compiler;
    amdopt_object *object, *loaded;
    assert(strchr(amdopt_version(), '.'));
    fails(amdopt_compiler_new("gfx1", 2, 0, NULL, &compiler), AMDOPT_UNKNOWN_CHIP, 0);
    assert(!compiler);
    fails(amdopt_compiler_new("gfx900", 2, 0, "\n(", &compiler), AMDOPT_WRONG_RULES, 2);
    fails(amdopt_compiler_new(NULL, 2, 0, NULL, &compiler), AMDOPT_MISUSE, 0);
    fails(amdopt_compiler_new("\xff", 2, 0, NULL, &compiler), AMDOPT_MISUSE, 0);
    fails(amdopt_compiler_new("gfx900", 4, 0, NULL, &compiler), AMDOPT_MISUSE, 0);
    fails(amdopt_compiler_new("gfx900", 2, 64, NULL, &compiler), AMDOPT_MISUSE, 0);
    fails(amdopt_compiler_new("gfx900", 2, 0, NULL, NULL), AMDOPT_MISUSE, 0);
    assert(!amdopt_compiler_new("gfx900", 3, AMDOPT_LINE_TABLES | AMDOPT_UNIFORM_BLOCKS, "(version: 1, rules: [])", &compiler));

    amdopt_source whole = {"k.ll", KERNEL, strlen(KERNEL)}, cut = {"k.ll", KERNEL, strlen(KERNEL) - 1}, none = {"k.ll", NULL, 9};
    fails(amdopt_compile(compiler, AMDOPT_FOR_ELF, &cut, 1, &object), AMDOPT_WRONG_INPUT, 1);
    fails(amdopt_compile(compiler, AMDOPT_FOR_CLOVER, &whole, 1, &object), AMDOPT_WRONG_INPUT, 0);
    fails(amdopt_compile(compiler, AMDOPT_FOR_GX2, NULL, 0, &object), AMDOPT_WRONG_INPUT, 0);
    fails(amdopt_compile(compiler, AMDOPT_FOR_ELF, &none, 1, &object), AMDOPT_MISUSE, 0);
    fails(amdopt_compile(compiler, AMDOPT_FOR_ELF, &whole, 0, &object), AMDOPT_MISUSE, 0);
    fails(amdopt_compile(NULL, AMDOPT_FOR_ELF, &whole, 1, &object), AMDOPT_MISUSE, 0);
    assert(!amdopt_compile(compiler, AMDOPT_FOR_ELF, &whole, 1, &object));
    amdopt_compiler_free(compiler);

    const amdopt_kernel *kernel = amdopt_object_kernel(object, 0);
    assert(!strcmp(kernel->name, "k") && kernel->parameter_count == 2 && kernel->parameters[1].offset == 8);
    assert(kernel->groups == AMDOPT_NONE && kernel->largest_group == AMDOPT_NONE && kernel->occupancy == 10);
    assert(amdopt_object_warning(object, 0)->kind == AMDOPT_WARNING && !strcmp(amdopt_object_warning(object, 0)->file, "k.ll"));
    assert(!amdopt_object_kernel(object, 1) && !amdopt_object_warning(object, 1) && !amdopt_object_kernel(NULL, 0));

    const void *bytes;
    size_t size;
    assert(!amdopt_object_file(object, AMDOPT_GSH, &bytes, &size) && !bytes && !size);
    fails(amdopt_object_file(object, 99, &bytes, &size), AMDOPT_MISUSE, 0);
    assert(!amdopt_object_file(object, AMDOPT_ASSEMBLY, &bytes, &size) && strlen((const char *)bytes) == size);
    assert(!amdopt_object_file(object, AMDOPT_HSACO, &bytes, &size));
    fails(amdopt_object_load(bytes, 100, &loaded), AMDOPT_WRONG_INPUT, 0);
    assert(!amdopt_object_load(bytes, size, &loaded));
    amdopt_object_free(object);

    char value = 42, data = 0;
    uint32_t one = 1;
    amdopt_argument arguments[] = {{AMDOPT_VALUE, &value, 1}, {AMDOPT_BUFFER, &data, 1}};
    assert(!amdopt_launch(loaded, "k", 1, &one, &one, arguments, 2) && data == 42);
    fails(amdopt_launch(loaded, "k", 1, NULL, &one, arguments, 2), AMDOPT_MISUSE, 0);
    arguments[1].kind = AMDOPT_NULL;
    fails(amdopt_launch(loaded, "k", 1, &one, &one, arguments, 2), AMDOPT_FAILED_LAUNCH, 0);
    arguments[1].kind = 99;
    fails(amdopt_launch(loaded, "k", 1, &one, &one, arguments, 2), AMDOPT_MISUSE, 0);
    amdopt_object_free(loaded);

    amdopt_object_free(NULL);
    amdopt_compiler_free(NULL);
    amdopt_error_free(NULL);
    return 0;
}
