#version 110
varying vec3 eye, normal;
uniform vec3 light;
uniform float shininess;
void main() {
    vec3 n = normalize(normal), l = normalize(light);
    float specular = pow(max(dot(reflect(-l, n), normalize(eye)), 0.0), shininess);
    gl_FragColor = vec4(vec3(0.1) + vec3(0.7, 0.3, 0.2) * max(dot(n, l), 0.0) + specular, 1.0);
}
