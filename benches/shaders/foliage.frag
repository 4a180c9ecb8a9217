#version 110
// An alpha test, then a mipmapped sample and derivatives beside the discarded pixels.
uniform sampler2D texture;
varying vec2 uv;
void main() {
    if (mod(gl_FragCoord.x + 2.0 * gl_FragCoord.y, 5.0) < 1.0) discard;
    vec2 curve = uv * uv;
    gl_FragColor = vec4(texture2D(texture, 4.0 * uv).rg, 16.0 * (dFdx(curve.x) + dFdy(curve.y)), 1.0);
}
