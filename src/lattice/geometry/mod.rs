//! The grid and what lies on it: sets of cells, voxelised obstacles, and the classification of
//! cells and links.
//!
//! Nothing here depends on a parameter such as a relaxation time or a boundary's value.

mod cell_map;
mod cells;
mod classify;
mod cut_link;
mod face;
mod fill;
mod grid;
mod intersect;
mod obstacle;
mod patch;
mod periodic;
mod perturbation;
mod region;
mod sharp_edges;
mod site;
mod snapping;
mod subdomain;
#[cfg(test)]
mod tests;
mod voxelize;
mod wall_elements;

pub use cell_map::{BoundaryIntersection, CellContent, CellMap, CellOwner, SiteUse};
pub use cells::Cells;
#[cfg(test)]
pub use classify::CLASSIFICATIONS;
pub use classify::{CellFlag, Classification, RowFormat};
pub use cut_link::{CutLink, LinkFinder, PopulationAt};
pub use face::Face;
pub use grid::GridSize;
pub use obstacle::{Obstacle, Wetted};
pub use patch::{BoundaryTopology, EdgeJoint, LinkSource, Patch};
pub use periodic::cut_off;
pub use region::{CellChunk, MIN_CELLS_PER_THREAD, Region};
pub use site::{GridSite, Site};
pub use subdomain::{GHOST_DEPTH, Subdomain};
pub use wall_elements::{EDGE_REACH, NearbyEdge, WallElement, WallElements};
