// Anything without windows. `detail` is the strength of its mottling, slabs and chequers.
in vec3 position;
in vec3 normal;
in vec3 albedo;
in vec3 detail;
out vec4 pixel;

void main() {
    vec2 at = position.xy;
    float near = clamp(1.0 - 3.0 * length(fwidth(at)), 0.0, 1.0);
    float mottle = noise(at * 0.17) - 0.5 + near * 0.5 * (scatter(floor(at * 5.0)) - 0.5);
    vec2 joints = stripes(at / 1.5, vec2(0.025));
    vec2 bands = stripes(at / 8.0, vec2(0.5));
    float tone = 1.0 + detail.x * mottle - detail.y * max(joints.x, joints.y)
               + detail.z * (bands.x + bands.y - 1.0);
    pixel = vec4(fogged(shade(albedo * tone, position, normalize(normal), 0.0), position), 1.0);
}
