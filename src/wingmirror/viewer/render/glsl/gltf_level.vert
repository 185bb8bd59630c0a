// The meshes of a glTF level, whose vertices are already in world space.
uniform mat4 p3d_ModelViewProjectionMatrix;
in vec4 p3d_Vertex;
in vec3 facing;
in vec4 colour;
in vec3 glow;
in vec4 coordinates;
in vec3 look;
out vec3 position;
out vec3 normal;
out vec4 albedo;
out vec4 places;
flat out vec3 emission;
flat out vec2 finish;
flat out vec4 highlight;

void main() {
    position = p3d_Vertex.xyz;
    normal = facing;
    albedo = colour;
    places = coordinates;
    emission = glow;
    finish = look.xy;
    highlight = vec4(0.0);
    gl_Position = p3d_ModelViewProjectionMatrix * p3d_Vertex;
}
