//! Progress and interruption within a batch that never ends.

use schlieren::photon::TraceProgress;
use schlieren::schedule::Memory;
use schlieren::{Error, Result};

use crate::*;

/// 300 photons escape at once, and 200 stay inside a perfect mirror.
fn cavity(workers: usize) -> Transport {
    let mirror = Surface::new("mirror").reflect_specular(1.0);
    let scene = scene_of(&vacuum(), [Part::new(ball([0.0; 3], 1.0, 8)).surface(&mirror)]);
    let emission = Emission::new(Source::beam([2.0, 0.0, 0.0], [1.0, 0.0, 0.0], GREEN), 300)
        .and(Source::point([0.1, 0.2, 0.3], GREEN), 200);
    Transport::new(&scene, emission).tracking(u32::MAX).workers(vec![scene; workers - 1])
}

fn stop_if(is_reached: bool) -> Result<()> {
    if is_reached { Err(Error::Interrupted(" by the test".to_owned())) } else { Ok(()) }
}

#[track_caller]
fn assert_stopped<T>(outcome: Result<T>) {
    assert_eq!(outcome.err().unwrap().to_string(), "interrupted by the test");
}

#[test]
fn a_watch_sees_the_photons_that_have_ended_and_stops_the_others() {
    for workers in [1, 2] {
        let watch = |TraceProgress { done, total, .. }| {
            assert!(done <= 300 && total == 500, "{done} of {total}");
            stop_if(done == 300)
        };
        assert_stopped(cavity(workers).watch(watch).tally());
    }
}

#[test]
fn a_watch_stops_a_track() {
    let transport = cavity(1).watch(|progress| stop_if((progress.done, progress.total) == (1, 2)));
    assert_stopped(transport.tracks(0, |_| vec![0, 499]));
}

#[test]
fn a_watch_stops_a_schedule_on_any_number_of_workers() {
    let clock = Memory::<u8>::in_place(&common::device(), "clock", 0, 0).unwrap();
    for workers in [1, 2] {
        let work = cavity(workers).schedule(&clock).unwrap();
        assert_stopped(work.run_watched(1, |waiting| stop_if(waiting == 200)));
    }
}
