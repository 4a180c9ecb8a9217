#version 330
// Window coordinates, and the common functions.
uniform vec2 size;
out vec4 color;
void main() {
    vec2 p = gl_FragCoord.xy / size;
    color = vec4(mix(p.x, 1.0 - p.y, 0.25), smoothstep(0.2, 0.8, p.y), mod(3.0 * p.x, 1.0), 0.5 + 0.5 * step(0.5, p.x));
}
