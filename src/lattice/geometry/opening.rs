//! Openings: flat parts of a wall, at any angle, through which fluid passes.

use glam::{DVec2, DVec3};

use crate::error::{Result, invalid, require};
use crate::lattice::model::LevelFrame;
use crate::mesh::OpenEnd;

/// A wall belongs to an opening up to this many cells from its plane, since a face of the grid or a
/// staircase may lie half a cell from there.
const DEPTH: f64 = 0.75;
/// A curved wall falls away from a disc's plane by up to this share of the distance from its centre.
const SAG: f64 = 0.3;
/// The wall's normal has at least this cosine with the opening's. The sides of a duct have none.
const FACING: f64 = 0.4;

/// A part of an obstacle's surface or of a face, in lattice units. The links that meet the wall
/// there take the opening's boundary condition.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Opening {
    pub(in crate::lattice) center: DVec3,
    pub(in crate::lattice) normal: DVec3,
    /// No point of it is further from its centre.
    pub(in crate::lattice) radius: f64,
    /// The edges of its rim along its `axes`. A disc has none.
    pub(in crate::lattice) rim: Vec<[DVec2; 2]>,
    /// The first is that along which a rim is longest.
    axes: [DVec3; 2],
    /// How far its rim is from being flat.
    warp: f64,
}

impl Opening {
    /// A disc whose normal points into the fluid. In two dimensions it is a line of twice the radius.
    pub fn disc(center: [f64; 3], normal: [f64; 3], radius: f64) -> Result<Self> {
        let (center, normal) = (DVec3::from(center), DVec3::from(normal).try_normalize());
        let normal = normal.ok_or_else(|| invalid!("an opening's normal cannot be zero"))?;
        require!(center.is_finite(), "an opening's centre must be finite");
        require!(radius > 0.0 && radius.is_finite(), "a radius must be positive, not {radius}");
        let axes = normal.any_orthonormal_pair().into();
        Ok(Self { center, normal, radius, rim: Vec::new(), axes, warp: 0.0 })
    }

    /// The cap of a mesh that holds the fluid, on a grid of two or three dimensions.
    pub fn open_end(end: &OpenEnd, dimensions: usize) -> Result<Self> {
        let (center, normal) = (DVec3::from(end.center), DVec3::from(end.normal));
        let rim = || end.rim.iter().map(|ends| ends.map(DVec3::from));
        if dimensions == 2 {
            let crossing = rim().filter(|[a, b]| (a.z > 0.0) != (b.z > 0.0));
            let points = Vec::from_iter(crossing.map(|[a, b]| a.lerp(b, a.z / (a.z - b.z))));
            let [a, b] = points[..] else {
                return Err(invalid!("the plane z = 0 does not cut this open end in one line"));
            };
            let across = (b - a).cross(DVec3::Z);
            let normal = across * across.dot(normal).signum();
            return Self::disc(
                a.midpoint(b).with_z(0.0).into(),
                normal.into(),
                a.distance(b) / 2.0,
            );
        }
        let arms = || rim().flatten().map(|point| point - center);
        let lateral = arms().map(|arm| arm.reject_from_normalized(normal));
        let longest = lateral.max_by(|a, b| a.length().total_cmp(&b.length())).unwrap_or_default();
        let disc = Self::disc(end.center, end.normal, longest.length())?;
        let own = Self {
            axes: [longest.normalize(), normal.cross(longest).normalize()],
            warp: arms().map(|arm| arm.dot(normal).abs()).fold(0.0, f64::max),
            ..disc
        };
        Ok(Self { rim: rim().map(|ends| ends.map(|end| own.in_plane(end))).collect(), ..own })
    }

    /// The same opening for a fluid on its other side.
    pub fn reversed(self) -> Self {
        Self { normal: -self.normal, ..self }
    }

    /// Its centre.
    pub fn center(&self) -> [f64; 3] {
        self.center.into()
    }

    /// Its unit normal, toward the fluid.
    pub fn normal(&self) -> [f64; 3] {
        self.normal.into()
    }

    /// Its area, which in two dimensions is its length.
    pub fn area(&self, dimensions: usize) -> f64 {
        match (&self.rim[..], dimensions) {
            ([], 2) => 2.0 * self.radius,
            ([], _) => std::f64::consts::PI * self.radius.powi(2),
            (rim, _) => rim.iter().map(|[a, b]| a.perp_dot(*b) / 2.0).sum::<f64>().abs(),
        }
    }

    /// Whether a point is so near that a link from there may meet it.
    pub fn is_near(&self, point: [f64; 3]) -> bool {
        let depth = (DVec3::from(point) - self.center).dot(self.normal);
        (0.0..=2.0).contains(&depth) && self.in_plane(point.into()).length() <= self.radius
    }

    /// A point's coordinates along its two axes.
    pub(in crate::lattice) fn in_plane(&self, point: DVec3) -> DVec2 {
        self.axes.map(|axis| axis.dot(point - self.center)).into()
    }

    /// Whether it has the point of a wall whose normal toward the fluid is this.
    pub(in crate::lattice) fn holds(&self, point: DVec3, normal: DVec3) -> bool {
        let (depth, place) = ((point - self.center).dot(self.normal).abs(), self.in_plane(point));
        let slack = if self.rim.is_empty() { SAG * place.length() } else { self.warp };
        depth <= DEPTH + slack
            && normal.dot(self.normal) > FACING
            && place.length() <= self.radius + 1e-4
            && (self.rim.is_empty()
                || self.rim_crossings(0, place.y).filter(|&x| x > place.x).count() % 2 == 1)
    }

    /// Where the rim crosses the line along one of its axes that has this other coordinate.
    pub(in crate::lattice) fn rim_crossings(
        &self,
        axis: usize,
        at: f64,
    ) -> impl Iterator<Item = f64> {
        let across = 1 - axis;
        let crossing = self.rim.iter().filter(move |[a, b]| (a[across] > at) != (b[across] > at));
        crossing.map(move |[a, b]| a.lerp(*b, (at - a[across]) / (b[across] - a[across]))[axis])
    }

    pub(in crate::lattice) fn on_level(&self, frame: &LevelFrame) -> Self {
        let ratio = frame.ratio();
        Self {
            center: frame.point_on_level(self.center),
            radius: self.radius * ratio,
            rim: self.rim.iter().map(|ends| ends.map(|end| end * ratio)).collect(),
            warp: self.warp * ratio,
            ..*self
        }
    }
}
