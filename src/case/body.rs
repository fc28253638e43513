//! `[body.*]`: the geometry, which flow and light share.

use std::collections::HashSet;

use glam::DVec3;

use super::context::{Context, TableFile, length_unit};
use super::definition::{Count, Key, List, Quantity, Table, Value, Vector, either, table, words};
use super::pose::{PoseKeys, Rotation, Scale, read_point, read_rotation};
use super::shape::{Shape, ShapeKind, read_shape};
use super::varying::{Varying, VaryingVector};
use super::voxels::{Inside, InsideForm, Voxels};
use crate::error::{Result, require};
use crate::io::limits::PLACEMENTS;
use crate::io::table::{NumericTable, TableSpec};
use crate::lattice::Wetted;
use crate::mesh::{self, Bounds, Form, SEGMENTS, Transform};
use crate::setup::{Location, require_at};
use crate::units::{Dimension, Unit};

table! {
    /// A body, for flow and light alike.
    Body as "body" {
        /// Its geometry.
        optional shape: Shape,
        /// Several shapes that move together, in place of `shape`.
        optional part: {Part},
        /// A factor, or one for each axis.
        optional scale: Scale,
        /// A rotation, a list of them, or in 2D an angle.
        optional rotation: Rotation,
        /// Where the shape's own origin goes.
        optional position: Vector,
        /// Where the middle of its bounding box goes.
        optional center: Vector,
        /// Copies of the body, as a list or from a file.
        optional placements: Placements,
        /// The name of the material inside it, or for voxels a table of them by label.
        optional inside: Inside,
        /// The name of the material around it.
        optional outside: String,
        /// The name of its optical surface.
        optional surface: String,
        /// The name of a surface that acts as Geant4's skin, on all light that enters or leaves its
        /// volume.
        optional skin: String,
        /// Whether it detects every photon that enters it.
        optional sensitive: bool,
        /// The number of facets around its curved surfaces for light, which without them are exact.
        optional segments: Count,
        /// Whether light sees its triangles as a curved surface, by interpolated normals.
        optional smooth: SmoothChoice,
        /// The side of its surface on which the fluid is.
        optional fluid: Wetted,
        /// The velocity of its no-slip surface, as formulas of position and time.
        optional velocity: VaryingVector,
        /// The rotation of its surface.
        optional spin: SpinOrRate,
        /// Its own motion through the flow's grid, by formulas of time.
        optional motion: Motion,
        /// The time over which its motion is ramped up.
        optional ramp: Quantity,
        /// The equivalent sand roughness of its wall, for the flow's wall model.
        optional roughness: Quantity,
        /// Whether a part that crosses a periodic face of the flow continues at the opposite face.
        optional periodic: bool,
        /// A value (Dirichlet) or a flux (Neumann) for each scalar.
        optional scalars: {Condition},
        /// Its material for the temperature that it conducts, by that scalar's name.
        optional conducts: {Conductor},
    }
}

table! {
    /// One of several shapes of a [`Body`].
    Part as "part" {
        /// Its geometry.
        required shape: Shape,
        /// The name of the material inside it, or for voxels a table of them by label.
        optional inside: Inside,
        /// The name of the material around it.
        optional outside: String,
        /// The name of its optical surface.
        optional surface: String,
        /// The name of a surface that acts as Geant4's skin, on all light that enters or leaves its
        /// volume.
        optional skin: String,
        /// Whether it detects every photon that enters it.
        optional sensitive: bool,
        /// The number of facets around its curved surfaces for light, which without them are exact.
        optional segments: Count,
        /// Whether light sees its triangles as a curved surface, by interpolated normals.
        optional smooth: SmoothChoice,
    }
}

table! {
    /// Smooth normals with their own crease angle.
    Smooth as "smooth" {
        /// An edge stays sharp if its triangles turn by more than this angle.
        required crease_angle: Quantity,
    }
}

either! {
    /// `true`, `false` or a [`Smooth`] table.
    SmoothChoice, SmoothForm { Switch(bool), Creased(Smooth) }
}

table! {
    /// One copy of a [`Body`].
    Placement as "placement" {
        /// Where the body's origin goes.
        required position: Vector,
        /// How the body is rotated first.
        optional rotation: Rotation,
        /// Its channel number, which by default is its index in the list.
        optional channel: Count,
    }
}

either! {
    /// A [`TableFile`], or a [`List`] of [`Placement`]s.
    Placements, PlacementsForm { File(TableFile), Listed(List<Placement>) }, list of Placement
}

table! {
    /// The rotation of a body's surface.
    Spin as "spin" {
        /// The angular velocity, such as "30 rpm", or a formula of time.
        required rate: Varying,
        /// The direction of the axis, in 3D.
        optional axis: Vector,
        /// A point on the axis, which by default is the body's middle.
        optional center: Vector,
    }
}

either! {
    /// An angular velocity in 2D, or a [`Spin`].
    SpinOrRate, SpinForm { Rate(Quantity), Spin(Spin) }
}

table! {
    /// The rigid motion of a body, from where it is given.
    Motion as "motion" {
        /// How far it has moved along each axis, as formulas of time.
        optional displacement: VaryingVector,
        /// Its rotation about an axis that moves with it.
        optional spin: TurningOrRate,
    }
}

table! {
    /// The rotation of a body in its [`Motion`].
    Turning as "turning" {
        /// The angular velocity, such as "30 rpm", or a formula of time.
        optional rate: Varying,
        /// In its place, the angle as a formula of time.
        optional angle: Varying,
        /// The direction of the axis, in 3D.
        optional axis: Vector,
        /// A point on the axis, which by default is the body's middle.
        optional center: Vector,
    }
}

either! {
    /// An angular velocity in 2D, or a [`Turning`].
    TurningOrRate, TurningForm { Rate(Quantity), Turning(Turning) }
}

table! {
    /// A solid that conducts heat.
    Conductor as "conductor" {
        /// Its thermal conductivity.
        required conductivity: Quantity,
        /// Its density times its specific heat.
        required capacity: Quantity,
        /// Its temperature at the start, or a formula of position. By default it is the scalar's.
        optional initial: Quantity,
        /// The heat that is released evenly in it, which in 2D is per metre of depth.
        optional power: Varying,
        /// Whether the light that it absorbs heats it, as by default it does.
        optional absorbs_light: bool,
    }
}

table! {
    /// A Neumann condition.
    Flux as "flux" {
        /// The scalar's flux per area, into the fluid.
        required flux: Varying,
    }
}

either! {
    /// A scalar's boundary condition: its value, or a [`Flux`].
    Condition as "condition", ConditionForm { Dirichlet(Varying), Neumann(Flux) }
}

words!(impl Wetted { Outside = "outside", Inside = "inside", Both = "both" });

const MATRIX: [&str; 9] = ["r00", "r01", "r02", "r10", "r11", "r12", "r20", "r21", "r22"];

/// Where one copy of a body goes, and its channel number.
type Placed = (Transform, i64);

/// A body's geometry, with the keys that flow and light read for themselves.
pub(super) struct BodyGeometry<'a> {
    pub name: &'a str,
    pub table: Table<'a, Body>,
    pub parts: Vec<(PartGeometry<'a>, OpticalKeys<'a>)>,
    pub placements: Option<Vec<Placed>>,
}

pub(super) enum PartGeometry<'a> {
    Shape(mesh::Shape),
    Voxels(Voxels<'a>),
}

impl<'a> PartGeometry<'a> {
    fn read(
        context: &Context<'_>,
        value: Value<'_, Shape>,
        keys: OpticalKeys<'a>,
        has_flow: bool,
    ) -> Result<Self> {
        let table = value.table()?;
        if table.kind()?.word("type")? != ShapeKind::Voxels {
            if let Some(InsideForm::ByLabel(inside)) = keys.inside.get().map(|own| own.form()) {
                return Err(inside.location.error("only voxels have labels; name one material"));
            }
            return read_shape(context, value).map(Self::Shape);
        }
        keys.segments.forbid("voxels are not divided into segments")?;
        Voxels::read(context, table, keys.inside, has_flow).map(Self::Voxels)
    }

    /// The shape, unless it is made of voxels.
    pub fn shape(&self) -> Option<&mesh::Shape> {
        if let Self::Shape(shape) = self { Some(shape) } else { None }
    }

    fn transformed(self, next: &Transform) -> Self {
        match self {
            Self::Shape(shape) => Self::Shape(shape.transformed(next)),
            Self::Voxels(own) => {
                Self::Voxels(Voxels { transform: own.transform.then(next), ..own })
            }
        }
    }

    /// The corners of a box around it after a transform.
    fn corners(&self, next: &Transform, has_flow: bool) -> [DVec3; 8] {
        match self {
            // Released checkpoints hold a checksum of a profile that its facets have centred.
            Self::Shape(shape) if has_flow && matches!(shape.form, Form::Revolved(_)) => {
                let facets = shape.faceted(SEGMENTS);
                facets.as_ref().unwrap_or(shape).transformed(next).bounds().corners()
            }
            Self::Shape(shape) => shape.transformed(next).bounds().corners(),
            Self::Voxels(Voxels { labels, transform, .. }) => {
                labels.bounds().corners().map(|own| transform.then(next).0.transform_point3(own))
            }
        }
    }
}

/// The keys for light of a part, or of a body that has no parts.
#[derive(Clone, Copy)]
pub(super) struct OpticalKeys<'a> {
    pub location: &'a Location,
    pub inside: Key<'a, Inside>,
    pub outside: Key<'a, String>,
    pub surface: Key<'a, String>,
    pub skin: Key<'a, String>,
    pub sensitive: Key<'a, bool>,
    pub segments: Key<'a, Count>,
    pub smooth: Key<'a, SmoothChoice>,
}

impl OpticalKeys<'_> {
    pub fn forbid(self, reason: &str) -> Result<()> {
        self.inside.forbid(reason)?;
        [self.outside, self.surface, self.skin].iter().try_for_each(|key| key.forbid(reason))?;
        self.sensitive.forbid(reason)?;
        self.segments.forbid(reason).and(self.smooth.forbid(reason))
    }
}

macro_rules! optical_keys {
    ($table:expr) => {
        OpticalKeys {
            location: $table.location,
            inside: $table.inside(),
            outside: $table.outside(),
            surface: $table.surface(),
            skin: $table.skin(),
            sensitive: $table.sensitive(),
            segments: $table.segments(),
            smooth: $table.smooth(),
        }
    };
}

impl<'a> BodyGeometry<'a> {
    pub fn read(
        context: &Context<'_>,
        name: &'a str,
        value: Value<'a, Body>,
        has_flow: bool,
    ) -> Result<Self> {
        let table = value.table()?;
        let parts = table.part().each(|_, part| part.table())?;
        let read = |shape, keys| Ok((PartGeometry::read(context, shape, keys, has_flow)?, keys));
        let parts = if parts.is_empty() {
            if !table.shape().is_given() {
                table.sensitive().forbid(
                    "a body needs a `shape`; for a volume of a GDML file, use `gdml.detect`",
                )?;
            }
            vec![read(table.shape().need()?, optical_keys!(table))?]
        } else {
            let reason = "a body with parts gives this for each part";
            table.shape().forbid(reason).and(optical_keys!(table).forbid(reason))?;
            parts
                .into_iter()
                .map(|part| read(part.shape()?, optical_keys!(part)))
                .collect::<Result<_>>()?
        };
        let pose = PoseKeys {
            scale: table.scale(),
            rotation: table.rotation(),
            position: table.position(),
            center: table.center().get(),
        };
        let pose = pose.read(context, |transform| {
            Bounds::around(parts.iter().flat_map(|part| part.0.corners(transform, has_flow)))
        })?;
        Ok(Self {
            name,
            table,
            parts: parts.into_iter().map(|(part, keys)| (part.transformed(&pose), keys)).collect(),
            placements: table.placements().read(|value| read_placements(context, value))?,
        })
    }

    /// Whether light interacts with it.
    pub fn is_optical(&self) -> bool {
        self.parts.iter().any(|own| own.1.inside.is_given() || own.1.surface.is_given())
    }

    /// Those of its parts that are not voxels.
    pub fn shapes(&self) -> Vec<mesh::Shape> {
        self.parts.iter().filter_map(|part| part.0.shape().cloned()).collect()
    }

    pub fn voxel_solids(&self) -> Vec<mesh::VoxelSolid> {
        let solid = |part: &PartGeometry<'_>| {
            if let PartGeometry::Voxels(own) = part { Some(own.solid()) } else { None }
        };
        self.parts.iter().filter_map(|part| solid(&part.0)).collect()
    }

    pub fn transforms(&self) -> Option<Vec<Transform>> {
        self.placements.as_ref().map(|all| all.iter().map(|placement| placement.0).collect())
    }

    /// Refuses the keys that only a flow uses.
    pub fn forbid_flow_keys(&self, reason: &str) -> Result<()> {
        let table = self.table;
        (table.fluid().forbid(reason).and(table.velocity().forbid(reason)))
            .and(table.spin().forbid(reason))
            .and(table.motion().forbid(reason))
            .and(table.conducts().forbid(reason))
            .and(table.ramp().forbid(reason))
            .and(table.roughness().forbid(reason))
            .and(table.scalars().forbid(reason))
            .and(table.periodic().forbid(reason))
    }
}

fn read_placements(context: &Context<'_>, value: Value<'_, Placements>) -> Result<Vec<Placed>> {
    let placements = match value.form() {
        PlacementsForm::Listed(items) => {
            let placement = |(index, item): (u64, Value<'_, Placement>)| {
                let table = item.table()?;
                let rotation = table.rotation().read(|value| read_rotation(context, value))?;
                let channel = table.channel().or(index, |value| value.count(0..=1 << 53))?;
                let shift = Transform::translation(read_point(context, table.position()?)?);
                Ok((rotation.unwrap_or_default().then(&shift), channel as i64))
            };
            (0..).zip(items.list()?).map(placement).collect::<Result<Vec<_>>>()?
        }
        PlacementsForm::File(table) => {
            let table = table.table()?;
            let (file, columns) =
                (table.file()?, [&["x", "y", "z", "channel"][..], &MATRIX].concat());
            let read = || {
                let expected = TableSpec::columns(&columns).max_rows(PLACEMENTS);
                let numbers = context.large_titled_table(file, table.columns(), expected)?;
                let unit = length_unit(table, &numbers, &columns[..3])?;
                file.location.wrap(placements_in(&numbers, unit, context.is_planar))
            };
            context.once(file.location, read)?
        }
    };
    require_at!(
        value,
        !placements.is_empty(),
        "the list is empty; give a placement, or remove the body"
    );
    let mut seen = HashSet::new();
    match placements.iter().find(|placement| !seen.insert(placement.1)) {
        Some((_, channel)) => {
            Err(value.location.error(format_args!("channel {channel} is listed twice")))
        }
        None => Ok(placements),
    }
}

fn placements_in(numbers: &NumericTable, unit: Unit, is_planar: bool) -> Result<Vec<Placed>> {
    let plain = |name: &str| numbers.quantity(name, Dimension::NUMBER, None);
    let z = (!is_planar || numbers.has("z")).then(|| numbers.measured("z", unit)).transpose()?;
    let position = [Some(numbers.measured("x", unit)?), Some(numbers.measured("y", unit)?), z];
    let is_rotated = MATRIX.iter().any(|name| numbers.has(name));
    let matrix = MATRIX.into_iter().filter(|_| is_rotated).map(plain);
    let matrix = matrix.collect::<Result<Vec<_>>>()?;
    let channels = numbers.has("channel").then(|| plain("channel")).transpose()?;
    let placement = |row: usize| {
        let position =
            position.each_ref().map(|column| column.as_ref().map_or(0.0, |column| column[row]));
        let channel = channels.as_ref().map_or(row as f64, |column| column[row]);
        require!(
            position.iter().all(|c| c.is_finite())
                && channel.fract() == 0.0
                && (0.0..9e15).contains(&channel),
            "a position must be finite, and a channel must be a whole number from 0 on"
        );
        let rotation = match is_rotated {
            true => Transform::from_rotation_matrix(
                [0, 1, 2].map(|i| [0, 1, 2].map(|j| matrix[3 * i + j][row])),
            )?,
            false => Transform::IDENTITY,
        };
        Ok((rotation.then(&Transform::translation(position)), channel as i64))
    };
    (0..numbers.rows())
        .map(|row| placement(row).map_err(|error| numbers.at_row(row, error)))
        .collect()
}
