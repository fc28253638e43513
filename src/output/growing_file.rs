//! A file that grows at its end, and can be cut back.

use std::fs::{File, OpenOptions};
use std::io::{self, Seek, SeekFrom, Write};

/// The options for such a file. Windows does not let a file be cut that was opened to append.
pub(super) fn options() -> OpenOptions {
    File::options().read(true).write(true).clone()
}

/// Writes at the end, wherever the file has been read or cut since.
pub(super) fn append(mut file: &File, text: &str) -> io::Result<()> {
    file.seek(SeekFrom::End(0))?;
    file.write_all(text.as_bytes())
}
