//! Keeping an answer within the size that a client accepts, and saying where its next page begins.

use prost::{Message, Name};
use serde::Serialize;

use crate::{
    error::{Error, Result},
    limits::ANSWER_BYTES,
    pb::{self, CommonFields},
    refusal,
};

/// An answer keeps this much for what is not in its lists.
const RESERVE_BYTES: usize = 512 << 10;
/// No message grows more than this from protobuf to JSON, where two bytes can be a long name and a longer enum value.
const MOST_GROWTH: usize = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Proto,
    Json,
}

/// What an answer can still take.
pub struct Room {
    /// `None` for an answer that stays in this process, and so has no limit.
    encoding: Option<Encoding>,
    left: usize,
    is_empty: bool,
}

struct ByteCount(usize);

impl std::io::Write for ByteCount {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0 += bytes.len();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

impl Room {
    pub fn new(encoding: Option<Encoding>) -> Self {
        Self { encoding, left: ANSWER_BYTES - RESERVE_BYTES, is_empty: true }
    }

    pub fn at_most(self, bytes: usize) -> Self {
        Self { left: self.left.min(bytes), encoding: self.encoding.or(Some(Encoding::Proto)), ..self }
    }

    /// Counts a row in, if it fits. The first always does, so that paging moves on.
    pub fn takes(&mut self, row: &(impl Message + Serialize)) -> bool {
        // Each row also has a tag and a length, or a comma.
        let size = 8 + match self.encoding {
            None => return true,
            Some(Encoding::Proto) => row.encoded_len(),
            Some(Encoding::Json) => {
                let mut count = ByteCount(0);
                serde_json::to_writer(&mut count, row).map_or(0, |()| count.0)
            }
        };
        let fits = std::mem::take(&mut self.is_empty) || size <= self.left;
        self.left = self.left.saturating_sub(size);
        fits
    }

    /// Keeps the first rows, as many as fit, and says whether it left any out.
    pub fn cuts(&mut self, rows: &mut Vec<impl Message + Serialize>) -> bool {
        let all = rows.len();
        let fitting = rows.iter().take_while(|row| self.takes(*row)).count();
        rows.truncate(fitting);
        fitting < all
    }

    /// Whether it fits in any encoding, which is much quicker to tell than its size in JSON.
    pub fn surely_fits(answer: &impl Message) -> bool {
        answer.encoded_len() <= ANSWER_BYTES / MOST_GROWTH
    }
}

/// A page token: an event of the log, and how many rows to skip from there.
#[derive(Clone, Copy, Debug)]
pub struct Cursor {
    pub sequence: u64,
    pub skip: usize,
}

impl Cursor {
    pub fn parse(token: &str) -> Result<Option<Self>> {
        let parse =
            |(sequence, skip): (&str, &str)| Some(Self { sequence: sequence.parse().ok()?, skip: skip.parse().ok()? });
        let cursor = token.split_once('.').and_then(parse);
        if cursor.is_some() || token.is_empty() { Ok(cursor) } else { Err(Self::invalid()) }
    }

    pub fn invalid() -> Error {
        refusal!(
            InvalidField,
            "pageToken was not given for this request; send the same campaign and filters, or leave it out to start again"
        )
    }

    pub fn token(self) -> String {
        format!("{}.{}", self.sequence, self.skip)
    }
}

/// One page of an answer that is worked out whole. Its lists are paged as if they were one.
///
/// A client gets the whole answer by merging the pages, as protobuf merges messages.
pub struct Pager {
    room: Room,
    from: Option<Cursor>,
    /// The rows so far, on this page and those before.
    passed: usize,
    is_full: bool,
}

impl Pager {
    pub fn new(room: Room, token: &str) -> Result<Self> {
        Ok(Self { room, from: Cursor::parse(token)?, passed: 0, is_full: false })
    }

    /// The point in the log that the first page was about, if this is a later one.
    pub fn point(&self) -> Option<u64> {
        self.from.map(|cursor| cursor.sequence)
    }

    /// This page's part of the next list.
    pub fn page_of<T: Message + Serialize + Clone>(&mut self, rows: &[T]) -> Vec<T> {
        if self.is_full {
            return Vec::new();
        }
        let given = self.from.map_or(0, |cursor| cursor.skip).saturating_sub(self.passed).min(rows.len());
        let end = given + rows[given..].iter().take_while(|row| self.room.takes(*row)).count();
        self.passed += end;
        self.is_full = end < rows.len();
        rows[given..end].to_vec()
    }

    /// A part that has lists of its own goes on the first page alone, since a merge would double them.
    pub fn once<T: Clone>(&self, part: &Option<T>) -> Option<T> {
        part.as_ref().filter(|_| self.from.is_none()).cloned()
    }

    /// Empty on the last page.
    pub fn next_token(&self, point: u64) -> String {
        if self.is_full { Cursor { sequence: point, skip: self.passed }.token() } else { String::new() }
    }

    pub fn page_of_state(&mut self, state: &pb::State) -> pb::State {
        pb::State {
            characters: self.page_of(&state.characters),
            npcs: self.page_of(&state.npcs),
            relationships: self.page_of(&state.relationships),
            connections: self.page_of(&state.connections),
            tasks: self.page_of(&state.tasks),
            inquiries: self.page_of(&state.inquiries),
            attention: self.page_of(&state.attention),
            disputes: self.page_of(&state.disputes),
            links: self.page_of(&state.links),
            requests: self.page_of(&state.requests),
            debts: self.page_of(&state.debts),
            calendar: self.once(&state.calendar),
            name: state.name.clone(),
            date: state.date.clone(),
            next_page_token: String::new(),
            ..*state
        }
    }
}

/// What a page token on the wire ends with. It ties the token to its request's filters, and to its campaign's identity.
pub struct TokenSeal(String);

impl TokenSeal {
    /// Checks the seal of a request's token, and takes it off. `None` for a method that has no pages.
    pub fn open<'a, M: Message + Name + CommonFields + Clone>(
        request: &mut M,
        identity: impl FnOnce() -> &'a str,
    ) -> Result<Option<Self>> {
        let Some(token) = request.page_token_mut().map(std::mem::take) else { return Ok(None) };
        let mut asked = request.clone();
        // These may change from page to page.
        asked.page_size_mut().map(std::mem::take);
        asked.narrate_mut().map(std::mem::take);
        asked.as_table_mut().map(std::mem::take);
        let seal = format!(
            "~{:08x}",
            crc32fast::hash(&[M::NAME.as_bytes(), identity().as_bytes(), &asked.encode_to_vec()].concat())
        );
        if let Some(field) = request.page_token_mut().filter(|_| !token.is_empty()) {
            token.strip_suffix(&seal).ok_or_else(Cursor::invalid)?.clone_into(field);
        }
        Ok(Some(Self(seal)))
    }

    pub fn put_on(self, answer: &mut impl CommonFields) {
        if let Some(token) = answer.next_page_token_mut().filter(|token| !token.is_empty()) {
            token.push_str(&self.0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pages_of_several_lists_hold_each_row_once_and_in_order() {
        let lists: [Vec<String>; 3] = [7, 0, 5].map(|rows| (0..rows).map(|row| format!("{row:10}")).collect());
        for bytes in [0, 25, 45, 150, 1_000] {
            let mut merged: [Vec<String>; 3] = Default::default();
            let mut token = String::new();
            loop {
                let mut pager = Pager::new(Room::new(Some(Encoding::Json)).at_most(bytes), &token).unwrap();
                merged.iter_mut().zip(&lists).for_each(|(merged, list)| merged.extend(pager.page_of(list)));
                token = pager.next_token(1);
                if token.is_empty() {
                    break;
                }
            }
            assert_eq!(merged, lists, "with room for {bytes}");
        }
    }

    #[test]
    fn no_field_grows_more_in_json_than_is_allowed_for() {
        for field in pb::POOL.all_messages().flat_map(|message| message.fields().collect::<Vec<_>>()) {
            let values = field.kind().as_enum().map(|kind| kind.values().map(|value| value.name().len() + 2).max());
            let text = field.json_name().len() + 4 + values.flatten().unwrap_or("false".len());
            assert!(text <= 2 * MOST_GROWTH, "{}", field.full_name());
        }
    }
}
