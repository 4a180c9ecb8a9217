// A pointer that comes from memory, and glslang's full debug information.
// REQUIRES: glslang
// RUN: amdopt --mcpu=gfx900 %s | FileCheck %s
// RUN: glslangValidator --target-env vulkan1.3 -gV %s -o %t.spv
// RUN: amdopt --mcpu=gfx900 %t.spv | FileCheck %s
// CHECK: global_load_dwordx2 [[NEXT:v\[[0-9:]+\]]]
// CHECK: global_atomic_add [[NEXT]], v{{[0-9]+}}, off offset:8
#version 450
#extension GL_EXT_buffer_reference : require
layout(buffer_reference) buffer Node;
layout(buffer_reference, buffer_reference_align = 16) buffer Node { Node next; uint count; };
layout(buffer_reference) buffer List { Node nodes[]; };
layout(push_constant) uniform Constants { List list; };
layout(local_size_x = 64) in;

void main() {
    atomicAdd(list.nodes[gl_LocalInvocationIndex].count, 1);
}
