//! Shapes together with an independent test, in double precision, of the points that they hold.

use std::rc::Rc;

use glam::DAffine3;

use crate::common::Random;
use crate::*;

#[derive(Clone)]
pub struct Figure {
    pub shape: Shape,
    pub holds: Rc<dyn Fn(DVec3) -> bool>,
    /// Segments between points of its surface, which include its sharp edges and corners.
    pub edges: Vec<[DVec3; 2]>,
    pub is_boolean: bool,
}

impl Figure {
    fn new(shape: Shape, holds: impl Fn(DVec3) -> bool + 'static) -> Self {
        let mesh = shape.to_mesh(8).unwrap();
        let edges = triangles(&mesh).flat_map(|[a, b, c]| [[a, b], [b, c], [c, a]]).collect();
        Self { shape, holds: Rc::new(holds), edges, is_boolean: false }
    }

    pub fn cuboid(min: [f64; 3], max: [f64; 3]) -> Self {
        let holds = move |p: DVec3| p.cmpgt(min.into()).all() && p.cmplt(max.into()).all();
        Self::new(Shape::cuboid(min, max).unwrap(), holds)
    }

    pub fn sphere(center: [f64; 3], radius: f64) -> Self {
        let holds = move |p: DVec3| p.distance(center.into()) < radius;
        Self::new(Shape::sphere(center, radius).unwrap(), holds)
    }

    /// About the z axis, as are the next two.
    pub fn cylinder([low, high]: [f64; 2], radius: f64) -> Self {
        let holds = move |p: DVec3| p.x.hypot(p.y) < radius && low < p.z && p.z < high;
        Self::new(Shape::cylinder([0.0, 0.0, low], [0.0, 0.0, high], radius).unwrap(), holds)
    }

    pub fn cone([low, high]: [f64; 2], [first, last]: [f64; 2]) -> Self {
        let radius = move |z: f64| first + (last - first) * (z - low) / (high - low);
        let holds = move |p: DVec3| p.x.hypot(p.y) < radius(p.z) && low < p.z && p.z < high;
        Self::new(Shape::cone([0.0, 0.0, low], [0.0, 0.0, high], first, last).unwrap(), holds)
    }

    pub fn revolved(profile: Vec<[f64; 2]>) -> Self {
        let shape = Shape::revolved(&profile).unwrap();
        Self::new(shape, move |p| {
            let is_outward = |pair: &&[[f64; 2]]| {
                let [[r0, z0], [r1, z1]] = [pair[0], pair[1]];
                (z0 < p.z) != (z1 < p.z) && p.x.hypot(p.y) < r0 + (r1 - r0) * (p.z - z0) / (z1 - z0)
            };
            profile.windows(2).filter(is_outward).count() % 2 == 1
        })
    }

    /// The facets of a convex figure.
    pub fn faceted(&self, segments: usize) -> Self {
        let mesh = self.shape.to_mesh(segments).unwrap();
        let middle = mesh.vertices().iter().map(|&v| DVec3::from(v)).sum::<DVec3>()
            / mesh.vertices().len() as f64;
        let plane = |[a, b, c]: [DVec3; 3]| {
            let normal = (b - a).cross(c - a);
            (a, normal * normal.dot(a - middle).signum())
        };
        let planes: Vec<_> = triangles(&mesh).map(plane).collect();
        Self::new(mesh.into(), move |p| planes.iter().all(|&(a, normal)| normal.dot(p - a) < 0.0))
    }

    /// The same mesh, with each triangle split about a point near one of its edges or corners.
    pub fn with_slivers(&self, random: &mut Random) -> Self {
        let split = |[a, b, c]: [DVec3; 3]| {
            let along = [random.uniform(), random.decades(1e-5, 0.1)][random.below(2)];
            let point = a.lerp(b, along).lerp(c, random.decades(1e-7, 1e-2));
            [[a, b, point], [b, c, point], [c, a, point]]
        };
        let mesh = mesh_of(triangles(&self.shape.to_mesh(3).unwrap()).flat_map(split));
        Self { holds: self.holds.clone(), ..Self::new(mesh.into(), |_| false) }
    }

    /// One mesh with a shell for each figure.
    pub fn shells(figures: Vec<Self>) -> Self {
        let meshes: Vec<_> = figures.iter().map(|own| own.shape.to_mesh(3).unwrap()).collect();
        let mesh = mesh_of(meshes.iter().flat_map(triangles));
        Self::new(mesh.into(), move |p| figures.iter().any(|own| (own.holds)(p)))
    }

    pub fn or(&self, other: &Self) -> Self {
        self.boolean(other, Shape::union, |a, b| a || b)
    }

    pub fn and(&self, other: &Self) -> Self {
        self.boolean(other, Shape::intersection, |a, b| a && b)
    }

    pub fn without(&self, other: &Self) -> Self {
        self.boolean(other, Shape::difference, |a, b| a && !b)
    }

    fn boolean(
        &self,
        other: &Self,
        join: fn([Shape; 2]) -> schlieren::Result<Shape>,
        rule: fn(bool, bool) -> bool,
    ) -> Self {
        let (first, second) = (self.holds.clone(), other.holds.clone());
        Self {
            shape: join([self.shape.clone(), other.shape.clone()]).unwrap(),
            holds: Rc::new(move |p| rule(first(p), second(p))),
            edges: [&self.edges[..], &other.edges].concat(),
            is_boolean: true,
        }
    }

    pub fn mapped(&self, map: &Transform) -> Self {
        let (holds, forward) = (self.holds.clone(), affine(map));
        let back = forward.inverse();
        Self {
            shape: self.shape.transformed(map),
            holds: Rc::new(move |p| holds(back.transform_point3(p))),
            edges: self
                .edges
                .iter()
                .map(|ends| ends.map(|p| forward.transform_point3(p)))
                .collect(),
            is_boolean: self.is_boolean,
        }
    }
}

fn triangles(mesh: &Mesh) -> impl Iterator<Item = [DVec3; 3]> {
    mesh.triangles().iter().map(|corners| corners.map(|n| mesh.vertices()[n as usize].into()))
}

fn mesh_of(triangles: impl Iterator<Item = [DVec3; 3]>) -> Mesh {
    Mesh::from_triangles(triangles.map(|corners| corners.map(Into::into))).unwrap()
}

pub fn affine(map: &Transform) -> DAffine3 {
    // Far points keep the digits of a small scale beside a large shift.
    let far = |axis: DVec3| DVec3::from(map.apply((axis * 1e40).into())) / 1e40;
    DAffine3::from_cols(far(DVec3::X), far(DVec3::Y), far(DVec3::Z), map.apply([0.0; 3]).into())
}

pub fn scaled(factor: f64) -> Transform {
    Transform::scaling([factor; 3]).unwrap()
}

impl Random {
    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.uniform()
    }

    /// Uniform in the logarithm.
    pub fn decades(&mut self, low: f64, high: f64) -> f64 {
        low * (high / low).powf(self.uniform())
    }

    pub fn below(&mut self, count: usize) -> usize {
        (self.uniform() * count as f64) as usize
    }

    /// No turn, a slight one or any, since the rounding of a face depends on its tilt.
    pub fn turn(&mut self) -> Transform {
        let angle = [0.0, self.decades(1e-7, 1e-2), self.between(0.0, 6.3), 2.0][self.below(4)];
        Transform::rotation(self.direction(), angle).unwrap()
    }
}
