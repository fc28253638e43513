//! The grid and what lies on it: sets of cells, voxelised obstacles, and the classification of
//! cells and links.
//!
//! Nothing here depends on a parameter such as a relaxation time or a boundary's value.

mod cell_box;
mod cell_map;
mod cells;
mod classify;
mod components;
mod cut_link;
pub mod distance_field;
mod face;
mod grid;
mod level_cells;
mod link_crossings;
mod lists;
mod obstacle;
mod opening;
mod patch;
mod pores;
mod region;
mod row_index;
mod sharp_edges;
mod site;
mod subdomain;
mod voxelize;
mod wall_elements;

pub use cell_box::{CellBox, neighbourhood};
pub use cell_map::{BoundaryIntersection, CellContent, CellMap, CellOwner, SiteUse};
pub use cells::{CellRun, Cells};
#[cfg(test)]
pub use classify::CLASSIFICATIONS;
pub use classify::{Classification, RowFormat};
pub use components::connected_components;
pub use cut_link::{CutLink, LinkFinder, PopulationAt};
pub use face::Face;
pub use grid::GridSize;
pub use level_cells::LevelCells;
pub use obstacle::{Obstacle, Wetted};
pub use opening::Opening;
pub use patch::{BoundaryTopology, EdgeJoint, LinkSource, Patch};
#[cfg(test)]
pub use region::CellChunk;
pub use region::{MIN_CELLS_PER_THREAD, Region};
pub use row_index::RowIndex;
pub use site::{GridSite, MovingObstacle, Site};
pub use subdomain::{GHOST_DEPTH, Subdomain};
pub use voxelize::{cut_off, surface_points, uncovered_cells};
pub use wall_elements::{EDGE_REACH, NearbyEdge, WallElement, WallElements};
