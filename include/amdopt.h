/* amdopt, a compiler for AMD's TeraScale and GCN GPUs. docs/library.md says how to build and link it.
 *
 * A function that can fail returns NULL, or an error for amdopt_error_free. After an error its result is NULL.
 * Strings are UTF-8. A compiler and an object never change, so any number of threads may use one at once.
 * What an object hands out lasts as long as the object. Later releases may add fields to the end of the
 * structures that the library hands out, so reach those only through its pointers. */
#ifndef AMDOPT_H
#define AMDOPT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct amdopt_compiler amdopt_compiler;
typedef struct amdopt_object amdopt_object;

enum amdopt_message_kind {
    AMDOPT_WARNING = 0,
    AMDOPT_UNKNOWN_CHIP = 1,
    AMDOPT_WRONG_RULES = 2,
    AMDOPT_WRONG_INPUT = 3,   /* or it needs what the chip or amdopt lacks */
    AMDOPT_FAILED_LAUNCH = 4, /* it does not fit the kernel, or the simulator has stopped it */
    AMDOPT_FAULT = 5,         /* in amdopt, not in its input */
    AMDOPT_MISUSE = 6         /* such as a null pointer, or an unknown flag */
};

typedef struct amdopt_message {
    const char *text;
    const char *file; /* or NULL */
    uint32_t line;    /* from 1, or 0 if there is none */
    uint32_t column;  /* from 1, in bytes */
    uint32_t kind;
} amdopt_message;

const char *amdopt_version(void);

/* This and the other functions that free take NULL too. */
void amdopt_error_free(amdopt_message *error);

enum amdopt_flag {
    AMDOPT_LINE_TABLES = 1,   /* as -g */
    AMDOPT_UNIFORM_BLOCKS = 2 /* as --uniform-mode=blocks */
};

/* `chip` is as for --mcpu, and `level` as for -O. `rules` is the text of a rule file, or NULL. */
amdopt_message *amdopt_compiler_new(const char *chip, uint32_t level, uint32_t flags, const char *rules,
                                    amdopt_compiler **compiler);
void amdopt_compiler_free(amdopt_compiler *compiler);

/* Any file that the command takes. Its language follows from its name's extension, or else from how it starts.
 * OpenCL C starts clang, GLSL starts glslang, and MLIR's own dialects start its tools. */
typedef struct amdopt_source {
    const char *name;
    const void *bytes;
    size_t size;
} amdopt_source;

enum amdopt_loader {
    AMDOPT_FOR_ELF = 0,    /* one source; on GCN this gives the hsaco too */
    AMDOPT_FOR_CLOVER = 1, /* one source */
    AMDOPT_FOR_GX2 = 2     /* a vertex shader, a fragment shader, or one of each */
};

amdopt_message *amdopt_compile(const amdopt_compiler *compiler, uint32_t loader, const amdopt_source *sources,
                               size_t count, amdopt_object **object);

/* Reads an object that any compiler has made. */
amdopt_message *amdopt_object_load(const void *bytes, size_t size, amdopt_object **object);
void amdopt_object_free(amdopt_object *object);

enum amdopt_file {
    AMDOPT_ELF = 0,
    AMDOPT_HSACO = 1,
    AMDOPT_CLOVER = 2,
    AMDOPT_GSH = 3,
    AMDOPT_ASSEMBLY = 4,  /* text; a zero byte follows it */
    AMDOPT_REFLECTION = 5 /* a shader's, as JSON; a zero byte follows it */
};

/* Gives NULL and 0, and no error, if the object has no such file. */
amdopt_message *amdopt_object_file(const amdopt_object *object, uint32_t file, const void **bytes, size_t *size);

/* Where a driver puts one argument in the argument buffer, in bytes. */
typedef struct amdopt_parameter {
    uint32_t offset;
    uint32_t size;
} amdopt_parameter;

/* A fact that this family of chips does not have. */
#define AMDOPT_NONE UINT32_MAX

typedef struct amdopt_kernel {
    const char *name;
    const amdopt_parameter *parameters;
    size_t parameter_count;
    uint32_t registers;        /* for each work-item: VGPRs, or TeraScale's of four dwords */
    uint32_t scalar_registers; /* on GCN */
    uint32_t groups;           /* of ALU instructions, on TeraScale */
    uint32_t instructions;
    uint32_t code_bytes;
    uint32_t occupancy;     /* the waves that a SIMD has registers for */
    uint32_t scratch_bytes; /* for each work-item */
    uint32_t local_bytes;   /* for each work-group, without what its arguments point to */
    uint32_t largest_group; /* from Evergreen to Cayman */
} amdopt_kernel;

/* These give NULL past the last. */
const amdopt_kernel *amdopt_object_kernel(const amdopt_object *object, size_t index);
const amdopt_message *amdopt_object_warning(const amdopt_object *object, size_t index);

enum amdopt_argument_kind {
    AMDOPT_BUFFER = 0, /* it gets what the kernel writes, if the launch succeeds; no two may overlap */
    AMDOPT_NULL = 1,   /* a null pointer */
    AMDOPT_LOCAL = 2,  /* `size` bytes of local memory */
    AMDOPT_VALUE = 3   /* a scalar, a vector or a struct */
};

typedef struct amdopt_argument {
    uint32_t kind;
    void *bytes;
    size_t size;
} amdopt_argument;

/* Runs a kernel on the strict simulator. The sizes count work-items, along one to three axes. */
amdopt_message *amdopt_launch(const amdopt_object *object, const char *kernel, size_t axes,
                              const uint32_t *global_size, const uint32_t *local_size,
                              const amdopt_argument *arguments, size_t count);

#ifdef __cplusplus
}
#endif

#endif
