//! Covers a body's surface with polygons, and groups those into cells of about equal size.

use std::collections::BTreeMap;
use std::f64::consts::PI;

use glam::{DAffine3, DMat3, DVec3, IVec3};
use rayon::prelude::*;

use super::body::{Body, PartForm};
use super::shape_tree::ShapeTree;
use crate::error::{Result, invalid, require};
use crate::mesh::{Bounds, Form, Mesh, Shape, cut_into_cells, halves, vector_area};

/// The facets of a curved shape then have its area to 0.05 %.
const LEAST_SEGMENTS: f64 = 128.0;
const MOST_SEGMENTS: f64 = 1024.0;
/// A body gets about so many cells by default, and a result has at most so many polygons.
const USUAL_CELLS: f64 = 2048.0;
const MOST_POLYGONS: f64 = (1 << 22) as f64;
/// A cell under this share of the usual area joins a neighbour, since few photons would reach it.
const SMALL_CELL: f64 = 0.3;
/// A polygon across a seam of a boolean is halved so many times.
const SEAM_HALVINGS: u32 = 6;

type Polygon = Vec<DVec3>;

#[derive(Debug, Default)]
pub(in crate::photon) struct SurfaceCells {
    /// The indices of the bodies in their scene.
    pub bodies: Vec<usize>,
    /// They are convex and face outward. Each comes with the index of its cell.
    pub polygons: Vec<(Polygon, usize)>,
    pub areas: Vec<f64>,
    /// The usual side of a cell.
    pub cell: f64,
    /// The least side into which polygons were cut.
    pub spacing: f64,
    /// How far a curved face may be from its polygons.
    pub sagitta: f64,
}

impl SurfaceCells {
    /// Of all bodies with this name.
    pub(super) fn new(bodies: &[Body], name: &str, cell: Option<f64>) -> Result<Self> {
        let named = Vec::from_iter((0..bodies.len()).filter(|&n| bodies[n].name == name));
        require!(!named.is_empty(), "there is no body `{name}`");
        let mut parts = Vec::new();
        for body in named.iter().map(|&n| &bodies[n]) {
            for part in &body.parts {
                parts.push((shape_of(&part.form)?, body.places()));
            }
        }
        let areas = parts.iter().map(|own| area_of(&own.0)).collect::<Result<Vec<_>>>()?;
        let area: f64 = parts.iter().zip(&areas).map(|(own, area)| own.1.len() as f64 * area).sum();
        let least = (16.0 * area / MOST_POLYGONS).sqrt();
        let cell = cell.unwrap_or((areas.iter().sum::<f64>() / USUAL_CELLS).sqrt().max(least));
        require!(
            cell >= least && cell.is_finite(),
            "a `cell` of this body is at least {} m",
            crate::text::figure(least)
        );
        let mut all = Self { bodies: named, cell, spacing: cell, ..Self::default() };
        parts
            .iter()
            .try_for_each(|(shape, places)| all.add(shape, places.iter().map(|own| own.0)))?;
        require!(!all.areas.is_empty(), "the body has no surface");
        Ok(all)
    }

    pub fn is_small(&self, cell: usize) -> bool {
        self.areas[cell] < SMALL_CELL * self.cell * self.cell
    }

    fn add(&mut self, shape: &Shape, places: impl Iterator<Item = DAffine3>) -> Result<()> {
        // The cells follow the shape's own axes, so that those of a tilted box are rectangles.
        let turn = DAffine3::from_mat3(orthonormal(shape.transform.0.matrix3));
        let shape = shape.transformed(&crate::mesh::Transform(turn.inverse()));
        let (bounds, mut faceted) = (shape.bounds(), shape.clone());
        let size = DVec3::from(bounds.size());
        if shape.is_round() {
            let around = PI * (size.element_sum() - size.max_element() - size.min_element());
            let segments = (2.0 * around / self.cell).clamp(LEAST_SEGMENTS, MOST_SEGMENTS);
            faceted = shape.faceted((segments as usize).next_multiple_of(4))?;
            self.sagitta = self.sagitta.max(2.0 * around * PI / (segments * segments));
        }
        let meshes = faceted.primitives().into_iter().map(|own| own.to_mesh(3));
        let meshes = meshes.collect::<Result<Vec<_>>>()?;
        let triangles: usize = meshes.iter().map(|own| own.triangles().len()).sum();
        let usual_triangle = meshes.iter().map(mesh_area).sum::<f64>() / triangles as f64;
        // Few polygons should share a box of the grid that finds them.
        let divisions = (self.cell / (8.0 * usual_triangle).sqrt()).ceil().clamp(2.0, 64.0);
        self.spacing = self.spacing.min(self.cell / divisions);
        let sides = size.map(|own| own.max(self.cell) / (own / self.cell).round().max(1.0));
        let from_units = DAffine3::from_mat3_translation(
            DMat3::from_diagonal(sides / divisions),
            bounds.min.into(),
        );
        let pieces = pieces_of(&faceted, &meshes, from_units)?;
        let index = |polygon: &Polygon| {
            ((middle_of(polygon) - DVec3::from(bounds.min)) / sides + 1e-6).floor().as_ivec3()
        };
        let (cells, areas) = group(&pieces, index, SMALL_CELL * self.cell * self.cell);
        for place in places.map(|own| own * turn) {
            require!(
                (self.polygons.len() + pieces.len()) as f64 <= MOST_POLYGONS,
                "the body's surface has over {MOST_POLYGONS} polygons; use a larger `cell` or a coarser mesh"
            );
            let first = self.areas.len();
            self.areas.resize(first + areas, 0.0);
            for (piece, cell) in pieces.iter().zip(&cells) {
                let mut placed = Vec::from_iter(piece.iter().map(|&at| place.transform_point3(at)));
                if place.matrix3.determinant() < 0.0 {
                    placed.reverse();
                }
                self.areas[first + cell] += vector_area(&placed).length();
                self.polygons.push((placed, first + cell));
            }
        }
        Ok(())
    }
}

fn shape_of(form: &PartForm) -> Result<Shape> {
    match form {
        PartForm::Mesh(mesh) => Ok(mesh.clone().into()),
        PartForm::Exact(shape) => Ok(shape.clone()),
        PartForm::Voxels(..) => {
            Err(invalid!("the body is made of voxels; score on a plane, or on a body around it"))
        }
    }
}

fn mesh_area(mesh: &Mesh) -> f64 {
    (0..mesh.triangles().len()).map(|n| vector_area(&mesh.corners(n)).length()).sum()
}

/// Roughly. The operands of a boolean count in full, but for no more than its box.
fn area_of(shape: &Shape) -> Result<f64> {
    let size = DVec3::from(shape.bounds().size());
    let most = match shape.form {
        Form::Boolean(..) => 2.0 * size.dot(DVec3::new(size.y, size.z, size.x)),
        _ => f64::INFINITY,
    };
    shape.primitives().iter().map(|own| Ok(mesh_area(&own.to_mesh(16)?).min(most))).sum()
}

fn orthonormal(axes: DMat3) -> DMat3 {
    let x = axes.x_axis.normalize();
    let y = axes.y_axis.reject_from_normalized(x).normalize();
    DMat3::from_cols(x, y, x.cross(y))
}

fn middle_of(polygon: &[DVec3]) -> DVec3 {
    polygon.iter().sum::<DVec3>() / polygon.len() as f64
}

/// The surface of a shape with flat faces, cut by the planes of a lattice. `meshes` are its
/// primitives.
fn pieces_of(shape: &Shape, meshes: &[Mesh], from_units: DAffine3) -> Result<Vec<Polygon>> {
    let (to_units, bounds) = (from_units.inverse(), shape.bounds());
    let far = to_units.transform_point3(bounds.max.into()).ceil() + 1.0;
    let domain = Bounds { min: [-1.0; 3], max: far.into() };
    let boolean = matches!(shape.form, Form::Boolean(..)).then(|| Boolean::new(shape));
    let (boolean, mut all) = (boolean.transpose()?, Vec::new());
    for (operand, mesh) in meshes.iter().enumerate() {
        all.par_extend((0..mesh.triangles().len()).into_par_iter().flat_map_iter(|n| {
            let (mut cut, mut kept) = (Vec::new(), Vec::new());
            let corners = mesh.corners(n).map(|corner| to_units.transform_point3(corner));
            cut_into_cells(corners, &domain, false, &mut cut);
            for piece in cut {
                let piece = Vec::from_iter(piece.iter().map(|&at| from_units.transform_point3(at)));
                match &boolean {
                    Some(boolean) => boolean.keep(piece, operand, SEAM_HALVINGS, &mut kept),
                    None => kept.push(piece),
                }
            }
            kept.into_iter().filter(|own| vector_area(own).try_normalize().is_some())
        }));
    }
    Ok(all)
}

/// Tells which parts of its primitives' faces a boolean has.
struct Boolean {
    whole: ShapeTree<'static>,
    primitives: Vec<ShapeTree<'static>>,
    /// The distance from a face at which its two sides are examined.
    step: f64,
}

impl Boolean {
    fn new(shape: &Shape) -> Result<Self> {
        Ok(Self {
            whole: ShapeTree::of(shape)?,
            primitives: shape.primitives().iter().map(ShapeTree::of).collect::<Result<_>>()?,
            step: 1e-7 * DVec3::from(shape.bounds().size()).length(),
        })
    }

    /// Appends what it has of a polygon of a primitive, turned to face outward.
    fn keep(&self, mut polygon: Polygon, primitive: usize, halvings: u32, kept: &mut Vec<Polygon>) {
        let (middle, step) = (middle_of(&polygon), vector_area(&polygon).normalize() * self.step);
        let sense_in = |tree: &ShapeTree<'_>, at: DVec3| {
            i32::from(tree.contains(at - step)) - i32::from(tree.contains(at + step))
        };
        // Of faces that coincide, the first primitive's counts.
        let sense = |at: DVec3| {
            let is_first = self.primitives[..primitive].iter().all(|own| sense_in(own, at) == 0);
            if is_first { sense_in(&self.whole, at) } else { 0 }
        };
        let own = sense(middle);
        if halvings > 0 && polygon.iter().any(|corner| sense(corner.lerp(middle, 0.01)) != own) {
            let parts = halves(&polygon).into_iter();
            return parts.for_each(|half| self.keep(half, primitive, halvings - 1, kept));
        }
        if own < 0 {
            polygon.reverse();
        }
        kept.extend((own != 0).then_some(polygon));
    }
}

/// Gives the cell of each polygon, and the number of cells. A cell has the polygons of one `index`
/// whose normals are nearest to the same direction of an axis.
fn group(
    polygons: &[Polygon],
    index: impl Fn(&Polygon) -> IVec3,
    small: f64,
) -> (Vec<usize>, usize) {
    let keys = Vec::from_iter(polygons.iter().map(|polygon| {
        let normal = vector_area(polygon);
        // The factors keep a face at 45° from being divided by rounding.
        let axis = (normal.abs() * DVec3::new(1.0, 1.001, 1.002)).max_position();
        (index(polygon).to_array(), 2 * axis + usize::from(normal[axis] > 0.0))
    }));
    let mut areas = BTreeMap::new();
    for (key, polygon) in keys.iter().zip(polygons) {
        *areas.entry(*key).or_insert(DVec3::ZERO) += vector_area(polygon);
    }
    let joined = |key: &([i32; 3], usize), own: DVec3| {
        let near = (0..27 * 6).filter(|_| own.length() < small).filter_map(|n| {
            let offset = IVec3::new(n % 3, n / 3 % 3, n / 9 % 3) - 1;
            let other = ((IVec3::from(key.0) + offset).to_array(), n as usize / 27);
            let area = areas.get(&other).filter(|area| area.length() >= small)?;
            let alignment = area.normalize().dot(own.normalize());
            (alignment > 0.7).then(|| (other, alignment - f64::from(offset.length_squared())))
        });
        near.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(*key, |best| best.0)
    };
    let (mut numbers, mut cells) = (BTreeMap::new(), BTreeMap::new());
    for (key, &area) in &areas {
        let next = numbers.len();
        cells.insert(key, *numbers.entry(joined(key, area)).or_insert(next));
    }
    (keys.iter().map(|key| cells[key]).collect(), numbers.len())
}
