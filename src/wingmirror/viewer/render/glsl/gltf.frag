// A glTF material: its base colour and glow, each times its texture, and its gloss.
uniform sampler2D base_texture;
uniform sampler2D glow_texture;
// What is less opaque than the first is cut out, and nothing is less opaque than the second.
uniform vec2 opacity;
in vec3 position;
in vec3 normal;
in vec4 albedo;
in vec4 places;
flat in vec3 emission;
flat in vec2 finish;
flat in vec4 highlight;
out vec4 pixel;

void main() {
    vec4 base = albedo * texture(base_texture, places.xy);
    vec3 glowing = emission * texture(glow_texture, places.zw).rgb;
    vec3 facet = cross(dFdx(position), dFdy(position));
    if (base.a < opacity.x) discard;
    // A mesh with no normals is shaded flat.
    vec3 facing = dot(normal, normal) < 1e-4 ? facet : gl_FrontFacing ? normal : -normal;
    vec3 colour = mix(base.rgb, highlight.rgb, highlight.a);
    if (finish.y == 0.0) colour = shade(colour, position, normalize(facing), finish.x, 0.0);
    pixel = vec4(fogged(colour + glowing, position), max(base.a, opacity.y));
}
