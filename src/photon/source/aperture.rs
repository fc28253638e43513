//! The flat opening of a lamp: a point, a disc, a rectangle, or a rectangle of pixels.

use glam::{DMat3, DVec3};

use super::lamp::{BeamOptions, LampGeometry};
use super::pattern::Pattern;
use crate::error::{Result, require};
use crate::photon::optics::DistributionBuffer;
use crate::photon::vector::{axes_around, sides_around};

/// What `cl/photon/source/aperture.cl` reads, for a lamp that points this way.
pub(super) fn aperture(
    direction: [f64; 3],
    options: &BeamOptions,
    distributions: &mut DistributionBuffer,
) -> Result<LampGeometry> {
    let (mut axes, mut detail) =
        (axes_around(direction, options.across)?, options.is_rectangular.into());
    if let Some(Pattern(table)) = &options.pattern {
        require!(options.is_rectangular, "a pattern needs the `width` of its rectangle");
        // Its sides are those of a plane that faces the lamp.
        let [first, second, _] = sides_around(direction.map(|own| -own), options.across)?;
        (axes, detail) =
            ([first, second, axes[2]], 2 + distributions.extend(table.iter().copied()));
    }
    let ([across, up, direction], [a, b]) = (axes, options.half_widths);
    let half_axes = DMat3::from_cols(across * a, up * b, DVec3::ZERO);
    Ok(LampGeometry { direction, half_axes, detail, ..LampGeometry::ZERO })
}
