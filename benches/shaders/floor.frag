#version 330
// Mipmapped sampling with an implicit level of detail.
uniform sampler2D image;
in vec2 ground;
noperspective in float haze;
out vec4 color;
void main() { color = mix(texture(image, ground), vec4(0.7, 0.8, 1.0, 1.0), haze); }
