// A nearby vehicle's windows. They thicken with distance, to match the far model's solid ones.
in vec3 position;
in vec3 normal;
in vec3 albedo;
out vec4 pixel;

void main() {
    float opacity = mix(0.5, 1.0, smoothstep(10.0, DETAIL_RANGE, distance(position, eye)));
    pixel = vec4(fogged(shade(albedo, position, normalize(normal), 0.45), position), opacity);
}
