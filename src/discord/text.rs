//! Messages within Discord's limits, in which nobody's text becomes markup or a mention.

use serde_json::{Value, json};

use crate::{pb, wording::phrases::clipped};

/// Discord counts in UTF-16, or no more strictly.
pub const MESSAGE_UNITS: usize = 2_000;
/// Once it is escaped, a line this long still fits a message.
const LINE_CHARS: usize = 900;
pub const PRIVATE: u64 = 1 << 6;
const NO_EMBEDS: u64 = 1 << 2;

/// Anyone's text, as one line that shows just as it was typed.
pub fn plain(text: &str) -> String {
    crate::exchange::chronicle::escape(&clipped(text, LINE_CHARS))
}

pub fn bold(text: &str) -> String {
    format!("**{}**", plain(text.trim()))
}

/// A line of dice, such as `🎲 14 (d20), 3 (d4)`.
pub fn dice(rolls: &[pb::Roll]) -> Option<String> {
    let faces: Vec<String> = rolls.iter().map(|roll| format!("{} (d{})", roll.face, roll.sides)).collect();
    (!faces.is_empty()).then(|| format!("🎲 {}", faces.join(", ")))
}

pub fn units(text: &str) -> usize {
    text.encode_utf16().count()
}

/// Lines that are Markdown already, in at most so many messages. `more` ends the last if they don't all fit.
pub fn pages(lines: impl IntoIterator<Item = String>, most: usize, more: &str) -> Vec<String> {
    let room = MESSAGE_UNITS - units(more) - 1;
    let mut pages = Vec::new();
    let mut page = String::new();
    for line in lines {
        let line = if units(&line) < room { line } else { clipped(&line, room / 2 - 2).into() };
        if units(&page) + units(&line) >= room {
            if pages.len() + 1 == most {
                page += more;
                break;
            }
            pages.push(std::mem::take(&mut page));
        }
        page += &line;
        page.push('\n');
    }
    pages.push(page);
    pages
}

/// A message's body. It can mention the users who are named here, and nobody else, whatever its text holds.
pub fn message(content: &str, mentioned: &[&str], flags: u64) -> Value {
    json!({
        "content": content.trim_end(),
        "allowed_mentions": {"parse": [], "users": mentioned},
        "flags": flags | NO_EMBEDS,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_lines_fit_their_messages_and_what_is_left_out_is_said() {
        for letter in ["*", "🎲", "@"] {
            let pages = pages((0..9).map(|_| plain(&letter.repeat(10_000))), 3, "There is more.");
            assert!(pages.len() == 3 && pages[2].ends_with("There is more."));
            assert!(pages.iter().all(|page| (900..=MESSAGE_UNITS).contains(&units(page))));
        }
    }
}
