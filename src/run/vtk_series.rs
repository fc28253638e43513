//! Series of VTK files for ParaView, which a thread writes while the device goes on.

use std::collections::{BTreeMap, HashMap};

use crate::error::Result;
use crate::lattice::Lattice;
use crate::output::{Background, Collection, Folder, VtkFile, WrittenSteps, parallel_image};
use crate::setup::flow::{FlowSetup, OutputField, Sampling};
use crate::simulation::{FieldImage, LeafFields};

/// The most slabs of fields that may wait for the disk.
const WAITING_SLABS: usize = 24;

#[derive(Clone, Copy, PartialEq)]
enum Format {
    /// An image that is small enough for the first rank to write.
    Image,
    /// An image of which each rank writes a piece.
    Pieces,
    /// The cells of all levels, as an unstructured grid.
    Leaves,
}

/// A series of VTK files, and the `.pvd` file that lists them.
pub(super) struct FieldFiles<'a> {
    fields: &'a [OutputField],
    cells: Sampling,
    format: Format,
    pub every: Option<u64>,
    /// The folder and the name of the `.pvd` file, and the prefix of each image's path relative to
    /// that folder.
    parent: &'static str,
    name: &'a str,
    stem: String,
}

impl<'a> FieldFiles<'a> {
    /// The series of the slices, followed by that of the whole domain.
    pub fn all(flow: &'a FlowSetup) -> Vec<Self> {
        let slices = flow.recording.slices.iter().map(|slice| Self {
            fields: &slice.fields,
            cells: slice.sampling(&flow.grid),
            format: Format::Image,
            every: slice.every,
            parent: "probes/",
            name: &slice.file_stem,
            stem: format!("{}/slice", slice.file_stem),
        });
        let (output, stem) = (&flow.recording.output, "fields/flow".to_owned());
        let (fields, every) = (&output.fields, output.every);
        let cells = flow.grid.whole(output.stride);
        let format = if flow.grid.finest > 0 { Format::Leaves } else { Format::Pieces };
        slices
            .chain([Self { fields, cells, format, every, parent: "", name: "fields", stem }])
            .collect()
    }

    /// A `*` stands for a step, perhaps with a rank.
    pub fn file_names(&self) -> Vec<String> {
        let endings: &[&str] = match self.format {
            Format::Image => &["vti"],
            Format::Pieces => &["vti", "pvti"],
            Format::Leaves => &["vtu"],
        };
        let images =
            endings.iter().map(|ending| format!("{}{}_*.{ending}", self.parent, self.stem));
        [self.collection()].into_iter().chain(images).filter(|_| !self.fields.is_empty()).collect()
    }

    fn collection(&self) -> String {
        format!("{}{}.pvd", self.parent, self.name)
    }
}

pub(super) fn numbered(stem: &str, step: u64, ending: &str) -> String {
    format!("{stem}_{step:09}{ending}")
}

/// The file that the thread is writing, and each collection by its name.
#[derive(Default)]
struct OpenFiles {
    file: Option<VtkFile>,
    collections: HashMap<String, Collection>,
}

pub(super) struct FieldWriter {
    thread: Background<OpenFiles>,
    folder: Folder,
    /// The steps that each collection lists.
    written: BTreeMap<String, Vec<WrittenSteps>>,
}

impl FieldWriter {
    pub fn new(folder: &Folder, written: BTreeMap<String, Vec<WrittenSteps>>) -> Self {
        let thread = Background::spawn(OpenFiles::default(), WAITING_SLABS);
        Self { thread, folder: folder.clone(), written }
    }

    /// Hands the present fields to the thread.
    pub fn write(
        &mut self,
        files: &FieldFiles<'_>,
        flow: &FlowSetup,
        lattice: &mut Lattice,
    ) -> Result<()> {
        self.written.entry(files.collection()).or_default();
        if files.fields.is_empty() {
            return Ok(());
        }
        let (extension, in_pieces) = match files.format {
            Format::Leaves => self.write_leaves(files, flow, lattice).map(|()| ("vtu", false))?,
            Format::Image | Format::Pieces => ("vti", self.write_image(files, flow, lattice)?),
        };
        let (stem, time_step) = (files.stem.clone(), flow.grid.scales.time_step());
        self.list(files.collection(), (stem, extension), (lattice.steps(), in_pieces), time_step)
    }

    fn write_leaves(
        &mut self,
        files: &FieldFiles<'_>,
        flow: &FlowSetup,
        lattice: &mut Lattice,
    ) -> Result<()> {
        let leaves = LeafFields::new(flow, lattice, files.fields, files.cells.stride)?;
        let (folder, name) = (self.folder.clone(), numbered(&files.stem, lattice.steps(), ".vtu"));
        let (time, arrays) = (flow.grid.time(lattice.steps()), leaves.arrays.clone());
        let mesh = folder.is_owner().then(|| leaves.mesh(&flow.grid)).transpose();
        if let Some(mesh) = lattice.cluster().ranks().agree(mesh)? {
            self.thread.submit(move |open| {
                mesh.create(folder.create(&name)?, time, &arrays).map(|own| open.file = Some(own))
            })?;
        }
        leaves.encode(flow, lattice, |slabs| self.append(slabs))?;
        self.close()
    }

    /// Returns whether the image is in pieces.
    fn write_image(
        &mut self,
        files: &FieldFiles<'_>,
        flow: &FlowSetup,
        lattice: &mut Lattice,
    ) -> Result<bool> {
        let image = FieldImage::new(flow, lattice, files.fields, files.cells.clone());
        let ranks = lattice.cluster().ranks().count();
        let pieces = image.pieces(if files.format == Format::Pieces { ranks } else { 1 });
        let (step, in_pieces) = (lattice.steps(), pieces.len() > 1);
        let name_of = |rank: usize| {
            let ending = if in_pieces { format!("_{rank}.vti") } else { ".vti".to_owned() };
            format!("{}{}", files.parent, numbered(&files.stem, step, &ending))
        };
        for &(rank, piece) in &pieces {
            let (folder, name) = (self.folder.clone(), name_of(rank));
            folder.claim(&name)?;
            if rank == lattice.cluster().ranks().rank() {
                let (time, arrays) = (flow.grid.time(step), image.arrays.clone());
                self.thread.submit(move |open| {
                    let file = VtkFile::image(folder.create(&name)?, piece, time, &arrays);
                    file.map(|file| open.file = Some(file))
                })?;
            }
        }
        image.read(flow, lattice, &pieces, |slabs| self.append(slabs))?;
        self.close()?;
        if in_pieces && self.folder.is_owner() {
            let beside =
                |&(rank, piece): &(usize, _)| (piece, name_of(rank).rsplit('/').take(1).collect());
            let text = parallel_image(
                image.grid,
                &image.arrays,
                &Vec::from_iter(pieces.iter().map(beside)),
            );
            let (folder, name) = (self.folder.clone(), numbered(&files.stem, step, ".pvti"));
            self.thread.submit(move |_| folder.write(&name, text.as_bytes()))?;
        }
        Ok(in_pieces)
    }

    fn append(&mut self, slabs: Vec<Vec<u8>>) -> Result<()> {
        self.thread.submit(move |open| open.file.iter_mut().try_for_each(|own| own.append(&slabs)))
    }

    fn close(&mut self) -> Result<()> {
        self.thread.submit(|open| open.file.take().map_or(Ok(()), VtkFile::finish))
    }

    /// Adds a step to the collection of this name, whose files have this stem and this extension.
    /// The step comes with whether its file is in pieces.
    pub fn list(
        &mut self,
        name: String,
        (stem, extension): (String, &'static str),
        latest: (u64, bool),
        time_step: f64,
    ) -> Result<()> {
        let folder = self.folder.clone();
        let written = self.written.entry(name.clone()).or_default();
        WrittenSteps::add(written, latest.0, latest.1);
        if !folder.is_owner() {
            return Ok(());
        }
        let written = written.clone();
        self.thread.submit(move |open| {
            let entry = |(step, in_pieces): (u64, bool)| {
                let ending = format!(".{}{extension}", if in_pieces { "p" } else { "" });
                (step as f64 * time_step, numbered(&stem, step, &ending))
            };
            if let Some(collection) = open.collections.get_mut(&name) {
                return collection.append(entry(latest));
            }
            let all = written.iter().flat_map(WrittenSteps::steps).map(entry);
            Collection::create(&folder, &name, all)
                .map(|own| drop(open.collections.insert(name, own)))
        })
    }

    /// Hands the thread other files to write, on the rank that owns the folder.
    pub fn on_first_rank(
        &mut self,
        write: impl FnOnce(&Folder) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let folder = self.folder.clone();
        match folder.is_owner() {
            true => self.thread.submit(move |_| write(&folder)),
            false => Ok(()),
        }
    }

    /// Waits for the files so far, and returns the steps that each collection lists.
    pub fn wait(&mut self) -> Result<BTreeMap<String, Vec<WrittenSteps>>> {
        self.thread.wait().map(|()| self.written.clone())
    }

    pub fn finish(mut self) -> Result<()> {
        self.thread.finish().map(drop)
    }
}
