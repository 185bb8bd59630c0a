// Places and skins one instance of a glTF model, from a row that `gltf_model.py` lays out.
uniform mat4 p3d_ModelViewProjectionMatrix;
uniform samplerBuffer instances;
uniform int row_texels;
in vec4 p3d_Vertex;
in vec3 facing;
in vec4 colour;
in vec3 glow;
in vec4 coordinates;
// Its gloss, whether it is unlit, and whether it takes the instance's tint.
in vec3 look;
in vec4 bones;
in vec4 weights;
out vec3 position;
out vec3 normal;
out vec4 albedo;
out vec4 places;
flat out vec3 emission;
flat out vec2 finish;
flat out vec4 highlight;

const int FIRST_BONE = 4;

vec4 fetch(int texel) {
    return texelFetch(instances, gl_InstanceID * row_texels + texel);
}

vec3 rotate(vec4 q, vec3 v) {
    return v + 2.0 * cross(q.xyz, cross(q.xyz, v) + q.w * v);
}

void main() {
    // The three rows of the bones' blended matrix.
    vec4 x = vec4(0.0), y = x, z = x;
    for (int i = 0; i < 4; i++) {
        if (weights[i] > 0.0) {
            int first = FIRST_BONE + 3 * int(bones[i]);
            x += weights[i] * fetch(first);
            y += weights[i] * fetch(first + 1);
            z += weights[i] * fetch(first + 2);
        }
    }
    vec4 place = fetch(0), rotation = fetch(1);
    vec3 local = vec3(dot(x, p3d_Vertex), dot(y, p3d_Vertex), dot(z, p3d_Vertex));
    position = place.xyz + place.w * rotate(rotation, local);
    // Cofactors keep a normal upright under uneven scaling.
    vec3 across = cross(y.xyz, z.xyz);
    vec3 turned = facing * mat3(across, cross(z.xyz, x.xyz), cross(x.xyz, y.xyz));
    normal = rotate(rotation, turned * sign(dot(x.xyz, across)) / max(length(turned), 1e-18));

    vec3 tint = mix(vec3(1.0), fetch(2).rgb, look.z);
    albedo = colour * vec4(tint, 1.0);
    places = coordinates;
    emission = glow * tint;
    finish = look.xy;
    highlight = fetch(3);
    gl_Position = p3d_ModelViewProjectionMatrix * vec4(position, 1.0);
}
