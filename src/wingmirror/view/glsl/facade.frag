// A building's wall. `detail` counts window bays along it and storeys up it, then gives a style:
// 0 for a house, then flats, offices and a glass tower, which have shops below.
in vec3 position;
in vec3 normal;
in vec3 albedo;
in vec3 detail;
out vec4 pixel;

void main() {
    vec2 at = detail.xy;
    int style = int(detail.z + 0.5);
    vec2 size = style < 2 ? vec2(0.4, 0.48) : style == 2 ? vec2(0.62, 0.46) : vec2(0.88, 0.6);
    float shop = style == 0 ? 0.0 : 1.0 - step(1.0, at.y);
    size = mix(size, vec2(0.78, 0.62), shop);

    vec2 pane = stripes(at, size), frame = stripes(at, size + 0.06);
    vec2 bars = stripes(at + vec2(0.0, 0.5), vec2(0.022, 0.07));
    float above_ground = step(0.0, at.y);
    float glass = pane.x * pane.y * (1.0 - bars.x) * above_ground;
    // The lintel shades the top of each pane, which makes it look set in.
    float reveal = 1.0 - 0.55 * (pane.y - stripes(at + vec2(0.0, 0.04), size - vec2(0.0, 0.08)).y);

    vec3 wall = albedo * mix(1.0 - 0.2 * bars.y, 0.62, shop);
    wall = mix(wall, mix(albedo, vec3(0.85), 0.6), frame.x * frame.y * above_ground);
    float room = scatter(floor(at) + floor(albedo.rg * 40.0));
    vec3 inside = GLASS * (1.0 + 3.0 * room * room) * reveal;
    vec3 colour = shade(mix(wall, inside, glass), position, normalize(normal), glass * 0.7);
    pixel = vec4(fogged(colour, position), 1.0);
}
