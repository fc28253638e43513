//! `<material>`: its bulk optical properties.

use std::f64::consts::{PI, TAU};

use super::composition::Composition;
use super::properties::{Properties, Reader};
use super::scintillation::read_scintillation;
use super::table::{HC, Table};
use crate::error::Result;
use crate::gdml::document::Node;
use crate::photon::{Distribution, Material, Matter, PhaseFunction, Reemission, SPEED_OF_LIGHT};

/// Boltzmann's constant in MeV/K.
const BOLTZMANN: f64 = 8.617_333_262e-11;
/// What Geant4 takes for `Water`: its isothermal compressibility in mm³/MeV, and its temperature.
const WATER: [f64; 2] = [7.658e-14, 283.15];
/// An index of zero would give light no finite speed.
const LEAST_INDEX: f64 = 0.5;
/// In g/cm³. Below this, nothing slows a particle.
const VACUUM: f64 = 1e-9;

/// How a wavelength shifter's time constant delays its light. In Geant4 a macro chooses that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum WlsDelay {
    /// By exactly the time constant, as Geant4 does by default.
    #[default]
    Delta,
    /// By an exponential decay.
    Exponential,
}

#[derive(Debug)]
pub(in crate::gdml) struct MaterialDefinition {
    pub properties: Properties,
    temperature: f64,
    matter: Option<Matter>,
    /// Whether the file tells how it slows a charged particle, if at all.
    pub has_known_matter: bool,
}

impl MaterialDefinition {
    /// A material of Geant4's own database, which has no optical properties.
    pub fn built_in(name: String, node: &Node<'_>) -> Self {
        let has_known_matter = name == "G4_Galactic";
        let properties = Properties::new("material", name, node);
        Self { properties, temperature: 293.15, matter: None, has_known_matter }
    }

    pub fn read(
        node: &Node<'_>,
        known: &dyn Fn(&str) -> Option<Composition>,
    ) -> Result<(Self, Option<Composition>)> {
        let (mut own, mut density, mut excitation) =
            (Self::built_in(node.name("name")?, node), 0.0, None);
        let composition = Composition::read(node, known, &mut |child| {
            let quantity = |unit| {
                if child.tag().ends_with("ref") {
                    child.referred_in(unit)
                } else {
                    child.value_in(unit)
                }
            };
            match child.tag() {
                "property" => own.properties.add(child)?,
                "D" | "Dref" => density = quantity("g/cm3")?,
                "T" | "Tref" => own.temperature = quantity("K")?,
                "MEE" | "MEEref" => excitation = Some(quantity("eV")?),
                "P" | "Pref" | "RL" | "RLref" | "AL" | "ALref" => child.skip(),
                _ => child.ignore(),
            }
            Ok(())
        })?;
        own.matter = composition.and_then(|own| own.matter(density, excitation));
        own.has_known_matter = own.matter.is_some() || density < VACUUM;
        Ok((own, composition))
    }

    /// Returns its warnings too.
    pub fn material(&self, delay: WlsDelay) -> Result<(Material, Vec<String>)> {
        let own = self.properties.reader();
        let mut material = Material::opaque(own.name());
        let index = own.table("RINDEX").map(|table| {
            if table.values().any(|value| value == 0.0) {
                own.warn(format_args!("its RINDEX falls to 0, and counts as {LEAST_INDEX} there"));
            }
            table.map(|value| if value == 0.0 { LEAST_INDEX } else { value })
        });
        if let Some(index) = &index {
            let given = own.table("GROUPVEL").map(|own| own.map(|speed| 1e6 * speed));
            let velocity =
                own.wrap("GROUPVEL", given.unwrap_or_else(|| group_velocity(index)).spectrum())?;
            material = material
                .refractive_index(own.wrap("RINDEX", index.spectrum())?)
                .group_velocity(velocity);
        }
        material = own.length("ABSLENGTH")?.into_iter().fold(material, Material::absorption_length);
        let compressibility =
            own.constant("ISOTHERMAL_COMPRESSIBILITY").map(|own| [own, self.temperature]);
        let liquid =
            Some(WATER).filter(|_| own.name() == "Water").or(compressibility).zip(index.as_ref());
        let rayleigh = match (own.length("RAYLEIGH")?, liquid) {
            (None, Some((liquid, index))) => {
                let scale = own.constant("RS_SCALE_FACTOR").unwrap_or(1.0);
                Some(own.wrap(
                    "RINDEX",
                    rayleigh_length(index, scale * liquid[0] * liquid[1]).spectrum(),
                )?)
            }
            (given, _) => given,
        };
        material = rayleigh.into_iter().fold(material, Material::rayleigh_length);
        if let Some(length) = own.length("MIEHG")? {
            material = material.scattering(length, read_mie(&own)?);
        }
        material = read_shifter(&own, "", delay)?.into_iter().fold(material, Material::reemission);
        material =
            read_shifter(&own, "2", delay)?.into_iter().fold(material, Material::second_reemission);
        material = read_scintillation(&own)?.into_iter().fold(material, Material::scintillation);
        material = self.matter.into_iter().fold(material, Material::matter);
        material.validate().map_err(|cause| own.error(cause))?;
        Ok((material, own.finish()))
    }
}

/// The group velocity in m/s, at the energies at which Geant4 derives it: the two ends, and the
/// middle of each interval but the last. Where dispersion is anomalous it is the phase velocity.
fn group_velocity(Table(rows): &Table) -> Table {
    let velocity = |index: f64, [[low, first], [high, last]]: [[f64; 2]; 2]| {
        SPEED_OF_LIGHT / (index + ((last - first) / (high / low).ln()).max(0.0))
    };
    let intervals = Vec::from_iter(rows.array_windows::<2>().copied());
    let (Some(&first), Some((&last, others))) = (intervals.first(), intervals.split_last()) else {
        return Table(vec![[rows[0][0], SPEED_OF_LIGHT / rows[0][1]]]);
    };
    let middles = others
        .iter()
        .map(|&own @ [a, b]| [a[0].midpoint(b[0]), velocity(a[1].midpoint(b[1]), own)]);
    let ends =
        [[first[0][0], velocity(first[0][1], first)], [last[1][0], velocity(last[1][1], last)]];
    Table([ends[0]].into_iter().chain(middles).chain([ends[1]]).collect())
}

/// The formula of Einstein and Smoluchowski, in metres. `softness` is the isothermal
/// compressibility times the temperature.
fn rayleigh_length(Table(index): &Table, softness: f64) -> Table {
    let length = |&[energy, n]: &[f64; 2]| {
        let (wave_number, response) =
            (TAU * energy / (1e3 * HC), (n * n - 1.0) * (n * n + 2.0) / 3.0);
        let per_mm = BOLTZMANN * softness / (6.0 * PI) * wave_number.powi(4) * response * response;
        [energy, (1e-3 / per_mm).min(1e30)]
    };
    Table(index.iter().map(length).collect())
}

fn read_mie(own: &Reader<'_>) -> Result<PhaseFunction> {
    let constant = |name| {
        own.constant(name).ok_or_else(|| own.error(format_args!("MIEHG needs the constant {name}")))
    };
    // A lobe of no width is the limit that the phase function takes.
    let mean_cosine = |name| constant(name).map(|g| if g == 1.0 { 0.9999 } else { g });
    Ok(PhaseFunction::TwoTerm {
        forward: mean_cosine("MIEHG_FORWARD")?,
        backward: mean_cosine("MIEHG_BACKWARD")?,
        backward_share: 1.0 - constant("MIEHG_FORWARD_RATIO")?,
    })
}

/// The names of the second shifter end in `2`.
fn read_shifter(own: &Reader<'_>, suffix: &str, profile: WlsDelay) -> Result<Option<Reemission>> {
    let [length, spectrum, mean, time] =
        ["ABSLENGTH", "COMPONENT", "MEANNUMBERPHOTONS", "TIMECONSTANT"]
            .map(|own| format!("WLS{own}{suffix}"));
    let Some(length) = own.length(&length)? else { return Ok(None) };
    let Some(table) = own.table(&spectrum).filter(|own| own.values().any(|value| value != 0.0))
    else {
        own.warn(format_args!("it has no {spectrum}, so its shifter only absorbs"));
        return Ok(Some(Reemission::new(0.0, 500e-9).absorption_length(length)));
    };
    let photons = own.constant(&mean).unwrap_or(1.0);
    if photons > 1.0 {
        own.warn(format_args!("{mean} is {photons}, and a shifted photon stays one here, so there is less light than in Geant4"));
    }
    let time = own.constant(&time).unwrap_or(0.0) * 1e-9;
    let delay = match profile {
        WlsDelay::Delta => time.into(),
        WlsDelay::Exponential => Distribution::decay([(time, 1.0)]),
    };
    let shifter = Reemission::new(photons.min(1.0), own.wrap(&spectrum, table.emission())?);
    Ok(Some(shifter.delay(delay).absorption_length(length).anti_stokes(false)))
}
