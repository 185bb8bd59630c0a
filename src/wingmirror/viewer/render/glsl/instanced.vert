// Places one instance of a jointed model, from a row that `instancing.py` lays out.
uniform mat4 p3d_ModelViewProjectionMatrix;
uniform samplerBuffer instances;
in vec4 p3d_Vertex;
in vec3 facing;
in vec3 colour;
// The part's finish, its tint, and the option that it comes with.
in vec3 look;
in vec4 first_joint;
in vec4 second_joint;
in vec4 third_joint;
out vec3 position;
out vec3 normal;
out vec3 local;
flat out vec3 albedo;
flat out int finish;
// The instance's options, damage, charring and whether it is indoors; then its highlight colour.
flat out vec4 condition;
flat out vec4 highlight;

const int FIRST_ANGLE = 4, FIRST_TINT = FIRST_ANGLE + ANGLES / 4;

vec4 fetch(int texel) {
    return texelFetch(instances, gl_InstanceID * (FIRST_TINT + TINTS) + texel);
}

vec3 rotate(vec4 q, vec3 v) {
    return v + 2.0 * cross(q.xyz, cross(q.xyz, v) + q.w * v);
}

void bend(vec4 joint) {
    int index = int(joint.w) % ANGLES, motion = int(joint.w) / ANGLES;
    if (index == 0) return;
    float amount = fetch(FIRST_ANGLE + index / 4)[index % 4];
    if (motion == LIFT) {
        position.z += amount;
        return;
    }
    vec3 axis = vec3(0.0, motion == PITCH, motion == SWIVEL);
    vec4 turn = vec4(axis * sin(0.5 * amount), cos(0.5 * amount));
    position = joint.xyz + rotate(turn, position - joint.xyz);
    normal = rotate(turn, normal);
}

// Bodywork is crushed most at its ends. Parts that meet are moved alike, so no seam opens.
vec3 dented(vec3 at, float damage) {
    vec3 wobble = sin(at.yzx * vec3(5.1, 9.3, 4.7) + at.zxy * vec3(7.9, 3.7, 4.3) + 1.0);
    float end = smoothstep(0.9, 2.2, abs(at.x));
    vec3 crush = vec3(-sign(at.x) * (0.2 + 0.14 * wobble.x), 0.0, 0.08 * wobble.z);
    return at + damage * (0.035 * wobble + end * crush);
}

void main() {
    condition = fetch(2);
    highlight = fetch(3);
    position = local = p3d_Vertex.xyz;
    normal = facing;
    // Wheels, the only parts with a LIFT joint, are not dented.
    if (int(third_joint.w) / ANGLES != LIFT) position = dented(position, condition.y);
    bend(first_joint);
    bend(second_joint);
    bend(third_joint);
    vec4 place = fetch(0), rotation = fetch(1);
    position = place.xyz + place.w * rotate(rotation, position);
    normal = rotate(rotation, normal);

    int tint = int(look.y), option = int(look.z);
    albedo = tint == 0 ? colour : colour * fetch(FIRST_TINT + tint - 1).rgb;
    finish = int(look.x);
    bool shown = option == 0 || ((int(condition.x) & abs(option)) != 0) == (option > 0);
    gl_Position = shown ? p3d_ModelViewProjectionMatrix * vec4(position, 1.0) : vec4(2, 2, 2, 1);
}
