//! The release binary, with its defaults.

use std::{
    collections::HashMap,
    ffi::OsString,
    fs,
    io::{BufRead, BufReader},
    path::Path,
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use tempfile::TempDir;

use crate::{link::TOKEN, setting};

/// Another build can be named, to compare two.
fn binary() -> Command {
    Command::new(setting::<String>("BINARY").unwrap_or(env!("CARGO_BIN_EXE_campaign-ledger").into()))
}

pub struct Server {
    pub folder: TempDir,
    pub address: String,
    pub start_up: Duration,
    process: Child,
}

fn spawn(folder: &Path, flags: &[&str]) -> (Child, String, Duration) {
    let started = Instant::now();
    let mut command = binary();
    command
        .args(["serve", "--listen", "127.0.0.1:0", "--data-dir"])
        .arg(folder)
        .args(flags)
        .env("CAMPAIGN_LEDGER_ADMIN_TOKEN", TOKEN)
        .env("RUST_LOG", "warn");
    let mut process = command.stdout(Stdio::piped()).spawn().expect("the binary");
    let mut greeting = String::new();
    BufReader::new(process.stdout.take().expect("a pipe")).read_line(&mut greeting).expect("a greeting");
    let address = greeting.split([' ', ',']).find_map(|word| word.strip_prefix("http://")).expect("an address");
    (process, address.into(), started.elapsed())
}

impl Server {
    pub fn start() -> Self {
        Self::with(&[])
    }

    pub fn on_postgres(url: &str) -> Self {
        Self::with(&["--store", url])
    }

    fn with(flags: &[&str]) -> Self {
        let folder = TempDir::new().expect("a folder");
        let (process, address, start_up) = spawn(folder.path(), flags);
        Self { folder, address, start_up, process }
    }

    pub async fn restart(&mut self, signal: &str) {
        Command::new("sh").args(["-c", &format!("kill -{signal} {}", self.process.id())]).status().expect("a shell");
        // The open links must go on answering, or a clean stop waits for them.
        while self.process.try_wait().expect("a child").is_none() {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        (self.process, self.address, self.start_up) = spawn(self.folder.path(), &[]);
    }

    /// The most resident memory that it has had, in MiB.
    pub fn peak_memory(&self) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.id())).expect("Linux");
        let kibibytes = status
            .lines()
            .find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse::<u64>().ok());
        kibibytes.expect("a peak") >> 10
    }

    /// The nanoseconds that each of its threads has run.
    pub fn processor_times(&self) -> HashMap<OsString, u64> {
        let threads = fs::read_dir(format!("/proc/{}/task", self.process.id())).expect("Linux").flatten();
        let time = |thread: &fs::DirEntry| {
            fs::read_to_string(thread.path().join("schedstat")).ok()?.split(' ').next()?.parse().ok()
        };
        threads.filter_map(|thread| Some((thread.file_name(), time(&thread)?))).collect()
    }

    pub fn processor_time_since(&self, before: &HashMap<OsString, u64>) -> Duration {
        // The kernel counts a thread's time when it goes to sleep.
        std::thread::sleep(Duration::from_millis(3));
        let since = |(thread, time): (OsString, u64)| time - before.get(&thread).unwrap_or(&0);
        Duration::from_nanos(self.processor_times().into_iter().map(since).sum())
    }

    /// Runs a client verb, and gives how long it took and how many bytes it printed.
    pub fn client(&self, words: &[&str]) -> (Duration, usize) {
        let started = Instant::now();
        let mut command = binary();
        command
            .env("CAMPAIGN_LEDGER_CAMPAIGN", crate::world::CAMPAIGN)
            .args(words)
            .env("CAMPAIGN_LEDGER_URL", &self.address)
            .env("CAMPAIGN_LEDGER_TOKEN", TOKEN)
            .env("HOME", self.folder.path());
        let output = command.output().expect("the binary");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        (started.elapsed(), output.stdout.len())
    }

    pub fn bytes_in(&self, part: &str) -> u64 {
        fn size(path: &Path) -> u64 {
            let inside = fs::read_dir(path).into_iter().flatten().flatten().map(|entry| size(&entry.path()));
            path.metadata().map_or(0, |data| data.len()) + inside.sum::<u64>()
        }
        size(&self.folder.path().join(part))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _stopped_already = self.process.kill().and_then(|()| self.process.wait());
    }
}
