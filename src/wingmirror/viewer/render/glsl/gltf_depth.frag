// A glTF material in the shadow map, where what is cut out casts no shadow.
uniform sampler2D base_texture;
uniform vec2 opacity;
in vec4 albedo;
in vec4 places;
out vec4 pixel;

void main() {
    if (opacity.x > 0.0 && albedo.a * texture(base_texture, places.xy).a < opacity.x) discard;
    pixel = vec4(1.0);
}
