//! Reading a file that the user names.

use std::{fs::File, io::Read, path::Path};

use anyhow::{Context as _, ensure};

use crate::limits::FILE_BYTES;

/// The whole file, up to the limit.
pub fn read(path: &Path) -> anyhow::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(FILE_BYTES as u64 + 1).read_to_end(&mut bytes))
        .with_context(|| format!("{} can't be read", path.display()))?;
    ensure!(bytes.len() <= FILE_BYTES, "{} is larger than the limit of {} MiB", path.display(), FILE_BYTES >> 20);
    Ok(bytes)
}
