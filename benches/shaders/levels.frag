#version 330
// An explicit level, a bias, gradients and an offset, in a quarter each.
uniform sampler2D image;
in vec2 uv;
out vec4 color;
void main() {
    if (uv.y < 0.25) color = textureLod(image, uv, 4.0 * uv.x);
    else if (uv.y < 0.5) color = texture(image, 2.0 * uv, 1.0);
    else if (uv.y < 0.75) color = textureGrad(image, uv, vec2(0.125, 0.0), vec2(0.0, 0.03));
    else color = textureOffset(image, uv, ivec2(3, -2));
}
