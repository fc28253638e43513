//! Makes the scene of a case, joins it to the flow, and says what it comes to.

use super::Light;
use super::analysis::Analysis;
use super::run::Prepared;
use crate::case::flow::Host;
use crate::case::report::Report;
use crate::cluster::Cluster;
use crate::coupling::Coupling;
use crate::device::Device;
use crate::error::Result;
use crate::field::Field;
use crate::photon::{Scene, Track, Transport};

impl Light {
    pub fn scene(&self, device: &Device, mut flow: Option<&mut Host<'_>>) -> Result<Scene> {
        let mut scene = self.scene.clone();
        for own in &self.arrays {
            scene = scene.field(
                &own.name,
                &own.place.blame(Field::from_array(device, own.corners, &own.values))?,
            );
        }
        for name in &self.flow_fields {
            let no_flow = || {
                self.place.fault(format_args!(
                    "a material needs the flow's `{name}`, which only a run has"
                ))
            };
            let Host { lattice, scales, .. } = flow.as_mut().ok_or_else(no_flow)?;
            scene = scene.field(name, &lattice.field_on(device, name, scales)?);
        }
        self.place.blame(scene.build(device))
    }

    pub fn prepare(
        &self,
        cluster: &Cluster,
        mut flow: Option<Host<'_>>,
        report: &mut Report<'_>,
    ) -> Result<Prepared<'_>> {
        let mut scenes: Vec<Scene> = Vec::new();
        for device in cluster.devices() {
            let known = scenes.iter().find(|scene| scene.device() == device).cloned();
            scenes.push(known.map_or_else(|| self.scene(device, flow.as_mut()), Ok)?);
        }
        let (scene, device) = (scenes.remove(0), &cluster.devices()[0]);
        for lamp in &self.sources {
            lamp.place.blame(lamp.emission.validate(&scene))?;
            let (all, lit) = (lamp.emission.event_range().len(), lamp.emission.listed_events());
            if let Some(lit) = lit.filter(|&lit| 2 * lit < all) {
                report.warn(format_args!("{}: events count from 0, so the file makes {all}, of which only {lit} have light", lamp.place));
            }
            if let Some(doubt) = scene.extent().and_then(|extent| lamp.doubt_about_steps(extent)) {
                report.warn(doubt);
            }
        }
        let transport = Transport::new(&scene, self.emission.clone())
            .workers(scenes)
            .ranks(cluster.ranks())
            .seed(self.seed)
            .tracking(self.tracking.clone());
        let mut transport = self.batch.into_iter().fold(transport, Transport::batch);
        self.tracks(&transport)?;
        if let Some(Host { lattice, scales, needs_light }) =
            flow.filter(|flow| !flow.lattice.input_names().is_empty())
        {
            let coupling = self.place.blame(Coupling::new(
                lattice,
                &scales,
                transport.clone(),
                self.power.unwrap_or(0.0),
            ))?;
            if needs_light {
                coupling.trace().run(1)?;
            }
            self.every.iter().for_each(|&steps| coupling.every(steps, lattice));
        }
        let prepare = |own: &super::Camera| {
            own.place
                .blame(own.camera.prepare(&scene, self.tracking.clone().max_time(f64::INFINITY)))
        };
        let exposures = self
            .cameras
            .iter()
            .filter(|_| cluster.ranks().leads())
            .map(prepare)
            .collect::<Result<_>>()?;
        let fluence = self.scoring.as_ref().map(|scoring| scoring.allocate(device)).transpose()?;
        if let Some(fluence) = &fluence {
            transport = transport.tracking(self.tracking.clone().fluence(fluence));
        }
        let analysis = self
            .electronics
            .as_ref()
            .map(|own| Analysis::new(own, &scene, &self.channel_labels(&scene)))
            .transpose()?;
        if let Some(electronics) = &self.electronics {
            transport = transport.daq(electronics.daq.clone());
        }
        if self.map.is_some() && scene.channels().is_empty() {
            return Err(self
                .place
                .fault("a light map needs channels; give a body a surface that has `detect`"));
        }
        let batches = self
            .place
            .blame(self.map.is_none().then(|| transport.clone().batches()).transpose())?;
        self.describe(&scene, report);
        Ok(Prepared { light: self, scene, transport, batches, analysis, fluence, exposures })
    }

    pub(super) fn tracks(&self, transport: &Transport) -> Result<Option<Vec<Track>>> {
        self.tracks
            .as_ref()
            .map(|own| own.place.blame(transport.tracks(own.event, |all| own.choose(all))))
            .transpose()
    }

    fn describe(&self, scene: &Scene, report: &mut Report<'_>) {
        let (solids, triangles, channels) =
            (scene.solids().len(), scene.stored_triangles(), scene.channels().len());
        report.fact(
            "scene",
            format_args!("{solids} solids, {channels} channels, {triangles} stored triangles"),
        );
        let photons =
            self.emission.photons().map_or("as they come".to_owned(), |count| count.to_string());
        let (events, seed, steps) = (self.emission.event_range().end, self.seed, self.max_steps);
        report.fact(
            "photons",
            format_args!("{photons}; events {events}, seed {seed}, at most {steps} steps each"),
        );
    }

    /// The body and the channel of each solid.
    pub(super) fn labels(&self, scene: &Scene) -> Vec<(&str, i64)> {
        scene
            .solids()
            .iter()
            .map(|solid| (&*self.bodies[solid.body].0, self.bodies[solid.body].1[solid.placement]))
            .collect()
    }

    pub(super) fn channel_labels(&self, scene: &Scene) -> Vec<(&str, i64)> {
        let labels = self.labels(scene);
        scene.channels().iter().map(|&solid| labels[solid]).collect()
    }
}
