// A piece of the level's map image, whose channels are water, grass, tarmac and buildings.
uniform sampler2D image;
// The centre of the piece in the image, and the vector from there to the piece's right edge.
uniform vec4 outlook;
in vec2 place;
flat in vec4 pixels;
flat in vec4 colour;
out vec4 fragment;

const vec3 WATER = vec3(0.36, 0.62, 0.85);
const vec3 GRASS = vec3(0.5, 0.72, 0.43);
const vec3 TARMAC = vec3(0.99, 0.99, 0.97);
const vec3 BUILDING = vec3(0.43, 0.45, 0.52);

void main() {
    vec2 at = place / pixels.x;
    vec4 cover = texture(image, outlook.xy + at.x * outlook.zw + at.y * vec2(outlook.w, -outlook.z));
    vec3 shade = mix(mix(colour.rgb, GRASS, cover.g), WATER, cover.r);
    shade = mix(mix(shade, TARMAC, cover.b), BUILDING, cover.a);
    float outside = length(max(abs(place) - pixels.xy + pixels.z, 0.0)) - pixels.z;
    fragment = vec4(shade, colour.a * clamp(0.5 - outside, 0.0, 1.0));
}
