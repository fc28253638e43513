//! `[light.camera.*]`: schlieren pictures and shadowgraphs.

use crate::case::document::{Node, Place};
use crate::error::Result;
use crate::io::npz::Npz;
use crate::output::{Folder, file_name};
use crate::photon::{Exposure, Picture, SchlierenCamera};
use crate::units::Dimension;

const KEYS: [&str; 10] = [
    "look_at",
    "direction",
    "width",
    "wavelength",
    "up",
    "size",
    "samples",
    "lens",
    "defocus",
    "knife",
];

#[derive(Debug)]
pub(super) struct Camera {
    pub place: Place,
    file_name: String,
    pub camera: SchlierenCamera,
}

impl Camera {
    pub fn read(name: &str, node: &Node) -> Result<Self> {
        let (table, direction) =
            (node.table(&KEYS)?, |node: &Node| node.vector(Dimension::NUMBER, 3..=3));
        let length = |node: &Node| node.positive(Dimension::LENGTH);
        let [width, height, _] = table.need("width")?.vector(Dimension::LENGTH, 2..=2)?;
        let camera = SchlierenCamera::new(
            table.need("look_at")?.vector(Dimension::LENGTH, 3..=3)?,
            direction(table.need("direction")?)?,
            [width, height],
            table.or("wavelength", 550e-9, length)?,
        );
        let mut camera =
            (table.optional("up", direction)?.into_iter().fold(camera, SchlierenCamera::up))
                .samples(table.or("samples", 2, |node| node.count(1..=64))? as usize)
                .defocus(table.or("defocus", 0.0, |node| node.quantity(Dimension::LENGTH))?);
        if let Some(sides) = table.optional("size", |node| node.components(2..=2))? {
            camera =
                camera.size(sides[0].count(1..=8192)? as usize, sides[1].count(1..=8192)? as usize);
        }
        if let Some(lens) =
            table.optional("lens", |node| node.table(&["focal_length", "diameter"]))?
        {
            camera = camera.lens(
                length(lens.need("focal_length")?)?,
                lens.optional("diameter", length)?.unwrap_or(f64::INFINITY),
            );
        }
        if let Some(knife) =
            table.optional("knife", |node| node.table(&["direction", "cutoff", "source"]))?
        {
            let cutoff = knife.or("cutoff", 0.5, |node| node.quantity(Dimension::NUMBER))?;
            camera = camera.knife(
                direction(knife.need("direction")?)?,
                cutoff,
                knife.or("source", 1e-3, length)?,
            );
        }
        Ok(Self {
            place: node.place.clone(),
            file_name: node.place.blame(file_name(name))?,
            camera,
        })
    }

    /// Takes a picture and writes it, numbered if it is one of a series. Returns a reason to doubt it.
    pub fn shoot(
        &self,
        exposure: &Exposure,
        step: Option<u64>,
        folder: &Folder,
    ) -> Result<Option<&str>> {
        let brightness =
            self.place.blame(exposure.schedule().run(1).and_then(|()| exposure.to_array()))?;
        let stem = format!(
            "cameras/{}{}",
            self.file_name,
            step.map_or(String::new(), |step| format!("_{step:09}"))
        );
        Npz::create(&folder.claim(&format!("{stem}.npz"))?)?
            .add("brightness", &brightness.mapv(|value| value as f32))?
            .finish()?;
        // The background is middle grey, in every picture of a series alike.
        let white = if exposure.background() > 0.0 { 2.0 * exposure.background() } else { 1.0 };
        let pixel = |value: &f64| {
            let grey = (255.0 * value / white).round() as u8;
            [grey, grey, grey, 255]
        };
        let image = Picture {
            size: [brightness.ncols(), brightness.nrows()],
            pixels: brightness.iter().map(pixel).collect(),
        };
        image.save(folder.claim(&format!("{stem}.png"))?)?;
        Ok(if exposure.lost_rays()? > 0 {
            Some(
                "some of its rays were given up, which leaves it too dark; raise `light.max_steps`, or look for faces that coincide",
            )
        } else if brightness.iter().all(|&value| value == 0.0) {
            Some(
                "no light has reached it; is a body in the way, or does the medium absorb for ever?",
            )
        } else {
            let is_bare =
                brightness.iter().all(|value| (value - exposure.background()).abs() < 1e-6);
            is_bare.then_some("it sees only the bare beam; check `look_at`, and its unit")
        })
    }
}
