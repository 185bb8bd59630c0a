// One instance of a jointed model. Each instance is eight texels: position and scale, rotation,
// eight angles and four tints.
uniform mat4 p3d_ModelViewProjectionMatrix;
uniform samplerBuffer instances;
in vec4 p3d_Vertex;
in vec3 facing;
in vec3 colour;
in vec2 look;
in vec4 hinge;
in vec4 parent;
out vec3 position;
out vec3 normal;
out vec3 albedo;
flat out int finish;

vec4 fetch(int texel) {
    return texelFetch(instances, gl_InstanceID * 8 + texel);
}

vec3 rotate(vec4 q, vec3 v) {
    return v + 2.0 * cross(q.xyz, cross(q.xyz, v) + q.w * v);
}

void bend(vec4 joint, inout vec3 point, inout vec3 direction) {
    int index = int(joint.w);
    float half_angle = 0.5 * fetch(2 + index / 4)[index % 4];
    vec3 axis = index == SWIVEL ? vec3(0, 0, 1) : vec3(0, 1, 0);
    vec4 turn = vec4(axis * sin(half_angle), cos(half_angle));
    point = joint.xyz + rotate(turn, point - joint.xyz);
    direction = rotate(turn, direction);
}

void main() {
    position = p3d_Vertex.xyz;
    normal = facing;
    bend(hinge, position, normal);
    bend(parent, position, normal);
    vec4 place = fetch(0), rotation = fetch(1);
    position = place.xyz + place.w * rotate(rotation, position);
    normal = rotate(rotation, normal);

    int tint = int(look.y);
    albedo = tint == 0 ? colour : colour * fetch(3 + tint).rgb;
    finish = int(look.x);
    gl_Position = p3d_ModelViewProjectionMatrix * vec4(position, 1.0);
}
