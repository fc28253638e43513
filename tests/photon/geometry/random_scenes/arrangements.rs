//! Random groups of bodies. Each lies within the cube from -1 to 1.

use ndarray::Array3;

use super::figure::{Figure, scaled};
use crate::common::Random;
use crate::*;

/// A later member replaces what it covers of the earlier ones.
pub enum Member {
    Solid(Figure),
    Smooth(Figure),
    /// One body at each of these shifts.
    Placed(Figure, Vec<DVec3>),
    /// Labels from 0, which is empty, to 3, and the two corners of their grid.
    Voxels(Array3<i32>, [DVec3; 2]),
}

use Member::{Placed, Smooth, Solid, Voxels};

pub type Arrangement = (&'static str, fn(&mut Random) -> Vec<Member>);

pub const ALL: [Arrangement; 13] = [
    ("nested", nested),
    ("nested", nested),
    ("blocks", blocks),
    ("stack", stack),
    TANGENT,
    COAXIAL,
    ("doublet", doublet),
    ("carved", carved),
    ("shells", shells),
    ("voxels", voxels),
    ("row", row),
    ("slivers", slivers),
    ("layers", layers),
];
pub const TANGENT: Arrangement = ("tangent", tangent);
pub const COAXIAL: Arrangement = ("coaxial", coaxial);
pub const FLUSH: Arrangement = ("flush", flush);
pub const PHANTOM: Arrangement = ("phantom", phantom);
pub const PLAIN_MESHES: Arrangement = ("plain meshes", plain_meshes);

/// A box that is exact, a mesh, or a mesh with slivers.
pub fn block(random: &mut Random, min: [f64; 3], max: [f64; 3]) -> Figure {
    let exact = Figure::cuboid(min, max);
    match random.below(3) {
        0 => exact,
        1 => exact.faceted(3),
        _ => exact.faceted(3).with_slivers(random),
    }
}

/// It holds the ball of radius 0.35 about the origin, as do the next two.
fn convex(random: &mut Random) -> Figure {
    let [a, b, c] = [(); 3].map(|()| random.between(0.6, 1.0));
    match random.below(6) {
        0 => Figure::cuboid([-a, -b, -c], [b, c, a]),
        1 => Figure::sphere([0.0; 3], a),
        2 => Figure::sphere([0.0; 3], 1.0).mapped(&Transform::scaling([a, -b, c]).unwrap()),
        3 => Figure::cylinder([-a, b], c),
        4 => Figure::cone([-0.5, 1.0], [1.0, 0.0]),
        _ => Figure::cone([-a, b], [c, 0.5]),
    }
}

fn primitive(random: &mut Random) -> Figure {
    match random.below(6) {
        0 => convex(random).faceted(7 + random.below(10)),
        1 => convex(random).faceted(8).with_slivers(random),
        2 => {
            let side = (0..=8).map(|n| [random.between(0.4, 1.0), 0.8 - 0.2 * f64::from(n)]);
            Figure::revolved([[0.0, 0.5]].into_iter().chain(side).chain([[0.0, -0.8]]).collect())
        }
        _ => convex(random),
    }
}

fn any_figure(random: &mut Random) -> Figure {
    let (first, corner) = (primitive(random), [0.55; 3]);
    let small = scaled(0.25).then(&random.turn()).then(&Transform::translation(corner));
    match random.below(6) {
        0 => first.or(&primitive(random)),
        1 => first.and(&primitive(random).mapped(&random.turn())),
        2 => first.without(&primitive(random).mapped(&small)),
        _ => first,
    }
}

fn nested(random: &mut Random) -> Vec<Member> {
    let core = Figure::sphere([0.0; 3], 0.06).faceted(12);
    let inner = any_figure(random).mapped(&scaled(0.19).then(&random.turn()));
    vec![Solid(any_figure(random)), Solid(inner), Smooth(core)]
}

fn plain_meshes(random: &mut Random) -> Vec<Member> {
    let mesh = |size| Solid(convex(random).faceted(8).mapped(&scaled(size).then(&random.turn())));
    [1.0, 0.15].map(mesh).into()
}

/// Blocks that share faces, edges and corners with each other and with their tank.
fn blocks(random: &mut Random) -> Vec<Member> {
    let planes = [(); 3].map(|()| [-1.0, random.between(-0.8, 0.8), 1.0]);
    let mut members = vec![Solid(block(random, [-1.0; 3], [1.0; 3]))];
    for n in 0..7 {
        let corner = |end: usize| [0, 1, 2].map(|k| planes[k][(n >> k & 1) + end]);
        members.push(Solid(block(random, corner(0), corner(1))));
    }
    members
}

/// A few exact shapes that share faces: two layers in a tank, a rod through one, and a lid.
fn flush(random: &mut Random) -> Vec<Member> {
    let (level, radius) = (random.between(-0.6, 0.3), random.decades(0.01, 0.7));
    vec![
        Solid(Figure::cuboid([-1.0; 3], [1.0, 1.0, 0.8])),
        Solid(Figure::cuboid([-1.0; 3], [0.9, 1.0, level])),
        Solid(Figure::cuboid([-0.8, -0.9, level], [0.9, 0.8, 0.8])),
        Solid(Figure::cylinder([level, 0.8], radius)),
        Solid(Figure::cuboid([-0.5, -1.0, 0.8], [1.0; 3])),
    ]
}

/// Voxels in blocks, so that some lie far from any face, and a ball among them.
fn phantom(random: &mut Random) -> Vec<Member> {
    let blocks = Array3::from_shape_simple_fn([5; 3], || random.below(4) as i32);
    let sides = [(); 3].map(|()| 1 + random.below(7));
    let label = |(x, y, z)| blocks[[x / sides[0], y / sides[1], z / sides[2]]];
    let mut labels = Array3::from_shape_fn(sides.map(|side| 5 * side), label);
    labels[[0; 3]] = 1;
    vec![Voxels(labels, [-DVec3::ONE, DVec3::ONE]), Solid(Figure::sphere([0.1, 0.2, 0.3], 0.3))]
}

/// Twelve faces coincide at x = 0.
fn stack(random: &mut Random) -> Vec<Member> {
    let member = |n: u8| {
        let size = 1.0 - 0.15 * f64::from(n / 2);
        let [low, high] = if n.is_multiple_of(2) { [-size, 0.0] } else { [0.0, size] };
        Solid(block(random, [low, -1.0, -size], [high, size, size]))
    };
    (0..12).map(member).collect()
}

/// Contacts at a point from outside and from within, along a circle and along a line.
fn tangent(random: &mut Random) -> Vec<Member> {
    let (radius, toward) = (random.between(0.1, 0.39), DVec3::from(random.direction()));
    let on_side = Transform::translation([0.6, 0.0, 0.0]);
    vec![
        Solid(Figure::cuboid([-1.0; 3], [1.0, 1.0, -0.8])),
        Solid(Figure::cylinder([-0.8, 0.8], 0.4)),
        Solid(Figure::cylinder([-0.8, 0.3], 0.2).mapped(&on_side)),
        Solid(Figure::sphere([0.0, 0.0, -0.4], 0.4)),
        Solid(Figure::sphere([0.0, 0.0, 0.4], 0.4)),
        Solid(Figure::sphere((0.4 * DVec3::Z + (0.4 - radius) * toward).into(), radius)),
    ]
}

/// A core, a tube around it, and a cone and a ring on their ends.
fn coaxial(random: &mut Random) -> Vec<Member> {
    let (inner, ends) = (random.decades(0.02, 0.5), [-0.6, 0.5]);
    let (core, outer) = (Figure::cylinder(ends, inner), inner * random.between(1.05, 2.0));
    let ring = vec![[inner, -0.6], [outer, -0.6], [outer, -0.8], [inner, -1.0], [inner, -0.6]];
    vec![
        Solid(Figure::cylinder(ends, outer).without(&core)),
        Solid(core),
        Solid(Figure::cone([0.5, 1.0], [outer, 0.0])),
        Solid(Figure::revolved(ring)),
    ]
}

/// Two lenses that are cemented along a sphere.
fn doublet(random: &mut Random) -> Vec<Member> {
    let [front, back] = [(); 2].map(|()| random.decades(1.0, 10.0));
    let (cement, barrel) =
        (Figure::sphere([0.0, 0.0, 0.1 - back], back), Figure::cylinder([-0.5, 0.4], 0.6));
    let crown = Figure::sphere([0.0, 0.0, front - 0.2], front).and(&cement).and(&barrel);
    vec![Solid(crown), Solid(barrel.without(&cement))]
}

/// A boolean whose operands' faces cross anywhere, or coincide.
fn carved(random: &mut Random) -> Vec<Member> {
    let mut figure = block(random, [-0.5; 3], [0.5; 3]);
    for _ in 0..4 {
        let shift = Transform::translation(random.direction().map(|c| 0.45 * c));
        let low = [(); 3].map(|()| 0.25 * random.below(4) as f64 - 0.75);
        let operand = match random.below(2) {
            0 => primitive(random).mapped(&scaled(0.3).then(&random.turn()).then(&shift)),
            _ => block(random, low, low.map(|c| c + 0.5)),
        };
        figure = if random.below(2) == 0 { figure.or(&operand) } else { figure.without(&operand) };
    }
    vec![Solid(figure)]
}

/// One mesh, whose shells share a whole face, share part of one, and overlap.
fn shells(random: &mut Random) -> Vec<Member> {
    let center = [random.between(-0.6, 0.6), random.between(-0.4, 0.4), -0.5];
    vec![Solid(Figure::shells(vec![
        block(random, [-1.0, -0.5, -0.5], [0.0, 0.5, 0.5]),
        block(random, [0.0, -0.5, -0.5], [0.7, 0.5, 0.5]),
        block(random, [-0.4, -0.2, 0.5], [0.3, 0.5, 1.0]),
        block(random, [-0.6, -1.0, -0.1], [0.2, 0.1, 0.3]),
        Figure::sphere(center, 0.35).faceted(8),
    ]))]
}

/// Voxels in a tank, with a block flush beside them and a ball among them.
fn voxels(random: &mut Random) -> Vec<Member> {
    let counts = [(); 3].map(|()| 3 + random.below(6));
    let mut labels = Array3::from_shape_simple_fn(counts, || random.below(4) as i32);
    labels[[0; 3]] = 1;
    let center = random.direction().map(|c| 0.2 * c);
    vec![
        Solid(block(random, [-1.0, -1.0, -0.6], [1.0; 3])),
        Voxels(labels, [DVec3::new(-0.8, -0.7, -0.6), DVec3::new(0.6, 0.8, 0.7)]),
        Solid(block(random, [0.6, -0.5, -0.5], [0.9, 0.9, 0.5])),
        Solid(Figure::sphere(center, 0.3)),
    ]
}

/// Placements that touch.
fn row(random: &mut Random) -> Vec<Member> {
    let shifts = || (0..4).map(|n| DVec3::new(0.5 * f64::from(n) - 0.75, 0.0, 0.0)).collect();
    vec![
        Placed(block(random, [-0.25, -0.4, -0.5], [0.25, 0.4, 0.0]), shifts()),
        Placed(Figure::sphere([0.0, 0.0, 0.25], 0.25), shifts()),
    ]
}

/// A faceted fibre, a sharp wedge and a smooth ball.
fn slivers(random: &mut Random) -> Vec<Member> {
    let fibre = Figure::cylinder([-1.0, 1.0], random.decades(2e-3, 0.05)).faceted(24);
    let flatten = Transform::scaling([1.0, random.decades(5e-3, 0.2), 1.0]).unwrap();
    let wedge = Figure::cone([-1.0, 1.0], [0.4, 0.0]).faceted(3).mapped(&flatten);
    vec![
        Solid(fibre),
        Solid(wedge.mapped(&Transform::translation([0.55, 0.0, 0.0]))),
        Smooth(Figure::sphere([-0.55, 0.0, 0.0], 0.4).faceted(10)),
    ]
}

/// A foil and a gap between blocks. Either may be thinner than single precision resolves.
fn layers(random: &mut Random) -> Vec<Member> {
    let [foil, gap] = [(); 2].map(|()| random.decades(1e-8, 1e-2));
    let layer =
        |[low, high, size]: [f64; 3]| Solid(block(random, [-size, -size, low], [size, size, high]));
    [[-0.5, 0.0, 1.0], [0.0, foil, 0.9], [-1.0, -0.5 - gap, 0.7]].map(layer).into()
}
