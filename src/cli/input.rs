//! Reading a file that the user names.

use std::{fs::File, io::Read, path::Path};

use anyhow::{Context as _, ensure};

use crate::limits::FILE_BYTES;

/// The whole file, or standard input for `-`, up to the limit.
pub fn read(path: &Path) -> anyhow::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut take = |source: &mut dyn Read| source.take(FILE_BYTES as u64 + 1).read_to_end(&mut bytes);
    let taken =
        if path == "-" { take(&mut std::io::stdin()) } else { File::open(path).and_then(|mut file| take(&mut file)) };
    taken.with_context(|| format!("{} can't be read", path.display()))?;
    ensure!(bytes.len() <= FILE_BYTES, "{} is larger than the limit of {} MiB", path.display(), FILE_BYTES >> 20);
    Ok(bytes)
}
