#version 330
// A plane in perspective.
in vec2 position;
out vec2 ground;
noperspective out float haze;
void main() {
    ground = position * vec2(1.0, 2.0);
    haze = 0.25 + 0.25 * position.y;
    float w = 3.0 + 2.0 * position.y;
    gl_Position = vec4(5.0 * position.x, position.y * w, 0.0, w);
}
