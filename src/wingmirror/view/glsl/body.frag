// The solid parts of a model.
in vec3 position;
in vec3 normal;
in vec3 albedo;
flat in int finish;
out vec4 pixel;

void main() {
    vec3 colour = shade(albedo, position, normalize(normal), finish == GLOSS ? 0.3 : 0.0);
    pixel = vec4(fogged(finish == LAMP ? albedo : colour, position), 1.0);
}
