//! Files that only their owner can read, and that are on disk when the call returns.

use std::{
    fs::{DirBuilder, File, Metadata, OpenOptions},
    io::{self, Write},
    path::{Path, PathBuf},
};

/// Makes a folder, and those above it, for the owner alone.
pub fn private_dir(path: &Path) -> io::Result<()> {
    let missing: Vec<&Path> = path.ancestors().take_while(|dir| !dir.exists() && *dir != Path::new("")).collect();
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)?;
    missing.into_iter().try_for_each(|dir| sync_dir(folder_of(dir)))
}

/// Opens a file for reading and writing, making it for the owner alone if it is not there.
pub fn open_private(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).write(true).create(true).truncate(false).open(path)
}

/// Replaces a file in one step.
pub fn write_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(folder_of(path))?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    sync_dir(folder_of(path))
}

/// Makes the names in a folder durable.
pub fn sync_dir(path: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(path)?.sync_all() } else { Ok(()) }
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."))
}

pub fn are_on_one_disk(first: &Path, second: &Path) -> bool {
    #[cfg(unix)]
    {
        let disk = |path: &Path| path.metadata().ok().map(|data| std::os::unix::fs::MetadataExt::dev(&data));
        disk(first) == disk(second)
    }
    #[cfg(not(unix))]
    second.ancestors().last().is_some_and(|root| first.starts_with(root))
}

/// Whether a path still leads to a file that was opened by it.
pub fn is_still_at(path: &Path, opened: &Metadata) -> bool {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        path.metadata().is_ok_and(|found| (found.dev(), found.ino()) == (opened.dev(), opened.ino()))
    }
    #[cfg(not(unix))]
    path.metadata().is_ok_and(|found| found.is_file() == opened.is_file())
}

/// When it is dropped, all that is in a folder is given to the folder's owner. A verb that is run with `sudo` then
/// leaves files that the service can read.
pub struct KeepOwner(PathBuf);

impl KeepOwner {
    pub fn of(folder: &Path) -> Self {
        Self(folder.to_owned())
    }
}

#[cfg(unix)]
impl Drop for KeepOwner {
    fn drop(&mut self) {
        use std::os::unix::fs::{MetadataExt, lchown};
        let Ok(owner) = self.0.metadata() else { return };
        let mut folders = vec![self.0.clone()];
        while let Some(folder) = folders.pop() {
            // A link is not followed, and a file with a second name is left, since either may lead out of the folder.
            for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
                let Ok(found) = entry.metadata() else { continue };
                if found.uid() != owner.uid() && (found.is_dir() || found.nlink() == 1) {
                    let _only_root_may = lchown(entry.path(), Some(owner.uid()), Some(owner.gid()));
                }
                folders.extend(found.is_dir().then(|| entry.path()));
            }
        }
    }
}
