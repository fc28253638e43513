// Materials and surfaces by wavelength, and what they do to a photon's direction and polarisation.

#define SPEED_OF_LIGHT 299792458.0f

// All tables of a scene share their knots, so a photon searches them once.
typedef struct {
    uint interval;
    float share;
} Colour;

typedef struct {
    float index;
    float slowness;    // seconds per metre
    float absorption;  // per metre
    float scattering;
} Medium;

INLINE Colour colour_of(global const float *knots, const uint intervals, const float wavelength) {
    uint low = 0, high = intervals;
    while (high - low > 1) {
        const uint middle = (low + high) / 2;
        if (knots[middle] <= wavelength) low = middle; else high = middle;
    }
    const Colour colour = {low, (wavelength - knots[low]) / (knots[low + 1] - knots[low])};
    return colour;
}

// A table holds four values at the start and at the end of each interval.
INLINE float4 look_up(global const float8 *tables, const uint intervals, const int table,
                      const Colour c) {
    const float8 ends = tables[(size_t)table * intervals + c.interval];
    // From the nearer end, so that a knot beside an enormous length keeps its own value.
    return c.share < 0.5f ? fma(ends.hi - ends.lo, c.share, ends.lo)
                          : fma(ends.lo - ends.hi, 1 - c.share, ends.hi);
}

// From the index, the index that sets the speed, and the lengths of absorption and scattering.
INLINE Medium medium_of(const float4 values) {
    const Medium medium = {
        values.x,
        values.y * (1 / SPEED_OF_LIGHT),
        values.z < NEVER ? 1 / values.z : 0,
        values.w < NEVER ? 1 / values.w : 0,
    };
    return medium;
}

INLINE void turn(Photon *p, const float3 direction, const float3 polarization) {
    p->direction = unit(direction);
    p->polarization = unit(along(polarization, -inner(polarization, p->direction), p->direction));
}

// A dipole along the polarisation radiates as sin^2 of the angle to it. Inverting the cubic that
// is the distribution of that angle's cosine comes down to trisecting an angle.
INLINE void scatter_rayleigh(Photon *p, const uint4 bits) {
    const float cosine = 2 * sinpi(asinpi(fma(2.0f, uniform_from(bits.z), 0x1p-24f - 1)) / 3);
    const float sine = sqrt(fmax(fma(-cosine, cosine, 1.0f), 0.0f));
    const float3 radial = around(p->polarization, uniform_from(bits.w));
    turn(p, along(sine * radial, cosine, p->polarization),
         along(-cosine * radial, sine, p->polarization));
}

// Below, `normal` faces the photon.

// Lambert's law. The polarisation is forgotten.
INLINE void reflect_diffusely(Photon *p, const float3 normal, const uint4 bits) {
    const float sine_squared = uniform_from(bits.z);
    const float3 sideways = sqrt(sine_squared) * around(normal, uniform_from(bits.w));
    p->direction = unit(along(sideways, sqrt(1 - sine_squared), normal));
    p->polarization = around(p->direction, uniform_left_over(bits));
}

INLINE float3 mirrored(const float3 v, const float3 normal) {
    return along(v, -2 * inner(v, normal), normal);
}

INLINE void reflect_specularly(Photon *p, const float3 normal) {
    turn(p, mirrored(p->direction, normal), mirrored(p->polarization, normal));
}

// Total reflection shifts the phases of s and p, which makes the light elliptical. Photons are
// linear, so one axis of the ellipse is drawn with its share of the intensity. That keeps the
// Stokes parameters Q and U, and drops V.
INLINE float2 after_total_reflection(const float2 field, const float cos_in, const float decay,
                                     const float ratio, const float draw) {
    // Each amplitude is conj(z) / z, so their phases differ by twice the angle between the two z.
    const float2 s = (float2)(ratio * cos_in, decay), p = (float2)(cos_in, ratio * decay);
    const float overlap = s.x * p.x + s.y * p.y;
    const float cos_shift =
        2 * overlap * overlap / ((s.x * s.x + s.y * s.y) * (p.x * p.x + p.y * p.y)) - 1;
    const float q = field.x * field.x - field.y * field.y, u = 2 * field.x * field.y * cos_shift;
    const float degree = sqrt(q * q + u * u) + 1e-9f;
    const float2 major = q >= 0 ? (float2)(degree + q, u) : (float2)(u, degree - q);
    return 2 * draw < 1 + degree ? major : (float2)(-major.y, major.x);
}

// Fresnel's equations, with `ratio` the photon's index over the other. True if it is reflected.
INLINE bool meet_interface(Photon *photon, const float3 normal, const float ratio,
                           const uint4 bits) {
    const float3 d = photon->direction, across = outer(d, normal);
    const float cos_in = fabs(inner(d, normal)), sin_squared = inner(across, across);
    // At normal incidence any direction serves as s.
    const float3 s = sin_squared > 1e-7f ? unit(across) : photon->polarization;
    float2 field =
        (float2)(inner(photon->polarization, s), inner(photon->polarization, outer(s, d)));

    const float cos_out_squared = fma(-ratio * ratio, sin_squared, 1.0f),
                cos_out = sqrt(fabs(cos_out_squared));
    bool reflected = true;
    if (cos_out_squared <= 0) {
        field = after_total_reflection(field, cos_in, cos_out, ratio, uniform_from(bits.w));
    } else {
        const float2 in = (float2)(ratio * cos_in, cos_in),
                     out = (float2)(cos_out, ratio * cos_out);
        const float2 back = field * (in - out) / (in + out);
        reflected = uniform_from(bits.z) < back.x * back.x + back.y * back.y;
        field = reflected ? back : field / (in + out);
    }
    const float3 direction =
        reflected ? mirrored(d, normal) : along(ratio * d, fma(ratio, cos_in, -cos_out), normal);
    turn(photon, direction, along(field.x * s, field.y, outer(s, direction)));
    return reflected;
}
