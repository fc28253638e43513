// Makes photons, a work-item for each: from sources, or as copies of others.

typedef struct {
    float4 position_time;
    float4 residual;
    float4 direction;     // zero for a point that shines all around
    float4 polarization;  // zero for unpolarised light
    float4 spans[2];      // the half axes of a beam's cross-section
    float wavelengths[2];
    uint round;           // whether that is an ellipse and not a rectangle
    uint unused;
    ulong end;            // the photons of one event from this source and those before it
    ulong unused_too;
} Emitter;

// `first` numbers the photons of all events in one sequence.
kernel void emit(global PhotonRecord *restrict photons, const uint count, const ulong first,
                 global const Emitter *restrict emitters, const uint sources, const ulong seed) {
    if (get_global_id(0) >= count) return;
    const ulong per_event = emitters[sources - 1].end, serial = first + get_global_id(0);
    const ulong event = serial / per_event, number = serial - event * per_event;
    uint low = 0, high = sources - 1;
    while (low < high) {
        const uint middle = (low + high) / 2;
        if (emitters[middle].end <= number) low = middle + 1; else high = middle;
    }
    const Emitter source = emitters[low];

    const uint3 name = (uint3)((uint)number, (uint)(number >> 32), (uint)event);
    Photon p = {source.residual.xyz, source.direction.xyz, source.polarization.xyz,
                source.position_time.w, 0, 0, 0, name, NONE, NONE, NONE};
    const uint4 bits = random_bits(&p, seed);
    p.draws++;
    const float u = uniform_from(bits.x), v = uniform_from(bits.y);
    if (inner(p.direction, p.direction) == 0) {
        const float cosine = fma(2.0f, u, 0x1p-24f - 1), sine = sqrt(fma(-cosine, cosine, 1.0f));
        p.direction = (float3)(sine * cospi(2 * v), sine * sinpi(2 * v), cosine);
    } else {
        const float2 offset =
            source.round ? sqrt(u) * (float2)(cospi(2 * v), sinpi(2 * v)) : 2 * (float2)(u, v) - 1;
        p.position =
            along(along(p.position, offset.x, source.spans[0].xyz), offset.y, source.spans[1].xyz);
    }
    if (inner(p.polarization, p.polarization) == 0) {
        p.polarization = around(p.direction, uniform_from(bits.z));
    }
    const float shortest = source.wavelengths[0], longest = source.wavelengths[1];
    p.wavelength = fmin(fma(longest - shortest, uniform_from(bits.w), shortest), longest);
    photons[get_global_id(0)] = pack(&p, source.position_time.xyz, NONE);
}

// Each copy is an event of its own, and so draws its own random numbers.
kernel void copy_photons(global const PhotonRecord *restrict originals, const uint count,
                         const uint copies, global PhotonRecord *restrict photons) {
    if (get_global_id(0) >= count * copies) return;
    PhotonRecord photon = originals[get_global_id(0) % count];
    photon.name.z = photon.name.z * copies + get_global_id(0) / count;
    photons[get_global_id(0)] = photon;
}

kernel void mark_unmade(global PhotonRecord *restrict photons, const uint count) {
    if (get_global_id(0) < count) photons[get_global_id(0)].direction_history.w = as_float(ABORTED);
}
