#version 330
// An array of structs, indexed by a loop with a uniform bound.
struct Light { vec3 position; vec3 color; float falloff; };
uniform Light lights[4];
uniform int count;
in vec2 uv;
out vec4 color;
vec3 shade(Light light, vec3 p, vec3 n) {
    vec3 to = light.position - p;
    return light.color * max(dot(n, normalize(to)), 0.0) / (1.0 + light.falloff * dot(to, to));
}
void main() {
    vec3 n = normalize(vec3(0.3 * sin(12.0 * uv), 1.0)), sum = vec3(0.02);
    for (int i = 0; i < count; i++) sum += shade(lights[i], vec3(uv, 0.0), n);
    color = vec4(sum, 1.0);
}
