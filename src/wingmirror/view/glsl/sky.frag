// The sky, with its sun and a layer of drifting cloud.
uniform float seconds;
in vec3 ray;
out vec4 pixel;

void main() {
    vec3 direction = normalize(ray);
    vec2 at = direction.xy / (abs(direction.z) + 0.12) * 1.5 + seconds * 0.01;
    float density = 0.6 * noise(at) + 0.28 * noise(at * 2.3) + 0.12 * noise(at * 5.9);
    float cloud = smoothstep(0.58, 0.7, density) * smoothstep(0.06, 0.25, direction.z);
    float sunward = max(dot(direction, TO_SUN), 0.0);
    float sun = 0.35 * pow(sunward, 90.0) + 2.0 * smoothstep(0.9992, 0.9995, sunward);
    pixel = vec4(develop(mix(sky(direction), vec3(0.95), cloud * 0.85) + SUNLIGHT * sun), 1.0);
}
