//! Users' files: where they are, how large they may be, and how editors encode them.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use toml_parser::lexer::TokenKind;

use crate::error::{Error, Result, invalid, require};
use crate::io::limits::{TOML_NESTING, TYPED_BYTES};
use crate::text;

/// Takes what a reader doubts about a file that it accepts.
pub(crate) type Warn<'a> = &'a dyn Fn(String);

/// Finds a path that was written in a file in `folder`, perhaps on Windows.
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
        "`{written}` is on a Windows drive, which this machine lacks; give the path from the case file's folder"
    );
    Ok(folder.join(written.replace('\\', "/")))
}

/// The ending of a file's name, in lower case.
pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub(crate) fn open(path: &Path) -> Result<File> {
    File::open(path).map_err(|cause| Error::unreadable(path, cause))
}

/// All of a file that has at `most` so many bytes.
pub(crate) fn bytes(path: &Path, most: u64) -> Result<Vec<u8>> {
    let (file, unreadable) = (open(path)?, |cause| Error::unreadable(path, cause));
    let about = file.metadata().map_err(unreadable)?;
    // A pipe or a device does not tell its length, and may have no end.
    let most = if about.is_file() { most } else { most.min(TYPED_BYTES) };
    let too_large = || {
        invalid!(
            "{} is over the limit of {} for such a file",
            path.display(),
            text::bytes(most as f64)
        )
    };
    require!(about.len() <= most, "{}", too_large());
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(about.len() as usize).map_err(|_| {
        Error::unreadable(
            path,
            format_args!("its {} do not fit in memory", text::bytes(about.len() as f64)),
        )
    })?;
    file.take(most + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.len() as u64 > most { Err(too_large()) } else { Ok(bytes) }
}

/// The same for text in UTF-8 or, if it has a byte order mark, UTF-16.
pub(crate) fn text(path: &Path, most: u64) -> Result<String> {
    let text = decode(path, bytes(path, most)?)?;
    Ok(if text.contains('\n') { text } else { text.replace('\r', "\n") })
}

fn decode(path: &Path, mut bytes: Vec<u8>) -> Result<String> {
    if let Some(text) = from_utf16(&bytes) {
        return Ok(text);
    }
    bytes.drain(..bytes.len() - without_mark(&bytes).len());
    let fault = |bytes: &[u8], at: usize| {
        let line = 1 + bytes[..at].iter().filter(|&&byte| byte == b'\n').count();
        invalid!("{}:{line}: this is not UTF-8 text; save it as UTF-8", path.display())
    };
    let text = String::from_utf8(bytes)
        .map_err(|cause| fault(cause.as_bytes(), cause.utf8_error().valid_up_to()))?;
    text.find('\0').map(|at| fault(text.as_bytes(), at)).map_or(Ok(text), Err)
}

/// Decodes a format whose meaning lies in ASCII alone, so that a name in any encoding may pass.
pub(crate) fn decode_lossy(bytes: &[u8]) -> Cow<'_, str> {
    from_utf16(bytes).map_or_else(|| String::from_utf8_lossy(without_mark(bytes)), Cow::Owned)
}

/// The lines of a text with their numbers, whatever mix of line ends it has.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = (u64, &str)> {
    (1..).zip(text.split('\n').flat_map(|line| line.trim_end_matches('\r').split('\r')))
}

/// Refuses TOML that is nested too deeply. The parser limits brackets and the parts of a dotted key
/// each alone, and their product overflows the stack.
pub(crate) fn require_shallow(toml: &str) -> Result<()> {
    let (mut opened, mut depth) = (Vec::new(), 0);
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
                opened.push(depth);
            }
            TokenKind::RightCurlyBracket | TokenKind::RightSquareBracket => {
                depth = opened.pop().map_or(0, |own| own - 1)
            }
            TokenKind::Comma => depth = opened.last().copied().unwrap_or(0),
            TokenKind::Newline if opened.is_empty() => depth = 0,
            _ => {}
        }
    }
    Ok(())
}

fn without_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes)
}

fn from_utf16(bytes: &[u8]) -> Option<String> {
    let unit = match bytes {
        [0xFF, 0xFE, ..] => u16::from_le_bytes,
        [0xFE, 0xFF, ..] => u16::from_be_bytes,
        _ => return None,
    };
    let units: Vec<u16> = bytes[2..].chunks_exact(2).map(|b| unit([b[0], b[1]])).collect();
    Some(String::from_utf16_lossy(&units))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn byte_order_marks_are_not_text() {
        assert_eq!(decode_lossy(b"\xEF\xBB\xBFsolid"), "solid");
        assert_eq!(decode_lossy(b"\xFF\xFEa\0\xB5\0"), "aµ");
        assert_eq!(decode_lossy(b"\xFE\xFF\0a\0\xB5"), "aµ");
    }
}
