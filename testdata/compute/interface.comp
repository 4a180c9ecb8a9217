// REQUIRES: glslang
// RUN: amdopt --mcpu=gfx900 --spec-constant 0=32 --filetype=null --reflect=- %s | FileCheck %s
// RUN: amdopt --mcpu=gfx900 --spec-constant 0=32 --stop-after=optimize %s -o %t.mlir
// RUN: FileCheck %s --check-prefix=IR < %t.mlir
// RUN: amdopt --filetype=null --reflect=- %t.mlir | FileCheck %s
// RUN: amdopt check --mcpu=gfx900 --spec-constant 0=32 %s
// RUN: amdopt check --mcpu=cayman --spec-constant 0=32 %s
// RUN: not amdopt --mcpu=gfx900 -DIMAGE %s 2>&1 | FileCheck %s --check-prefix=IMAGE
// CHECK: "binding": 3,
// CHECK: "kind": "storage",
// CHECK-NEXT: "name": "Source",
// CHECK-NEXT: "pointer_offset": 0,
// CHECK: "name": "Results",
// CHECK-NEXT: "pointer_offset": 16,
// CHECK: "name": "scale",
// CHECK: "offset": 32,
// CHECK: "workgroup_size": [
// CHECK-NEXT: 32,
// IR-NOT: generic.loop
// IR-NOT: generic.alloca
// IR: generic.return
// IMAGE: interface.comp{{.*}}cannot have images
#version 450
layout(local_size_x_id = 0) in;
layout(set = 1, binding = 0) writeonly buffer Results { float results[]; };
layout(set = 0, binding = 3) readonly buffer Source { float source[]; };
layout(push_constant) uniform Constants { uint count; float scale; };
#ifdef IMAGE
layout(binding = 4, r32f) uniform image1D picture;
#endif
shared float tile[gl_WorkGroupSize.x];

void main() {
    uint id = gl_LocalInvocationID.x;
    tile[id] = source[gl_GlobalInvocationID.x];
    barrier();
    float near[4];
    for (uint i = 0; i < 4; i++) near[i] = tile[(id + i) % gl_WorkGroupSize.x];
    if (id < count) results[gl_GlobalInvocationID.x] = scale * (near[0] - near[1] + near[2] - near[3]);
#ifdef IMAGE
    imageStore(picture, 0, vec4(0));
#endif
}
