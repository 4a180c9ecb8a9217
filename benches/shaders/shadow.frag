#version 120
// Percentage-closer filtering with projected shadow comparisons.
uniform sampler2DShadow map;
varying vec2 uv;
void main() {
    float lit = 0.0;
    for (int y = -1; y <= 1; y++)
        for (int x = -1; x <= 1; x++)
            lit += shadow2DProj(map, 2.0 * vec4(uv + vec2(x, y) / 32.0, 0.3 + 0.4 * uv.x, 1.0)).r;
    gl_FragColor = vec4(vec3(1.0, 0.9, 0.7) * lit / 9.0, 1.0);
}
