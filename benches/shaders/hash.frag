#version 330
// Integers: multiplies, rotates, division and a switch.
out vec4 color;
uint scramble(uint x) {
    x = (x ^ (x >> 16)) * 0x7feb352du;
    return ((x << 13) | (x >> 19)) * 0x846ca68bu;
}
void main() {
    uvec2 cell = uvec2(gl_FragCoord.xy) / 3u;
    uint h = scramble(cell.x + scramble(cell.y));
    int signed = int(h) / (int(cell.x) + 7);
    switch (h % 5u) {
    case 0u: h = ~h;
    case 1u: h >>= 3; break;
    case 3u: h = uint(abs(signed)); break;
    default: h += h / (cell.y + 1u);
    }
    color = vec4(uvec4(h, h >> 8, h >> 16, 255u) & 255u) / 255.0;
}
