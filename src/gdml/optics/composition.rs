//! The elements that a material is made of, and the matter that a charged particle sees in it.

use crate::error::Result;
use crate::gdml::document::Node;
use crate::photon::{MEV, Matter};

/// Sums over a material's elements, for a gram of it.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::gdml) struct Composition {
    /// In moles, as are the electrons.
    atoms: f64,
    electrons: f64,
    /// The electrons times the logarithm of their mean excitation energy in eV, by Bragg's rule.
    excitation: f64,
    /// The radiation lengths in a square centimetre.
    radiation: f64,
}

impl Composition {
    /// `a` is in g/mol. The excitation energy is Sternheimer's fit, and the radiation length that of
    /// Dahl in the Particle Data Group's review.
    fn of_element(z: f64, a: f64) -> Self {
        let excitation = if z < 13.0 { 12.0 * z + 7.0 } else { 9.76 * z + 58.8 * z.powf(-0.19) };
        Self {
            atoms: 1.0 / a,
            electrons: z / a,
            excitation: z / a * excitation.ln(),
            radiation: z * (z + 1.0) * (287.0 / z.sqrt()).ln() / (716.4 * a),
        }
    }

    fn mixed(parts: &[(f64, Self)]) -> Self {
        let total: f64 = parts.iter().map(|own| own.0).sum();
        let mean =
            |of: fn(&Self) -> f64| parts.iter().map(|own| own.0 * of(&own.1)).sum::<f64>() / total;
        Self {
            atoms: mean(|own| own.atoms),
            electrons: mean(|own| own.electrons),
            excitation: mean(|own| own.excitation),
            radiation: mean(|own| own.radiation),
        }
    }

    /// That of an isotope, an element or a material, or `None` if it names something that only
    /// Geant4's own database has. `other` is given the children that say nothing of it.
    pub fn read(
        node: &Node<'_>,
        known: &dyn Fn(&str) -> Option<Self>,
        other: &mut dyn FnMut(&Node<'_>) -> Result<()>,
    ) -> Result<Option<Self>> {
        let (z, mut parts) = (node.number("Z")?, Vec::new());
        node.each(&mut |child| {
            match child.tag() {
                "atom" => parts.push(Some((1.0, Self::of_element(z, child.value_in("g/mole")?)))),
                tag @ ("fraction" | "composite") => {
                    // Only a material's fractions are of its mass.
                    let is_by_mass = tag == "fraction" && node.tag() == "material";
                    let (share, part) = (child.number("n")?, known(&child.name("ref")?));
                    parts.push(
                        part.map(|own| (if is_by_mass { share } else { share / own.atoms }, own)),
                    );
                }
                _ => other(child)?,
            }
            Ok(())
        })?;
        let mixed = parts.into_iter().collect::<Option<Vec<_>>>().map(|parts| Self::mixed(&parts));
        Ok(mixed.filter(|own| own.electrons > 0.0))
    }

    /// The density is in g/cm³, and a given excitation energy in eV. A vacuum has no matter.
    pub(super) fn matter(&self, density: f64, excitation: Option<f64>) -> Option<Matter> {
        let excitation = excitation.unwrap_or((self.excitation / self.electrons).exp());
        let length = 0.01 / (density * self.radiation);
        let matter =
            Matter::new(1e3 * density, self.electrons.min(1.0), 1e-6 * MEV * excitation, length);
        matter.validate().is_ok().then_some(matter)
    }
}
