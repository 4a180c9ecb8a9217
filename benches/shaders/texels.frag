#version 140
// A Sobel filter on fetched texels, with a rectangle texture and a size query.
uniform sampler2D image;
uniform sampler2DRect overlay;
out vec4 color;
const float weights[3] = float[](1.0, 2.0, 1.0);
float grey(ivec2 at) { return dot(texelFetch(image, at & (textureSize(image, 0) - 1), 0).rgb, vec3(0.3, 0.6, 0.1)); }
void main() {
    ivec2 at = ivec2(gl_FragCoord.xy);
    vec2 edge = vec2(0.0);
    for (int i = 0; i < 3; i++)
        edge += weights[i] * vec2(grey(at + ivec2(1, i - 1)) - grey(at + ivec2(-1, i - 1)), grey(at + ivec2(i - 1, 1)) - grey(at + ivec2(i - 1, -1)));
    color = vec4(length(edge), texture(overlay, 0.25 * gl_FragCoord.xy + 4.0).gb, 1.0);
}
