#version 330
// A ray marcher: a sphere melting into a torus, over a floor, with soft shadows.
in vec2 uv;
out vec4 color;
float blend(float a, float b, float k) {
    float h = clamp(0.5 + 0.5 * (b - a) / k, 0.0, 1.0);
    return mix(b, a, h) - k * h * (1.0 - h);
}
float scene(vec3 p) {
    float torus = length(vec2(length(p.xz) - 0.9, p.y + 0.25)) - 0.22;
    return min(blend(length(p - vec3(0.0, 0.2, 0.0)) - 0.55, torus, 0.35), p.y + 0.6);
}
float sunlight(vec3 p, vec3 sun) {
    float light = 1.0, t = 0.05;
    for (int i = 0; i < 16; i++) {
        float d = scene(p + t * sun);
        light = min(light, 6.0 * d / t);
        t += clamp(d, 0.04, 0.25);
    }
    return clamp(light, 0.0, 1.0);
}
void main() {
    vec3 eye = vec3(0.0, 1.5, 2.6), ahead = normalize(-eye), right = vec3(1.0, 0.0, 0.0);
    vec3 ray = normalize(mat3(right, cross(right, ahead), ahead) * vec3(uv - 0.5, 1.1));
    float t = 0.0;
    for (int i = 0; i < 64; i++) {
        float d = scene(eye + t * ray);
        if (d < 0.0005 || t > 20.0) break;
        t += d;
    }
    vec3 p = eye + t * ray, sun = normalize(vec3(-0.6, 0.7, 0.4));
    vec2 e = vec2(0.01, 0.0);
    vec3 n = normalize(vec3(scene(p + e.xyy) - scene(p - e.xyy), scene(p + e.yxy) - scene(p - e.yxy), scene(p + e.yyx) - scene(p - e.yyx)));
    vec3 paint = p.y < -0.59 ? vec3(0.45 + 0.1 * sin(4.0 * p.x) * sin(4.0 * p.z)) : vec3(0.85, 0.12, 0.08);
    float direct = max(dot(n, sun), 0.0) * sunlight(p, sun);
    vec3 lit = paint * (direct + vec3(0.12, 0.16, 0.24) * (1.0 + n.y)) + direct * pow(max(dot(n, normalize(sun - ray)), 0.0), 60.0);
    color = vec4(sqrt(mix(vec3(0.55, 0.65, 0.8), lit, exp(-0.004 * t * t * t))), 1.0);
}
