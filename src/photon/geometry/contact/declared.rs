//! Compares how two parts lie with what their declared mothers say of them.

use glam::DVec3;

use super::relation::Relation;
use crate::photon::geometry::placed_parts::{PlacedPart, PlacedParts};
use crate::text;

/// Two parts that do not lie as the tree says.
pub(super) struct Misfit {
    pub pair: [usize; 2],
    /// A point that shows it. There is none if a part is too thin to tell.
    at: Option<DVec3>,
    /// Whether the second should lie in the first, and not beside it.
    protrudes: bool,
}

/// The relation of two parts that both have declared mothers, as the tree has it.
pub(super) fn as_declared(
    pair: [usize; 2],
    found: Relation,
    placed: &PlacedParts<'_>,
) -> (Relation, Option<Misfit>) {
    let items = pair.map(|n| &placed.items[n]);
    if items.iter().any(|item| item.part.body.mothers.is_none()) {
        return (found, None);
    }
    let inner_point = |k: usize| items[k].inner_point(placed.frame);
    // A mother comes before her daughters.
    let misfit = if placed.ancestors(pair[1]).any(|own| own == pair[0]) {
        let is_held = found.coincide || (found.holder == Some(0) && found.overlap.is_none());
        let outside = || inner_point(1).filter(|&point| !items[0].contains(point));
        (!is_held).then(|| Misfit { pair, at: found.overlap.or_else(outside), protrudes: true })
    } else {
        let at = found.overlap.or_else(|| inner_point(1 - found.holder?));
        (found.overlap.is_some() || found.holder.is_some()).then_some(Misfit {
            pair,
            at,
            protrudes: false,
        })
    };
    let touches = found.touches || found.coincide || misfit.is_some();
    (Relation { holder: None, overlap: None, touches, ..found }, misfit)
}

impl Misfit {
    /// A daughter that is nowhere near her mother.
    pub fn astray(mother: usize, daughter: usize, item: &PlacedPart<'_>) -> Self {
        Self { pair: [mother, daughter], at: Some(item.bounds.center().into()), protrudes: true }
    }

    /// There is none for a fault that follows from that of a nearer relative.
    pub fn warning(&self, placed: &PlacedParts<'_>) -> Option<String> {
        let [one, other] = self.pair.map(|n| &placed.items[n]);
        let (at, [first, second]) =
            (text::point(&self.at?.to_array()), [one, other].map(PlacedPart::name));
        if self.protrudes {
            return (other.mother == Some(self.pair[0])).then(|| {
                format!("{second} protrudes from its mother, {first}, near {at} m; light sees all of it, and Geant4 does so only from within")
            });
        }
        (one.mother == other.mother).then(|| {
            format!("{first} and {second} overlap near {at} m; the second fills the overlap, whereas in Geant4 that depends on where a photon comes from")
        })
    }
}
