//! Velocity sets, read from TOML and checked for the isotropy that the Navier-Stokes limit needs.

use std::path::Path;

use serde::Deserialize;

use crate::Formula;
use crate::error::{Result, invalid, require, suggestion};
use crate::io::input;
use crate::io::limits::TEXT_BYTES;

macro_rules! builtin {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../../descriptors/", $name, ".toml")))),*]
    };
}
const BUILTIN: [(&str, &str); 3] = builtin!("D2Q9", "D3Q19", "D3Q27");

/// Weights written as decimals are accepted with ten digits or more.
const TOLERANCE: f64 = 1e-9;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct DescriptorFile {
    name: String,
    shell: Vec<SpeedShell>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SpeedShell {
    weight: ShellWeight,
    velocities: Vec<Vec<i32>>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a weight is a number, or a fraction in quotes such as \"1/36\"")]
enum ShellWeight {
    Number(f64),
    Fraction(String),
}

/// A velocity set, such as D3Q19: the directions in which populations move, with their weights.
///
/// Direction 0 is rest, and directions 2k − 1 and 2k are opposite.
#[derive(Clone, Debug, PartialEq)]
pub struct Descriptor {
    name: String,
    dimensions: usize,
    velocities: Vec<[i32; 3]>,
    weights: Vec<f64>,
}

impl Descriptor {
    /// One of `D2Q9`, `D3Q19` and `D3Q27`.
    pub fn builtin(name: &str) -> Result<Self> {
        let known = BUILTIN.iter().find(|known| known.0.eq_ignore_ascii_case(name));
        let hint = || suggestion(name, &BUILTIN.map(|known| known.0));
        Self::parse(
            known.ok_or_else(|| invalid!("no descriptor is called `{name}`; {}", hint()))?.1,
        )
    }

    /// Reads a descriptor file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::parse(&input::text(path, TEXT_BYTES)?).map_err(|error| error.within(path.display()))
    }

    /// Reads the text of a descriptor file: a `name`, and a `[[shell]]` with a `weight` and its
    /// `velocities` for each speed.
    pub fn parse(text: &str) -> Result<Self> {
        input::check_toml_depth(text)?;
        let file: DescriptorFile =
            toml::from_str(text).map_err(|fault| invalid!("{}", fault.to_string().trim()))?;
        let mut listed: Vec<(Vec<i32>, f64)> = Vec::new();
        for shell in file.shell {
            let weight = match shell.weight {
                ShellWeight::Number(weight) => weight,
                ShellWeight::Fraction(text) => (Formula::parse(&text)
                    .map_err(|error| error.within(format_args!("the weight `{text}`")))?
                    .constant())
                .ok_or_else(|| invalid!("the weight `{text}` is not a constant"))?,
            };
            require!(weight > 0.0, "weights must be positive, and one is {weight}");
            listed.extend(shell.velocities.into_iter().map(|velocity| (velocity, weight)));
        }
        let descriptor = Self::pair_up(file.name, &listed)?;
        descriptor.check_moments()?;
        Ok(descriptor)
    }

    /// The name in its file.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The number of dimensions: 2 or 3.
    pub fn dimensions(&self) -> usize {
        self.dimensions
    }

    /// The directions; the third component is zero in two dimensions.
    pub fn velocities(&self) -> &[[i32; 3]] {
        &self.velocities
    }

    /// The weight of each direction.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// D2Q5 or D3Q7, which suffice for a scalar.
    pub(in crate::lattice) fn along_axes(dimensions: usize) -> Self {
        let axis = |k: usize| [1, -1].map(|sign| [0, 1, 2].map(|j| if j == k { sign } else { 0 }));
        let velocities: Vec<_> =
            [[0; 3]].into_iter().chain((0..dimensions).flat_map(axis)).collect();
        let mut weights = vec![0.5 / (dimensions + 1) as f64; velocities.len()];
        weights[0] *= 2.0;
        Self { name: format!("D{dimensions}Q{}", weights.len()), dimensions, velocities, weights }
    }

    /// The number of the direction that has this velocity.
    pub(in crate::lattice) fn direction(&self, velocity: [i32; 3]) -> Option<usize> {
        self.velocities.iter().position(|&c| c == velocity)
    }

    /// The normalisations `THIRD_ORDER` of `cl/lattice/model/hermite.cl`.
    pub(in crate::lattice) fn third_order(&self) -> [f64; 3] {
        let corners = self.velocities.iter().zip(&self.weights).filter(|(c, _)| !c.contains(&0));
        let corners = if self.dimensions == 2 { 1.0 / 27.0 } else { corners.map(|(_, w)| w).sum() };
        let norms = [2.0 * (1.0 / 27.0 + corners), 2.0 * (1.0 / 9.0 - corners), corners];
        norms.map(|norm: f64| if norm > TOLERANCE { 1.0 / norm } else { 0.0 })
    }

    /// `FOURTH_MOMENT_DEFECT` of `cl/lattice/model/moments.cl`, which is 1/6 for D3Q19. It is zero
    /// for a set that has no defect, or that lacks the diagonal directions to correct it with.
    pub(in crate::lattice) fn fourth_moment_defect(&self) -> f64 {
        let corner = self.direction([1, 1, 1]).map_or(0.0, |i| self.weights[i]);
        let defect = 4.5 * (1.0 / 27.0 - 8.0 * corner);
        let directions = [[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]];
        let can_correct = directions.iter().all(|&c| self.direction(c).is_some());
        if can_correct && defect.abs() > TOLERANCE { defect } else { 0.0 }
    }

    /// Whether it is D2Q9 or D3Q27, the tensor product of three velocities along each axis.
    pub(in crate::lattice) fn is_product(&self) -> bool {
        let rest = (2.0f64 / 3.0).powi(self.dimensions as i32);
        self.weights.len() == 3usize.pow(self.dimensions as u32)
            && (self.weights[0] - rest).abs() < TOLERANCE
    }

    fn pair_up(name: String, listed: &[(Vec<i32>, f64)]) -> Result<Self> {
        let dimensions = listed.first().map_or(0, |first| first.0.len());
        require!(matches!(dimensions, 2 | 3), "a velocity has two or three components");
        let weight_of = |velocity: &[i32]| listed.iter().find(|l| l.0 == velocity).map(|l| l.1);
        let rest =
            weight_of(&[0; 3][..dimensions]).ok_or(invalid!("the rest velocity is missing"))?;
        let mut set = Self { name, dimensions, velocities: vec![[0; 3]], weights: vec![rest] };
        for (index, (velocity, weight)) in listed.iter().enumerate() {
            require!(velocity.len() == dimensions, "{velocity:?} needs {dimensions} components");
            require!(
                velocity.iter().all(|c| (-1..=1).contains(c)),
                "{velocity:?} reaches past the nearest cells; components are -1, 0 or 1"
            );
            require!(
                listed[..index].iter().all(|l| l.0 != *velocity),
                "{velocity:?} is listed twice"
            );
            let opposite: Vec<i32> = velocity.iter().map(|c| -c).collect();
            let other =
                weight_of(&opposite).ok_or_else(|| invalid!("{velocity:?} has no opposite"))?;
            require!(other == *weight, "{velocity:?} and its opposite have different weights");
            let padded = [0, 1, 2].map(|k| velocity.get(k).copied().unwrap_or(0));
            if !set.velocities.contains(&padded) {
                set.velocities.extend([padded, padded.map(|c| -c)]);
                set.weights.extend([weight; 2]);
            }
        }
        Ok(set)
    }

    /// The even moments of the weights up to the fourth must be those of a Gaussian of variance
    /// 1/3. The odd ones vanish because opposite directions have the same weight.
    fn check_moments(&self) -> Result<()> {
        let moment = |axes: &[usize]| -> f64 {
            let product = |c: &[i32; 3]| f64::from(axes.iter().map(|&k| c[k]).product::<i32>());
            self.velocities.iter().zip(&self.weights).map(|(c, w)| w * product(c)).sum()
        };
        let sum = moment(&[]);
        require!(
            (sum - 1.0).abs() < TOLERANCE,
            "the weights add up to {sum}, not 1; write them as fractions"
        );
        let same = |a: usize, b: usize| f64::from(a == b);
        for n in 0..self.dimensions.pow(4) {
            let [a, b, c, d] =
                [0, 1, 2, 3].map(|place| n / self.dimensions.pow(place) % self.dimensions);
            let pairings =
                same(a, b) * same(c, d) + same(a, c) * same(b, d) + same(a, d) * same(b, c);
            for (axes, expected) in
                [(&[a, b][..], same(a, b) / 3.0), (&[a, b, c, d], pairings / 9.0)]
            {
                let name: String = axes.iter().map(|&k| ['x', 'y', 'z'][k]).collect();
                require!(
                    (moment(axes) - expected).abs() < TOLERANCE,
                    "the set is not isotropic: its moment {name} is {}, not {expected}",
                    moment(axes)
                );
            }
        }
        Ok(())
    }
}
