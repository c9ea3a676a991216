// Three programs: COLOUR, LABELS and SHADOW, each compiled as VERTEX and as FRAGMENT,
// with and without CUT_OUT.

#ifdef VERTEX
#define varying out
#else
#define varying in
#endif

#if defined(COLOUR) || defined(CUT_OUT)
#define TEXTURED
varying vec2 texture_at;
flat varying vec4 surface;  // colour, and the texture's layer
#endif
#ifdef COLOUR
varying vec3 shadow_at;
varying vec2 facing;  // the sun, and up
#endif
#ifdef LABELS
flat varying uint id;
#endif

#ifdef VERTEX
uniform mat4 clip_from_world;
uniform mat4 shadow_from_world;
uniform vec3 to_sun;
uniform float lift_m;
uniform sampler2D tints;

in vec3 position;
in vec3 normal;
in vec2 uv;
in vec3 colour;
in vec2 paint_and_texture;
in vec2 cells;

in mat3 world_from_mesh;
in vec3 origin;
in vec2 repeats;
in vec3 owner_id_layer;

void main() {
    vec3 world = world_from_mesh * position + origin;
    gl_Position = clip_from_world * vec4(world, 1.0);
#ifdef LABELS
    id = uint(owner_id_layer.y);
#endif
#ifdef COLOUR
    // What lies flat is behind all else and ranked by layer, so hidden ground is never shaded.
    if (owner_id_layer.z > 0.0) gl_Position.z = gl_Position.w * (1.0 - 2e-6 * owner_id_layer.z);
    vec3 turned = normalize(transpose(inverse(world_from_mesh)) * normal);
    facing = vec2(dot(turned, to_sun), 0.5 + 0.5 * turned.z);
    shadow_at = (shadow_from_world * vec4(world + lift_m * turned, 1.0)).xyz * 0.5 + 0.5;
#endif
#ifdef TEXTURED
    vec4 tint = vec4(1.0, 1.0, 1.0, 0.0);
    if (paint_and_texture.x >= 0.0)
        tint = texelFetch(tints, ivec2(paint_and_texture.x, owner_id_layer.x), 0);
    float cell = floor(fract(tint.a) / 0.999 * cells.x * cells.y);
    texture_at = uv * repeats + vec2(cell, floor(cell / cells.x)) / cells;
    surface = vec4(colour * tint.rgb, paint_and_texture.y < 0.0 ? floor(tint.a) : paint_and_texture.y);
#endif
}
#endif

#ifdef FRAGMENT
uniform sampler2DArray textures;

void cut_out() {
#ifdef CUT_OUT
    if (textureLod(textures, vec3(texture_at, surface.a), 0.0).a < 0.5) discard;
#endif
}

#ifdef COLOUR
uniform sampler2DShadow shadows;
uniform vec3 sun, above, below;
out vec4 pixel;

void main() {
    cut_out();
    vec3 light = mix(below, above, facing.y);
#ifdef SUNNY
    bool mapped = all(lessThan(abs(shadow_at.xy - 0.5), vec2(0.5)));
    light += sun * max(facing.x, 0.0) * (mapped ? texture(shadows, shadow_at) : 1.0);
#endif
    // Texels hold the square root of linear colour, and so does the picture.
    pixel = vec4(texture(textures, vec3(texture_at, surface.a)).rgb * sqrt(surface.rgb * light), 1.0);
}
#endif
#ifdef LABELS
out uint pixel;
void main() { cut_out(); pixel = id; }
#endif
#ifdef SHADOW
void main() { cut_out(); }
#endif
#endif
