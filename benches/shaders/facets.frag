#version 330
flat in int facet;
in vec2 waves[2];
out vec4 color;
void main() {
    vec2 wave = waves[facet & 1];
    color = vec4(0.5 + 0.5 * sin(wave), fwidth(wave.x + wave.y), gl_FrontFacing ? 1.0 : 0.5);
}
