// The inside of a hollow building. `detail` is a place in the room's own axes, and then the height
// above its floor. Lamps hang in a grid, each with a pool of light below it.
in vec3 position;
in vec3 normal;
in vec3 albedo;
in vec4 detail;
out vec4 pixel;

void main() {
    vec3 facing = normalize(normal), colour = albedo;
    vec2 grid = detail.xy / 4.0, size = fwidth(detail.xy);
    float height = detail.z, rise = fwidth(height);
    float pool = 1.1 - 0.6 * dot(fract(grid) - 0.5, fract(grid) - 0.5);
    vec3 lamp = vec3(0.0);
    if (abs(facing.z) > 0.7) {
        vec2 joints = stripes(detail.xy + 0.5, vec2(0.025), size);
        colour *= (1.0 - 0.22 * max(joints.x, joints.y)) * (0.95 + 0.1 * scatter(floor(detail.xy)));
        vec2 panel = stripes(grid, vec2(0.4, 0.12), size / 4.0);
        lamp = LAMPLIGHT * 2.0 * panel.x * panel.y * step(facing.z, 0.0);
    } else {
        colour = mix(DADO, colour, smoothstep(-rise, rise, height - 1.1));
        colour = mix(colour, STUCCO, smoothstep(rise, -rise, abs(height - 1.13) - 0.04));
        colour *= mix(0.3, 0.8, smoothstep(-rise, rise, height - 0.14))
                + 0.3 * smoothstep(0.0, 2.4, height);
    }
    pixel = vec4(fogged(shade(colour * pool, position, facing, 0.0, 1.0) + lamp, position), 1.0);
}
