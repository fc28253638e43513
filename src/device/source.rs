//! Kernel source, assembled from `.cl` files, their includes and a generated prelude.

use std::fmt::{Display, Write};
use std::path::{Path, PathBuf};

use include_dir::{Dir, File, include_dir};

use crate::error::Result;
use crate::io::input;
use crate::io::limits::TEXT_BYTES;

/// The crate's own kernel files.
static KERNELS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/cl");

const START: &str = "#line 1 \"prelude\"\n#pragma OPENCL FP_CONTRACT OFF\n";

/// OpenCL C 1.2 source that remembers which file each line came from.
///
/// An `#include` is expanded when its file is appended, so a program's cache entry depends on the
/// header too. Floating-point contraction is off, so only an explicit `fma` fuses, and results do
/// not depend on how the compiler vectorises.
#[derive(Clone, Debug)]
#[must_use]
pub struct Source {
    pub(super) text: String,
    pub(super) options: Vec<String>,
    headers: Vec<(String, String)>,
    folders: Vec<PathBuf>,
    /// The files under `cl/` that have been appended.
    included: Vec<&'static str>,
}

impl Source {
    /// An empty source.
    pub fn new() -> Self {
        Self {
            text: START.to_owned(),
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

    /// Provides a header as `(name, text)`, which the files appended from now on may include.
    pub fn header(mut self, (name, text): (&str, &str)) -> Self {
        self.headers.push((name.to_owned(), text.to_owned()));
        self
    }

    /// Adds a folder to the include path of the files that are appended from now on.
    pub fn include_folder(mut self, folder: impl AsRef<Path>) -> Self {
        self.folders.push(folder.as_ref().to_owned());
        self
    }

    /// Appends a file as `(name, text)`. Build errors give that name and the line within the text.
    pub fn file(mut self, (name, text): (&str, &str)) -> Self {
        self.append(name, text, None, &mut Vec::new());
        self.line_directive(1, "prelude");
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

    /// Appends a file from disk, which may include the files in its own folder.
    pub fn read(mut self, path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        self.append(
            &path.to_string_lossy(),
            &input::text(path, TEXT_BYTES)?,
            path.parent(),
            &mut Vec::new(),
        );
        self.line_directive(1, "prelude");
        Ok(self)
    }

    /// Appends another source and its options.
    pub(crate) fn then(mut self, more: &Self) -> Self {
        self.text += more.text.strip_prefix(START).unwrap_or(&more.text);
        self.options.extend_from_slice(&more.options);
        self
    }

    /// A checksum of the text, including its comments but not the names of its files. Checkpoints
    /// store it, so editing a header in `cl/include` would invalidate them.
    pub(crate) fn fingerprint(&self) -> u32 {
        let lines = self.text.lines().filter(|line| !line.starts_with("#line "));
        crc32fast::hash(lines.collect::<Vec<_>>().join("\n").as_bytes())
    }

    fn line_directive(&mut self, line: usize, name: &str) {
        let name = name.replace('\\', "/").replace(['"', '?', '\n', '\r'], "_");
        let _ = writeln!(self.text, "#line {line} \"{name}\"");
    }

    /// Appends a file and expands its includes. `parents` has the checksums of the files that
    /// include it.
    fn append(&mut self, name: &str, text: &str, folder: Option<&Path>, parents: &mut Vec<u32>) {
        let is_once = |line: &str| line.split_whitespace().eq(["#pragma", "once"]);
        // Sources are assembled again for each batch of photons, so only the lines up to the last
        // directive are parsed.
        let last = text.rmatch_indices('#').find_map(|(at, _)| {
            let line = text[at..].split_inclusive('\n').next()?;
            (included_by(line).is_some() || is_once(line)).then_some(at + line.len())
        });
        let (head, rest) = text.split_at(last.unwrap_or(0));
        let (sum, once) = (crc32fast::hash(text.as_bytes()), head.lines().any(is_once));
        if parents.contains(&sum) {
            return;
        }
        parents.push(sum);
        if once {
            let _ = writeln!(self.text, "#ifndef ONCE_{sum}\n#define ONCE_{sum}");
        }
        self.line_directive(1, name);
        let mut in_comment = false;
        for (line, number) in head.lines().zip(1..) {
            match included_by(line)
                .filter(|_| !in_comment)
                .map(|wanted| (wanted, self.find(wanted, folder)))
            {
                Some((_, Ok((path, header)))) => {
                    self.append(&path.to_string_lossy(), &header, path.parent(), parents);
                    self.line_directive(number + 1, name);
                }
                // The compiler reports the error, unless an `#if` leaves the line out.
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
        parents.pop();
    }

    fn find(&self, name: &str, beside: Option<&Path>) -> Result<(PathBuf, String), String> {
        let given = self.headers.iter().find(|header| header.0 == name).map(|header| &header.1[..]);
        if let Some(text) = given.or_else(|| public_header(name)) {
            return Ok((name.into(), text.to_owned()));
        }
        let folders = beside.into_iter().chain(self.folders.iter().map(PathBuf::as_path));
        let path = folders
            .map(|folder| folder.join(name))
            .find(|path| path.is_file())
            .ok_or("there is no such file")?;
        input::text(&path, TEXT_BYTES).map(|text| (path, text)).map_err(|error| error.to_string())
    }

    /// Translates the positions in a build log to files and lines. NVIDIA's compiler ignores
    /// `#line`, and numbers the lines of the whole source as `<kernel>`.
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

/// The text for `#include <schlieren/NAME>`, which is that of `cl/include/NAME`.
fn public_header(name: &str) -> Option<&'static str> {
    let path = format!("include/{}", name.strip_prefix("schlieren/")?);
    KERNELS.get_file(path)?.contents_utf8()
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
