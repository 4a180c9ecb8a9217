#version 330
// Flat outputs, and an array of them.
in vec4 position;
flat out int facet;
out vec2 waves[2];
void main() {
    facet = gl_VertexID;
    for (int i = 0; i < 2; i++) waves[i] = position.xy * float(3 + 4 * i);
    gl_Position = vec4(position.x * 1.5, position.y, 0.0, 1.0);
}
