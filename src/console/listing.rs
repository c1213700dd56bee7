//! Showing a long list a part at a time, so that a page stays small at any size of campaign.

use std::sync::atomic::Ordering;

use maud::{Markup, PreEscaped, html};

use super::{page::Page, parts};
use crate::wording::phrases::grouped;

/// How much of a list is shown at once.
#[derive(Clone, Copy)]
pub struct Most {
    pub rows: usize,
    pub bytes: usize,
}

/// For one of the several lists of a page.
const IN_A_CARD: Most = Most { rows: 12, bytes: 16 << 10 };
/// What a page's lists may take between them before its cards shrink to a row each.
const CROWDED_BYTES: usize = 72 << 10;
/// For a list that is much of its page.
const IN_THE_MAIN: Most = Most { rows: 60, bytes: 48 << 10 };

/// Which part of a list a page shows. The address keeps it under `name`.
pub struct Window<'a> {
    page: &'a Page,
    name: &'a str,
    from: usize,
    all: usize,
}

impl<'a> Window<'a> {
    pub fn new(page: &'a Page, name: &'a str, all: usize) -> Self {
        let from = page.query.text(name).parse().ok().filter(|from| *from < all).unwrap_or(0);
        Self { page, name, from, all }
    }

    pub fn part<'b, T>(&self, items: &'b [T], most: usize) -> &'b [T] {
        &items[self.from..items.len().min(self.from + most)]
    }

    /// Draws as many rows as fit, and gives them with the links to the rest.
    pub fn draw<T>(&self, items: &[T], most: Most, what: &str, row: impl Fn(&T) -> Markup) -> (Markup, Markup) {
        let mut drawn = String::new();
        let mut shown = 0;
        for item in self.part(items, most.rows) {
            if shown == 0 || drawn.len() < most.bytes {
                drawn += &row(item).0;
                shown += 1;
            }
        }
        self.page.listed_bytes.fetch_add(drawn.len(), Ordering::Relaxed);
        (PreEscaped(drawn), self.links(shown, what))
    }

    /// Says what is left out, and leads to it. Nothing if all is shown.
    pub fn links(&self, shown: usize, what: &str) -> Markup {
        let end = self.from + shown;
        let link = |from: &str| self.page.href_here(self.name, from);
        html! {
            @if shown < self.all {
                p.paging {
                    span.muted { (what) " " (grouped(self.from as i64 + 1)) " to " (grouped(end as i64)) " of " (grouped(self.all as i64)) }
                    @if self.from > 0 { a.button href=(link("")) { "First" span.unseen { " " (what) } } }
                    @if end < self.all { a.button href=(link(&end.to_string())) { "Next" span.unseen { " " (what) } } }
                }
            }
        }
    }
}

/// A card with a part of a list. With no rows it says `empty` or, if that is empty too, takes no room.
pub struct Listing<'a> {
    page: &'a Page,
    id: &'a str,
    title: &'a str,
    empty: &'a str,
    most: Most,
}

pub fn listing<'a>(page: &'a Page, id: &'a str, title: &'a str) -> Listing<'a> {
    let left = CROWDED_BYTES.saturating_sub(page.listed_bytes.load(Ordering::Relaxed));
    Listing { page, id, title, empty: "", most: Most { bytes: left.min(IN_A_CARD.bytes), ..IN_A_CARD } }
}

impl<'a> Listing<'a> {
    pub fn or_say(self, empty: &'a str) -> Self {
        Self { empty, ..self }
    }

    pub fn main(self) -> Self {
        Self { most: IN_THE_MAIN, ..self }
    }

    /// `row` gives what a row says, and its buttons. It is called only for those that are shown.
    pub fn of<T>(self, items: impl IntoIterator<Item = T>, row: impl Fn(&T) -> (Markup, Markup)) -> Markup {
        let items: Vec<T> = items.into_iter().collect();
        if items.is_empty() {
            return parts::rows(self.id, self.title, self.empty, []);
        }
        let window = Window::new(self.page, self.id, items.len());
        let (rows, links) = window.draw(&items, self.most, "Rows", |item| parts::row(row(item)));
        parts::card(self.id, self.title, html! { ul.rows { (rows) } (links) })
    }
}
