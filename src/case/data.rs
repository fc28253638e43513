//! In-memory data that a program gives a case in place of a file.

use ndarray::{Array, ArrayD, Dimension};

use crate::Columns;
use crate::lattice::Descriptor;
use crate::mesh::Mesh;
use crate::photon::{PhotonArrays, Step};

/// The content of a file that a case names, given from memory with
/// [`CaseBuilder::input`](super::CaseBuilder::input).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Data {
    /// For a `mesh` shape, in the shape's `unit`.
    Mesh(Mesh),
    /// For a `field` or a `voxels` shape, indexed `[x, y, z]`.
    Array(ArrayD<f64>),
    /// For placements, optical tables, distributions and observed hits. The columns have the titles
    /// that a file's would have, such as `wavelength (nm)`.
    Columns(Columns),
    /// For a `list` source.
    Photons(Box<PhotonArrays>),
    /// For a `steps` source.
    Steps(Vec<Step>),
    /// For a flow's `descriptor`.
    Descriptor(Descriptor),
    /// For a flow's `kernel`, as OpenCL C.
    Kernel(String),
}

impl Data {
    /// Describes the kind of data, for messages.
    pub(super) fn description(&self) -> &'static str {
        match self {
            Self::Mesh(_) => "a mesh",
            Self::Array(_) => "an array",
            Self::Columns(_) => "columns",
            Self::Photons(_) => "photons",
            Self::Steps(_) => "steps",
            Self::Descriptor(_) => "a descriptor",
            Self::Kernel(_) => "a kernel",
        }
    }
}

impl From<Mesh> for Data {
    fn from(mesh: Mesh) -> Self {
        Self::Mesh(mesh)
    }
}

impl<D: Dimension> From<Array<f64, D>> for Data {
    fn from(array: Array<f64, D>) -> Self {
        Self::Array(array.into_dyn())
    }
}

impl From<Columns> for Data {
    fn from(columns: Columns) -> Self {
        Self::Columns(columns)
    }
}

impl From<PhotonArrays> for Data {
    fn from(photons: PhotonArrays) -> Self {
        Self::Photons(Box::new(photons))
    }
}

impl From<Vec<Step>> for Data {
    fn from(steps: Vec<Step>) -> Self {
        Self::Steps(steps)
    }
}

impl From<Descriptor> for Data {
    fn from(descriptor: Descriptor) -> Self {
        Self::Descriptor(descriptor)
    }
}
