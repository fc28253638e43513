//! Changes keys of the case while its simulation goes on.

use super::identity::covers;
use super::light::CoupledFlow;
use super::log::{Topic, Warnings};
use super::sink::Sink;
use super::state::Simulation;
use crate::case::{Literal, checked_path};
use crate::error::{Result, invalid, require};

/// The keys of the flow that may change, and that a checkpoint remembers. `*` matches any name.
const FORCING_KEYS: [&str; 19] = [
    "flow.opening.*.velocity",
    "flow.opening.*.flow_rate",
    "flow.opening.*.profile",
    "flow.opening.*.pressure",
    "flow.opening.*.resistance",
    "flow.opening.*.compliance",
    "flow.opening.*.distal_resistance",
    "flow.opening.*.ramp",
    "flow.opening.*.scalars",
    "flow.faces.*.velocity",
    "flow.faces.*.pressure",
    "flow.faces.*.ramp",
    "flow.faces.*.scalars",
    "body.*.velocity",
    "body.*.spin",
    "body.*.ramp",
    "body.*.scalars",
    "body.*.conducts.*.power",
    "flow.acceleration",
];
const STOP_KEY: &str = "flow.stop";
/// A change of these builds the scene again. Any other key of `light` keeps it.
const SCENE_KEYS: [&str; 7] =
    ["border", "material", "surface", "field", "light.medium", "light.domain", "light.timing"];

impl<S: Sink> Simulation<S> {
    /// Gives dotted keys of the case other values, or with `None` removes them. The flow keeps its
    /// state, and the light forgets its last trace. If this fails, nothing has changed.
    ///
    /// A face's or a body's `velocity`, `pressure`, `spin`, `ramp` and `scalars` may change, and so
    /// may what an opening prescribes, `flow.acceleration` and `flow.stop`. Unless light acts on the flow, so may the keys in
    /// `light`, `material`, `surface`, `border` and `field`.
    pub fn set<K: Into<String>>(
        &mut self,
        changes: impl IntoIterator<Item = (K, Option<Literal>)>,
    ) -> Result<()> {
        let changes = Vec::from_iter(changes.into_iter().map(|(key, value)| (key.into(), value)));
        let uses_light = self.flow.as_ref().is_some_and(|flow| flow.setup.uses_light());
        let (mut forcing, mut changes_light, mut keeps_scene) = (Vec::new(), false, true);
        for (key, _) in &changes {
            let path = checked_path(key)?;
            let is_of_scene = SCENE_KEYS.iter().any(|own| covers(own, &path));
            if let Some(pattern) = FORCING_KEYS.iter().find(|own| covers(own, &path)) {
                let mut bodies = self.flow.iter().flat_map(|flow| &flow.setup.bodies);
                require!(
                    *pattern != "body.*.ramp"
                        || !bodies.any(|own| own.name == path[1] && own.rigid_motion().is_some()),
                    "set {key}: a `motion` cannot change in a simulation, and the ramp is part of it"
                );
                forcing.push(path[..pattern.split('.').count()].to_vec());
            } else if is_of_scene || (covers("light", &path) && path.len() > 1) {
                require!(!uses_light, "set {key}: light that acts on a flow cannot change");
                (changes_light, keeps_scene) = (true, keeps_scene && !is_of_scene);
            } else if !covers(STOP_KEY, &path) {
                return Err(invalid!(
                    "set {key}: this cannot change in a simulation, so make a new one. What can is `{}`, `{STOP_KEY}`, and the keys in `light`, `material`, `surface`, `border` and `field`",
                    FORCING_KEYS.join("`, `")
                ));
            }
        }
        let case = self.case.changed(&changes)?;
        let setup = case.setup();

        let (mut warnings, silent) = (Warnings::default(), &mut ());
        let new = setup.warnings.iter().filter(|own| !self.first_setup.warnings.contains(own));
        new.for_each(|warning| warnings.log(Topic::ChangedKeys, silent).warn(warning));
        let topic = if keeps_scene { Topic::ChangedSources } else { Topic::ChangedScene };
        let light = self.light.as_mut().zip(setup.light.as_ref()).filter(|_| changes_light);
        let light = light.map(|(light, own)| {
            let flow = self.flow.as_mut().map(|flow| CoupledFlow::of(flow, false));
            light.rebuild(own, &self.cluster, flow, keeps_scene, &mut warnings.log(topic, silent))
        });
        let light = light.transpose()?;
        if let Some((flow, own)) = self.flow.as_mut().zip(setup.flow.as_ref()) {
            let log = &mut warnings.log(Topic::ChangedForcing, silent);
            flow.change_to(own, !forcing.is_empty(), log)?;
        }

        let mut outdated = vec![Topic::ChangedKeys];
        outdated.extend(forcing.first().map(|_| Topic::ChangedForcing));
        if light.is_some() {
            self.light = light;
            self.heading["seed"] = setup.light.as_ref().map(|light| light.seed).into();
            outdated.extend([topic, Topic::ChangedSources, Topic::Light, Topic::Cameras]);
        }
        outdated.into_iter().for_each(|topic| self.warnings.forget(topic));
        self.warnings.merge(warnings, &mut self.sink);
        self.changes.extend(forcing.iter().map(|path| case.written(path)));
        (self.setup, self.case) = (setup.clone(), case);
        Ok(())
    }
}
