//! Makes the fluid's boundaries, its sponges and the halo exchange of a time step.

use std::sync::Arc;

use glam::IVec3;

use super::fault::PlanError;
use super::motion::{LoadHistory, corrects_curvature};
use super::topology::LevelTopology;
use crate::device::Buffer;
use crate::error::Result;
use crate::lattice::boundary::{
    Amendment, BoundaryKernels, BoundaryTable, DistributionSet, LinkGroup, LinkGroups, LinkSet,
    ModelledWalls, circuits, fluid_links,
};
use crate::lattice::conduction::Solids;
use crate::lattice::geometry::LinkFinder;
use crate::lattice::model::{Collision, fluid_fields};
use crate::lattice::partition::{
    Block, GhostRequest, Halo, HaloContents, HaloPopulations, Partition,
};
use crate::schedule::Schedule;

/// What a step takes over from the run so far.
#[derive(Clone, Copy)]
pub struct RunHistory<'a> {
    /// The step at which the fluid was last set.
    pub start_step: u64,
    /// The link groups of the step that this one replaces.
    pub groups: Option<&'a Buffer<LinkGroup>>,
    /// Its loads on the bodies that move.
    pub loads: Option<&'a Arc<LoadHistory>>,
    /// For each scalar, the solids that conduct it. It may be empty.
    pub solids: &'a [Option<Arc<Solids>>],
}

/// What the parts of a step are made from.
pub struct StepPlanner<'a> {
    pub partition: &'a Partition,
    pub blocks: &'a [Block],
    pub topology: &'a LevelTopology,
    pub collisions: &'a [Option<Collision>],
    pub boundaries: &'a BoundaryTable,
    pub walls: &'a [Option<ModelledWalls<'a>>],
    pub has_motion: bool,
}

impl StepPlanner<'_> {
    /// Also returns the step's halo exchange, which depends on what the links read.
    pub fn fluid_boundaries(
        &self,
        history: RunHistory<'_>,
    ) -> Result<(BoundaryKernels, Halo), PlanError> {
        let Self { partition, blocks, topology, collisions, boundaries, walls, .. } = *self;
        let LevelTopology { map, classifications, link_buffers, .. } = topology;
        let finder = LinkFinder { map, descriptor: &blocks[0].layout().descriptor };
        let links = blocks.iter().zip(classifications).map(|(block, own)| {
            fluid_links(finder, boundaries, collisions, &block.fluid.format, &own.links)
        });
        let mut links: Vec<LinkSet> =
            PlanError::agree(partition.ranks(), (map, blocks[0].frame()), links.collect())?;
        let halo = self.halo(&links)?;
        let mut groups =
            LinkGroups::new(finder, (boundaries, walls), partition.ranks(), &mut links)?;
        if let Some(earlier) = history.groups {
            LinkGroup::inherit(&mut groups.states, earlier.to_vec()?);
        }
        let set = DistributionSet::Fluid {
            classifications,
            link_buffers,
            start_step: history.start_step,
            walls,
            circuits: &circuits(map, boundaries),
        };
        let amendments = Amendment::of_fluid(finder, boundaries, &links);
        Ok((
            BoundaryKernels::new(
                (partition, blocks),
                map,
                set,
                (links, amendments),
                &groups,
                (topology.link_count(), !self.has_motion),
            )?,
            halo,
        ))
    }

    /// Appends the work of the sponge layers to a block's two sweeps.
    pub fn sponges(&self, block: &Block, mut sweeps: [Schedule; 2]) -> Result<[Schedule; 2]> {
        for (patch, boundary) in self.topology.map.patches.iter().zip(self.boundaries.iter()) {
            if let Some((face, sponge)) = patch.face.zip(boundary.sponge.as_ref()) {
                if block.frame().depth == 0 {
                    sponge.check_velocity(face, &self.topology.map)?;
                }
                let ([outer, interior], after) =
                    (sweeps, sponge.tasks(block, face, &boundary.values.pressure)?);
                let [after_outer, after_interior] = after;
                sweeps = [outer.then(after_outer), interior.then(after_interior)];
            }
        }
        Ok(sweeps)
    }

    fn halo(&self, links: &[LinkSet]) -> Result<Halo> {
        let Self { partition, blocks, topology, .. } = *self;
        // A link that reads a whole ghost cell needs more than the populations that stream across.
        let requests = self.requests(links.iter().map(LinkSet::cells_read_whole))?;
        // A scalar reads the velocity behind each cell, even around a face that is not periodic.
        let has_scalars = !blocks[0].scalars.is_empty();
        let across = (0..partition.grid.dimensions).filter(|&k| partition.is_cut().test(k));
        let mut planes = Vec::from_iter(across.map(|k| fluid_fields(3)[k]));
        // Beside a body that moves, a cell reads its neighbours' values, and perhaps their populations.
        planes.extend(blocks[0].scalar_names().into_iter().filter(|_| self.has_motion));
        let whole_fluid = self.has_motion && self.collisions[0].is_some_and(corrects_curvature);
        let contents = HaloContents {
            map: &topology.map,
            populations: HaloPopulations::Crossing { whole_fluid },
            planes: if has_scalars { &planes } else { &[] },
            requests: &requests,
            is_periodic: topology.map.periodic.map(|own| own || has_scalars),
        };
        let halo = Halo::new(partition, blocks, &contents)?;

        // A wall model's samples may lie in the second layer, which is swept with the interior.
        let requests = &self.requests(topology.walls.iter().map(|own| own.sampled_cells()))?;
        if requests.is_empty() {
            return Ok(halo);
        }
        let (populations, planes) = (HaloPopulations::None, &blocks[0].scalar_names());
        let samples = HaloContents { populations, planes, requests, ..contents };
        Ok(halo.followed_by(&Halo::new(partition, blocks, &samples)?))
    }

    /// The ghosts among some cells of each block, on all ranks.
    fn requests(
        &self,
        cells: impl Iterator<Item = impl Iterator<Item = IVec3>>,
    ) -> Result<Vec<GhostRequest>> {
        let (partition, mut requests) = (self.partition, Vec::new());
        let all = self.blocks.iter().zip(cells).zip(partition.local_blocks());
        for ((block, cells), number) in all.filter(|_| partition.block_count() > 1) {
            let ghosts = cells.filter_map(|cell| block.layout().subdomain.ghost_at(cell));
            let block = number as u32;
            requests.extend(ghosts.map(|cell| GhostRequest { block, cell: cell.into() }));
        }
        requests.sort_unstable();
        requests.dedup();
        partition.ranks().concat(requests)
    }
}
