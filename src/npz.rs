//! Arrays for NumPy, in a file that appears only when it is whole.

use std::io;
use std::path::{Path, PathBuf};

use ndarray::{ArrayBase, Data, Dimension};
use ndarray_npy::{NpzWriter, WritableElement};

use crate::draft::Draft;
use crate::error::{Error, Result};

pub(crate) struct Npz(NpzWriter<Draft>, PathBuf);

impl Npz {
    pub fn create(path: &Path) -> Result<Self> {
        Ok(Self(NpzWriter::new_compressed(Draft::create(path)?), path.to_owned()))
    }

    pub fn add<S: Data<Elem: WritableElement>, D: Dimension>(
        mut self,
        name: &str,
        array: &ArrayBase<S, D>,
    ) -> Result<Self> {
        self.0
            .add_array(name, array)
            .map_err(|cause| Error::unwritable(&self.1, io::Error::other(cause)))?;
        Ok(self)
    }

    pub fn finish(self) -> Result<()> {
        self.0
            .finish()
            .map_err(|cause| Error::unwritable(&self.1, io::Error::other(cause)))?
            .commit()
    }
}
