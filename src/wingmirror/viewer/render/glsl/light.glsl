// Sun, sky, shadow and fog, shared by every surface. Colours are linear until `tone_map`.
uniform vec3 eye;
// The player's draw distance, and 1 if they have shadows on.
uniform vec2 daylight;
uniform mat4 world_to_shadow;
uniform mat4 world_to_far_shadow;
uniform sampler2DShadow shadow_map;
uniform sampler2DShadow far_shadow_map;
// The position and power of each point light. Unused ones come last, with a power of 0.
uniform vec4 point_lights[MAX_POINT_LIGHTS];

vec3 sky(vec3 direction) {
    float low = 1.0 - clamp(direction.z, 0.0, 1.0);
    float lower = low * low * low, lowest = lower * lower * lower;
    return mix(mix(ZENITH, LOW_SKY, lower), HORIZON, lowest * lowest);
}

float sunlit(vec3 position, vec3 normal) {
    if (daylight.y == 0.0) return 1.0;
    float texel = 1.0 / float(textureSize(shadow_map, 0).x);
    // Stepping off the surface keeps it out of its own shadow.
    vec3 at = (world_to_shadow * vec4(position + normal * (2.6 * SHADOW_SPAN * texel), 1.0)).xyz;
    float edge = smoothstep(0.85, 1.0, max(abs(at.x), abs(at.y)));
    float lit = 0.0;
    if (edge < 1.0) {
        at = at * 0.5 + 0.5;
        lit = 0.2 * (texture(shadow_map, at)
                   + texture(shadow_map, at + vec3(1.3, 0.5, 0.0) * texel)
                   + texture(shadow_map, at + vec3(-0.5, 1.3, 0.0) * texel)
                   + texture(shadow_map, at + vec3(-1.3, -0.5, 0.0) * texel)
                   + texture(shadow_map, at + vec3(0.5, -1.3, 0.0) * texel));
    }
    if (edge > 0.0) {
        float lift = 1.8 * FAR_SHADOW_SPAN / float(textureSize(far_shadow_map, 0).x);
        at = (world_to_far_shadow * vec4(position + normal * lift, 1.0)).xyz;
        float beyond = smoothstep(0.8, 1.0, max(abs(at.x), abs(at.y)));
        lit = mix(lit, max(texture(far_shadow_map, at * 0.5 + 0.5), beyond), edge);
    }
    return lit;
}

vec3 firelight(vec3 position, vec3 normal) {
    float sum = 0.0;
    for (int i = 0; i < MAX_POINT_LIGHTS && point_lights[i].w > 0.0; i++) {
        vec3 ray = point_lights[i].xyz - position;
        float square = dot(ray, ray);
        sum += point_lights[i].w * max(0.25 + 0.75 * dot(normal, ray) * inversesqrt(square), 0.0)
             / (square + 4.0);
    }
    return sum * vec3(1.0, 0.4, 0.08);
}

// Rooms have lamps all over their ceilings, so their light has hardly any direction.
vec3 lamplight(vec3 normal) {
    return LAMPLIGHT * (0.74 + dot(normal, vec3(0.07, 0.11, 0.22)));
}

// `gloss` runs from 0, for chalk, to 1, for glass, and `indoors` from 0 to 1.
vec3 shade(vec3 albedo, vec3 position, vec3 normal, float gloss, float indoors) {
    float facing = dot(normal, TO_SUN);
    float lit = facing > 0.0 ? sunlit(position, normal) : 0.0;
    // Walls in the shade differ a little, or their corners would vanish.
    vec3 light = mix(BOUNCE, SKYLIGHT, normal.z * 0.5 + 0.5) * (1.0 + 0.14 * (normal.x - normal.y));
    light = mix(light, lamplight(normal), indoors) + firelight(position, normal);
    vec3 colour = albedo * (light + SUNLIGHT * (lit * max(facing, 0.0) * 0.85));
    if (gloss == 0.0) return colour;
    vec3 view = normalize(position - eye);
    vec3 mirrored = reflect(view, normal);
    float grazing = 1.0 - abs(dot(view, normal));
    grazing *= grazing;
    vec3 reflection = sky(mirrored) * mix(0.4, 1.0, smoothstep(-0.12, 0.02, mirrored.z));
    colour = mix(colour, reflection, gloss * (0.12 + 0.55 * grazing * grazing));
    return colour + SUNLIGHT * (gloss * lit * pow(max(dot(mirrored, TO_SUN), 0.0), 90.0));
}

// Bright colours roll off instead of clipping, so that a sunlit wall keeps its hue.
vec3 tone_map(vec3 colour) {
    vec3 over = max(colour - 0.7, 0.0);
    return pow(min(colour, 0.7) + over / (1.0 + over * 3.0), vec3(1.0 / 2.2));
}

// Returns 1 close by, falling to 0 at the draw distance, where the camera's far plane is.
float clarity(float range) {
    float far = clamp((range - 30.0) / (daylight.x - 30.0), 0.0, 1.0);
    return 1.0 - far * (0.55 + 0.45 * far);
}

vec3 fogged(vec3 colour, vec3 position) {
    vec3 ray = position - eye;
    float range = length(ray), clear = clarity(range);
    // The haze takes the sky's colour only at the far end, or tall buildings would look
    // transparent.
    vec3 haze = mix(sky(ray / range), mix(HORIZON, LOW_SKY, 0.5), min(3.0 * clear, 0.8));
    return mix(tone_map(haze), tone_map(colour), clear);
}

