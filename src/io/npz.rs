//! NumPy's `.npy` and `.npz` files.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use ndarray::{Array, ArrayBase, ArrayD, Data, Dimension};
use ndarray_npy::npy::header::Header;
use ndarray_npy::{NpzWriter, ReadNpyExt, ReadableElement, WritableElement};
use zip::ZipArchive;

use crate::error::{Error, Result, invalid, require, suggestion};
use crate::io::draft::Draft;
use crate::io::input;
use crate::io::limits::DATA_BYTES;

/// A file that appears only when it is whole.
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

/// An `.npz` file that is being read.
pub(crate) struct Archive(ZipArchive<File>, PathBuf);

impl Archive {
    pub fn open(path: &Path) -> Result<Self> {
        let zip = ZipArchive::new(input::open(path)?);
        Ok(Self(zip.map_err(|cause| Error::unreadable(path, cause))?, path.to_owned()))
    }

    pub fn names(&self) -> Vec<String> {
        self.0.file_names().flatten().map(|name| name.trim_end_matches(".npy").to_owned()).collect()
    }

    /// The array of this name, which has at `most` so many bytes.
    pub fn npy(&mut self, name: &str, most: u64) -> Result<Npy> {
        let (place, mut bytes) = (format!("{}: `{name}`", self.1.display()), Vec::new());
        let index = self.0.index_for_name(&format!("{name}.npy")).or(self.0.index_for_name(name));
        let index = index
            .ok_or_else(|| invalid!("{place} is missing; {}", suggestion(name, &self.names())))?;
        let fault = |cause: &dyn Display| invalid!("{place} is damaged: {cause}");
        let entry = self.0.by_index(index).map_err(|cause| fault(&cause))?;
        let size = entry.size();
        require!(size <= most, "{place} is over the limit of {}", crate::text::bytes(most as f64));
        entry.take(size + 1).read_to_end(&mut bytes).map_err(|cause| fault(&cause))?;
        Npy::new(bytes, place)
    }
}

/// The bytes of one array, whose header asks for no more memory than they can fill.
pub(crate) struct Npy {
    bytes: Vec<u8>,
    place: String,
    /// The type of its elements, such as `<f8`.
    dtype: String,
}

impl Npy {
    pub fn read(path: &Path) -> Result<Self> {
        Self::new(input::bytes(path, DATA_BYTES)?, path.display().to_string())
    }

    fn new(bytes: Vec<u8>, place: String) -> Result<Self> {
        // The header's parser takes a time that doubles with each bracket, and a plain array has two.
        let header = bytes.get(12..).and_then(|text| text.split(|&byte| byte == b'\n').next());
        let brackets = |text: &[u8]| text.iter().filter(|byte| b"([{".contains(byte)).count();
        require!(
            header.is_some_and(|text| text.len() < 1000 && brackets(text) <= 2)
                && (bytes[6] == 1 || bytes[10..12] == [0, 0])
                && usize::from(u16::from_le_bytes([bytes[8], bytes[9]]))
                    <= header.map_or(0, <[u8]>::len) + 3,
            "{place} is not a plain array of NumPy's"
        );
        let header = Header::from_reader(&mut &bytes[..]);
        let Header { shape, type_descriptor, .. } =
            header.map_err(|cause| invalid!("{place} is not an array of NumPy's: {cause}"))?;
        let count = shape.iter().fold(1, |count: usize, &side| count.saturating_mul(side));
        require!(count <= bytes.len(), "{place} is cut short: it states the shape {shape:?}");
        let dtype = type_descriptor.as_string().cloned().unwrap_or_default();
        Ok(Self { bytes, place, dtype })
    }

    pub fn typed<T: ReadableElement, D: Dimension>(&self) -> Result<Array<T, D>> {
        Array::read_npy(&self.bytes[..]).map_err(|cause| invalid!("{}: {cause}", self.place))
    }

    /// Floats or integers of any width.
    pub fn numbers(&self) -> Result<ArrayD<f64>> {
        match self.dtype.trim_start_matches(['<', '>', '|']) {
            "f8" => self.typed(),
            "f4" => self.widened::<f32>(f64::from),
            "f2" => self.relabelled("u2")?.widened(|bits| half::f16::from_bits(bits).into()),
            "i8" => self.widened::<i64>(|value| value as f64),
            "u8" => self.widened::<u64>(|value| value as f64),
            "i4" => self.widened::<i32>(f64::from),
            "u4" => self.widened::<u32>(f64::from),
            "i2" => self.widened::<i16>(f64::from),
            "u2" => self.widened::<u16>(f64::from),
            "i1" | "b" => self.widened::<i8>(f64::from),
            "u1" | "B" => self.widened::<u8>(f64::from),
            _ => Err(invalid!(
                "{} has the dtype `{}`; save it as floats of up to 64 bits, or as integers",
                self.place,
                self.dtype
            )),
        }
    }

    /// The same bytes as another type of the same size, for a type that the reader lacks.
    fn relabelled(&self, kind: &str) -> Result<Self> {
        let (mut bytes, dtype) = (self.bytes.clone(), self.dtype.as_bytes());
        if let Some(at) = bytes.windows(dtype.len()).position(|window| window == dtype) {
            bytes[at + dtype.len() - kind.len()..][..kind.len()].copy_from_slice(kind.as_bytes());
        }
        Self::new(bytes, self.place.clone())
    }

    fn widened<T: ReadableElement + Copy>(&self, widen: fn(T) -> f64) -> Result<ArrayD<f64>> {
        self.typed().map(|array| array.mapv(widen))
    }
}
