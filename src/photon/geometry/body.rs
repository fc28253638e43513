//! Bodies and their parts, of which a scene is made.

use std::collections::HashMap;
use std::f64::consts::FRAC_PI_2;

use super::primitives::{LabelGrid, MAX_LABELS};
use super::solid::Solid;
use crate::error::{Result, require};
use crate::mesh::{Bounds, Form, Hole, Labels, Mesh, Shape, Transform};
use crate::photon::optics::{Material, Surface};

#[derive(Clone, Debug)]
pub(super) enum PartForm {
    Mesh(Mesh),
    /// Anything but a plain mesh.
    Exact(Shape),
    /// With the material of each of the grid's labels, from 1 on.
    Voxels(LabelGrid, Vec<Material>),
}

/// A shape with the materials on its two sides and its optical surface.
///
/// A closed shape needs neither material: the outside is whatever surrounds it, and the inside is
/// the same unless it is given. An open one names both materials or neither.
#[derive(Clone, Debug)]
#[must_use]
pub struct Part {
    pub(super) form: PartForm,
    pub(super) inside: Option<Material>,
    pub(super) outside: Option<Material>,
    pub(super) surface: Option<Surface>,
    pub(super) skin: Option<Surface>,
    pub(super) is_sensitive: bool,
    pub(super) crease_angle: Option<f64>,
}

impl Part {
    /// A mesh that has no effect on light yet. Triangles that face the wrong way are flipped, and
    /// shells that touch or overlap are one solid.
    pub fn new(mut mesh: Mesh) -> Self {
        mesh.orient();
        Self::of(PartForm::Mesh(mesh))
    }

    /// Like [`Part::new`], for any shape. Rays meet its exact surface, with the true normal.
    pub fn exact(shape: &Shape) -> Self {
        match &shape.form {
            Form::Mesh(mesh) => Self::new(mesh.transformed(&shape.transform)),
            _ => Self::of(PartForm::Exact(shape.clone())),
        }
    }

    /// A label image, with a material for some of its labels. There may be 255 different materials.
    /// Other voxels hold what surrounds the part, and a body that stands among the voxels replaces
    /// them. The part's surface lies between the voxels that have a material and the rest.
    pub fn voxels(
        labels: &Labels,
        transform: &Transform,
        materials: impl IntoIterator<Item = (i64, Material)>,
    ) -> Self {
        let (mut distinct, mut numbers) = (Vec::new(), HashMap::new());
        for (label, material) in materials {
            let index = distinct.iter().position(|own| *own == material).unwrap_or_else(|| {
                distinct.push(material);
                distinct.len() - 1
            });
            // `validate` refuses more.
            numbers.insert(label, u8::try_from(index + 1).unwrap_or(0));
        }
        Self::of(PartForm::Voxels(LabelGrid::new(labels, transform, &numbers), distinct))
    }

    fn of(form: PartForm) -> Self {
        let (inside, outside, surface, skin) = (None, None, None, None);
        Self { form, inside, outside, surface, skin, is_sensitive: false, crease_angle: None }
    }

    /// Sets the material behind its surface.
    pub fn inside(self, material: &Material) -> Self {
        Self { inside: Some(material.clone()), ..self }
    }

    /// Sets the material in front of its surface.
    pub fn outside(self, material: &Material) -> Self {
        Self { outside: Some(material.clone()), ..self }
    }

    /// Sets the surface.
    pub fn surface(self, surface: &Surface) -> Self {
        Self { surface: Some(surface.clone()), ..self }
    }

    /// Gives its volume a skin surface, as in Geant4. That faces the photons that enter or leave the
    /// volume, so also the volumes in it, and misses the faces that those share with it. Between two
    /// skins, that of a daughter which is entered from her mother applies, and otherwise that of the
    /// volume which is left. See [`Border`](super::Border) for what precedes skins.
    pub fn skin(self, surface: &Surface) -> Self {
        Self { skin: Some(surface.clone()), ..self }
    }

    /// Makes it detect every photon that enters its volume through a face.
    pub fn sensitive(self) -> Self {
        Self { is_sensitive: true, ..self }
    }

    /// Interpolates the normals of its triangles, as if they were a curved surface. An edge stays
    /// sharp if its triangles turn by more than the crease angle, in radians.
    pub fn smooth(self, crease_angle: f64) -> Self {
        Self { crease_angle: Some(crease_angle), ..self }
    }

    /// Fails if it is open and only one material is named, or if a setting does not suit its shape.
    /// Building a scene checks this too.
    pub fn validate(&self) -> Result<()> {
        let names_one_side = self.inside.is_some() != self.outside.is_some();
        let mut has_triangles = false;
        match &self.form {
            PartForm::Mesh(mesh) => {
                has_triangles = true;
                let holes = if names_one_side { mesh.holes() } else { Vec::new() };
                require!(
                    holes.is_empty(),
                    "the mesh is open, with {}; close it, or name both `inside` and `outside`",
                    Hole::list(&holes)
                );
            }
            PartForm::Exact(shape) => {
                has_triangles =
                    shape.primitives().iter().any(|own| matches!(own.form, Form::Mesh(_)));
                require!(
                    !names_one_side || shape.is_closed(),
                    "the profile is open; close it, or name both `inside` and `outside`"
                );
            }
            PartForm::Voxels(_, materials) => {
                require!(self.inside.is_none(), "voxels have a material for each label instead");
                require!(
                    (1..=MAX_LABELS).contains(&materials.len()),
                    "voxels need from 1 to {MAX_LABELS} different materials, not {}",
                    materials.len()
                );
            }
        }
        require!(
            (self.skin.is_none() && !self.is_sensitive) || self.is_volume(),
            "only a closed shape with an `inside` can have a skin or be sensitive"
        );
        if let Some(angle) = self.crease_angle {
            require!(has_triangles, "only triangles can be `smooth`, and this shape has none");
            require!(
                angle > 0.0 && angle < FRAC_PI_2,
                "a crease angle is above 0 and below 90 deg"
            );
        }
        Ok(())
    }

    /// Whether it is closed and has one material inside it.
    pub(super) fn is_volume(&self) -> bool {
        // A valid part that names only its inside is closed.
        self.inside.is_some() && (self.outside.is_none() || self.is_closed())
    }

    fn is_closed(&self) -> bool {
        match &self.form {
            PartForm::Mesh(mesh) => mesh.holes().is_empty(),
            PartForm::Exact(shape) => shape.is_closed(),
            PartForm::Voxels(..) => false,
        }
    }

    /// The materials that it is filled with.
    pub(super) fn fillings(&self) -> &[Material] {
        match &self.form {
            PartForm::Voxels(_, materials) => materials,
            PartForm::Mesh(_) | PartForm::Exact(_) => self.inside.as_slice(),
        }
    }

    /// Its bounding box after a transform.
    pub(super) fn bounds(&self, place: &Transform) -> Bounds {
        let placed = |point: glam::DVec3| place.0.transform_point3(point);
        match &self.form {
            PartForm::Mesh(mesh) => {
                Bounds::around(mesh.vertices().iter().map(|&v| placed(v.into())))
            }
            PartForm::Exact(shape) => shape.transformed(place).bounds(),
            PartForm::Voxels(grid, _) => Bounds::around(grid.corners().map(placed)),
        }
    }
}

/// Parts that are stored once and may be placed many times (instancing). Each placement is a solid.
#[derive(Clone, Debug)]
#[must_use]
pub struct Body {
    pub(super) name: String,
    pub(super) parts: Vec<Part>,
    pub(super) placements: Option<Vec<Transform>>,
    pub(super) mothers: Option<Vec<Option<Solid>>>,
    /// Whether it has been given any mother. A hollow copy has none, but stands as the body does.
    pub(super) is_daughter: bool,
}

impl Body {
    /// A body with no parts yet. It stands where its shapes are, unless it is given placements.
    pub fn new(name: &str) -> Self {
        let (name, parts) = (name.to_owned(), Vec::new());
        Self { name, parts, placements: None, mothers: None, is_daughter: false }
    }

    /// Adds a part. The body's triangles are numbered through its parts in order.
    pub fn part(mut self, part: Part) -> Self {
        self.parts.push(part);
        self
    }

    /// Places the body once for each transform. The transforms may only rotate and translate.
    pub fn placements(self, placements: impl IntoIterator<Item = Transform>) -> Self {
        Self { placements: Some(placements.into_iter().collect()), ..self }
    }

    /// Declares the solid that each placement lies in, as Geant4's tree of volumes does, or `None`
    /// for one that lies in no other. A mother's body is added to the scene first and declares its
    /// own mothers. Each such body is one closed part with a material inside it.
    ///
    /// A daughter may then fill her mother entirely. Where such bodies overlap, the scene warns and
    /// is not refused: the deeper one in the tree fills the overlap, or else the later one.
    pub fn mothers(self, mothers: impl IntoIterator<Item = Option<Solid>>) -> Self {
        let mothers = Vec::from_iter(mothers);
        Self { is_daughter: mothers.iter().any(Option::is_some), mothers: Some(mothers), ..self }
    }

    pub(super) fn places(&self) -> &[Transform] {
        self.placements.as_deref().unwrap_or(&[Transform::IDENTITY])
    }

    /// `earlier` are the bodies before it in the scene.
    /// A photon that a closed sensor lets in meets its surface again on the way out.
    pub(super) fn warning_of_second_chance(&self) -> Option<String> {
        let is_clear = |part: &&Part| {
            part.inside.as_ref().is_none_or(|own| !own.absorbs() && !own.is_opaque())
        };
        let surface = self.parts.iter().filter(is_clear).find_map(|part| {
            part.surface.as_ref().filter(|own| own.passes_undetected() && part.is_closed())
        })?;
        Some(format!(
            "body `{}`: the photons that the surface `{}` does not detect pass it, and may be detected on the far side, so it counts more than its `detect`; give it `absorb = \"rest\"`",
            self.name, surface.name
        ))
    }

    pub(super) fn validate(&self, earlier: &[Self]) -> Result<()> {
        require!(!self.parts.is_empty(), "it has no part");
        require!(!self.places().is_empty(), "its list of placements is empty");
        if let Some(number) = self.places().iter().position(|place| !place.is_rigid()) {
            return Err(crate::error::invalid!(
                "placement {number} does more than turn and shift; scale the shape instead"
            ));
        }
        let mut seen = HashMap::new();
        // With mothers that is an overlap like any other.
        for (number, place) in self.places().iter().enumerate().filter(|_| !self.is_daughter) {
            if let Some(first) =
                seen.insert(place.0.to_cols_array().map(|v| (v + 0.0).to_bits()), number)
            {
                return Err(crate::error::invalid!("placements {first} and {number} are the same"));
            }
        }
        self.parts.iter().try_for_each(Part::validate)?;
        self.mothers.iter().try_for_each(|mothers| self.validate_mothers(mothers, earlier))
    }

    fn validate_mothers(&self, mothers: &[Option<Solid>], earlier: &[Self]) -> Result<()> {
        require!(
            matches!(&self.parts[..], [part] if part.is_volume()),
            "a body with mothers is one closed part with a material inside it"
        );
        require!(mothers.len() == self.places().len(), "it needs a mother for each placement");
        for mother in mothers.iter().flatten() {
            let declared = earlier.get(mother.body).and_then(|body| body.mothers.as_ref());
            require!(
                declared.is_some_and(|own| mother.placement < own.len()),
                "its mother {mother:?} is no placement of an earlier body with mothers"
            );
        }
        Ok(())
    }
}
