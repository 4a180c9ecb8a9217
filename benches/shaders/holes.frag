#version 120
// A discard inside a loop, from a function.
varying vec2 uv;
uniform vec3 holes[3];
void cut(vec3 hole) { if (distance(uv, hole.xy) < hole.z) discard; }
void main() {
    float nearest = 1.0;
    for (int i = 0; i < 3; i++) {
        cut(holes[i]);
        nearest = min(nearest, distance(uv, holes[i].xy) - holes[i].z);
    }
    gl_FragColor = vec4(4.0 * nearest, uv, 1.0);
}
