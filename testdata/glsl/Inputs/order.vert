#version 330
in vec2 corner;
out vec4 tint;
out vec2 at;
void main() { gl_Position = vec4(corner, 0, 1); tint = vec4(1, 0, 0, 1); at = corner; }
