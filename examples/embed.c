/* Compiles a kernel, runs it on the simulator, and shows where a wrong one is wrong. docs/library.md has the command. */
#include <amdopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char SCALE[] = "define amdgpu_kernel void @scale(ptr addrspace(1) %data, i32 %factor) {\n"
                            "  %id = call i32 @llvm.amdgcn.workitem.id.x()\n"
                            "  %place = getelementptr i32, ptr addrspace(1) %data, i32 %id\n"
                            "  %old = load i32, ptr addrspace(1) %place\n"
                            "  %new = mul i32 %old, %factor\n"
                            "  store i32 %new, ptr addrspace(1) %place\n"
                            "  ret void\n"
                            "}\n";

/* Says whether there was an error. */
static int report(amdopt_message *error) {
    if (!error) return 0;
    if (error->line) printf("%s:%u:%u: ", error->file, error->line, error->column);
    printf("error: %s\n", error->text);
    amdopt_error_free(error);
    return 1;
}

int main(void) {
    amdopt_compiler *compiler;
    amdopt_object *object;
    amdopt_source source = {"scale.ll", SCALE, strlen(SCALE)};
    if (report(amdopt_compiler_new("gfx906", 2, AMDOPT_LINE_TABLES, NULL, &compiler))) return EXIT_FAILURE;
    if (report(amdopt_compile(compiler, AMDOPT_FOR_ELF, &source, 1, &object))) return EXIT_FAILURE;

    /* hipModuleLoadData takes these bytes. */
    const void *hsaco;
    size_t size;
    if (report(amdopt_object_file(object, AMDOPT_HSACO, &hsaco, &size))) return EXIT_FAILURE;
    const amdopt_kernel *kernel = amdopt_object_kernel(object, 0);
    printf("%s: %u VGPRs, in an hsaco of %zu bytes\n", kernel->name, kernel->registers, size);

    int32_t data[4] = {1, 2, 3, 7}, factor = 6;
    uint32_t items = 4;
    amdopt_argument arguments[] = {{AMDOPT_BUFFER, data, sizeof data}, {AMDOPT_VALUE, &factor, sizeof factor}};
    if (report(amdopt_launch(object, "scale", 1, &items, &items, arguments, 2))) return EXIT_FAILURE;
    printf("%d %d %d %d\n", data[0], data[1], data[2], data[3]);

    /* The simulator stops a launch that goes past its buffer, and names the line. */
    items = 64;
    int is_stopped = report(amdopt_launch(object, "scale", 1, &items, &items, arguments, 2));

    amdopt_object_free(object);
    amdopt_compiler_free(compiler);
    return is_stopped && data[3] == 42 ? EXIT_SUCCESS : EXIT_FAILURE;
}
