// Letters on a sign. `detail.xy` is the place in the font's page of glyphs.
uniform sampler2D glyphs;
in vec3 position;
in vec3 albedo;
in vec4 detail;
out vec4 pixel;

void main() {
    pixel = vec4(fogged(albedo, position), texture(glyphs, detail.xy).a);
}
