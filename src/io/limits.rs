//! Limits on the size of inputs. `docs/files.md` lists them for users.

/// The largest hand-written file, in bytes: a case, a descriptor, a kernel or a material.
pub const TEXT_BYTES: u64 = 64_000_000;
/// The largest mesh file, in bytes. A binary STL with [`TRIANGLES`] triangles fits.
pub const MESH_BYTES: u64 = 2_500_001_000;
/// The largest CSV file, and the largest decompressed array or column, in bytes.
pub const DATA_BYTES: u64 = 4_000_000_000;
/// The most triangles in one mesh, and in all placements of a body in the flow together.
pub const TRIANGLES: usize = 50_000_000;
/// The most corners of one face in an OBJ file. Triangulation is quadratic in their number.
pub const CORNERS: usize = 4096;
/// The most points of a revolved profile. With three segments, its facets are [`TRIANGLES`].
pub const PROFILE_POINTS: usize = TRIANGLES / 6;
/// The deepest nesting of unions, differences and intersections.
pub const BOOLEAN_NESTING: usize = 16;
/// The most shapes that those combine into one, at all levels together.
pub const BOOLEAN_PRIMITIVES: usize = 4096;
/// The most voxels of a label image. In memory they take [`DATA_BYTES`].
pub const VOXELS: usize = 1_000_000_000;
/// The most cells along a side of a flow's domain.
pub const SIDE_CELLS: usize = i32::MAX as usize;
/// The most angles of each kind in an IES file.
pub const IES_ANGLES: usize = 4096;
/// The most placements of one body.
pub const PLACEMENTS: usize = 10_000_000;
/// The most numbers of an array from memory that stands for a list of a case, and not for a file.
pub const LISTED_NUMBERS: usize = 3_000_000;
/// The most levels of keys and lists around a bracket in a case or a descriptor.
pub const TOML_NESTING: usize = 64;
/// The deepest nesting in a formula. OpenCL compilers reject more than 256 nested brackets.
pub const FORMULA_NESTING: usize = 64;
/// The most operations in a formula. Together with [`FORMULA_NESTING`], this bounds the depth of
/// the expression tree, and so the stack of any recursion over it.
pub const FORMULA_OPERATIONS: usize = 200;
/// The rows of a table in time.
pub const TIME_TABLE_ROWS: usize = 1_000_000;
/// The most bytes of a GDML file, with its modules and with each entity as often as it is used.
pub const GDML_BYTES: u64 = 256_000_000;
/// The most uses of XML entities in a GDML file, and their deepest nesting. Modules nest as deep.
pub const GDML_ENTITY_USES: usize = 100_000;
pub const GDML_ENTITY_NESTING: usize = 16;
/// The deepest nesting of a GDML file's elements, and that of its volumes and assemblies.
pub const GDML_NESTING: usize = 64;
/// The most passes through all loops of a GDML file, and elements that they repeat, together.
pub const GDML_LOOP_WORK: usize = 10_000_000;
/// The bytes of attributes and text for which a repeated element counts once more.
pub const GDML_LOOP_BYTES: usize = 200;
/// The most bytes in the paths of all placed volumes, each of which repeats the names of its mothers.
pub const GDML_PATH_BYTES: usize = 1_000_000_000;
/// The most placed volumes of a GDML file, in all placements of their mothers.
pub const GDML_PLACEMENTS: usize = 1_000_000;
/// The most changes between union, subtraction and intersection along a GDML file's chain of them.
pub const GDML_BOOLEAN_NESTING: usize = 256;
/// The most shapes and triangles that a GDML file's solids are made of. Each boolean counts its own.
pub const GDML_SHAPES: usize = 10_000_000;
/// The most pairs of declared volumes whose boxes meet, and the further ones for each volume.
pub const NEAR_PAIRS: usize = 5_000_000;
pub const NEAR_PAIRS_EACH: usize = 50;
