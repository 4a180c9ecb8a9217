#version 150
// Matrix functions, on a colour.
uniform mat3 grading;
uniform bool inverts;
in vec2 uv;
out vec4 color;
void main() {
    mat3 m = inverts ? inverse(grading) : grading;
    mat2x3 spread = outerProduct(vec3(0.2, 0.1, 0.3), uv);
    color = vec4(transpose(m) * vec3(uv, 0.4) * 0.6 + spread * uv.yx, determinant(m) * 0.5);
}
