#version 110
// Fixed-function inputs and matrices.
varying vec3 normal, eye;
void main() {
    normal = gl_NormalMatrix * vec3(0.7 * gl_Vertex.xy, 0.6);
    eye = -(gl_ModelViewMatrix * gl_Vertex).xyz + vec3(0.0, 0.0, 3.0);
    gl_Position = ftransform();
}
