//! A `Simulation` on its worker, with the calls that `schlieren.Simulation` makes.

use std::path::PathBuf;
use std::sync::Arc;

use numpy::{IntoPyArray, PyArray1, PyArrayDyn};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use schlieren::case::Summary;
use schlieren::lattice::Region;
use schlieren::ndarray::Array2;
use schlieren::photon::Emission;
use schlieren::simulation::Until;
use schlieren::units::{self, Dimension};
use schlieren::{Error, Result};

use crate::arrays::reals;
use crate::case::{Recipe, changes, literal, read};
use crate::datasets::Datasets;
use crate::devices::{PoolGuard, cluster};
use crate::sink::{Fact, PythonSink};
use crate::worker::Worker;

/// The cell of a level, the corners of its box, and its fluid cells.
type Level = (f64, [Vec<usize>; 2], usize);

type Simulation = schlieren::simulation::Simulation<PythonSink>;
type Observer<'a, 'py> = &'a Bound<'py, PyAny>;
type Columns<'py> = Vec<(String, Bound<'py, PyArray1<f64>>)>;

struct State {
    simulation: Simulation,
    title: String,
    /// It is last, so that it finds the simulation's memory in the pool.
    _pool: PoolGuard,
}

/// A summary and the facts for its report. They become text only if Python asks for them.
#[pyclass(frozen, module = "_schlieren.native")]
pub struct Figures {
    summary: Summary,
    title: String,
    set_up: Arc<[Fact]>,
    results: Vec<Fact>,
}

#[pymethods]
impl Figures {
    fn summary(&self) -> String {
        self.summary.to_string()
    }

    fn report(&self, pictures: &str) -> String {
        self.summary.report(&self.title, &self.set_up, &self.results, pictures)
    }
}

impl State {
    fn figures(&mut self) -> Result<Figures> {
        let summary = self.simulation.summary()?;
        Ok(self.with_facts(summary))
    }

    fn with_facts(&self, summary: Summary) -> Figures {
        let sink = self.simulation.sink();
        let (set_up, results) = (sink.set_up.clone().unwrap_or_default(), sink.facts.clone());
        Figures { summary, title: self.title.clone(), set_up, results }
    }

    /// Takes the hits out of the sink.
    fn take_hits(&mut self) -> Datasets {
        let (sink, mut all) = (self.simulation.sink_mut(), Datasets::default());
        let hits = (std::mem::take(&mut sink.hits), std::mem::take(&mut sink.channel_hits));
        let paths = std::mem::take(&mut sink.paths);
        all.add(self.simulation.hit_datasets((&hits.0, &paths), &hits.1));
        all
    }

    /// The results of the trace that has just ended.
    fn traced(&mut self) -> Result<(Figures, Datasets)> {
        let mut all = self.take_hits();
        all.add(self.simulation.light_datasets()?);
        Ok((self.figures()?, all))
    }

    fn trace(&mut self, seed: Option<u64>) -> Result<(Figures, Datasets)> {
        let simulation = &mut self.simulation;
        simulation.final_photographs()?;
        match seed {
            Some(seed) => simulation.trace_with_seed(seed)?,
            None => simulation.trace()?,
        };
        self.traced()
    }

    fn add_flow(&mut self, all: &mut Datasets) -> Result<()> {
        all.add(self.simulation.flow_datasets()?);
        all.add(self.simulation.series_datasets()?);
        Ok(())
    }
}

#[pyclass(frozen, module = "_schlieren.native")]
pub struct Engine(Worker<State>);

impl Engine {
    fn with<T: Send + 'static>(
        &self,
        observer: Observer<'_, '_>,
        work: impl FnOnce(&mut State) -> Result<T> + Send + 'static,
    ) -> PyResult<T> {
        self.0.call(observer, |state, caller| {
            let state =
                state.as_mut().ok_or(Error::Input("the simulation is closed".to_owned()))?;
            state.simulation.sink_mut().caller = caller;
            work(state)
        })
    }

    fn ask<T: Send + 'static>(
        &self,
        observer: Observer<'_, '_>,
        work: impl FnOnce(&mut Simulation) -> Result<T> + Send + 'static,
    ) -> PyResult<T> {
        self.with(observer, |state| work(&mut state.simulation))
    }
}

#[pymethods]
impl Engine {
    #[new]
    fn new(observer: Observer<'_, '_>, recipe: &Recipe, resume: Option<PathBuf>) -> PyResult<Self> {
        let (builder, devices) = (recipe.builder.clone(), recipe.devices.clone());
        let (worker, allows_kernels) =
            (Worker::spawn(Some(recipe.namesake.clone()))?, recipe.allows_kernels);
        worker.call(observer, move |state, caller| {
            let (case, on) = (read(&builder, allows_kernels)?, PoolGuard(cluster(devices)?));
            let options = schlieren::simulation::Simulation::builder(&case);
            let options = resume
                .iter()
                .fold(options.sink(PythonSink::new(caller)), |own, path| own.resume(path));
            // SAFETY: `read` has refused any kernels that the caller has not vouched for.
            let mut simulation = unsafe { options.allow_kernels() }.build(&on.0)?;
            simulation.sink_mut().end_set_up();
            *state = Some(State { simulation, title: case.title().to_owned(), _pool: on });
            Ok(())
        })?;
        Ok(Self(worker))
    }

    fn close(&self, observer: Observer<'_, '_>) -> PyResult<()> {
        self.0.call(observer, |state, _| {
            *state = None;
            Ok(())
        })
    }

    /// The title, and the facts of the set-up.
    fn describe(&self, observer: Observer<'_, '_>) -> PyResult<(String, Vec<Fact>)> {
        self.with(observer, |state| {
            let facts = state.simulation.sink().set_up.as_deref().unwrap_or_default();
            Ok((state.title.clone(), facts.to_vec()))
        })
    }

    fn clock(&self, observer: Observer<'_, '_>) -> PyResult<(u64, f64)> {
        self.ask(observer, |own| Ok((own.steps(), own.time())))
    }

    /// The time step, the number of cells along each axis, and the names of the fields.
    fn grid(&self, observer: Observer<'_, '_>) -> PyResult<(f64, Vec<usize>, Vec<String>)> {
        self.ask(observer, |own| {
            let cells = own.coordinates()?.iter().map(|axis| axis.len()).collect();
            Ok((own.scales()?.time_step(), cells, own.field_names()))
        })
    }

    fn coordinates(&self, observer: Observer<'_, '_>, level: usize) -> PyResult<Vec<Vec<f64>>> {
        self.ask(observer, move |own| {
            Ok(own.coordinates_on(level)?.iter().map(|axis| axis.to_vec()).collect())
        })
    }

    fn levels(&self, observer: Observer<'_, '_>) -> PyResult<Vec<Level>> {
        self.ask(observer, |own| {
            let (scales, levels) = (own.scales()?, own.levels()?.into_iter().enumerate());
            Ok(levels
                .map(|(n, own)| (scales.on_level(n).cell(), [own.min, own.max], own.fluid_cells))
                .collect())
        })
    }

    fn step(&self, observer: Observer<'_, '_>, steps: u64) -> PyResult<()> {
        self.ask(observer, move |own| own.step(steps))
    }

    /// `time` is a number of seconds, or has a unit. Without one the flow goes on to its stop.
    fn advance(
        &self,
        observer: Observer<'_, '_>,
        time: Option<String>,
        is_from_now: bool,
    ) -> PyResult<()> {
        self.ask(observer, move |own| {
            let time = time.map(|text| units::quantity(&text, Dimension::TIME)).transpose()?;
            let start = if is_from_now { own.time() } else { 0.0 };
            own.advance(time.map_or(Until::Stop, |time| Until::Time(start + time)))
        })
    }

    fn field<'py>(
        &self,
        observer: Observer<'_, 'py>,
        name: String,
        corners: (Vec<usize>, Vec<usize>),
        level: usize,
    ) -> PyResult<Bound<'py, PyArrayDyn<f64>>> {
        let values = self.ask(observer, move |own| {
            own.field_in(&name, &Region::new(&corners.0, &corners.1)?.on_level(level))
        });
        Ok(values?.into_pyarray(observer.py()))
    }

    fn set_field(
        &self,
        observer: Observer<'_, '_>,
        name: String,
        values: &Bound<'_, PyAny>,
    ) -> PyResult<()> {
        let values = reals(values)?;
        self.ask(observer, move |own| own.set_field(&name, values.view()))
    }

    fn probe<'py>(&self, observer: Observer<'_, 'py>, name: String) -> PyResult<Columns<'py>> {
        let columns = self.ask(observer, move |own| own.probe(&name))?;
        let array = |values| PyArray1::from_slice(observer.py(), values);
        Ok(columns.iter().map(|(name, values)| (name.to_owned(), array(values))).collect())
    }

    /// The force, the torque, the coefficients of drag and of lift, and the power.
    fn force(&self, observer: Observer<'_, '_>, body: String) -> PyResult<ForceParts> {
        let own = self.ask(observer, move |own| own.force(&body))?;
        Ok((own.force, own.torque, own.cd, own.cl, own.power))
    }

    /// The time series, which outlive a divergence.
    fn series(&self, observer: Observer<'_, '_>) -> PyResult<(Figures, Datasets)> {
        self.with(observer, |state| {
            let (simulation, mut all) = (&mut state.simulation, Datasets::default());
            all.add(simulation.series_datasets()?);
            let summary = match simulation.summary() {
                Err(error @ Error::Diverged { .. }) => simulation.summary_after(&error),
                outcome => outcome?,
            };
            Ok((state.with_facts(summary), all))
        })
    }

    fn set(&self, observer: Observer<'_, '_>, all: &Bound<'_, PyDict>) -> PyResult<()> {
        let all = changes(all)?;
        self.ask(observer, |own| own.set(all))
    }

    fn save(&self, observer: Observer<'_, '_>, path: PathBuf) -> PyResult<()> {
        self.ask(observer, |own| own.save(path))
    }

    fn figures(&self, observer: Observer<'_, '_>) -> PyResult<Figures> {
        self.with(observer, State::figures)
    }

    /// The results of the flow as it is now.
    fn snapshot(&self, observer: Observer<'_, '_>) -> PyResult<(Figures, Datasets)> {
        self.with(observer, |state| {
            let mut all = Datasets::default();
            state.add_flow(&mut all)?;
            Ok((state.figures()?, all))
        })
    }

    /// Advances the flow to its stop, traces the light, and returns the results of both.
    fn run(&self, observer: Observer<'_, '_>) -> PyResult<(Figures, Datasets)> {
        self.with(observer, |state| {
            state.simulation.run()?;
            let (figures, mut all) = state.traced()?;
            state.add_flow(&mut all).map(|()| (figures, all))
        })
    }

    fn seed(&self, observer: Observer<'_, '_>) -> PyResult<u64> {
        self.ask(observer, |own| own.seed())
    }

    fn trace(
        &self,
        observer: Observer<'_, '_>,
        seed: Option<u64>,
    ) -> PyResult<(Figures, Datasets)> {
        self.with(observer, move |state| state.trace(seed))
    }

    fn propagate(
        &self,
        observer: Observer<'_, '_>,
        photons: &Bound<'_, PyAny>,
        seed: u64,
    ) -> PyResult<(Figures, Datasets)> {
        let photons = literal(photons)?;
        self.with(observer, move |state| {
            state.simulation.propagate(Emission::try_from(photons)?, seed)?;
            state.traced()
        })
    }

    fn begin_events(
        &self,
        observer: Observer<'_, '_>,
        photons: Option<&Bound<'_, PyAny>>,
        seed: Option<u64>,
    ) -> PyResult<()> {
        let photons = photons.map(literal).transpose()?;
        self.ask(observer, move |own| {
            own.begin_trace(photons.map(Emission::try_from).transpose()?, seed)
        })
    }

    /// The first of some events, the one after their last, and their hits.
    fn next_events(&self, observer: Observer<'_, '_>) -> PyResult<Option<(u32, u32, Datasets)>> {
        self.with(observer, |state| {
            let events = state.simulation.next_events()?;
            Ok(events.map(|own| (own.start, own.end, state.take_hits())))
        })
    }

    /// The results of all events, but for their hits.
    fn finish_events(&self, observer: Observer<'_, '_>) -> PyResult<(Figures, Datasets)> {
        self.with(observer, |state| {
            let mut all = Datasets::default();
            state.simulation.finish_trace()?;
            all.add(state.simulation.light_datasets()?);
            Ok((state.figures()?, all))
        })
    }

    fn distance_to_mesh<'py>(
        &self,
        observer: Observer<'_, 'py>,
        origins: &Bound<'_, PyAny>,
        directions: &Bound<'_, PyAny>,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let rays = [reals(origins)?, reals(directions)?];
        let distances = self.ask(observer, move |own| {
            let [origins, directions] = rays.map(|array| {
                let (values, _) = array.into_raw_vec_and_offset();
                Array2::from(values.as_chunks::<3>().0.to_vec())
            });
            own.scene()?.distance_to_mesh(origins.view(), directions.view())
        });
        Ok(distances?.into_pyarray(observer.py()))
    }
}

type ForceParts = ([f64; 3], [f64; 3], Option<f64>, Option<f64>, Option<f64>);
