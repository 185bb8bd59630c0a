// Sun, sky, shadow and fog, shared by every surface. Colours are linear until `develop`.
uniform vec3 eye;
uniform mat4 world_to_shadow;
uniform sampler2DShadow shadow_map;

vec3 sky(vec3 direction) {
    float low = 1.0 - clamp(direction.z, 0.0, 1.0);
    low *= low;
    return mix(ZENITH, HORIZON, low * low * low);
}

float sunlit(vec3 position, vec3 normal) {
    float texel = 1.0 / float(textureSize(shadow_map, 0).x);
    // Stepping off the surface keeps it out of its own shadow.
    vec3 lifted = position + normal * (1.6 * SHADOW_SPAN * texel);
    vec3 at = (world_to_shadow * vec4(lifted, 1.0)).xyz;
    float edge = smoothstep(0.85, 1.0, max(abs(at.x), abs(at.y)));
    at = at * 0.5 + 0.5;
    float lit = texture(shadow_map, at + vec3(0.7, 0.2, 0.0) * texel)
              + texture(shadow_map, at + vec3(-0.52, 0.5, 0.0) * texel)
              + texture(shadow_map, at + vec3(-0.18, -0.7, 0.0) * texel);
    return mix(lit / 3.0, 1.0, edge);
}

// `gloss` runs from 0, for chalk, to 1, for glass.
vec3 shade(vec3 albedo, vec3 position, vec3 normal, float gloss) {
    float lit = sunlit(position, normal);
    vec3 light = mix(BOUNCE, SKYLIGHT, normal.z * 0.5 + 0.5)
               + SUNLIGHT * lit * max(dot(normal, TO_SUN), 0.0);
    vec3 view = normalize(position - eye);
    vec3 mirrored = reflect(view, normal);
    float grazing = 1.0 - abs(dot(view, normal));
    grazing *= grazing;
    vec3 colour = mix(albedo * light, sky(mirrored), gloss * (0.1 + 0.5 * grazing * grazing));
    return colour + SUNLIGHT * (gloss * lit * pow(max(dot(mirrored, TO_SUN), 0.0), 60.0));
}

vec3 develop(vec3 colour) {
    return pow(colour, vec3(1.0 / 2.2));
}

// Complete at SIGHT, where the camera's far plane cuts the city off.
vec3 fogged(vec3 colour, vec3 position) {
    vec3 ray = position - eye;
    float range = length(ray);
    float clear = 1.0 - clamp((range - 25.0) / (SIGHT - 25.0), 0.0, 1.0);
    // Haze is pale, and turns to the sky's own colour only at the last, or towers look see-through.
    vec3 haze = mix(sky(ray / range), HORIZON, min(3.0 * clear, 0.8));
    return mix(develop(haze), develop(colour), clear * (1.15 - 0.15 * clear));
}

float scatter(vec2 cell) {
    vec2 mixed = fract(cell * vec2(0.3183, 0.3679) + 0.17) * 23.0;
    return fract(mixed.x * mixed.y * (mixed.x + mixed.y));
}

float noise(vec2 at) {
    vec2 cell = floor(at), within = smoothstep(0.0, 1.0, fract(at));
    return mix(mix(scatter(cell), scatter(cell + vec2(1, 0)), within.x),
               mix(scatter(cell + vec2(0, 1)), scatter(cell + vec2(1, 1)), within.x), within.y);
}

// How much of this pixel lies in stripes that are `width` wide and centred between integers.
// Averaging over the pixel keeps a fine pattern from sparkling in the distance.
vec2 stripes(vec2 at, vec2 width) {
    vec2 pixel = max(fwidth(at), 1e-4);
    vec2 low = at - 0.5 + (width - pixel) * 0.5, high = low + pixel;
    return ((floor(high) - floor(low)) * width + min(fract(high), width) - min(fract(low), width))
         / pixel;
}
