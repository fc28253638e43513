// The two ends of a schlieren system: a collimated beam, and a lens with a knife edge that images
// it.
//
// Expects:
//   ESCAPED, ABORTED: history bits
//   ENDED: the history bits that end a photon

#include "device/atomic.cl"
#include "photon/fixed_point.cl"
#include "photon/photon.cl"
#include "photon/vector.cl"

typedef struct {
    float4 middle;     // of the plane in focus; w is the distance back to the light source
    float4 residual;   // of `middle`; w is the wavelength
    float4 axis;       // w is the distance on to the lens
    float4 right, up;  // w is the size of a pixel along each
    float4 knife;      // the transmission per radian of deflection; w is that of an undeflected ray
    uint width, height, samples;
    float aperture;  // the radius of the lens
} OpticalBench;

// Emits a regular grid of rays, which has no noise. It extends one pixel beyond the picture.
kernel void illuminate(global PhotonRecord *restrict photons, const uint count, const ulong first,
                       const OpticalBench bench) {
    if (get_global_id(0) >= count) return;
    const ulong number = first + get_global_id(0), row = (bench.width + 2) * bench.samples;
    const float2 pixel = ((float2)(number % row, number / row) + 0.5f) / bench.samples - 1;
    const float2 at =
        (pixel - (float2)(bench.width, bench.height) / 2) * (float2)(bench.right.w, -bench.up.w);
    Photon p = new_photon((uint3)(as_uint2(number), 0));
    p.position = along(along(bench.residual.xyz, at.x, bench.right.xyz), at.y, bench.up.xyz);
    p.position = along(p.position, -bench.middle.w, bench.axis.xyz);
    p.direction = bench.axis.xyz;
    p.polarization = (number + number / row) % 2 ? bench.right.xyz : bench.up.xyz;
    p.wavelength = bench.residual.w;
    photons[get_global_id(0)] = pack(&p, bench.middle.xyz, NONE);
}

// An ideal lens images each ray that has left the scene at the point where its line meets the plane
// in focus. Its light is shared bilinearly among four pixels. `lost` counts the rays that were
// aborted or ran out of steps.
kernel void expose(global const PhotonRecord *restrict photons, const uint count,
                   const OpticalBench bench, global ulong *restrict pixels,
                   global ulong *restrict lost) {
    if (get_global_id(0) >= count) return;
    const Photon p = unpack(photons[get_global_id(0)], bench.middle.xyz, NONE);
    if (!(p.history & ENDED) || p.history & ABORTED) atomic_add_64(lost, 1);
    const float ahead = fma_dot(p.direction, bench.axis.xyz);
    if (!(p.history & ESCAPED) || ahead <= 0) return;
    const float3 from = p.position - bench.residual.xyz,
                 deflection = (p.direction - bench.axis.xyz) / ahead;
    const float2 slope =
        (float2)(fma_dot(deflection, bench.right.xyz), fma_dot(deflection, bench.up.xyz));
    const float2 at = (float2)(fma_dot(from, bench.right.xyz), fma_dot(from, bench.up.xyz)) -
                      fma_dot(from, bench.axis.xyz) * slope;
    if (!(length(at + bench.axis.w * slope) <= bench.aperture)) return;
    const float light = p.weight * clamp(bench.knife.w + dot(bench.knife.xy, slope), 0.0f, 1.0f);

    const float2 size = (float2)(bench.width, bench.height);
    const float2 pixel = at / (float2)(bench.right.w, -bench.up.w) + size / 2 - 0.5f;
    for (int corner = 0; corner < 4; corner++) {
        const float2 cell = floor(pixel) + (float2)(corner % 2, corner / 2),
                     share = 1 - fabs(pixel - cell);
        if (!all(cell >= 0 && cell < size)) continue;
        atomic_add_64(pixels + (size_t)cell.y * bench.width + (size_t)cell.x,
                      to_fixed_point(light * share.x * share.y, WEIGHT_ONE));
    }
}
