//! Writing to the terminal. Everything passes through [`clean`], so nobody's text can steer it.

use std::{
    io::{self, IsTerminal, Write},
    time::Duration,
};

use anstyle::{AnsiColor, Style};
use comfy_table::{ContentArrangement, Table, presets};
use indicatif::{ProgressBar, ProgressStyle};

use crate::wording::phrases::{clipped, grouped};

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const ALARM: Style = AnsiColor::Red.on_default().bold();
const WARNING: Style = AnsiColor::Yellow.on_default().bold();

/// Control characters, and the marks that reorder text.
fn is_unsafe(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{2028}' | '\u{2029}')
}

/// One line of harmless text.
pub fn clean(text: &str) -> String {
    text.chars()
        .map(|c| {
            if !is_unsafe(c) {
                c
            } else if c.is_whitespace() {
                ' '
            } else {
                '\u{fffd}'
            }
        })
        .collect()
}

fn takes_colour(stream: impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

fn painted(style: Style, text: &str, has_colour: bool) -> String {
    if has_colour { format!("{style}{}{style:#}", clean(text)) } else { clean(text) }
}

pub fn bytes(bytes: &[u8]) -> anyhow::Result<()> {
    let mut stdout = io::stdout().lock();
    Ok(stdout.write_all(bytes).and_then(|()| stdout.flush())?)
}

/// Lines that are printed together, which is much quicker than one by one.
pub struct Block {
    text: String,
    has_colour: bool,
}

impl Block {
    pub fn new() -> Self {
        Self { text: String::new(), has_colour: takes_colour(io::stdout()) }
    }

    /// Adds a line, of parts with their own styles.
    pub fn add(&mut self, parts: &[(Style, &str)]) {
        self.text.extend(parts.iter().map(|(style, text)| painted(*style, text, self.has_colour)));
        self.text.push('\n');
    }

    pub fn print(self) -> anyhow::Result<()> {
        bytes(self.text.as_bytes())
    }
}

/// One line, of parts with their own styles.
pub fn styled(parts: &[(Style, &str)]) -> anyhow::Result<()> {
    let mut block = Block::new();
    block.add(parts);
    block.print()
}

pub fn line(text: &str) -> anyhow::Result<()> {
    styled(&[(PLAIN, text)])
}

pub fn lines(lines: impl IntoIterator<Item = impl AsRef<str>>) -> anyhow::Result<()> {
    let mut block = Block::new();
    lines.into_iter().for_each(|text| block.add(&[(PLAIN, text.as_ref())]));
    block.print()
}

/// A heading and its lines, if there are any.
pub fn section(style: Style, heading: &str, items: impl IntoIterator<Item = String>) -> anyhow::Result<()> {
    let mut items = items.into_iter().peekable();
    if items.peek().is_some() {
        line("")?;
        styled(&[(style, heading)])?;
    }
    lines(items.map(|item| format!("  {item}")))
}

/// How much of each long list is printed.
#[derive(Clone, Copy, PartialEq)]
pub enum Lists {
    Whole,
    /// The first rows, each clipped.
    Start,
}

impl Lists {
    const ROWS: usize = 40;
    const CHARS: usize = 400;

    pub fn section(self, style: Style, heading: &str, mut items: impl Iterator<Item = String>) -> anyhow::Result<()> {
        if self == Self::Whole {
            return section(style, heading, items);
        }
        section(style, heading, items.by_ref().take(Self::ROWS).map(|item| clipped(&item, Self::CHARS).into()))?;
        // Counting them would word each one.
        let (least, most) = items.size_hint();
        Self::say_more(if most == Some(least) { least } else { items.count() })
    }

    pub fn say_more(left_out: usize) -> anyhow::Result<()> {
        lines((left_out > 0).then(|| format!("  … and {} more; add --all to see them.", grouped(left_out as i64))))
    }
}

pub fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> anyhow::Result<()> {
    let mut table = Table::new();
    table.load_style(presets::UTF8_FULL_CONDENSED).set_content_arrangement(ContentArrangement::Dynamic);
    table.set_header(header.iter().map(|cell| clean(cell)));
    table.add_rows(rows.into_iter().map(|row| row.iter().map(|cell| clean(cell)).collect::<Vec<_>>()));
    bytes(format!("{table}\n").as_bytes())
}

pub fn json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    let escape = |c: char| if is_unsafe(c) { format!("\\u{:04x}", c as u32) } else { c.to_string() };
    bytes((serde_json::to_string(value)?.chars().map(escape).collect::<String>() + "\n").as_bytes())
}

pub fn to_stderr(style: Style, label: &str, text: &str) {
    let _nowhere_to_tell =
        writeln!(io::stderr(), "{} {}", painted(style, label, takes_colour(io::stderr())), clean(text));
}

pub fn warn(text: &str) {
    to_stderr(WARNING, "warning:", text);
}

/// A remark that is no part of the result.
pub fn note(text: &str) {
    let _nowhere_to_tell = writeln!(io::stderr(), "{}", clean(text));
}

/// Shown on stderr, if that is a terminal, until it is dropped.
pub fn progress(what: &str, length: Option<u64>) -> ProgressBar {
    let (bar, template) = match length {
        Some(length) => (ProgressBar::new(length), "{msg} {wide_bar} {percent}%"),
        None => (ProgressBar::new_spinner(), "{spinner} {msg} {elapsed}"),
    };
    let bar = bar.with_style(ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()));
    bar.enable_steady_tick(Duration::from_millis(150));
    bar.with_message(clean(what)).with_finish(indicatif::ProgressFinish::AndClear)
}
