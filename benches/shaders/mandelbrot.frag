#version 130
// A loop that each pixel leaves at its own time.
in vec2 uv;
out vec4 color;
void main() {
    vec2 c = 2.5 * uv - vec2(2.0, 1.25), z = c;
    int n = 0;
    do { z = vec2(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + c; } while (++n < 16 && dot(z, z) < 16.0);
    color = n == 16 ? vec4(0, 0, 0, 1) : vec4(0.5 + 0.5 * cos(0.4 * float(n) + vec3(0, 1, 2)), 1.0);
}
