// Among a few exact shapes in a clear medium, navigation settles nearly all steps. They run in a
// loop of their own, which is free of the retries and the registers that a trace needs.
//
// Expects:
//   ENDED: the history bits that end a photon

#include "photon/geometry/distance_grid.cl"
#include "photon/geometry/scene.cl"
#include "photon/photon.cl"
#include "photon/transport/flight.cl"
#include "photon/transport/held_photon.cl"
#include "photon/transport/retry.cl"
#include "photon/transport/tallies.cl"
#include "photon/vector.cl"
#include "photon/warp.cl"

// Returns once a lane's photon has ended or needs a trace. All lanes must call it.
INLINE void keep_navigating(const World *w, DISTANCE_PARAMETERS, global const PhotonRecord *photons,
                            HeldPhoton *own, const uint max_steps, int *iterations_left,
                            Tallies *tallies) {
    bool goes_on = own->stage == NAVIGATING;
    tallies->photon = own->entry.photon;
    const int begun = max(count_in_warp(goes_on), 1);
    do {
        if (goes_on) {
            own->retry = FIRST_TRY;
            if (fly(w, distances, distance_grid, photons + own->entry.photon, &own->photon,
                    &own->bin, &own->retry, BY_NAVIGATION, tallies) == UNFINISHED)
                own->stage = NEEDS_RAY;
            else own->entry.steps++;
            goes_on = own->stage == NAVIGATING & !(own->photon.history & ENDED) &
                      own->entry.steps < max_steps;
        }
    } while (count_in_warp(goes_on) == begun & --*iterations_left > 0);
}
