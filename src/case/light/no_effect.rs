//! Warns of the keys of light that can have no effect in the case at hand.

use super::Light;
use crate::case::Context;
use crate::case::document::Node;
use crate::case::values::Table;
use crate::photon::{Material, Surface};

/// The value under some keys, one inside the other.
fn find<'a>(table: Table<'a>, path: &[&str]) -> Option<&'a Node> {
    path[1..].iter().try_fold(table.get(path[0])?, |node, key| node.child(key))
}

impl Light {
    pub(super) fn review_keys(
        &self,
        context: &Context<'_>,
        case: Table<'_>,
        materials: &[(&str, Material)],
        surfaces: &[(&str, Surface)],
    ) {
        let warn_if = |is_idle: bool, path: &[&str], reason: &str| {
            if let Some(node) = find(case, path).filter(|_| is_idle) {
                context.warn_of_no_effect(node, reason);
            }
        };
        let (has_gun, deposits) =
            (self.emission.has_gun(), self.emission.steps().any(|step| step.deposit > 0.0));
        for (name, material) in materials {
            let key = |key| ["material", name, key];
            let reason = "only absorbed photons are given out again; add an `absorption_length`";
            warn_if(!material.absorbs(), &key("reemission"), reason);
            warn_if(!material.is_turbid(), &key("scattering"), "its `length` is infinite");
            warn_if(!has_gun, &key("matter"), "it acts only on a `gun`, and no source is one");
            let is_slowed = has_gun && find(case, &key("matter")).is_some();
            let reason = "no particle leaves energy here; that takes steps with a `deposit`, or a `gun` and `matter`";
            warn_if(!deposits && !is_slowed, &key("scintillation"), reason);
        }
        for (name, surface) in surfaces {
            let reason = "no photon is left for the mirror or the change of index";
            warn_if(!surface.has_specular_share(), &["surface", name, "roughness"], reason);
        }
        let is_clear = !materials.iter().any(|(_, material)| material.absorbs());
        warn_if(
            is_clear && self.tracking.has_weights(),
            &["light", "weights"],
            "no material absorbs",
        );
        let sources = find(case, &["light", "source"]).and_then(|node| node.entries().ok());
        for (name, _) in sources.unwrap_or_default() {
            let reason = "it scales only a grid; add [light.grid]";
            warn_if(self.scoring.is_none(), &["light", "source", name, "power"], reason);
        }
    }
}
