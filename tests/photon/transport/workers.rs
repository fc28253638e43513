//! Light on several workers, some of which fail.

use std::sync::atomic::{AtomicUsize, Ordering};

use schlieren::Error;
use schlieren::device::Device;
use schlieren::field::Grid;
use schlieren::mesh::Shape;
use schlieren::ndarray::{Array1, Array2, Array4};
use schlieren::photon::{
    Body, ChannelHit, Daq, Distribution, Emission, Fluence, Hit, Job, Material, Part, PhotonArrays,
    Pool, Scene, Source, Surface, Tally, Tracking, Transport, history,
};
use schlieren::schedule::Schedule;

use crate::common::{Random, assert_refused, assert_share, device, own_device};

/// A ball of 2 m that detects half of the light, in water with an absorption length of 4 m.
fn ball(device: &Device) -> Scene {
    let wall = Part::new(Shape::sphere([0.0; 3], 2.0).unwrap().to_mesh(96).unwrap());
    let wall =
        Body::new("wall").part(wall.surface(&Surface::new("sensor").detect(0.5).absorb(0.5)));
    Scene::builder(&Material::new("water", 1.33).absorption_length(4.0))
        .body(wall)
        .build(device)
        .unwrap()
}

#[derive(Default, PartialEq)]
struct Results {
    tally: Tally,
    hits: Vec<Hit>,
    channels: Vec<ChannelHit>,
    fluence: Array4<f64>,
}

/// Returns the results, and the workers that failed.
fn trace(
    scene: &Scene,
    change: impl Fn(Transport) -> Transport,
) -> schlieren::Result<(Results, Vec<usize>)> {
    let fluence =
        Fluence::builder(Grid::new([-2.0; 3], [2.0; 3], [5; 3])?).build(scene.device())?;
    let emission = Emission::new(Source::point([0.0; 3], 400e-9), 20_000).events(7);
    let daq =
        Daq::default().time_spread(Distribution::gaussian(0.0, 1e-9)).efficiency(0.8).takes(2);
    let transport = Transport::new(scene, emission).tracking(Tracking::default().fluence(&fluence));
    let (mut all, mut failed) = (Results::default(), Vec::new());
    for batch in change(transport.daq(daq)).batches()? {
        let batch = batch?;
        all.tally += batch.tally;
        all.hits.extend(batch.hits);
        all.channels.extend(batch.readout.map_or(Ok(Vec::new()), |readout| readout.hits())?);
        failed.extend(batch.failures.iter().map(|failure| failure.worker));
    }
    Ok((Results { fluence: fluence.rate(1.0)?.value, ..all }, failed))
}

#[test]
fn workers_give_the_bits_of_one_device_even_if_some_fail_on_the_way() {
    let scene = ball(&device());
    // One batch of this size is sorted, and the workers' are not.
    let (alone, _) = trace(&scene, |own| own).unwrap();
    assert_share("detected", alone.tally.count(history::DETECTED), 140_000, 0.5 * f64::exp(-0.5));
    let shared = |own: Transport| own.batch(9_000).workers([scene.clone(), ball(&own_device())]);
    assert!(
        trace(&scene, shared).unwrap()
            == (trace(&scene, |own| own.batch(9_000)).unwrap().0, vec![])
    );

    let failing = |calls: &'static [usize]| {
        move |own| {
            let count = AtomicUsize::new(0);
            shared(own).after_propagation(move |_| {
                match calls.contains(&count.fetch_add(1, Ordering::SeqCst)) {
                    true => Err(Error::Device("the card has fallen off the bus".to_owned())),
                    false => Ok(Schedule::new()),
                }
            })
        }
    };
    let (survived, failed) = trace(&scene, failing(&[4, 9])).unwrap();
    assert!(survived == alone && failed.len() == 2, "{failed:?}");
    assert_refused(trace(&scene, failing(&[4, 9, 11])).map(drop), "fallen off the bus");
}

#[test]
fn workers_leave_room_for_their_own_fluences() {
    let device = own_device();
    device.limit_memory(8 << 20);
    let (scene, grid) = (ball(&device), Grid::new([-2.0; 3], [2.0; 3], [25; 3]).unwrap());
    let fluence = Fluence::builder(grid).build(&device).unwrap();
    let transport = Transport::new(&scene, Emission::new(Source::point([0.0; 3], 400e-9), 100_000));
    let transport = transport.tracking(Tracking::default().fluence(&fluence)).workers([scene]);
    assert_share(
        "detected",
        transport.tally().unwrap().count(history::DETECTED),
        100_000,
        0.5 * f64::exp(-0.5),
    );
}

#[test]
fn a_pool_answers_in_order_and_passes_the_job_of_a_failed_worker_on() {
    let (small, mut random) = (own_device(), Random(1));
    let mut pool = Pool::new([ball(&small), ball(&device())]).unwrap();
    small.limit_memory(small.memory_in_use().total());
    let directions = Array2::from(Vec::from_iter((0..140_000).map(|_| random.direction())));
    let (origins, none) = (Array2::zeros(directions.dim()), Array2::zeros(directions.dim()));
    let across = Array2::from_shape_fn(directions.dim(), |(n, k)| {
        [directions[[n, 1]], -directions[[n, 0]], 0.0][k]
    });
    let photons = PhotonArrays::new(
        origins.clone(),
        directions.clone(),
        across,
        Array1::from_elem(140_000, 400e-9),
    );
    pool.submit(Job::photons(photons.clone()).seed(3));
    pool.submit(Job::rays(origins.clone(), none));
    pool.submit(Job::rays(origins, directions));
    assert_eq!(pool.submit(Job::photons(photons).seed(3).hits(false)), 3);

    let first = pool.receive().unwrap().unwrap();
    assert_share("detected", first.hits.len() as u64, 140_000, 0.5 * f64::exp(-0.5));
    assert_refused(pool.receive(), "direction");
    let rays = pool.receive().unwrap().unwrap();
    // Facets of 3.75 degrees lie up to 0.11 % inside the sphere.
    assert!(
        rays.rays.unwrap().distance.iter().all(|distance| (1.9978..2.00001).contains(distance))
    );
    let last = pool.receive().unwrap().unwrap();
    assert_eq!((rays.by_solid, last.job, last.worker, last.hits.len()), (vec![140_000], 3, 1, 0));
    assert_eq!((last.by_solid, last.tally), (vec![first.hits.len() as u32], first.tally));
    assert!(pool.receive().unwrap().is_none());
    let failures = pool.failures();
    assert!(
        matches!(&failures[..], [own] if own.worker == 0 && matches!(own.error, Error::Memory(_)))
    );
}
