//! The lengths and the angles in a solid's attributes, in SI.

use std::f64::consts::TAU;

use super::solid::{Sector, Solid};
use crate::error::Result;
use crate::gdml::document::{Node, UnitKind};
use crate::io::limits::CORNERS;
use crate::mesh::Shape;

pub(super) struct Dimensions<'a> {
    pub node: &'a Node<'a>,
    /// The other names that some attributes have here.
    aliases: &'a [(&'a str, &'a str)],
    millimetres: f64,
    radians: f64,
}

impl<'a> Dimensions<'a> {
    pub fn new(node: &'a Node<'a>, aliases: &'a [(&str, &str)]) -> Result<Self> {
        let millimetres = node.unit("lunit", UnitKind::Length, "mm")?;
        Ok(Self {
            node,
            aliases,
            millimetres,
            radians: node.unit("aunit", UnitKind::Angle, "rad")?,
        })
    }

    pub fn attribute<'b>(&'b self, name: &'b str) -> &'b str {
        self.aliases.iter().find(|own| own.0 == name).map_or(name, |own| own.1)
    }

    /// An attribute of a child, in this solid's unit.
    pub fn length_of(&self, child: &Node<'_>, name: &str) -> Result<f64> {
        let length = child.number(name)? * self.millimetres / 1e3;
        child.require(length.abs() < 1e9, format_args!("`{name}` must be less than 1e9 m"))?;
        Ok(length)
    }

    pub fn length(&self, name: &str) -> Result<f64> {
        self.length_of(self.node, self.attribute(name))
    }

    pub fn lengths<const N: usize>(&self, names: [&str; N]) -> Result<[f64; N]> {
        let mut lengths = [0.0; N];
        for (length, name) in lengths.iter_mut().zip(names) {
            *length = self.length(name)?;
            self.node.require(
                *length >= 0.0,
                format_args!("`{}` cannot be negative", self.attribute(name)),
            )?;
        }
        Ok(lengths)
    }

    pub fn positive(&self, name: &str) -> Result<f64> {
        let length = self.length(name)?;
        self.node.require(
            length > 0.0,
            format_args!("`{}` must be given and positive", self.attribute(name)),
        )?;
        Ok(length)
    }

    /// An inner and an outer radius, which may be equal.
    pub fn radii(&self, names: [&str; 2]) -> Result<[f64; 2]> {
        let ([inner, outer], [least, most]) =
            (self.lengths(names)?, names.map(|own| self.attribute(own)));
        self.node.require(inner <= outer, format_args!("`{least}` cannot exceed `{most}`"))?;
        Ok([inner, outer])
    }

    pub fn angle(&self, name: &str) -> Result<f64> {
        Ok(self.node.number(self.attribute(name))? * self.radians)
    }

    pub fn sector(&self) -> Result<Sector> {
        let sector = self.sector_or_full()?;
        let requirement =
            format_args!("`{}` must be given and positive", self.attribute("deltaphi"));
        self.node.require(self.angle("deltaphi")? > 0.0, requirement).map(|()| sector)
    }

    /// For the solids in which Geant4 takes a width of zero for a full turn.
    pub fn sector_or_full(&self) -> Result<Sector> {
        let (start, width) = (self.angle("startphi")?, self.angle("deltaphi")?);
        Ok(Sector { start, width: if width > 0.0 { width.min(TAU) } else { TAU } })
    }

    /// The polygon of radii and heights through its `zplane`s, and their heights.
    pub fn planes(&self) -> Result<(Vec<[f64; 2]>, Vec<f64>)> {
        let planes = self.node.all("zplane", |plane| {
            let [inner, outer, z] = ["rmin", "rmax", "z"].map(|own| self.length_of(plane, own));
            let (inner, outer, z) = (inner?, outer?, z?);
            plane.require((0.0..=outer).contains(&inner), "`rmin` must be from 0 to `rmax`")?;
            Ok([[inner, z], [outer, z]])
        })?;
        let heights = Vec::from_iter(planes.iter().map(|plane| plane[0][1]));
        let outer = planes.iter().map(|plane| plane[1]);
        let outline = self.polygon(outer.chain(planes.iter().rev().map(|own| own[0])).collect())?;
        self.node.require(
            heights.is_sorted() || heights.iter().rev().is_sorted() || !crosses_itself(&outline),
            "its outline crosses itself, since its planes are not in the order of their `z`",
        )?;
        Ok((outline, heights))
    }

    /// The polygon through the points that its children with this tag give.
    pub fn points(&self, tag: &str, axes: [&str; 2]) -> Result<Vec<[f64; 2]>> {
        let point =
            |own: &Node<'_>| Ok([self.length_of(own, axes[0])?, self.length_of(own, axes[1])?]);
        self.polygon(self.node.all(tag, point)?)
    }

    /// Leaves out the corners that turn nowhere, or back on themselves.
    pub fn polygon(&self, mut corners: Vec<[f64; 2]>) -> Result<Vec<[f64; 2]>> {
        self.node.require(
            corners.len() <= CORNERS,
            format_args!("its outline may have at most {CORNERS} corners"),
        )?;
        let is_straight = |corners: &[[f64; 2]], k: usize| {
            let [a, b, c] =
                [k, k + 1, k + 2].map(|k| glam::DVec2::from(corners[k % corners.len()]));
            (b - a).perp_dot(c - b).abs() <= 1e-12 * a.distance(b) * b.distance(c)
        };
        while let Some(k) = (0..corners.len()).find(|&k| is_straight(&corners, k)) {
            corners.remove((k + 1) % corners.len());
        }
        self.node.require(!corners.is_empty(), "its outline encloses no area")?;
        Ok(corners)
    }

    pub fn solid(&self, shape: Result<Shape>) -> Result<Solid> {
        self.node.wrap(shape).map(Solid::from)
    }
}

fn crosses_itself(corners: &[[f64; 2]]) -> bool {
    let edge = |k: usize| [k, (k + 1) % corners.len()].map(|k| glam::DVec2::from(corners[k]));
    let parts = |[a, b]: [glam::DVec2; 2], [c, d]: [glam::DVec2; 2]| {
        (b - a).perp_dot(c - a) * (b - a).perp_dot(d - a) < 0.0
    };
    (0..corners.len()).any(|i| (0..i).any(|j| parts(edge(i), edge(j)) && parts(edge(j), edge(i))))
}
