// Chooses a surface model by one uniform random number, and applies it. The host lists the models
// from its registry and appends their files before this one, so a model with a probability needs
// no edit here. The Fresnel interface and the microfacets are called by name.
//
// Expects:
//   SPECULAR: a history bit
//   ANGLES: whether any surface depends on the angle of incidence
//   SURFACE_MODELS: applies a macro to each model that has a probability, its table and its lane
//   SURFACE_TABLES: the number of tables that a surface has for each angle
//   LOADED_SURFACE_TABLES: how many of those tables the listed models use
//   ENDING_MODELS: applies a macro to each model that ends the photon
//   LAST_ENDING_MODEL: the last of those
//   SCATTERING_MODELS: applies a macro to each scattering model and the model before it
//   SPECULAR_MODELS: applies a macro to each specular model other than the Fresnel interface
//   BOUNDARY_MODELS: applies a macro to each model that may replace that interface, and its tag

#include "photon/optics/surface/microfacet.cl"
#include "photon/optics/surface/model.cl"
#include "photon/optics/surface/specular.cl"
#include "photon/optics/tables.cl"
#include "photon/optics/wavelength_bin.cl"
#include "photon/photon.cl"
#include "photon/vector.cl"

// The cumulative probability up to and including each model. The rest is the Fresnel interface.
#define THRESHOLD_FIELD(model, table, lane) float model;
typedef struct {
    SURFACE_MODELS(THRESHOLD_FIELD)
} Thresholds;

// Interpolates in the wavelength, and in the angle of incidence if the surface depends on that.
INLINE Thresholds thresholds_at(const OpticalTables *optics, const int surface,
                                const WavelengthBin bin, const float cosine) {
    Thresholds thresholds = {0};
    if (surface == NONE) return thresholds;
    int first = surface;
    float fraction = 0;
#if ANGLES
    global const SurfaceProperties *properties = &optics->properties[surface].surface;
    global const float *angles = optics->distributions + properties->angles;
    const float angle = acos(fmin(cosine, 1.0f));
    for (int n = 1; n < properties->angle_count && angle > angles[n - 1]; n++) {
        first = surface + SURFACE_TABLES * (n - 1);
        fraction = fmin((angle - angles[n - 1]) / (angles[n] - angles[n - 1]), 1.0f);
    }
#endif
    float4 sums[LOADED_SURFACE_TABLES];
#pragma unroll
    for (int k = 0; k < LOADED_SURFACE_TABLES; k++) sums[k] = table_at(optics, first + k, bin);
    if (fraction != 0) {
#pragma unroll
        for (int k = 0; k < LOADED_SURFACE_TABLES; k++) {
            const float4 next = table_at(optics, first + SURFACE_TABLES + k, bin);
            sums[k] = fma(next - sums[k], fraction, sums[k]);
        }
    }
#define READ_THRESHOLD(model, table, lane) thresholds.model = sums[table].lane;
    SURFACE_MODELS(READ_THRESHOLD)
    return thresholds;
}

// Returns NEAR_SIDE, ON_FACE or FAR_SIDE.
INLINE float apply_surface(const OpticalTables *optics, const SurfaceHit *hit,
                           const Thresholds *thresholds, Photon *p, WavelengthBin *bin) {
    const float draw = uniform_from(hit->bits.y);
#define IS_BELOW(model) (draw < thresholds->model)

#define CHOOSE_ENDING(model) IS_BELOW(model) ? model##_ending() :
    if (IS_BELOW(LAST_ENDING_MODEL)) {
        p->history |= ENDING_MODELS(CHOOSE_ENDING) 0;
        return ON_FACE;
    }

#define TRY_SCATTERING(model, previous) \
    if (!IS_BELOW(previous) && IS_BELOW(model)) return model##_scatter(optics, hit, p, bin);
    SCATTERING_MODELS(TRY_SCATTERING)

    // The specular models come last, so that they share one copy of the microfacet loop.
#define CHOOSE_SPECULAR(model) IS_BELOW(model) ? model##_tag :
    const SpecularModel tag = SPECULAR_MODELS(CHOOSE_SPECULAR) fresnel_tag;
#define TRY_BOUNDARY(model, model_tag)                                    \
    if (tag == fresnel_tag && hit->surface != NONE &&                     \
        optics->properties[hit->surface].surface.boundary == (model_tag)) \
        return model##_interact(optics, hit, p, *bin);
    BOUNDARY_MODELS(TRY_BOUNDARY)
    if (tag == fresnel_tag && is_opaque(optics, hit->beyond)) return FAR_SIDE;
    const float ratio = index_ratio(tag, optics, hit, p, *bin);
    const float roughness = roughness_at(optics, hit);
    if (ratio == 1 || !reflect_at_microfacets(tag, hit, p, ratio, roughness)) return FAR_SIDE;
    p->history |= SPECULAR;
    return NEAR_SIDE;
}
