//! A surface as the user describes it. Each model's file adds the method that sets that model.

use std::collections::BTreeMap;

use super::model::{Boundary, Property, SurfaceModel, SurfaceParameter, SurfaceRole};
use crate::photon::optics::spectrum::Spectrum;

/// A model that is missing has the probability zero.
pub(super) type Probabilities = BTreeMap<&'static SurfaceModel, Spectrum>;

/// An optical surface: what happens to a photon that meets a face, from either side. The photons
/// that its probabilities leave over are reflected or refracted by Fresnel's equations, unless it
/// has one of Geant4's types in place of those: [`dielectric`](Self::dielectric),
/// [`metal`](Self::metal), [`front_paint`](Self::front_paint), [`back_paint`](Self::back_paint),
/// [`thin_film`](Self::thin_film) or [`dichroic`](Self::dichroic).
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Surface {
    pub(in crate::photon) name: String,
    pub(super) probabilities: Probabilities,
    /// The probabilities at each angle of incidence, in ascending order of the angle.
    pub(super) by_angle: Vec<(f64, Probabilities)>,
    pub(super) parameters: BTreeMap<&'static SurfaceModel, Vec<SurfaceParameter>>,
}

impl Surface {
    /// A surface that has no effect yet. The name appears in messages.
    pub fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            probabilities: BTreeMap::new(),
            by_angle: Vec::new(),
            parameters: BTreeMap::new(),
        }
    }

    /// Gives it the probabilities of `like` for detection, absorption and reflection at this angle
    /// of incidence, in radians. They are interpolated between the angles that are given, and are
    /// constant outside them.
    pub fn at_angle(mut self, angle: f64, like: &Self) -> Self {
        let mut probabilities = like.probabilities.clone();
        probabilities.retain(|model, _| depends_on_angle(model));
        self.by_angle.push((angle, probabilities));
        self.by_angle.sort_by(|a, b| a.0.total_cmp(&b.0));
        self
    }

    pub(super) fn with_probability(
        mut self,
        model: &'static SurfaceModel,
        probability: Spectrum,
    ) -> Self {
        if probability == 0.0.into() {
            self.probabilities.remove(model);
        } else {
            self.probabilities.insert(model, probability);
        }
        self
    }

    pub(super) fn with_parameters(
        mut self,
        model: &'static SurfaceModel,
        parameters: Vec<SurfaceParameter>,
    ) -> Self {
        // A surface has one boundary and one finish.
        let is_rival = |other: &SurfaceModel| match model.role {
            SurfaceRole::Boundary(_) => matches!(other.role, SurfaceRole::Boundary(_)),
            SurfaceRole::Finish => other.role == model.role,
            _ => false,
        };
        self.parameters.retain(|other, _| !is_rival(other));
        self.parameters.insert(model, parameters);
        self
    }

    /// The model that takes the place of the Fresnel interface.
    pub(super) fn boundary(&self) -> Option<(&'static SurfaceModel, Boundary)> {
        self.parameters.keys().find_map(|&model| match model.role {
            SurfaceRole::Boundary(boundary) => Some((model, boundary)),
            _ => None,
        })
    }

    /// The spectra among a model's parameters.
    pub(super) fn properties_of(&self, model: &SurfaceModel) -> &[Property] {
        let mut all = self.parameters.get(model).into_iter().flatten().map(|own| own.properties());
        all.find(|own| !own.is_empty()).unwrap_or_default()
    }

    /// The angles of incidence at which it is tabulated.
    pub(in crate::photon) fn angles(&self) -> impl ExactSizeIterator<Item = f64> {
        self.by_angle.iter().map(|entry| entry.0)
    }

    /// The models that it gives a probability or parameters, with repeats.
    pub(super) fn models(&self) -> impl Iterator<Item = &'static SurfaceModel> {
        let by_angle = self.by_angle.iter().flat_map(|entry| entry.1.keys());
        self.probabilities.keys().chain(by_angle).chain(self.parameters.keys()).copied()
    }

    pub(super) fn uses(&self, model: &SurfaceModel) -> bool {
        self.models().any(|own| own == model)
    }
}

pub(super) fn depends_on_angle(model: &SurfaceModel) -> bool {
    model.role.probability().is_some_and(|probability| probability.by_angle)
}
