//! Reads input files: resolves their paths, limits their size and decodes their text.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8};
use toml_parser::lexer::TokenKind;

use crate::error::{Error, Result, invalid, require};
use crate::io::limits::{TEXT_BYTES, TOML_NESTING};
use crate::text;

/// A callback for warnings about a file that is nevertheless accepted.
pub(crate) type Warn<'a> = &'a dyn Fn(String);

/// Resolves a path that appears in a file in `folder`. The path may use Windows separators.
pub(crate) fn locate(folder: &Path, written: &str) -> Result<PathBuf> {
    require!(
        !written.contains(char::is_control),
        "in double quotes a `\\` starts an escape, so this reads {written:?}; write `/`, or use single quotes"
    );
    let path = folder.join(written);
    if cfg!(windows) || path.exists() {
        return Ok(path);
    }
    require!(
        !matches!(written.as_bytes(), [b'A'..=b'z', b':', b'\\' | b'/', ..] | [b'\\', b'\\', ..]),
        "`{written}` is on a Windows drive, which this machine does not have; give the path relative to the case file's folder"
    );
    Ok(folder.join(written.replace('\\', "/")))
}

/// The file's extension, in lower case.
pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub(crate) fn open(path: &Path) -> Result<File> {
    File::open(path).map_err(|cause| Error::unreadable(path, cause))
}

/// Reads a whole file, unless it has more than `most` bytes.
pub(crate) fn bytes(path: &Path, most: u64) -> Result<Vec<u8>> {
    let (file, unreadable) = (open(path)?, |cause| Error::unreadable(path, cause));
    let metadata = file.metadata().map_err(unreadable)?;
    // A pipe or a device does not report its length, and may never end.
    let most = if metadata.is_file() { most } else { most.min(TEXT_BYTES) };
    let too_large = || {
        invalid!(
            "{} is over the limit of {} for this kind of file",
            path.display(),
            text::bytes(most as f64)
        )
    };
    require!(metadata.len() <= most, "{}", too_large());
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(metadata.len() as usize).map_err(|_| {
        Error::unreadable(
            path,
            format_args!("its {} do not fit in memory", text::bytes(metadata.len() as f64)),
        )
    })?;
    file.take(most + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.len() as u64 > most { Err(too_large()) } else { Ok(bytes) }
}

/// Reads a text file like [`bytes`]. It is UTF-8, or UTF-16 if its byte order mark (BOM) says so.
pub(crate) fn text(path: &Path, most: u64) -> Result<String> {
    let text = decode(path, bytes(path, most)?)?;
    Ok(if text.contains('\n') { text } else { text.replace('\r', "\n") })
}

fn decode(path: &Path, mut bytes: Vec<u8>) -> Result<String> {
    let (encoding, bom_length) = encoding_of(&bytes);
    if encoding != UTF_8 {
        return Ok(decode_lossy(&bytes).into_owned());
    }
    bytes.drain(..bom_length);
    let fault = |bytes: &[u8], at: usize| {
        let line = 1 + bytes[..at].iter().filter(|&&byte| byte == b'\n').count();
        invalid!("{}:{line}: this is not UTF-8 text; save it as UTF-8", path.display())
    };
    let text = String::from_utf8(bytes)
        .map_err(|cause| fault(cause.as_bytes(), cause.utf8_error().valid_up_to()))?;
    text.find('\0').map(|at| fault(text.as_bytes(), at)).map_or(Ok(text), Err)
}

/// Decodes UTF-8, or UTF-16 with a BOM, and replaces invalid sequences. This suits formats whose
/// syntax is ASCII, where a name in another encoding does no harm.
pub(crate) fn decode_lossy(bytes: &[u8]) -> Cow<'_, str> {
    // UTF-16 ends in half a code unit if a tool has appended a single byte, such as a line feed.
    let surplus = if encoding_of(bytes).0 == UTF_8 { 0 } else { bytes.len() % 2 };
    UTF_8.decode(&bytes[..bytes.len() - surplus]).0
}

/// The encoding that the BOM names, or UTF-8 if there is none, and the length of the BOM.
fn encoding_of(bytes: &[u8]) -> (&'static Encoding, usize) {
    Encoding::for_bom(bytes).unwrap_or((UTF_8, 0))
}

/// The lines of a text with their line numbers. LF, CRLF and CR may be mixed.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = (u64, &str)> {
    (1..).zip(text.split('\n').flat_map(|line| line.trim_end_matches('\r').split('\r')))
}

/// Rejects TOML that is nested too deeply. The parser limits brackets and the parts of a dotted key
/// separately, and the product of the two limits overflows the stack.
pub(crate) fn check_toml_depth(toml: &str) -> Result<()> {
    let (mut open_brackets, mut depth) = (Vec::new(), 0);
    for token in toml_parser::Source::new(toml).lex() {
        match token.kind() {
            TokenKind::Dot => depth += 1,
            TokenKind::LeftCurlyBracket | TokenKind::LeftSquareBracket => {
                depth += 1;
                require!(
                    depth <= TOML_NESTING,
                    "line {}: at most {TOML_NESTING} levels of keys and lists may be nested",
                    1 + toml[..token.span().start()].matches('\n').count()
                );
                open_brackets.push(depth);
            }
            TokenKind::RightCurlyBracket | TokenKind::RightSquareBracket => {
                depth = open_brackets.pop().map_or(0, |inner| inner - 1)
            }
            TokenKind::Comma => depth = open_brackets.last().copied().unwrap_or(0),
            TokenKind::Newline if open_brackets.is_empty() => depth = 0,
            _ => {}
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_byte_order_mark_selects_the_encoding_and_is_removed() {
        assert_eq!(decode_lossy(b"\xEF\xBB\xBFsolid"), "solid");
        assert_eq!(decode_lossy(b"\xFF\xFEa\0\xB5\0"), "aµ");
        assert_eq!(decode_lossy(b"\xFE\xFF\0a\0\xB5"), "aµ");
    }

    #[test]
    fn utf16_may_have_surrogates_and_a_stray_last_byte() {
        let text = |bytes: &[u8]| decode(Path::new("a.csv"), bytes.to_vec()).unwrap();
        assert_eq!(text(b"\xFF\xFE\x35\xD8\x06\xDF"), "\u{1D706}");
        assert_eq!(text(b"\xFF\xFE\x35\xD8a\0\x06\xDF\x35\xD8"), "\u{FFFD}a\u{FFFD}\u{FFFD}");
        assert_eq!(text(b"\xFF\xFEa\0\n"), "a");
    }

    #[test]
    fn other_encodings_are_rejected_with_their_line() {
        // These are Latin-1 after a UTF-8 BOM, and UTF-16 without a BOM.
        for bytes in [&b"\xEF\xBB\xBFa\n\xB5m"[..], b"\n\0a\0"] {
            let error = decode(Path::new("a.csv"), bytes.to_vec()).unwrap_err().to_string();
            assert!(error.starts_with("a.csv:2: this is not UTF-8"), "{error}");
        }
    }
}
