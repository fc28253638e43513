//! Tests that need the solver's private parts: the structs that it shares with its kernels, the
//! number of times that it classifies cells, and the launches of several steps.

use super::boundary::{
    Circuit, EdgeRecord, ElementRecord, FadingLink, InletMode, Link, LinkGroup, LinkPopulations,
    LinkWeights, LoadSums, PulledLink, ReflectingCell, ScalarLink, SlipLink, SpongeLayer, WallLink,
    WallState, include_link_kernels, wall_model_source,
};
use super::conduction::{Edge, NodeRecord, NodeState, TermRecord, conduction_source};
use super::geometry::{CLASSIFICATIONS, CellChunk, GridSize, Subdomain};
use super::model::{Diffusion, Fixer, Rates, Scalar};
use super::partition::{Block, BlockFields, DivergenceRecord, HaloCell, MassDebt, OutletState};
use super::refinement::{CrossingCell, OverlapCell, RefluxCell, SampledCell};
use super::step::{
    BodyRecord, CellFormulas, MovingLink, NearCell, PoseRecord, ScalarUpdate, WallRule,
    define_bodies, include_fluid_kernels,
};
use super::storage::{GridArgument, Layout, PopulationFormat, SweptBox};
use super::tracers::{ReleaseArgument, TracerRecord};
use super::{
    Boundary, Collision, Descriptor, Face, Lattice, Precision, Site, Storage, TaskId, Tuning,
};
use crate::device::Device;
use crate::mesh::Shape;
use crate::schedule::layout::{assert_shared, layout};

#[test]
fn the_device_lays_out_every_shared_struct_as_the_host_does() {
    // The host's structs of reals are in double precision, and are converted field by field.
    let (device, descriptor) = (Device::preferred().unwrap(), Descriptor::builtin("D2Q9").unwrap());
    let subdomain = Subdomain::whole(GridSize::new(&[2, 2]).unwrap());
    let layout = Layout::new(subdomain, descriptor, Precision::F64, &device);
    let format = PopulationFormat { layout, storage: Storage::InPlace };
    let fields = BlockFields { scalars: vec![Scalar::new("heat", 0.1)], ..BlockFields::default() };
    let block = Block::new(&device, &format, &fields).unwrap();
    let formulas = CellFormulas::new(&block, &[0.0.into()]).unwrap();
    let source = || formulas.define_as_force(&block, format.source());
    assert_shared(
        include_link_kernels(&format, &[], "", (false, false), None)
            .define("PULLED_LANES", 1)
            .include("lattice/boundary/pull.cl")
            .include("lattice/boundary/reflections.cl"),
        &[
            layout!(GridArgument as "Grid" { nx, ny, nz, pitch, first, end, ghosts, rows, low, high, margin, tiles }),
            layout!(Link as "Link" { cell, boundary, group, direction, other, offset, term }),
            layout!(LinkWeights as "LinkWeights" { outgoing, other, prescribed, fraction }),
            layout!(LinkPopulations as "LinkPopulations" { incoming, outgoing }),
            layout!(LinkGroup as "LinkGroup" {
                gained, mean_outflow, offset, weight, rate, started
            }),
            layout!(PulledLink as "PulledLink" { at, direction, link, group }),
            layout!(ReflectingCell as "ReflectingCell" { cell, directions, first }),
            layout!(ScalarLink as "ScalarLink" { next, role, node, slot }),
            layout!(Circuit as "Circuit" { proximal, distal, decay, initial }),
            layout!(OutletState as "Outlet" { pressure, outflow, offset, last_offset, weight }),
            layout!(LoadSums as "LoadSums" { sums, exponent, unused }),
        ],
    );
    assert_shared(
        (Collision::trt(1.0).include(formulas.define_viscosity(source()), false))
            .include("lattice/geometry/chunk.cl")
            .include("lattice/storage/divergence.cl")
            .include("lattice/partition/halo.cl")
            .include("lattice/storage/swept_box.cl")
            .define("FINE_SAMPLE", 1)
            .define("MOVING_CASES", "")
            .include("lattice/refinement/stencil.cl")
            .include("lattice/refinement/samples.cl")
            .switch("SCALAR", false)
            .include(format.scheme().mass_kernel())
            .include("lattice/refinement/reflux.cl")
            .include("lattice/tracers/tracers.cl"),
        &[
            layout!(Rates as "Rates" { even, odd, subgrid, magic }),
            layout!(CellChunk as "CellChunk" { first, count, start, size, stride }),
            layout!(DivergenceRecord as "Divergence" { step, cell, field }),
            layout!(HaloCell as "HaloCell" { cell, planes, offset }),
            layout!(SweptBox as "SweptBox" { min, max, length }),
            layout!(OverlapCell as "OverlapCell" { cell, sources, weights, count }),
            layout!(RefluxCell as "RefluxCell" { cell, first, end, sharing }),
            layout!(CrossingCell as "CrossingCell" { cell, directions, along_faces, factor }),
            layout!(SampledCell as "SampledCell" { cell, children }),
            layout!(TracerRecord as "Tracer" { cell, within, weight, age, number, unused }),
            layout!(ReleaseArgument as "Release" {
                start, seed, face, periodic, open, duration, interval, diffusivity
            }),
        ],
    );
    assert_shared(
        (wall_model_source(&format, "")
            .define("TARGET_STATE", "now")
            .define("INLET_STATE", "((real4)0)"))
        .include("lattice/boundary/wall_slip.cl")
        .include("lattice/boundary/fade.cl")
        .include("lattice/boundary/sponge.cl")
        .include("lattice/boundary/turbulent_inlet.cl"),
        &[
            layout!(WallState as "WallState" {
                slip, normal_speed, stress, viscosity, share, is_at_edge
            }),
            layout!(EdgeRecord as "WallEdge" { away, distance, cosine }),
            layout!(ElementRecord as "WallElement" {
                cell, sample, boundary, model, normal, distance, height, viscosity, roughness,
                edge_count
            }),
            layout!(WallLink as "WallLink" { link, element, gain, area, resistance }),
            layout!(SlipLink as "SlipLink" { element, normal, gain }),
            layout!(FadingLink as "FadingLink" { link, steps, stream }),
            layout!(SpongeLayer as "SpongeLayer" { first, size, axis, start, length, rate }),
            layout!(InletMode as "InletMode" { per_half_cell, per_half_step, phase, amplitude }),
        ],
    );
    assert_shared(
        ScalarUpdate::new(&block, 0, false, false).unwrap().include(format.source()),
        &[
            layout!(Diffusion as "Diffusion" { tau, eddy }),
            layout!(Fixer as "Fixer" { strength, offset, mean }),
        ],
    );
    let collision = Collision::trt(1.0);
    let moving =
        formulas.define_collision(&block, collision, false, define_bodies(format.source(), 1));
    assert_shared(
        include_fluid_kernels(moving, &format, collision),
        &[
            layout!(BodyRecord as "Body" { cubes, first_entry, first_brick, beyond }),
            layout!(PoseRecord as "Pose" { axes, middle, velocity, spin, first }),
            layout!(NearCell as "NearCell" { cell, state }),
            layout!(MovingLink as "MovingLink" { fraction, body, kind }),
            layout!(MassDebt as "MassDebt" { sums, debt, offset }),
            layout!(WallRule as "WallRule" { share, rate, magic }),
        ],
    );
    assert_shared(
        conduction_source(&format, ""),
        &[
            layout!(NodeRecord as "Node" { first_edge, first_term, task, volume, capacity, inertia }),
            layout!(Edge as "Edge" { other, conductance }),
            layout!(TermRecord as "Term" { task, at, factor, conductance }),
            layout!(NodeState as "NodeState" { change, taken, absorbed, mean, root }),
        ],
    );
}

/// A channel with an inlet and a curved wall, whose links' weights all depend on TRT's times.
/// Returns the tasks of the bulk, the inlet and the outlet.
fn channel(collision: Collision, speed: f64) -> (Lattice, [TaskId; 3]) {
    let mut lattice = Lattice::builder(&[16, 10]).build(&Device::preferred().unwrap()).unwrap();
    let tasks = [
        lattice.schedule(collision, Site::Bulk),
        lattice.schedule(Boundary::velocity([speed, 0.0]), Face::XMin),
        lattice.schedule(Boundary::pressure(0.0), Face::XMax),
    ];
    lattice.schedule(Boundary::wall(), Shape::circle([6.2, 4.9], 2.4).unwrap()).unwrap();
    (lattice, tasks.map(Result::unwrap))
}

#[test]
fn new_parameters_classify_no_cell_again_and_give_the_bits_of_a_new_lattice() {
    let run = |lattice: &mut Lattice| {
        lattice.set_acceleration([1e-5, 2e-5]).unwrap();
        lattice.initialize(|_| (1.0, [0.01, 0.0, 0.0])).unwrap();
        lattice.evolve(20).unwrap();
        lattice.moments().unwrap()
    };
    let (mut lattice, [bulk, inlet, outlet]) = channel(Collision::bgk(0.7), 0.01);
    lattice.moments().unwrap();
    assert_eq!(CLASSIFICATIONS.get(), 1);
    for collision in [Collision::trt(0.7), Collision::trt(1.4)] {
        lattice.replace(bulk, collision).unwrap();
        lattice.moments().unwrap();
    }
    lattice.replace(inlet, Boundary::velocity([0.03, 0.0])).unwrap();
    let changed = run(&mut lattice);
    assert_eq!(CLASSIFICATIONS.get(), 1);

    // A wall cuts other links than an outlet does.
    lattice.replace(outlet, Boundary::wall()).unwrap();
    lattice.moments().unwrap();
    assert_eq!(CLASSIFICATIONS.get(), 2);

    assert_eq!(run(&mut channel(Collision::trt(1.4), 0.03).0), changed);
}

#[test]
fn only_the_first_and_the_last_of_several_steps_sweep_a_plain_scalar_apart() {
    let builder = Lattice::builder(&[11, 9]).storage(Storage::Moments).tuning(Tuning::new(1, 8));
    let builder = builder.scalar(Scalar::new("heat", 0.02));
    let mut lattice = builder.build(&Device::preferred().unwrap()).unwrap();
    lattice.schedule(Collision::regularized(0.55), Site::Bulk).unwrap();
    let profile = lattice.several_steps(6).unwrap().profile(1).unwrap();
    let launches = Vec::from_iter(profile.tasks().iter().map(|own| (&*own.name, own.launches)));
    assert_eq!(launches, [("scalar_even", 1), ("fluid_and_scalar_even", 5), ("fluid_even", 1)]);
}
