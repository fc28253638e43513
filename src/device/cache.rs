//! Compiled programs on the disk. Whatever goes wrong here only means compiling again.
//!
//! An entry is a checksum of the rest, the whole key, a NUL, the kernels' signatures, a NUL, and the
//! driver's binary. Drivers crash on a damaged binary, so none reaches them unchecked.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

use ocl::core::{self, ProgramInfo, ProgramInfoResult};

use super::signature::Signatures;
use super::{Device, DeviceInfo, lock};

/// Names the folder of the cache, or is `off`.
const FOLDER: &str = "SCHLIEREN_CACHE";
/// Beyond this the oldest entries are removed.
const MOST_BYTES: u64 = 1 << 30;
const EXTENSION: &str = "program";

pub(super) fn default_folder() -> Option<PathBuf> {
    let named =
        |variable| env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from);
    let all = || {
        named("XDG_CACHE_HOME")
            .or(named("LOCALAPPDATA"))
            .or(env::home_dir().map(|home| home.join(".cache")))
    };
    named(FOLDER)
        .or(all().map(|all| all.join("schlieren")))
        .filter(|folder| folder != Path::new("off"))
}

/// Makes a folder if need be, and tries whether it takes a file.
pub(super) fn make_writable(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder)).map(drop)
}

impl Device {
    /// Sets the folder in which compiled programs are kept between runs, or none. The default is
    /// `SCHLIEREN_CACHE`, or else `schlieren` in the user's cache folder.
    pub fn set_cache(&self, folder: Option<&Path>) {
        *lock(&self.0.cache) = folder.map(Path::to_owned);
    }

    /// Why compiled programs cannot be kept, and what to do about it.
    pub(crate) fn cache_fault(&self) -> Option<String> {
        let folder = lock(&self.0.cache).clone()?;
        let cause = make_writable(&folder).err()?.kind();
        Some(format!(
            "cannot write {}: {cause}. Each run compiles its kernels anew until {FOLDER} names a \
             folder that you can write",
            folder.display()
        ))
    }

    /// The answer that `find` has given to this question before, in any run, or else now.
    pub(crate) fn remembered(&self, question: &str, find: impl FnOnce() -> u8) -> u8 {
        let entry = Entry::of(self, question);
        let known = lock(&self.0.answers).get(question).copied();
        let answer =
            known.or_else(|| entry.as_ref()?.read()?.0.first().copied()).unwrap_or_else(|| {
                let answer = find();
                entry.and_then(|entry| entry.put(&[answer], &Signatures::default()));
                answer
            });
        *lock(&self.0.answers).entry(question.to_owned()).or_insert(answer)
    }
}

pub(super) struct Entry {
    path: PathBuf,
    key: String,
}

impl Entry {
    /// `program` is its options and its source.
    pub fn of(device: &Device, program: &str) -> Option<Self> {
        let DeviceInfo { name, platform, driver, .. } = device.info();
        let key = format!("{} {name} {platform} {driver}\n{program}", env!("CARGO_PKG_VERSION"));
        let mut hasher = DefaultHasher::new();
        key.hash(&mut hasher);
        let path =
            lock(&device.0.cache).as_ref()?.join(format!("{:016x}.{EXTENSION}", hasher.finish()));
        Some(Self { path, key })
    }

    pub fn read(&self) -> Option<(Vec<u8>, Signatures)> {
        let bytes = fs::read(&self.path).ok()?;
        let (sum, rest) = bytes.split_first_chunk()?;
        let mut parts = rest.splitn(3, |&byte| byte == 0);
        let sound = u32::from_le_bytes(*sum) == crc32fast::hash(rest)
            && parts.next()? == self.key.as_bytes();
        let signatures = serde_json::from_slice(parts.next().filter(|_| sound)?).ok()?;
        Some((parts.next()?.to_vec(), signatures))
    }

    pub fn write(&self, program: &core::Program, signatures: &Signatures) -> Option<()> {
        // Asking for the binary makes pocl compile again, which must not be in vain.
        make_writable(self.path.parent()?).ok()?;
        let Ok(ProgramInfoResult::Binaries(binaries)) =
            core::get_program_info(program, ProgramInfo::Binaries)
        else {
            return None;
        };
        self.put(binaries.first()?, signatures)
    }

    fn put(&self, binary: &[u8], signatures: &Signatures) -> Option<()> {
        let folder = self.path.parent()?;
        fs::create_dir_all(folder).ok()?;
        let mut file = tempfile::NamedTempFile::new_in(folder).ok()?;
        let rest = [self.key.as_bytes(), &serde_json::to_vec(signatures).ok()?, binary].join(&0);
        file.write_all(&[&crc32fast::hash(&rest).to_le_bytes()[..], &rest].concat()).ok()?;
        file.persist(&self.path).ok()?;
        trim(folder)
    }
}

fn trim(folder: &Path) -> Option<()> {
    let describe = |entry: fs::DirEntry| {
        let (facts, path) = (entry.metadata().ok()?, entry.path());
        let stem = path.file_stem()?.to_str()?;
        let is_hash = stem.len() == 16 && stem.bytes().all(|byte| byte.is_ascii_hexdigit());
        (is_hash && path.extension()? == EXTENSION).then_some((
            facts.modified().ok()?,
            facts.len(),
            path,
        ))
    };
    let mut entries: Vec<_> = fs::read_dir(folder).ok()?.flatten().filter_map(describe).collect();
    entries.sort();
    let mut kept = 0;
    entries.into_iter().rev().try_for_each(|(_, bytes, path)| {
        kept += bytes;
        if kept > MOST_BYTES { fs::remove_file(path).ok() } else { Some(()) }
    })
}
