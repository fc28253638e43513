// The functions of `populations/mass.cl` if moments are stored. They need only a few of the planes.
//
// Expects:
//   Q: the number of directions

#include "lattice/storage/moments/access.cl"

INLINE uint directions_toward(const int axis, const int way) {
    uint directions = 0;
    FOR_DIRECTIONS(i) directions |= (uint)(VELOCITY[i][axis] == way) << i;
    return directions;
}

INLINE real normal_stress(const Populations *p, const int3 cell, const int axis) {
    if (axis < LAST) return load_kept(p, cell, stress_plane(axis, axis));
    real trace = NOTHING;
    FOR_AXES(k) if (k < LAST) trace += load_kept(p, cell, stress_plane(k, k));
    return -trace;
}

INLINE real mass_along(const Populations *p, const int3 cell, const uint directions) {
    // All that crosses a plane is half the momentum flux and half the momentum across it.
    FOR_AXES(k) {
        const bool rises = directions == directions_toward(k, 1);
        if (!rises && directions != directions_toward(k, -1)) continue;
        const real u = load_kept(p, cell, 1 + k);
        const real flux = load_kept(p, cell, 0) / 3 + fma(u, u, normal_stress(p, cell, k));
        return (flux + (rises ? u : -u)) / 2;
    }
    real f[Q], sum = 0;
    load_own(p, cell, f);
    FOR_DIRECTIONS(i) sum += directions >> i & 1 ? f[i] : 0;
    return sum;
}

INLINE void add_mass(const Populations *p, const int3 cell, const ulong step, const real mass) {
    Moments m = {load_kept(p, cell, 0) + mass};
    dither(&m, cell, ~step);
    replace_kept(p, cell, 0, m.excess);
}
