#version 450
layout(local_size_x = 64) in;
layout(set = 0, binding = 0) buffer Numbers { float numbers[]; };
layout(push_constant) uniform Constants { float scale; };

void main() {
    if (gl_GlobalInvocationID.x < numbers.length()) numbers[gl_GlobalInvocationID.x] *= scale;
}
