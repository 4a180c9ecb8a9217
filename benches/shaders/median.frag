#version 120
// Sorts a private array.
uniform sampler2D image;
varying vec2 uv;
void order(inout float a, inout float b) { float low = min(a, b); b = max(a, b); a = low; }
void main() {
    float values[9];
    for (int i = 0; i < 9; i++) values[i] = texture2D(image, uv + vec2(i / 3 - 1, i - 3 * (i / 3) - 1) / 16.0).g;
    for (int i = 0; i < 8; i++)
        for (int j = 0; j < 8 - i; j++) order(values[j], values[j + 1]);
    gl_FragColor = vec4(values[0], values[4], values[8], 1.0);
}
