// A non-reflecting outlet: a pressure boundary whose density follows the plane waves that leave.

#include "lattice/boundary/groups.cl"
#include "lattice/boundary/kinds/pressure.cl"

// In an outgoing plane wave the density is the change of the velocity over the wave's speed. The
// outlet takes that density, and measures the change from a mean flow that follows slowly, as in
// Rudy and Strikwerda, J. Comput. Phys. 36, 55 (1980). Only the mean over the face counts, so a
// vortex leaves at a uniform pressure. The offset is twice the density, and acts back on the flow.
INLINE void absorb_waves(LinkGroup *group) {
    const long leaving = -group->gained;
    if (!group->started) group->mean_outflow = leaving;
    group->started = true;
    const float per_speed = 6 * group->weight * fixed_point_scale(group->weight);
    const float u = group->mean_outflow / per_speed;
    const float wave_speed = u + sqrt(fma(u, u, 1.0f / 3));
    const float change = (leaving - group->mean_outflow) / per_speed + group->offset / 6;
    group->offset = change / (wave_speed / 2 + 1.0f / 6);
    group->mean_outflow +=
        convert_long_sat_rte(group->rate * wave_speed * group->offset / 2 * per_speed);
}

kernel void absorb_outgoing_waves(global LinkGroup *groups, const uint start, const uint stop) {
    if (start + get_global_id(0) >= stop) return;
    LinkGroup group = groups[start + get_global_id(0)];
    absorb_waves(&group);
    group.gained = 0;
    groups[start + get_global_id(0)] = group;
}
