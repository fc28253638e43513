//! The trajectories of chosen photons.

use crate::common::assert_near;
use crate::*;

#[test]
fn a_track_ends_in_the_hit_that_the_run_has() {
    let wall = Surface::new("wall").detect(0.2).reflect_diffuse(0.8);
    let scene = scene_of(&vacuum(), [Part::new(cuboid([-1.0; 3], [1.0; 3])).surface(&wall)]);
    let transport =
        Transport::new(&scene, Emission::new(Source::point([0.0; 3], GREEN), 20).events(2)).seed(5);
    let hits: Vec<_> =
        transport.clone().batches().unwrap().flat_map(|batch| batch.unwrap().hits).collect();
    for track in transport.tracks(1, |all| vec![all - 1, 3]).unwrap() {
        let (hit, last) = (hits[20 + track.number as usize], track.vertices.last().unwrap());
        assert_eq!((last.position, last.time), (hit.position, hit.time));
        let segments = track
            .vertices
            .windows(2)
            .map(|segment| DVec3::from(segment[0].position).distance(segment[1].position.into()));
        assert_near("length", segments.sum(), f64::from(hit.time) * 299_792_458.0, 1e-4);
    }
}
