// A collider that has no look of its own. Its grid shows distance and speed.
in vec3 position;
in vec3 normal;
in vec3 albedo;
out vec4 pixel;

void main() {
    vec3 facing = normalize(gl_FrontFacing ? normal : -normal), size = abs(facing);
    vec2 at = size.z > max(size.x, size.y) ? position.xy : size.x > size.y ? position.yz : position.xz;
    vec2 squares = stripes(at / 8.0 + 0.25, vec2(0.5)), lines = stripes(at + 0.5, vec2(0.04));
    float dark = 0.14 * mix(squares.x, 1.0 - squares.x, squares.y) + 0.16 * max(lines.x, lines.y);
    pixel = vec4(fogged(shade(albedo * (1.0 - dark), position, facing, 0.0, 0.0), position), 1.0);
}
