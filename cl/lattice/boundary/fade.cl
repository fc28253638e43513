// Fades bodies in, with a work-item for each of their links. The incoming population goes from the
// equilibrium of the stream to what the wall returns, along half a cosine.
//
// At first the stream therefore passes through the body, and sound leaves through it. A wall that
// only moved with the stream would do the first too, but bounce-back is unstable where fluid is
// sucked through it at a low viscosity.
//
// It follows the mass correction, which would otherwise stop the stream at a thin wall.

#include "lattice/boundary/link.cl"

typedef struct {
    uint link;
    float steps;
    float stream[3];
} FadingLink;

kernel void fade_links(global const Link *restrict links,
                       global LinkPopulations *restrict populations,
                       global const LinkGroup *restrict groups,
                       global const FadingLink *restrict fading, const uint count, const ulong step) {
    if (get_global_id(0) >= count) return;
    const FadingLink own = fading[get_global_id(0)];
    const Link link = links[own.link];
    const int i = link.direction;
    const Moments m = {0, {own.stream[0], own.stream[1], own.stream[2]}};
    const real stream = even_equilibrium(i, &m, 1) + odd_equilibrium(i, &m, 1);
    const real share = (1 + cospi(fmin((step + 0.5f) / own.steps, 1.0f))) / 2;
    const real wall = incoming_along(&link, populations[own.link], groups);
    populations[own.link].incoming += share * (stream - wall);
}
