// Looks up the surface between two volumes, in Geant4's order of precedence.

#include "photon/geometry/instances.cl"
#include "photon/geometry/volumes.cl"
#include "photon/vector.cl"

INLINE int border_between(const Geometry *g, const VolumeOptics *from, const VolumeOptics *to) {
    global const int *pairs = g->lists + from->first_border;
    uint low = 0, high = from->borders;
    while (high - low > 1) {
        const uint middle = (low + high) / 2;
        if (pairs[2 * middle] <= to->border_class) low = middle;
        else high = middle;
    }
    return low < high && pairs[2 * low] == to->border_class ? pairs[2 * low + 1] : NONE;
}

INLINE int surface_between(const Geometry *g, const VolumeOptics *from, const VolumeOptics *to) {
    const int border = border_between(g, from, to);
    if (border != NONE) return border;
    const bool enters_daughter = to->mother_kind == from->kind;
    return from->skin == NONE || (enters_daughter && to->skin != NONE) ? to->skin : from->skin;
}
