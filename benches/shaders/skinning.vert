#version 130
// Matrices chosen by each vertex.
in vec4 position;
uniform mat4 bones[4];
out vec3 tint;
void main() {
    ivec2 joints = ivec2(gl_VertexID, (gl_VertexID + 1) % 4);
    float weight = 0.75 + 0.1 * position.x;
    mat4 skin = weight * bones[joints.x] + (1.0 - weight) * bones[joints.y];
    tint = 0.5 + 0.5 * normalize(mat3(skin) * vec3(position.xy, 0.5));
    gl_Position = skin * position;
}
