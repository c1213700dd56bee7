//! How a client on the server's own machine finds it, with no setting.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::options::{DEFAULT_ADDRESS, default_data_dir};
use crate::files;

pub const ADMIN_TOKEN_FILE: &str = "admin-token";
/// In a running server's data folder: its URL.
const URL_FILE: &str = "url";
/// In the default data folder: the data folder of the server that was started last.
const POINTER_FILE: &str = "last-server";

/// Marks a server as running, until it is dropped. A server runs as well without the marks.
pub struct Beacon(PathBuf);

impl Beacon {
    pub fn light(data: &Path, url: &str) -> Self {
        let _optional = files::write_private(&data.join(URL_FILE), url.as_bytes());
        if let (Some(home), Ok(data), true) =
            (default_data_dir(), data.canonicalize(), data.join(ADMIN_TOKEN_FILE).exists())
        {
            let pointer = data.to_string_lossy();
            let _optional = files::private_dir(&home)
                .and_then(|()| files::write_private(&home.join(POINTER_FILE), pointer.as_bytes()));
        }
        Self(data.join(URL_FILE))
    }
}

impl Drop for Beacon {
    fn drop(&mut self) {
        let _gone_already = fs::remove_file(&self.0);
    }
}

/// The URL of this account's server.
pub fn url(data: Option<PathBuf>) -> String {
    read(data, URL_FILE).unwrap_or_else(|| format!("http://{DEFAULT_ADDRESS}"))
}

/// The admin token that it made.
pub fn admin_token(data: Option<PathBuf>) -> Option<String> {
    read(data, ADMIN_TOKEN_FILE)
}

fn read(data: Option<PathBuf>, name: &str) -> Option<String> {
    let running = || {
        Some(PathBuf::from(fs::read_to_string(default_data_dir()?.join(POINTER_FILE)).ok()?))
            .filter(|data| data.join(URL_FILE).exists())
    };
    let data = data.or_else(running).or_else(default_data_dir);
    Some(fs::read_to_string(data?.join(name)).ok()?.trim().to_owned())
}
