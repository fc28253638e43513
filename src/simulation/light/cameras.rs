//! Schlieren pictures and shadowgraphs.

use ndarray::Array2;

use crate::error::Result;
use crate::photon::Exposure;
use crate::schedule::Watch;
use crate::setup::light::CameraSetup;

/// What one `[light.camera.*]` sees.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Photograph {
    /// The camera's name.
    pub name: String,
    /// The brightness, indexed `[row, column]`. The undisturbed beam has 1 without a knife edge.
    pub brightness: Array2<f64>,
    /// The brightness of the undisturbed beam.
    pub background: f64,
    /// A reason to doubt the picture.
    pub warning: Option<String>,
}

pub(super) fn photograph(
    camera: &CameraSetup,
    exposure: &Exposure,
    watch: Watch<'_>,
) -> Result<Photograph> {
    let brightness = exposure.schedule().run_watched(1, watch).and_then(|()| exposure.to_array());
    let (brightness, background) = (camera.location.wrap(brightness)?, exposure.background());
    let warning = if exposure.lost_rays()? > 0 {
        Some(
            "some of its rays were lost, which leaves it too dark; raise `light.max_steps`, or look for faces that coincide",
        )
    } else if brightness.iter().all(|&value| value == 0.0) {
        Some(
            "no light has reached it; is a body in the way, or is it in an absorbing medium without bounds?",
        )
    } else if brightness.iter().all(|value| (value - background).abs() < 1e-6) {
        Some("it sees only the undisturbed beam; check `look_at`, and its unit")
    } else {
        None
    };
    let warning = warning.map(|warning| format!("{}: {warning}", camera.location));
    Ok(Photograph { name: camera.name.clone(), brightness, background, warning })
}
