//! Kernel source, put together from `.cl` files, their includes and a generated prelude.

use std::fmt::{Display, Write};
use std::path::{Path, PathBuf};

use include_dir::{Dir, File, include_dir};

use crate::error::Result;
use crate::io::input;
use crate::io::limits::TYPED_BYTES;

/// The name and text of a file under `cl/`, for [`Source::file`].
macro_rules! embedded {
    ($path:literal) => {
        (concat!("cl/", $path), include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/cl/", $path)))
    };
}
pub(crate) use embedded;

/// The crate's own kernel files.
static KERNELS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/cl");

/// What `#include <schlieren/NAME>` finds.
const HEADERS: [(&str, (&str, &str)); 3] = [
    ("schlieren/queue.cl", embedded!("include/queue.cl")),
    ("schlieren/random.cl", embedded!("include/random.cl")),
    ("schlieren/texture.cl", embedded!("include/texture.cl")),
];

/// OpenCL C 1.2 source that remembers which file each line came from.
///
/// An `#include` is read when its file is appended, so a program's cache entry depends on the
/// header too. Contraction is off, so only an explicit `fma` fuses and no result depends on how the
/// compiler shapes the work.
#[derive(Clone, Debug)]
#[must_use]
pub struct Source {
    pub(super) text: String,
    pub(super) options: Vec<String>,
    headers: Vec<(String, String)>,
    folders: Vec<PathBuf>,
    /// The crate's own files that it has so far.
    included: Vec<&'static str>,
}

impl Source {
    /// An empty source.
    pub fn new() -> Self {
        let text = "#line 1 \"prelude\"\n#pragma OPENCL FP_CONTRACT OFF\n".to_owned();
        Self {
            text,
            options: Vec::new(),
            headers: Vec::new(),
            folders: Vec::new(),
            included: Vec::new(),
        }
    }

    /// Appends `#define name value`.
    pub fn define(mut self, name: &str, value: impl Display) -> Self {
        let _ = writeln!(self.text, "#define {name} {value}");
        self
    }

    /// Appends a definition as 1 or 0, for `#if`.
    pub fn switch(self, name: &str, on: bool) -> Self {
        self.define(name, u8::from(on))
    }

    /// Adds an option for the compiler, such as `-cl-fast-relaxed-math`.
    pub fn option(mut self, option: &str) -> Self {
        self.options.push(option.to_owned());
        self
    }

    /// Limits the registers of a work-item, where the device's compiler takes such a wish.
    pub(crate) fn registers(self, device: &super::Device, most: usize) -> Self {
        match device.info().platform.contains("NVIDIA") {
            true => self.option(&format!("-cl-nv-maxrregcount={most}")),
            false => self,
        }
    }

    /// Lets the files that are appended from now on include this `(name, text)`.
    pub fn header(mut self, (name, text): (&str, &str)) -> Self {
        self.headers.push((name.to_owned(), text.to_owned()));
        self
    }

    /// Lets them include the files in a folder.
    pub fn include_folder(mut self, folder: impl AsRef<Path>) -> Self {
        self.folders.push(folder.as_ref().to_owned());
        self
    }

    /// Appends a `(name, text)`. Build errors give that name and the line within the text.
    pub fn file(mut self, (name, text): (&str, &str)) -> Self {
        self.append(name, text, None, &mut Vec::new());
        self.mark(1, "prelude");
        self
    }

    /// Appends a file under `cl/`, after those that it names in `#include "folder/file.cl"`. Each
    /// file is appended once, so such a line cannot stand inside an `#if`.
    pub(crate) fn include(mut self, path: &'static str) -> Self {
        if self.included.contains(&path) {
            return self;
        }
        self.included.push(path);
        let Some(text) = KERNELS.get_file(path).and_then(File::contents_utf8) else {
            let _ = writeln!(self.text, "#error \"there is no cl/{path}\"");
            return self;
        };
        const DIRECTIVE: &str = "#include \"";
        let named = text.split(DIRECTIVE).skip(1).filter_map(|rest| rest.split('"').next());
        let text = text.replace(DIRECTIVE, "// \"");
        named.fold(self, Self::include).file((&format!("cl/{path}"), &text))
    }

    /// Appends a file from the disk, which may include those beside it.
    pub fn read(mut self, path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        self.append(
            &path.to_string_lossy(),
            &input::text(path, TYPED_BYTES)?,
            path.parent(),
            &mut Vec::new(),
        );
        self.mark(1, "prelude");
        Ok(self)
    }

    /// This source, and then another.
    pub(crate) fn then(mut self, more: &Self) -> Self {
        self.text += &more.text;
        self.options.extend_from_slice(&more.options);
        self
    }

    /// A checksum of all that it says, wherever its files lie.
    pub(crate) fn fingerprint(&self) -> u32 {
        let lines = self.text.lines().filter(|line| !line.starts_with("#line "));
        crc32fast::hash(lines.collect::<Vec<_>>().join("\n").as_bytes())
    }

    fn mark(&mut self, line: usize, name: &str) {
        let name = name.replace('\\', "/").replace(['"', '?', '\n', '\r'], "_");
        let _ = writeln!(self.text, "#line {line} \"{name}\"");
    }

    /// `within` has the checksums of the files that include this one.
    fn append(&mut self, name: &str, text: &str, folder: Option<&Path>, within: &mut Vec<u32>) {
        let is_once = |line: &str| line.split_whitespace().eq(["#pragma", "once"]);
        // Each batch of photons puts its sources together anew, so only the head goes line by line.
        let last = text.rmatch_indices('#').find_map(|(at, _)| {
            let line = text[at..].split_inclusive('\n').next()?;
            (included_by(line).is_some() || is_once(line)).then_some(at + line.len())
        });
        let (head, rest) = text.split_at(last.unwrap_or(0));
        let (sum, once) = (crc32fast::hash(text.as_bytes()), head.lines().any(is_once));
        if within.contains(&sum) {
            return;
        }
        within.push(sum);
        if once {
            let _ = writeln!(self.text, "#ifndef ONCE_{sum}\n#define ONCE_{sum}");
        }
        self.mark(1, name);
        let mut in_comment = false;
        for (line, number) in head.lines().zip(1..) {
            match included_by(line)
                .filter(|_| !in_comment)
                .map(|wanted| (wanted, self.find(wanted, folder)))
            {
                Some((_, Ok((path, header)))) => {
                    self.append(&path.to_string_lossy(), &header, path.parent(), within);
                    self.mark(number + 1, name);
                }
                // The compiler reports it, unless an `#if` leaves the line out.
                Some((wanted, Err(cause))) => {
                    self.text += &format!("#error \"cannot include {wanted}: {cause}\"\n")
                }
                None => self.text.extend([if is_once(line) { "" } else { line }, "\n"]),
            }
            let code = if in_comment { line } else { line.split("//").next().unwrap_or(line) };
            in_comment = match (code.rfind("/*"), code.rfind("*/")) {
                (None, None) => in_comment,
                (opens, closes) => opens > closes,
            };
        }
        self.text.extend([rest, if rest.is_empty() || rest.ends_with('\n') { "" } else { "\n" }]);
        if once {
            self.text += "#endif\n";
        }
        within.pop();
    }

    fn find(&self, name: &str, beside: Option<&Path>) -> Result<(PathBuf, String), String> {
        let given = self.headers.iter().map(|(name, text)| (name.as_str(), text.as_str()));
        let mut known = given.chain(HEADERS.map(|(name, (_, text))| (name, text)));
        if let Some((_, text)) = known.find(|header| header.0 == name) {
            return Ok((name.into(), text.to_owned()));
        }
        let folders = beside.into_iter().chain(self.folders.iter().map(PathBuf::as_path));
        let path = folders
            .map(|folder| folder.join(name))
            .find(|path| path.is_file())
            .ok_or("there is no such file")?;
        input::text(&path, TYPED_BYTES).map(|text| (path, text)).map_err(|error| error.to_string())
    }

    /// NVIDIA's compiler ignores `#line`, and counts the lines of the whole source as `<kernel>`.
    pub(super) fn with_file_names(&self, log: &str) -> String {
        let locate = |message: &str| {
            let (number, rest) = message.strip_prefix("<kernel>:")?.split_once(':')?;
            let before: Vec<&str> = self.text.lines().take(number.parse().ok()?).collect();
            before.iter().rev().enumerate().find_map(|(lines, text)| {
                let (first, name) = text.strip_prefix("#line ")?.split_once(' ')?;
                Some(format!(
                    "{}:{}:{rest}",
                    name.trim_matches('"'),
                    first.parse::<usize>().ok()? + lines - 1
                ))
            })
        };
        let lines =
            log.lines().map(|message| locate(message).unwrap_or_else(|| message.to_owned()));
        lines.collect::<Vec<_>>().join("\n")
    }
}

fn included_by(line: &str) -> Option<&str> {
    let rest = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include")?;
    rest.trim_start().strip_prefix(['"', '<'])?.split(['"', '>']).next()
}

impl Default for Source {
    fn default() -> Self {
        Self::new()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_of_the_whole_source_is_traced_to_its_file() {
        let source = Source::new()
            .header(("a.cl", "one\ntwo\n"))
            .file(("b.cl", "#include \"a.cl\"\ntwo\nfault"));
        let line = 1 + source.text.lines().position(|line| line == "fault").unwrap();
        let log = source.with_file_names(&format!("<kernel>:{line}:1: error\nfault"));
        assert_eq!(log, "b.cl:3:1: error\nfault");
    }
}
