// What is scored beside the fluence: the irradiance, the far field, the tally by band, and path
// lengths. Each is compiled in only if it is asked for.
//
// Expects:
//   ESCAPED: a history bit
//   ENDED: the history bits that end a photon
//   WEIGHTS: whether absorption reduces the weight (implicit capture)
//   PLANES: whether the irradiance is scored on any plane
//   FACETS: whether it is scored on any body
//   FAR_FIELD: whether the directions of escape are scored
//   BAND_TALLY: whether fates are counted by band

#include "photon/geometry/face.cl"
#include "photon/photon.cl"
#include "photon/scoring/band_tally.cl"
#include "photon/scoring/bands.cl"
#include "photon/scoring/far_field.cl"
#include "photon/scoring/fluence.cl"
#include "photon/scoring/irradiance_plane.cl"
#include "photon/scoring/irradiance_surface.cl"
#include "photon/scoring/path_lengths.cl"
#include "photon/vector.cl"

#define READOUT_PARAMETERS                                                                      \
    global const float *restrict energy_scales, global const float *restrict band_edges,        \
        const uint bands, BAND_TALLY_PARAMETERS, PATH_PARAMETERS,                               \
        global ulong *restrict irradiance, const Layers irradiance_layers,                      \
        global const Plane *restrict planes, const uint plane_count,                            \
        global const FacetGrid *restrict facet_grids, const uint facet_grid_count,              \
        global const FacetBox *restrict facet_boxes, global const uint *restrict facet_lists,   \
        global const Facet *restrict facets, global ulong *restrict far_field,                  \
        const Layers far_field_layers, const FarFieldGrid far_field_grid
#define READOUTS                                                                                \
    {energy_scales, band_edges, bands, {band_sums, body_columns, band_layers},                  \
     {path_sums, path_columns, path_width, path_one}, irradiance, irradiance_layers, planes,    \
     plane_count, facet_grids, facet_grid_count, facet_boxes, facet_lists, facets, far_field,   \
     far_field_layers, far_field_grid}

typedef struct {
    global const float *energy_scales;  // by photon; see source/energies.cl
    global const float *band_edges;
    uint bands;
    BandTally band_tally;
    PathLengths paths;
    global ulong *irradiance;
    Layers irradiance_layers;
    global const Plane *planes;
    uint plane_count;
    global const FacetGrid *facet_grids;
    uint facet_grid_count;
    global const FacetBox *facet_boxes;
    global const uint *facet_lists;
    global const Facet *facets;
    global ulong *far_field;
    Layers far_field_layers;
    FarFieldGrid far_field_grid;
} Readouts;

// The photon is at the start of the flight.
INLINE void score_planes(const Readouts *r, const Scorer *s, const Photon *p, const float3 direction,
                         const float length, const FlightEnd end, const float capture) {
    for (uint n = 0; PLANES && n < r->plane_count; n++) {
        const Plane plane = r->planes[n];
        uint cell;
        float distance;
        if (crosses_plane(&plane, p->position, direction, end, &cell, &distance))
            add_to_layer(r->irradiance, r->irradiance_layers, p, s->band, cell,
                         power_of(s, p) * (WEIGHTS ? exp(-capture * fmin(distance, length)) : 1));
    }
}

// The face has not yet acted on the photon.
INLINE void score_face(const Readouts *r, const Scorer *s, const Photon *p, const Face *face) {
    for (uint n = 0; FACETS && !face->is_hidden && n < r->facet_grid_count; n++) {
        const FacetGrid grid = r->facet_grids[n];
        uint cell;
        if (arrives_on(&grid, r->facet_boxes, r->facet_lists, r->facets, face->point, face->normal,
                       face->solid, (int2)(face->before.volume, face->beyond.volume), &cell))
            add_to_layer(r->irradiance, r->irradiance_layers, p, s->band, cell, power_of(s, p));
    }
}

INLINE void score_ending(const Readouts *r, const Scorer *s, const Photon *p) {
    uint cell;
    if (FAR_FIELD && p->history & ESCAPED && far_field_cell(&r->far_field_grid, p->direction, &cell))
        add_to_layer(r->far_field, r->far_field_layers, p, s->band, cell, power_of(s, p));
    if (BAND_TALLY && p->history & ENDED) end_in_band(&r->band_tally, s->band, p);
}
