//! Bodies and their parts, of which a scene is made.

use crate::error::{Result, require};
use crate::mesh::{Hole, Mesh, Transform};
use crate::photon::optics::{Material, Surface};

/// A mesh with the materials on its two sides and its optical surface.
///
/// A closed mesh needs neither material: the outside is whatever surrounds it, and the inside is
/// the same unless it is given. An open mesh names both materials or neither.
#[derive(Clone, Debug)]
#[must_use]
pub struct Part {
    pub(super) mesh: Mesh,
    pub(super) inside: Option<Material>,
    pub(super) outside: Option<Material>,
    pub(super) surface: Option<Surface>,
}

impl Part {
    /// A part that has no effect on light yet. Triangles that face the wrong way are flipped.
    pub fn new(mut mesh: Mesh) -> Self {
        mesh.orient();
        Self { mesh, inside: None, outside: None, surface: None }
    }

    /// Sets the material behind the triangles.
    pub fn inside(self, material: &Material) -> Self {
        Self { inside: Some(material.clone()), ..self }
    }

    /// Sets the material in front of the triangles.
    pub fn outside(self, material: &Material) -> Self {
        Self { outside: Some(material.clone()), ..self }
    }

    /// Sets the surface.
    pub fn surface(self, surface: &Surface) -> Self {
        Self { surface: Some(surface.clone()), ..self }
    }

    /// Fails if the mesh is open and only one material is named. Building a scene checks this too.
    pub fn validate(&self) -> Result<()> {
        if self.inside.is_some() != self.outside.is_some() {
            let holes = self.mesh.holes();
            require!(
                holes.is_empty(),
                "the mesh is open, with {}; close it, or name both `inside` and `outside`",
                Hole::list(&holes)
            );
        }
        Ok(())
    }
}

/// Parts that are stored once and may be placed many times (instancing). Each placement is a solid.
#[derive(Clone, Debug)]
#[must_use]
pub struct Body {
    pub(super) name: String,
    pub(super) parts: Vec<Part>,
    pub(super) placements: Option<Vec<Transform>>,
}

impl Body {
    /// A body with no parts yet. It stands where its meshes are, unless it is given placements.
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), parts: Vec::new(), placements: None }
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

    pub(super) fn places(&self) -> &[Transform] {
        self.placements.as_deref().unwrap_or(&[Transform::IDENTITY])
    }

    pub(super) fn detects(&self) -> bool {
        let mut surfaces = self.parts.iter().filter_map(|part| part.surface.as_ref());
        surfaces.any(|surface| surface.detects())
    }

    pub(super) fn validate(&self) -> Result<()> {
        require!(!self.parts.is_empty(), "it has no part");
        require!(!self.places().is_empty(), "its list of placements is empty");
        if let Some(number) = self.places().iter().position(|place| !place.is_rigid()) {
            return Err(crate::error::invalid!(
                "placement {number} does more than turn and shift; scale the mesh instead"
            ));
        }
        let mut seen = std::collections::HashMap::new();
        for (number, place) in self.places().iter().enumerate() {
            if let Some(first) =
                seen.insert(place.0.to_cols_array().map(|v| (v + 0.0).to_bits()), number)
            {
                return Err(crate::error::invalid!("placements {first} and {number} are the same"));
            }
        }
        self.parts.iter().try_for_each(Part::validate)
    }
}
