//! The most that an input may hold. `docs/files.md` lists these for users.

/// Bytes of a file that people type: a case, a descriptor, a kernel or a material.
pub const TYPED_BYTES: u64 = 64_000_000;
/// Bytes of a mesh file. A binary STL of [`TRIANGLES`] fits.
pub const MESH_BYTES: u64 = 2_500_001_000;
/// Bytes of a CSV file, and of one array or column once it is unpacked.
pub const DATA_BYTES: u64 = 4_000_000_000;
/// In one mesh, and in all copies of a body that the flow meets.
pub const TRIANGLES: usize = 50_000_000;
/// Of one face in an OBJ file. Cutting it into triangles takes their square.
pub const CORNERS: usize = 4096;
/// Of one body.
pub const PLACEMENTS: usize = 10_000_000;
/// Levels of keys and lists around a bracket in a case or a descriptor.
pub const TOML_NESTING: usize = 64;
/// These two bound the depth of a formula's tree, and so the stack of whatever walks it. OpenCL
/// compilers refuse more than 256 nested brackets.
pub const FORMULA_NESTING: usize = 64;
pub const FORMULA_OPERATIONS: usize = 200;
