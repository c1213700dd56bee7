//! Choosing one of the campaign's characters, NPCs, tasks or pairs. A long menu shows its start, and has a search box.

use maud::{Markup, html};

use super::{
    clip::{html_bytes, short},
    page::Page,
    reply::Reply,
};
use crate::{
    error::Result,
    game::spelling::key,
    refusal, rulesets,
    wording::{People, phrases::grouped},
};

const MOST_OPTIONS: usize = 100;
/// For their values between them. A tag is its own value, and can be long.
const MOST_VALUE_BYTES: usize = 16 << 10;
/// Past this many characters, their ids are typed instead of ticked.
pub const MOST_TICKS: usize = 250;

/// One menu.
#[derive(Clone, Copy)]
pub struct Picker<'a> {
    /// `character`, `npc`, `task`, `tag`, or the name of a command, for the pairs that it suits.
    pub of: &'a str,
    /// What choosing nobody means, if that is allowed.
    pub nobody: Option<&'a str>,
    pub chosen: &'a str,
}

/// Something to choose: its value, and the names that a search looks in.
struct Item<'a> {
    ids: [&'a str; 2],
    names: [&'a str; 2],
}

impl<'a> Item<'a> {
    fn of(id: &'a str, name: Option<&'a str>) -> Self {
        Self { ids: [id, ""], names: [name.unwrap_or(id), ""] }
    }

    fn value(&self) -> String {
        if self.ids[1].is_empty() { self.ids[0].to_owned() } else { self.ids.join("/") }
    }

    fn is(&self, value: &str) -> bool {
        if self.ids[1].is_empty() { self.ids[0] == value } else { value.split_once('/') == Some(self.ids.into()) }
    }

    fn has(&self, word: &str) -> bool {
        self.names.iter().any(|name| key(name).contains(word)) || self.ids.iter().any(|id| id.contains(word))
    }
}

/// How many of the first items a menu has room for.
fn fitting(items: &[Item]) -> usize {
    let mut bytes = 0;
    let fits = |item: &&Item| {
        bytes += html_bytes(&item.value());
        bytes <= MOST_VALUE_BYTES
    };
    items.iter().take(MOST_OPTIONS).take_while(fits).count()
}

impl Picker<'_> {
    /// What can be chosen, of all that `is_sought` lets pass. Of pairs it gives only enough to fill a menu.
    fn items<'a>(&'a self, page: &'a Page, is_sought: impl Fn(&Item) -> bool) -> Result<Vec<Item<'a>>> {
        let state = &*page.state;
        let mut items: Vec<Item> = match self.of {
            "character" => {
                state.characters.iter().map(|row| Item::of(&row.id, page.people.character(&row.id))).collect()
            }
            "npc" => state.npcs.iter().map(|row| Item::of(&row.id, page.people.npc(&row.id))).collect(),
            "tag" => state.tags().into_iter().map(|tag| Item::of(tag, None)).collect(),
            "task" => state.tasks.iter().rev().map(|row| Item::of(&row.id, Some(&row.description))).collect(),
            _ => return self.pairs(page, is_sought),
        };
        items.retain(is_sought);
        Ok(items)
    }

    /// Trying a command on every pair of a large campaign would take longer than all the rest of a page.
    fn pairs<'a>(&'a self, page: &'a Page, is_sought: impl Fn(&Item) -> bool) -> Result<Vec<Item<'a>>> {
        let spec = rulesets::spec(self.of)?;
        let suits = |(character, npc): &(&str, &str)| spec.suits(page.situation(character, npc), None);
        let named = |(character, npc)| Item {
            ids: [character, npc],
            names: [page.people.character(character).unwrap_or(character), page.people.npc(npc).unwrap_or(npc)],
        };
        let all = page.rule_set.wording.pairs(&page.state).into_iter();
        let mut items = Vec::from_iter(all.filter(suits).map(named).filter(is_sought).take(MOST_OPTIONS + 1));
        if items.len() > MOST_OPTIONS && !items.iter().any(|item| item.is(self.chosen)) {
            items.extend(self.chosen.split_once('/').filter(suits).map(named));
        }
        Ok(items)
    }

    fn options(&self, page: &Page, items: &[Item]) -> Markup {
        let agenda = page.agenda();
        let label = |item: &Item| match (item.ids, item.names) {
            ([id, ""], _) if self.of == "task" => {
                page.state.tasks.iter().find(|task| task.id == id).map(|task| page.task_title(task)).unwrap_or_default()
            }
            ([_, ""], [name, _]) => short(name).into_owned(),
            ([character, npc], [who, whom]) => {
                let standing = agenda.brief(character, npc).and_then(|brief| brief.standing).unwrap_or_default();
                format!("{} asks {} ({} {standing})", short(who), short(whom), page.rule_set.scale.name)
            }
        };
        let (first, rest) = items.split_at(fitting(items));
        // An amendment may be to a command about someone who has since left the state.
        let is_unknown = !self.chosen.is_empty() && !items.iter().any(|item| item.is(self.chosen));
        html! {
            @if let Some(nobody) = self.nobody { option value="" { (nobody) } }
            @for item in first.iter().chain(rest.iter().filter(|item| item.is(self.chosen))) {
                option value=(item.value()) selected[item.is(self.chosen)] { (label(item)) }
            }
            @if is_unknown && !self.chosen.contains('/') { option value=(self.chosen) selected { (self.chosen) } }
            @if let Some(next) = rest.first() {
                @let is_counted = next.ids[1].is_empty();
                option value="" disabled { "and " @if is_counted { (grouped(rest.len() as i64)) " " } "more: search to find them" }
            }
        }
    }

    /// The menu, for a label to name by its id. `None` if there is nothing to choose.
    pub fn menu(&self, page: &Page, id: &str, name: &str, label: &str, help: Option<&str>) -> Option<Markup> {
        let items = self
            .items(page, |_| true)
            .ok()
            .filter(|items| !items.is_empty() || self.nobody.is_some() || !self.chosen.is_empty())?;
        let source = page.href_with("/options", &[("of", self.of), ("nobody", self.nobody.unwrap_or_default())]);
        Some(html! {
            @if items.len() > fitting(&items) {
                input type="search" data-find=(source) aria-controls=(id) aria-label={ "Search for " (label) } placeholder="Search" autocomplete="off";
            }
            select id=(id) name=(name) aria-describedby=[help] { (self.options(page, &items)) }
        })
    }

    /// The menu with its label.
    pub fn field(&self, page: &Page, name: &str, label: &str) -> Option<Markup> {
        let id = format!("pick-{}-{name}", self.of);
        self.menu(page, &id, name, label, None).map(|menu| html! { div.field { label for=(id) { (label) } (menu) } })
    }
}

/// A filter of a page, whose choice the address keeps.
pub fn filter(page: &Page, of: &str, label: &str) -> Markup {
    Picker { of, nobody: Some("Any"), chosen: page.query.text(of) }.field(page, of, label).unwrap_or_default()
}

/// The options that match a search. The script puts them in the menu.
pub async fn search(page: Page) -> Reply {
    let words = key(page.query.text("find"));
    let nobody = Some(page.query.text("nobody")).filter(|nobody| !nobody.is_empty() && words.is_empty());
    let picker = Picker { of: page.query.text("of"), nobody, chosen: "" };
    let is_sought = |item: &Item| words.split(' ').all(|word| item.has(word));
    let items = picker.items(&page, is_sought).map_err(|_| refusal!(InvalidField, "there is no such list"))?;
    Ok(
        html! { select { (picker.options(&page, &items)) @if items.is_empty() { option value="" { "Nothing matches" } } } },
    )
}

/// A box to tick for each character in play.
pub fn ticks(page: &Page, name: &str, legend: &str, chosen: &str) -> Markup {
    let (state, names) = (&page.state, page.names());
    let is_chosen = |id: &str| chosen.split(", ").any(|other| other == id);
    html! {
        fieldset.wide.ticks {
            legend { (legend) }
            @if state.characters.len() > MOST_TICKS {
                input name=(name) value=(chosen) aria-label=(legend) placeholder="Their ids, with commas between them";
            } @else {
                // With no box ticked, this says that there is nobody.
                input type="hidden" name=(name) value="";
                @for row in state.characters.iter().filter(|row| !row.inactive || is_chosen(&row.id)) {
                    label.tick { input type="checkbox" name=(name) value=(row.id) checked[is_chosen(&row.id)]; span { (short(names.character(&row.id))) } }
                }
            }
        }
    }
}
