//! Flattens the tree of volumes: each logical volume with all its placements in the world.

use std::cell::Cell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use glam::{DAffine3, DVec3};

use super::detector::{Attempt, Copies, Detector};
use crate::error::{Error, Result};
use crate::gdml::names::without_address;
use crate::gdml::solids::Solid;
use crate::io::limits::{GDML_PATH_BYTES, GDML_PLACEMENTS};
use crate::mesh::{Shape, Transform};
use crate::photon;

const MOST_WARNINGS: usize = 100;

/// A logical volume that is placed in the world. Its mirror image, and each size that it has as a
/// slice or in a parameterised row, is another.
#[derive(Debug)]
pub struct Volume {
    /// As it is written, with any address.
    pub(in crate::gdml) written: String,
    pub(in crate::gdml) logical: usize,
    pub(in crate::gdml) material: usize,
    pub(in crate::gdml) is_mirrored: bool,
    name: String,
    material_name: String,
    shape: Shape,
    sensitive_detector: Option<String>,
    placements: Vec<Placement>,
}

/// Where a volume stands in the world.
#[derive(Debug)]
pub struct Placement {
    mother: Option<photon::Solid>,
    /// There is none within a mirrored volume, whose daughters Geant4 places anew.
    pub(in crate::gdml) physical: Option<usize>,
    transform: Transform,
    channel: usize,
    path: String,
}

impl Volume {
    /// Its name without an address. That of a mirror image ends in `_refl`, as in Geant4.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The name of its material as the file has it, with any address.
    pub fn material(&self) -> &str {
        &self.material_name
    }

    /// Its shape, in metres.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// The value of its `SensDet` tag, which is only a hint: see [`Gdml::detect`](crate::gdml::Gdml::detect).
    pub fn sensitive_detector(&self) -> Option<&str> {
        self.sensitive_detector.as_deref()
    }

    /// Its placements, in the order of the file.
    pub fn placements(&self) -> &[Placement] {
        &self.placements
    }
}

impl Placement {
    /// The map from the volume's frame into the world's.
    pub fn transform(&self) -> Transform {
        self.transform
    }

    /// The placement that it lies in, by its volume's index. The world has none.
    pub fn mother(&self) -> Option<photon::Solid> {
        self.mother
    }

    /// Its number among the placements of all volumes of that name, from 0.
    pub fn channel(&self) -> usize {
        self.channel
    }

    /// The physical volumes and copy numbers that lead to it from the world, such as
    /// `/tank_pv:0/tube_pv:3`.
    pub fn path(&self) -> &str {
        &self.path
    }
}

/// A logical volume with one solid and one handedness.
#[derive(Clone)]
struct Variant {
    logical: usize,
    solid: Arc<Solid>,
    is_mirrored: bool,
}

/// A variant in its mother.
struct Child {
    variant: Variant,
    /// A rotation and a translation.
    place: DAffine3,
    physical: Option<usize>,
    /// Its part of a path.
    label: String,
}

struct Flattener<'a> {
    detector: &'a Detector,
    volumes: Vec<Volume>,
    /// The greatest depth in the tree, and the children, of each of those.
    trees: Vec<(usize, Rc<[Child]>)>,
    /// Children keep their solids, so the address of one tells it.
    known: HashMap<(usize, *const Solid, bool), usize>,
    channels: HashMap<String, usize>,
    placements: usize,
    path_bytes: Cell<usize>,
    warnings: Vec<String>,
}

/// Returns the volumes, each after its mothers, and warnings.
pub(in crate::gdml) fn place_volumes(detector: &Detector) -> Result<(Vec<Volume>, Vec<String>)> {
    let (volumes, trees, known, channels, path_bytes, warnings) = Default::default();
    let mut all = Flattener {
        detector,
        volumes,
        trees,
        known,
        channels,
        placements: 0,
        path_bytes,
        warnings,
    };
    let ([logical, physical], mut world) = (detector.world, Vec::new());
    all.add(&mut world, logical, None, DAffine3::IDENTITY, (Some(physical), String::new()))?;
    world.iter().try_for_each(|own| all.place(own, None, DAffine3::IDENTITY, "", 0))?;
    if all.volumes.is_empty() {
        return Err(detector.volumes[logical].place.error("the world's solid is empty"));
    }

    let mut order = Vec::from_iter(all.volumes.into_iter().enumerate());
    order.sort_by_key(|own| all.trees[own.0].0);
    let mut rank = vec![0; order.len()];
    order.iter().enumerate().for_each(|(new, own)| rank[own.0] = new);
    let mut volumes = Vec::from_iter(order.into_iter().map(|own| own.1));
    let mothers =
        volumes.iter_mut().flat_map(|own| &mut own.placements).flat_map(|own| &mut own.mother);
    mothers.for_each(|mother| mother.body = rank[mother.body]);
    Ok((volumes, all.warnings))
}

fn mirror(is_mirrored: bool) -> DAffine3 {
    DAffine3::from_scale(DVec3::new(1.0, 1.0, if is_mirrored { -1.0 } else { 1.0 }))
}

fn made(solid: &Attempt) -> Result<Arc<Solid>> {
    solid.clone().map_err(|cause| Error::Input(cause.to_string()))
}

impl Flattener<'_> {
    fn place(
        &mut self,
        child: &Child,
        mother: Option<photon::Solid>,
        frame: DAffine3,
        path: &str,
        depth: usize,
    ) -> Result<()> {
        let Some(body) = self.volume_of(&child.variant)? else { return Ok(()) };
        self.placements += 1;
        self.require_few(self.placements, child.variant.logical)?;
        self.count_path(path.len() + child.label.len(), child.variant.logical)?;
        let (volume, frame, path) =
            (&mut self.volumes[body], frame * child.place, path.to_owned() + &child.label);
        let channel =
            self.channels.entry(volume.name.clone()).and_modify(|own| *own += 1).or_default();
        let own = photon::Solid::new(body, volume.placements.len());
        let (physical, transform) = (child.physical, Transform(frame));
        volume.placements.push(Placement {
            mother,
            physical,
            transform,
            channel: *channel,
            path: path.clone(),
        });
        self.trees[body].0 = self.trees[body].0.max(depth);
        self.trees[body]
            .1
            .clone()
            .iter()
            .try_for_each(|inner| self.place(inner, Some(own), frame, &path, depth + 1))
    }

    fn require_few(&self, count: usize, logical: usize) -> Result<()> {
        let own = &self.detector.volumes[logical];
        match count <= GDML_PLACEMENTS {
            true => Ok(()),
            false => Err(own.place.error(format_args!(
                "with `{}` more than {GDML_PLACEMENTS} volumes are placed, which is the limit",
                own.name
            ))),
        }
    }

    fn count_path(&self, bytes: usize, logical: usize) -> Result<()> {
        self.path_bytes.update(|sum| sum + bytes);
        match self.path_bytes.get() <= GDML_PATH_BYTES {
            true => Ok(()),
            false => Err(self.detector.volumes[logical].place.error(format_args!(
                "the paths of the placed volumes take more than {}, which is the limit; shorten the names of the physvols",
                crate::text::bytes(GDML_PATH_BYTES as f64)
            ))),
        }
    }

    /// There is none for an empty solid.
    fn volume_of(&mut self, variant: &Variant) -> Result<Option<usize>> {
        let Variant { logical, ref solid, is_mirrored } = *variant;
        let (own, key) =
            (&self.detector.volumes[logical], (logical, Arc::as_ptr(solid), is_mirrored));
        if let Some(&known) = self.known.get(&key) {
            return Ok(Some(known));
        }
        let name = without_address(&own.name).to_owned() + if is_mirrored { "_refl" } else { "" };
        let (Some(shape), Some((material, _))) = (&solid.shape, &own.filling) else {
            let warning = format!(
                "{}: volume `{name}` is left out with all that it holds, since its solid is empty",
                own.place
            );
            match self.warnings.len() {
                MOST_WARNINGS => self.warnings.push("further volumes are empty too".to_owned()),
                ..MOST_WARNINGS if !self.warnings.contains(&warning) => self.warnings.push(warning),
                _ => {}
            }
            return Ok(None);
        };
        let mut children = Vec::new();
        self.add_daughters(
            &mut children,
            logical,
            Some(solid),
            mirror(is_mirrored),
            (!is_mirrored, ""),
        )?;
        self.known.insert(key, self.volumes.len());
        self.trees.push((0, children.into()));
        self.volumes.push(Volume {
            written: own.name.clone(),
            logical,
            material: *material,
            material_name: self.detector.materials[*material].properties.name.clone(),
            is_mirrored,
            name,
            shape: shape.transformed(&Transform(mirror(is_mirrored))),
            sensitive_detector: own.sensitive_detector.clone(),
            placements: Vec::new(),
        });
        Ok(Some(self.volumes.len() - 1))
    }

    /// Adds the daughters of a volume with this solid, or of an assembly. Borders know them by their
    /// physical volumes if they `keep_names`.
    fn add_daughters(
        &self,
        children: &mut Vec<Child>,
        logical: usize,
        solid: Option<&Solid>,
        frame: DAffine3,
        (keep_names, path): (bool, &str),
    ) -> Result<()> {
        for daughter in &self.detector.volumes[logical].daughters {
            let copies: Vec<_> = match (&daughter.copies, solid) {
                (Copies::One(place, number), _) => vec![(*number, *place, None)],
                (Copies::Parameterised(rows), _) => {
                    let copy = |(number, (place, own)): (i64, &(DAffine3, Attempt))| {
                        Ok((number, *place, Some(made(own)?)))
                    };
                    (0..).zip(rows).map(copy).collect::<Result<_>>()?
                }
                (Copies::Slices(slices), Some(mother)) => (0..)
                    .zip(slices.of(mother)?)
                    .map(|(number, own)| (number, own.0, Some(own.1)))
                    .collect(),
                (Copies::Slices(_), None) => Vec::new(),
            };
            for (number, place, solid) in copies {
                let label =
                    format!("{path}/{}:{number}", self.detector.physical[daughter.physical]);
                let physical = keep_names.then_some(daughter.physical);
                self.add(children, daughter.logical, solid, frame * place, (physical, label))?;
            }
        }
        Ok(())
    }

    /// Adds a volume with its own solid or with another, or all that an assembly holds.
    fn add(
        &self,
        children: &mut Vec<Child>,
        logical: usize,
        solid: Option<Arc<Solid>>,
        place: DAffine3,
        (physical, label): (Option<usize>, String),
    ) -> Result<()> {
        let Some((_, own)) = &self.detector.volumes[logical].filling else {
            return self.add_daughters(
                children,
                logical,
                None,
                place,
                (physical.is_some(), &label),
            );
        };
        self.count_path(label.len(), logical)?;
        let is_mirrored = place.matrix3.determinant() < 0.0;
        let variant = Variant { logical, solid: solid.map_or_else(|| made(own), Ok)?, is_mirrored };
        children.push(Child { variant, place: place * mirror(is_mirrored), physical, label });
        self.require_few(children.len(), logical)
    }
}
