#version 330
// Cook-Torrance lighting of a sphere, from a uniform block.
layout(std140) uniform Material { vec3 albedo; float roughness; vec3 sun; float metallic; };
in vec2 uv;
out vec4 color;
float shadowing(float cosine, float k) { return cosine / (cosine * (1.0 - k) + k); }
void main() {
    vec2 p = 2.2 * uv - 1.1;
    if (dot(p, p) > 1.0) { color = vec4(0.1, 0.1, 0.15, 1.0); return; }
    vec3 n = vec3(p, sqrt(1.0 - dot(p, p))), l = normalize(sun), h = normalize(l + vec3(0, 0, 1));
    float a2 = pow(roughness, 4.0), nh = max(dot(n, h), 0.0), nl = max(dot(n, l), 0.0), k = 0.5 * roughness * roughness;
    float d = nh * nh * (a2 - 1.0) + 1.0;
    vec3 f0 = mix(vec3(0.04), albedo, metallic), f = f0 + (1.0 - f0) * exp2(-8.6 * h.z);
    vec3 specular = a2 / (3.14159 * d * d) * shadowing(nl, k) * shadowing(n.z, k) * f / (4.0 * n.z * nl + 0.01);
    vec3 lit = 0.03 * albedo + 3.0 * nl * ((1.0 - f) * (1.0 - metallic) * albedo / 3.14159 + specular);
    color = vec4(pow(lit / (lit + 1.0), vec3(1.0 / 2.2)), 1.0);
}
