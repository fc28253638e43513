//! Mutation fuzzing: valid files are damaged at random, with a fixed seed.

use std::io::{Cursor, Read, Write};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::{env, fs};

use zip::write::SimpleFileOptions;

use super::Random;

const NUMBERS: &str = "0 -1 0.5 -0 3 1e-30 1e30 1e308 -1e308 1e-320 nan inf 65536 4294967295 \
    9223372036854775807 18446744073709551615 99999999999999999999";
const SIGNS: &str = "-\",;\n([{}^/#<&µ\0";
/// The ends of the integers, and the floats that are not finite.
const WORDS: [u32; 7] = [0, 1, 0xffff, 0x7fff_ffff, u32::MAX, 0x7f80_0000, 0x7ff0_0000];

fn below(count: usize, random: &mut Random) -> usize {
    (random.uniform() * count as f64) as usize
}

fn one_of<T>(all: impl Iterator<Item = T>, random: &mut Random) -> T {
    let mut all = Vec::from_iter(all);
    all.swap_remove(below(all.len(), random))
}

/// The first run of such bytes that ends after `at`.
fn run_at(bytes: &[u8], at: usize, belongs: impl Fn(&u8) -> bool) -> Range<usize> {
    let inner = at + bytes[at..].iter().take_while(|own| !belongs(own)).count();
    let before = bytes[..inner].iter().rev().take_while(|own| belongs(own)).count();
    inner - before..inner + bytes[inner..].iter().take_while(|own| belongs(own)).count()
}

/// Changes a few bytes, numbers, words or lines, or cuts the end off.
pub fn damaged(valid: &[u8], random: &mut Random) -> Vec<u8> {
    let mut bytes = valid.to_vec();
    for _ in 0..=below(3, random) * below(2, random) {
        let [at, other] = [0; 2].map(|_| below(bytes.len(), random));
        let few = at..bytes.len().min(at + below(6, random));
        let number = run_at(&bytes, at, |own| own.is_ascii_digit() || *own == b'.');
        let word = |at| run_at(&bytes, at, |own| own.is_ascii_alphanumeric() || *own == b'_');
        let line = |at| run_at(&bytes, at, |own| *own != b'\n');
        let (span, new) = match below(16, random) {
            0 => (few, one_of(SIGNS.chars(), random).to_string().into()),
            1 | 2 => (few.clone(), few.map(|_| below(256, random) as u8).collect()),
            3 => (few.clone(), bytes[few].repeat(below(3, random))),
            4..=6 => {
                let digit = |&own| if own == b'.' { own } else { b'0' + below(10, random) as u8 };
                (number.clone(), bytes[number].iter().map(digit).collect())
            }
            7..=10 => (number, one_of(NUMBERS.split(' '), random).into()),
            11 => (word(at), bytes[word(other)].to_vec()),
            12 => (line(at), bytes[line(other)].repeat(below(2, random))),
            13 | 14 => {
                let span = at / 2 * 2..bytes.len().min(at / 2 * 2 + 4);
                (span.clone(), one_of(WORDS.iter(), random).to_le_bytes()[..span.len()].to_vec())
            }
            _ => (at..bytes.len(), Vec::new()),
        };
        bytes.splice(span, new);
    }
    bytes
}

/// Gives `read` a valid sample and then damaged copies. It must not panic, and returns whether it
/// has accepted one.
pub fn fuzz(valid: &[u8], rounds: usize, mut read: impl FnMut(&[u8]) -> bool) {
    let setting = |name| env::var(name).map_or(1, |own| own.parse().unwrap());
    let (rounds, mut random) =
        (rounds * setting("FUZZ_FACTOR"), Random(setting("FUZZ_SEED") as u64));
    assert!(read(valid), "the sample is refused");
    let (mut refused, mut faults) = (0, Vec::new());
    for _ in 0..rounds {
        let bytes = damaged(valid, &mut random);
        match catch_unwind(AssertUnwindSafe(|| read(&bytes))) {
            Ok(is_accepted) => refused += usize::from(!is_accepted),
            Err(_) => {
                let name = format!("damaged_{:08x}", crc32fast::hash(&bytes));
                let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
                fs::write(&path, &bytes).unwrap();
                faults.push(path);
            }
        }
    }
    assert!(faults.is_empty(), "these files cause a panic: {faults:?}");
    // A few rounds may all end alike by chance.
    let is_mixed = rounds < 80 || (0 < refused && refused < rounds);
    assert!(is_mixed, "the damage is too slight or too heavy: {refused}");
}

/// The value, unless there is an error. That must name this place.
#[track_caller]
pub fn accepted<T>(result: schlieren::Result<T>, place: &str) -> Option<T> {
    result.inspect_err(|own| assert!(own.to_string().contains(place), "no `{place}`: {own}")).ok()
}

/// A flow's checkpoint with its checksum made right, so that damage reaches the parser behind that.
pub fn sealed(checkpoint: &[u8]) -> Vec<u8> {
    let content = &checkpoint[..checkpoint.len().saturating_sub(4)];
    [content, &crc32fast::hash(content).to_le_bytes()].concat()
}

/// One member of a zip archive.
pub fn member(archive: &[u8], name: &str) -> Vec<u8> {
    let (mut archive, mut bytes) =
        (zip::ZipArchive::new(Cursor::new(archive)).unwrap(), Vec::new());
    archive.by_name(name).unwrap().read_to_end(&mut bytes).unwrap();
    bytes
}

/// A zip archive with one member replaced, and so with a right checksum for that.
pub fn with_member(archive: &[u8], name: &str, content: &[u8]) -> Vec<u8> {
    let mut old = zip::ZipArchive::new(Cursor::new(archive)).unwrap();
    let (mut new, replaced) =
        (zip::ZipWriter::new(Cursor::new(Vec::new())), old.index_for_name(name));
    for index in (0..old.len()).filter(|&own| Some(own) != replaced) {
        new.raw_copy_file(old.by_index_raw(index).unwrap()).unwrap();
    }
    let stored = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    new.start_file(name, stored).unwrap();
    new.write_all(content).unwrap();
    new.finish().unwrap().into_inner()
}

/// A folder with a copy of a release's fixtures.
pub fn fixtures(release: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let entries = fs::read_dir(format!("tests/fixtures/{release}")).unwrap().map(Result::unwrap);
    for entry in entries.filter(|own| own.path().is_file()) {
        fs::copy(entry.path(), folder.path().join(entry.file_name())).unwrap();
    }
    folder
}
