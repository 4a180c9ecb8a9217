#version 330
// A 3D texture, an array texture and a 1D palette.
uniform sampler3D fog;
uniform sampler2DArray layers;
uniform sampler1D palette;
in vec2 uv;
out vec4 color;
void main() {
    float density = 0.0;
    for (float z = 0.1; z < 1.0; z += 0.2) density += 0.2 * textureLod(fog, vec3(uv, z), 0.0).r;
    color = 0.5 * textureLod(palette, density, 0.0) + 0.5 * texture(layers, vec3(uv, 3.7 * uv.y));
}
