// A building's wall. `detail` counts window bays along it and storeys up it, then gives its
// style + 16 * its front + 128 * its material + 1024 if it has no shutters, and a number that
// differs from building to building.
in vec3 position;
in vec3 normal;
in vec3 albedo;
in vec4 detail;
out vec4 pixel;

const vec3 accents[ACCENT_COUNT] = ACCENTS;
vec2 size_of_pixel;

// How much of this pixel lies in a rectangle that every cell has.
float rectangle(vec2 at, vec2 middle, vec2 size) {
    vec2 inside = stripes(at + 0.5 - middle, size, size_of_pixel);
    return inside.x * inside.y;
}

// Lines that repeat so many times in a cell, each way.
vec2 lines(vec2 at, vec2 count, vec2 width) {
    return stripes(at * count + 0.5, width, size_of_pixel * count);
}

vec3 accent(float number) {
    return accents[int(mod(number + 0.5, float(ACCENT_COUNT)))];
}

// A board over a shop, with blocks that pass for its name.
vec3 with_sign(vec3 wall, vec2 at, float seed, float sharp) {
    float shop = seed + floor(at.x / SHOP_BAYS), along = mod(at.x, SHOP_BAYS) - 2.5;
    float named = step(abs(along), 0.4 + 0.1 * mod(shop, 4.0));
    float letter = scatter(vec2(floor(at.x * 10.0), shop));
    float ink = named * step(0.14, letter) * lines(at + 0.05, vec2(10.0), vec2(0.72)).x
              * rectangle(at, vec2(0.5, 0.865 + 0.01 * step(0.6, letter)),
                          vec2(1.0, 0.055 + 0.02 * step(0.6, letter)));
    vec3 board = mix(accent(shop), STUCCO, ink * sharp);
    return mix(wall, board, rectangle(at, vec2(0.5, 0.87), vec2(1.0, 0.16)));
}

// How much of this pixel lies in an opening, whose top may be round.
float hole(vec2 at, vec2 middle, vec2 size, bool arched) {
    float square = rectangle(at, middle, size);
    if (!arched) return square;
    vec2 radius = vec2(0.5 * size.x, 0.1) + 1e-4;
    vec2 over = max(abs(fract(at) - vec2(middle.x, 0.0)) - vec2(0.0, middle.y + 0.5 * size.y - 0.1), 0.0);
    float blur = length(size_of_pixel / radius);
    return square * mix(1.0, 1.0 - smoothstep(1.0 - blur, 1.0 + blur, length(over / radius)), step(1e-4, over.y));
}

// How much the joints of a material darken this pixel.
float joints(int material, vec3 facing) {
    vec2 at = vec2(dot(position.xy, vec2(-facing.y, facing.x)), position.z), blur = fwidth(at);
    if (material == PLASTER) return 0.0;
    vec2 unit = material == BRICK ? vec2(0.4, 0.14) : material == STONE ? vec2(1.3, 0.6)
              : material == WOOD ? vec2(5.0, 0.2) : material == METAL ? vec2(0.4, 9.0) : vec2(3.0, 1.65);
    at /= unit;
    if (material == BRICK || material == STONE) at.x += 0.5 * floor(at.y + 0.5);
    vec2 lined = stripes(at, 0.03 / unit, blur / unit);
    return 0.3 * max(lined.x, lined.y);
}

void main() {
    vec2 at = detail.xy, cell = floor(at);
    size_of_pixel = fwidth(at);
    int code = int(detail.z + 0.5), style = code % 16, front = code / 16 % 8;
    bool stately = style >= CHURCH, arched = style == CHURCH || style == STATION;
    float seed = floor(detail.w + 0.5), room = scatter(cell + seed);
    float sharp = 1.0 - smoothstep(0.15, 0.5, max(size_of_pixel.x, size_of_pixel.y));
    bool downstairs = at.y < 1.0, tall = style == OFFICE || style == TOWER;
    vec3 facing = normalize(normal), frame = STUCCO, glass = GLASS * 1.5;
    vec3 wall = albedo * (1.0 - joints(code / 128 % 8, facing));

    // An opening in each cell, and the bars that divide it.
    vec2 middle = vec2(0.5, 0.54), size = vec2(0.4, 0.54), bars = vec2(2.0, 1.0 / 0.66);
    float depth = 0.16, curtained = 1.0, gloss = 0.75;
    if (style == OFFICE) {
        size = vec2(0.8, 0.52), bars = vec2(3.0, 1.0), frame = albedo * 0.55;
    } else if (style == TOWER) {
        size = vec2(0.94, 0.76), bars = vec2(2.0, 1.0), frame = albedo * 0.7, depth = 0.04;
        glass = mix(vec3(0.05, 0.17, 0.3), vec3(0.05, 0.2, 0.22), mod(seed, 2.0)), curtained = 0.0;
    } else if (style == SHED || style == STORE) {
        middle.y = 0.8, size = vec2(0.7, 0.12), bars = vec2(4.0, 1.0), curtained = 0.0;
        wall *= 1.0 - 0.16 * lines(at, vec2(style == SHED ? 8.0 : 1.0), vec2(0.3)).x;
    } else if (style == HOUSE) {
        size = vec2(0.36, 0.42);
        wall *= 1.0 - 0.14 * mod(seed, 2.0) * lines(at, vec2(12.0), vec2(0.14)).y;
    } else if (stately) {
        size = arched ? vec2(style == CHURCH ? 0.32 : 0.46, 0.56) : vec2(0.36, 0.58);
        bars = vec2(style == CHURCH ? 8.0 : 6.0, arched ? 12.0 : 5.0);
        curtained = 0.0, frame = mix(albedo, STUCCO, style == CIVIC ? 1.0 : 0.35);
        // Pilasters stand between the windows, on a darker plinth.
        float piers = float(style != PLAIN && size_of_pixel.x > 0.0);
        wall *= 1.0 - 0.25 * piers * lines(at, vec2(1.0), vec2(0.24)).x;
        wall = mix(wall, frame, piers * lines(at, vec2(1.0), vec2(0.17)).x);
        wall *= 1.0 - 0.25 * piers * step(at.y, 0.12);
    }

    bool entered = downstairs && (front == DOORS || front >= SIGNED) && !stately;
    bool door = entered && mod(cell.x, SHOP_BAYS) == (style == HOUSE ? 1.0 : 0.0);
    bool shop = entered && front != ENTRANCES && !door && style != HOUSE && style != SHED;
    if (downstairs && (style == FLATS || tall)) {
        wall = mix(wall, STUCCO, 0.25) * (0.8 - 0.16 * lines(at, vec2(7.0), vec2(0.1)).y);
    }
    if (door) {
        middle.y = 0.36, size = vec2(style == SHED ? 0.85 : 0.4, 0.68), curtained = 0.0;
        bars = vec2(style == HOUSE || style == SHED ? 1.0 : 2.0, style == SHED ? 14.0 : 1.0);
        if (!tall) {
            float light = rectangle(at, vec2(0.5, 0.52), vec2(0.26, 0.2)) * float(style != SHED);
            glass = mix(style == SHED ? albedo * 0.6 : accent(seed + 3.0) * 0.7, glass, light);
            gloss = 0.15;
        }
    } else if (shop) {
        middle.y = 0.43, size = vec2(0.84, 0.54), bars = vec2(1.0), curtained = 0.0;
        frame = accent(seed + floor(at.x / SHOP_BAYS)) * 0.5;
        if (front == DOORS) wall = with_sign(wall, at, seed, sharp);
    } else if (at.y < 0.0 || style == PLAIN || (downstairs && front == BLANK && style < SHED)) {
        size = vec2(0.0), frame = wall;
    } else if (code < 1024 && (style == HOUSE || (style == FLATS && mod(seed, 3.0) == 0.0))) {
        float shutters = rectangle(at, middle, size + vec2(0.34, 0.02));
        wall = mix(wall, accent(seed) * (0.9 - 0.3 * lines(at, vec2(24.0), vec2(0.4)).y), shutters);
    }

    // The pane is set into the wall, so from aside it slides behind the edge of its opening.
    vec3 view = normalize(position - eye);
    vec2 slant = vec2(dot(view.xy, vec2(-facing.y, facing.x)), view.z);
    vec2 behind = at + clamp(slant * depth / max(-dot(view, facing), 0.1) / CELL, -0.08, 0.08);
    float opening = hole(at, middle, size, arched);
    float pane = min(hole(behind, middle, max(size - 0.03, 0.0), arched), opening);
    vec2 barred = lines(vec2(behind.x, fract(behind.y)), bars, 0.016 * bars);
    float bar = max(barred.x, barred.y) * sharp;

    float up = (fract(behind.y) - middle.y) / max(size.y, 0.01) + 0.5;
    glass *= mix(1.0, door ? 1.0 : 0.7 + 0.9 * room * room + 0.5 * up, sharp);
    glass = mix(glass, STUCCO * 0.55, curtained * sharp * step(2.2 * room + 0.3, up));
    if (shop) {
        // Shelves of goods, in lamplight.
        vec2 goods = (behind + 3.0 * (behind - at)) * vec2(7.0, 6.0);
        float item = scatter(floor(goods) + seed);
        vec2 boxed = stripes(goods, vec2(0.7, 0.6), size_of_pixel * vec2(7.0, 6.0));
        glass += vec3(0.1, 0.06, 0.02) * up
               + (accent(item * 40.0) + 0.1) * 0.3 * boxed.x * boxed.y * step(0.45, item) * step(up, 0.62);
    }

    float sill = rectangle(at, middle - vec2(0.0, size.y * 0.5 + 0.05), vec2(size.x + 0.06, 0.04));
    wall *= (1.0 - 0.3 * sill * float(!tall && size.x > 0.0)) * (0.78 + 0.22 * smoothstep(0.0, 0.5, at.y));
    vec3 colour = mix(wall, frame, hole(at, middle, size + (tall ? 0.02 : 0.06), arched));
    colour = mix(colour, frame * 0.5, opening);
    colour = mix(colour, mix(glass, frame * 0.8, bar), pane);
    pixel = vec4(fogged(shade(colour, position, facing, pane * (1.0 - bar) * gloss, 0.0), position), 1.0);
}
