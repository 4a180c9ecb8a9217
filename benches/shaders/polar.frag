#version 330
// The inverse and hyperbolic functions.
in vec2 uv;
out vec4 color;
void main() {
    vec2 p = 2.0 * uv - 1.0;
    color = vec4(0.5 + atan(p.y, p.x) / 6.2832, acos(p.x) * 0.2 + asin(p.y) * 0.1 + 0.2, 0.5 + 0.5 * tanh(tan(p.x) * sinh(2.0 * p.y)), 1.0 - 0.3 * log(cosh(2.0 * length(p))));
}
