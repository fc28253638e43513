//! The cache of compiled programs, in memory and on disk. Any failure here only causes
//! recompilation.
//!
//! A file holds a checksum of the rest, the full key, a NUL, the kernels' signatures, a NUL, and
//! the driver's binary. Drivers crash on a damaged binary, so the checksum is always verified
//! first.

use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::{env, fs};

use ocl::core::{self, ProgramInfo, ProgramInfoResult};

use super::signature::Signatures;
use super::{DeviceInfo, Source, lock};
use crate::io::folder::create_writable;

/// The environment variable that names the cache folder, or is `off`.
const FOLDER_VARIABLE: &str = "SCHLIEREN_CACHE";
/// The oldest entries are evicted once the cache exceeds this size.
const MAX_BYTES: u64 = 1 << 30;
const EXTENSION: &str = "program";

fn default_folder() -> Option<PathBuf> {
    let named =
        |variable| env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from);
    let user_cache = || {
        named("XDG_CACHE_HOME")
            .or(named("LOCALAPPDATA"))
            .or(env::home_dir().map(|home| home.join(".cache")))
    };
    named(FOLDER_VARIABLE)
        .or(user_cache().map(|user_cache| user_cache.join("schlieren")))
        .filter(|folder| folder != Path::new("off"))
}

pub(super) struct CompiledProgram {
    pub handle: core::Program,
    pub signatures: Signatures,
    pub source: Source,
    pub from_disk: bool,
}

/// The compiled programs and the memoised choices of one device.
pub(super) struct ProgramCache {
    /// The start of every key on disk, which names the crate's version, the device and its driver.
    key_prefix: String,
    folder: Mutex<Option<PathBuf>>,
    /// The keys are whole sources, which take longer to hash than to compare.
    programs: Mutex<BTreeMap<String, Arc<CompiledProgram>>>,
    choices: Mutex<HashMap<String, u8>>,
}

impl ProgramCache {
    pub fn new(DeviceInfo { name, platform, driver, .. }: &DeviceInfo) -> Self {
        Self {
            key_prefix: format!("{} {name} {platform} {driver}", env!("CARGO_PKG_VERSION")),
            folder: Mutex::new(default_folder()),
            programs: Mutex::default(),
            choices: Mutex::default(),
        }
    }

    pub fn set_folder(&self, folder: Option<&Path>) {
        *lock(&self.folder) = folder.map(Path::to_owned);
    }

    /// A warning with advice, if the folder cannot be written.
    pub fn warning(&self) -> Option<String> {
        let folder = lock(&self.folder).clone()?;
        let cause = create_writable(&folder).err()?.kind();
        Some(format!(
            "cannot write {}: {cause}. Each run compiles its kernels again until {FOLDER_VARIABLE} \
             names a folder that you can write",
            folder.display()
        ))
    }

    /// Looks a program up in memory. Its key is its options and its source.
    pub fn get(&self, key: &str) -> Option<Arc<CompiledProgram>> {
        lock(&self.programs).get(key).cloned()
    }

    /// Keeps a program in memory. If another thread was faster, that thread's program is returned.
    pub fn insert(&self, key: String, program: CompiledProgram) -> Arc<CompiledProgram> {
        lock(&self.programs).entry(key).or_insert(Arc::new(program)).clone()
    }

    /// The file for a key, or `None` if the disk cache is off.
    pub fn entry(&self, key: &str) -> Option<Entry> {
        let key = format!("{}\n{key}", self.key_prefix);
        let mut hasher = DefaultHasher::new();
        key.hash(&mut hasher);
        let name = format!("{:016x}.{EXTENSION}", hasher.finish());
        Some(Entry { path: lock(&self.folder).as_ref()?.join(name), key })
    }

    /// Returns the choice that is stored under a key, or else makes it with `choose` and stores it.
    pub fn memoize(&self, key: &str, choose: impl FnOnce() -> u8) -> u8 {
        let entry = self.entry(key);
        let known = lock(&self.choices).get(key).copied();
        let choice =
            known.or_else(|| entry.as_ref()?.read()?.0.first().copied()).unwrap_or_else(|| {
                let choice = choose();
                entry.and_then(|entry| entry.put(&[choice], &Signatures::default()));
                choice
            });
        *lock(&self.choices).entry(key.to_owned()).or_insert(choice)
    }
}

/// One file of the disk cache, which may not exist yet.
pub(super) struct Entry {
    path: PathBuf,
    key: String,
}

impl Entry {
    pub fn read(&self) -> Option<(Vec<u8>, Signatures)> {
        let bytes = fs::read(&self.path).ok()?;
        let (checksum, rest) = bytes.split_first_chunk()?;
        let mut parts = rest.splitn(3, |&byte| byte == 0);
        let is_valid = u32::from_le_bytes(*checksum) == crc32fast::hash(rest)
            && parts.next()? == self.key.as_bytes();
        let signatures = serde_json::from_slice(parts.next().filter(|_| is_valid)?).ok()?;
        Some((parts.next()?.to_vec(), signatures))
    }

    pub fn write(&self, program: &core::Program, signatures: &Signatures) -> Option<()> {
        // Asking for the binary makes pocl compile again, so first check that it can be saved.
        create_writable(self.path.parent()?).ok()?;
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
        evict_oldest(folder)
    }
}

fn evict_oldest(folder: &Path) -> Option<()> {
    let describe = |entry: fs::DirEntry| {
        let (metadata, path) = (entry.metadata().ok()?, entry.path());
        let stem = path.file_stem()?.to_str()?;
        let is_hash = stem.len() == 16 && stem.bytes().all(|byte| byte.is_ascii_hexdigit());
        (is_hash && path.extension()? == EXTENSION).then_some((
            metadata.modified().ok()?,
            metadata.len(),
            path,
        ))
    };
    let mut entries: Vec<_> = fs::read_dir(folder).ok()?.flatten().filter_map(describe).collect();
    entries.sort();
    let mut kept = 0;
    entries.into_iter().rev().try_for_each(|(_, bytes, path)| {
        kept += bytes;
        if kept > MAX_BYTES { fs::remove_file(path).ok() } else { Some(()) }
    })
}
