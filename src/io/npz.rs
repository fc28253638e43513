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
use crate::io::atomic_file::AtomicFile;
use crate::io::input;
use crate::io::limits::DATA_BYTES;

/// A writer of a compressed `.npz` file, which is written atomically.
pub(crate) struct Npz(NpzWriter<AtomicFile>, PathBuf);

impl Npz {
    pub fn create(path: &Path) -> Result<Self> {
        Ok(Self(NpzWriter::new_compressed(AtomicFile::create(path)?), path.to_owned()))
    }

    /// Without compression, which would take longer than the disk does.
    pub fn create_stored(path: &Path) -> Result<Self> {
        Ok(Self(NpzWriter::new(AtomicFile::create(path)?), path.to_owned()))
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
        self.into_file()?.commit()
    }

    /// See [`AtomicFile::commit_to_disk`].
    pub fn finish_on_disk(self) -> Result<()> {
        self.into_file()?.commit_to_disk()
    }

    fn into_file(self) -> Result<AtomicFile> {
        self.0.finish().map_err(|cause| Error::unwritable(&self.1, io::Error::other(cause)))
    }
}

/// A reader of an `.npz` file.
pub(crate) struct NpzReader(ZipArchive<File>, PathBuf);

impl NpzReader {
    pub fn open(path: &Path) -> Result<Self> {
        let zip = ZipArchive::new(input::open(path)?);
        Ok(Self(zip.map_err(|cause| Error::unreadable(path, cause))?, path.to_owned()))
    }

    pub fn names(&self) -> Vec<String> {
        self.0.file_names().flatten().map(|name| name.trim_end_matches(".npy").to_owned()).collect()
    }

    /// Reads the array `name`, unless it has more than `most` bytes once decompressed.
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

/// What the header of an `.npy` array says, and the bytes after it.
pub(crate) struct Undecoded<'a> {
    pub shape: &'a [usize],
    /// Whether the first index varies fastest.
    pub is_fortran: bool,
    pub dtype: &'a str,
    pub data: &'a [u8],
}

/// One `.npy` array, not yet decoded. Its header has been checked against its length, so a false
/// shape cannot exhaust the memory.
pub(crate) struct Npy {
    bytes: Vec<u8>,
    /// The file, and the array's name if it has one, for messages.
    place: String,
    /// NumPy's name for the element type, such as `<f8`.
    dtype: String,
}

impl Npy {
    pub fn read(path: &Path) -> Result<Self> {
        Self::new(input::bytes(path, DATA_BYTES)?, path.display().to_string())
    }

    fn new(bytes: Vec<u8>, place: String) -> Result<Self> {
        // The header parser's time doubles with each bracket. The header of a plain array has two.
        let header = bytes.get(12..).and_then(|text| text.split(|&byte| byte == b'\n').next());
        let brackets = |text: &[u8]| text.iter().filter(|byte| b"([{".contains(byte)).count();
        require!(
            header.is_some_and(|text| text.len() < 1000 && brackets(text) <= 2)
                && (bytes[6] == 1 || bytes[10..12] == [0, 0])
                && usize::from(u16::from_le_bytes([bytes[8], bytes[9]]))
                    <= header.map_or(0, <[u8]>::len) + 3,
            "{place} is not a plain NumPy array"
        );
        let header = Header::from_reader(&mut &bytes[..]);
        let Header { shape, type_descriptor, .. } =
            header.map_err(|cause| invalid!("{place} is not a NumPy array: {cause}"))?;
        let count = shape.iter().fold(1, |count: usize, &side| count.saturating_mul(side));
        require!(
            count <= bytes.len(),
            "{place} is cut short: its header gives the shape {shape:?}"
        );
        let dtype = type_descriptor.as_string().cloned().unwrap_or_default();
        Ok(Self { bytes, place, dtype })
    }

    /// Decodes an array whose element type and number of dimensions are known.
    pub fn typed<T: ReadableElement, D: Dimension>(&self) -> Result<Array<T, D>> {
        Array::read_npy(&self.bytes[..]).map_err(|cause| invalid!("{}: {cause}", self.place))
    }

    /// Decodes it in the caller's own way, and names the array in any error.
    pub fn decode_with<T>(&self, decode: impl FnOnce(Undecoded<'_>) -> Result<T>) -> Result<T> {
        let mut data = &self.bytes[..];
        let header = Header::from_reader(&mut data).map_err(|cause| invalid!("{cause}"));
        let decoded = header.and_then(|Header { shape, layout, .. }| {
            decode(Undecoded {
                shape: &shape,
                is_fortran: layout.is_fortran(),
                dtype: &self.dtype,
                data,
            })
        });
        decoded.map_err(|error| error.within(&self.place))
    }

    /// Decodes floats or integers of any width to `f64`.
    pub fn numbers(&self) -> Result<ArrayD<f64>> {
        match self.dtype.trim_start_matches(['<', '>', '|']) {
            "f8" => self.typed(),
            "f4" => self.converted::<f32>(f64::from),
            "f2" => self.reinterpreted("u2")?.converted(|bits| half::f16::from_bits(bits).into()),
            "i8" => self.converted::<i64>(|value| value as f64),
            "u8" => self.converted::<u64>(|value| value as f64),
            "i4" => self.converted::<i32>(f64::from),
            "u4" => self.converted::<u32>(f64::from),
            "i2" => self.converted::<i16>(f64::from),
            "u2" => self.converted::<u16>(f64::from),
            "i1" | "b" => self.converted::<i8>(f64::from),
            "b1" => self.converted::<bool>(f64::from),
            "u1" | "B" => self.converted::<u8>(f64::from),
            _ => Err(invalid!(
                "{} has the dtype `{}`; save it as floats of up to 64 bits, or as integers",
                self.place,
                self.dtype
            )),
        }
    }

    /// Reinterprets the elements as another type of the same size. `ndarray_npy` cannot read every
    /// type.
    fn reinterpreted(&self, kind: &str) -> Result<Self> {
        let (mut bytes, dtype) = (self.bytes.clone(), self.dtype.as_bytes());
        if let Some(at) = bytes.windows(dtype.len()).position(|window| window == dtype) {
            bytes[at + dtype.len() - kind.len()..][..kind.len()].copy_from_slice(kind.as_bytes());
        }
        Self::new(bytes, self.place.clone())
    }

    fn converted<T: ReadableElement + Copy>(&self, convert: fn(T) -> f64) -> Result<ArrayD<f64>> {
        self.typed().map(|array| array.mapv(convert))
    }
}
