#version 330
// A panorama of all six faces, and a refraction.
uniform samplerCube sky;
in vec2 uv;
out vec4 color;
void main() {
    float turn = radians(360.0 * uv.x + 1.0), rise = 3.0 * (uv.y - 0.5);
    vec3 ray = vec3(cos(turn) * cos(rise), sin(rise), sin(turn) * cos(rise));
    color = 0.75 * textureLod(sky, ray, 0.0) + 0.25 * textureLod(sky, refract(ray, vec3(0, 0.6, 0.8), 0.8), 1.0);
}
