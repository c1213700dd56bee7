//! The web of contacts: characters on the left, NPCs in a column, and the NPCs' own links as arcs on the right.
//!
//! A column gives every name a line of its own, so none overlaps however many there are. Below it, and in its place on
//! a phone, the same is a list.

use std::collections::HashMap;

use maud::{Markup, html};

use super::{
    clip::short,
    grid, layout,
    listing::{Window, listing},
    npc,
    page::Page,
    parts,
    reply::Reply,
};
use crate::{
    pb,
    wording::{Agenda, phrases::clipped},
};

const MOST_CHARACTERS: usize = 8;
const MOST_NPCS: usize = 60;
const MOST_ARCS: usize = 100;
const HUES: usize = 6;

const WIDTH: usize = 960;
const ROW: usize = 24;
const CHARACTERS_X: usize = 140;
const DOTS_X: usize = 400;
const DOT: usize = 19;
const NAME_WIDTH: usize = 190;

/// An NPC, and how well each of the characters shown knows them.
struct Node<'a> {
    npc: &'a pb::Npc,
    /// The character's place, and their standing; 0 if they have met and are not contacts.
    ties: Vec<(usize, i32)>,
}

impl Node<'_> {
    /// The height of those who know them, weighed by how well. In this order few lines cross.
    fn pull(&self) -> f64 {
        let weight = |standing: i32| f64::from(standing * standing + 1);
        let total: f64 = self.ties.iter().map(|(_, standing)| weight(*standing)).sum();
        let heights: f64 = self.ties.iter().map(|(place, standing)| *place as f64 * weight(*standing)).sum();
        if self.ties.is_empty() { f64::MAX } else { heights / total }
    }
}

pub async fn page(page: Page) -> Reply {
    let agenda = page.agenda();
    let found = grid::found(&page);
    let across = Window::new(&page, "characters", found.characters.len());
    let characters = across.part(&found.characters, MOST_CHARACTERS);
    let node = |npc| Node { npc, ties: ties(&agenda, characters, npc) };
    let mut nodes: Vec<Node> = found.npcs.iter().copied().map(node).collect();
    nodes.sort_by(|a, b| a.pull().total_cmp(&b.pull()));
    let down = Window::new(&page, "picture", nodes.len());
    let nodes = down.part(&nodes, MOST_NPCS);

    let rows: HashMap<&str, usize> = nodes.iter().enumerate().map(|(row, node)| (&*node.npc.id, row)).collect();
    let is_shown = |id: &String| rows.contains_key(&**id);
    let links = page.state.links.iter().filter(|link| is_shown(&link.npc) || is_shown(&link.other));
    let content = html! {
        div #heading.heading data-region {
            div { p.eyebrow { a href=(page.href("/contacts")) { "Contacts" } } h1 { "The web, " (short(&page.state.date)) } }
        }
        div.columns { div { (grid::filters(&page, "/web")) } (as_of_form(&page)) }
        (parts::card("picture", "Who knows whom", picture(&page, characters, nodes, &rows)))
        div #parts data-region { (across.links(characters.len(), "Characters")) (down.links(nodes.len(), "NPCs")) }
        div.columns {
            (parts::rows("ties", "Whom each knows", "Nobody has joined yet.", characters.iter().enumerate().map(|(place, row)| list(&page, row, place, nodes))))
            (listing(&page, "links", "Links between NPCs").main().or_say("There are none.").of(links, |link| (npc::link_row(&page, link).0, html! {})))
        }
    };
    Ok(layout::campaign(&page, "/contacts", "The web", content))
}

fn ties(agenda: &Agenda, characters: &[&pb::Character], npc: &pb::Npc) -> Vec<(usize, i32)> {
    let tie =
        |(place, row): (usize, &&pb::Character)| Some((place, agenda.brief(&row.id, &npc.id)?.standing.unwrap_or(0)));
    characters.iter().enumerate().filter_map(tie).collect()
}

fn as_of_form(page: &Page) -> Markup {
    html! {
        form method="post" action=(page.href("/travel")) data-may-repeat {
            input type="hidden" name="toWeb" value="true";
            div.line { (parts::input("point", "As of", "", "day 12, session 3 or a date")) button { "Show" } }
            div.outcome role="alert" {}
        }
    }
}

/// Whom a character knows, each with their row, the closest first.
fn contacts_of<'a>(place: usize, nodes: &'a [Node]) -> Vec<(usize, &'a Node<'a>, i32)> {
    let tie = |(row, node): (usize, &'a Node)| Some((row, node, node.ties.iter().find(|(own, _)| *own == place)?.1));
    let mut contacts: Vec<_> = nodes.iter().enumerate().filter_map(tie).collect();
    contacts.sort_by_key(|(.., standing)| -standing);
    contacts
}

fn list(page: &Page, character: &pb::Character, place: usize, nodes: &[Node]) -> (Markup, Markup) {
    let contacts = contacts_of(place, nodes);
    let names = page.names();
    let what = html! {
        strong { (short(names.character(&character.id))) }
        @if contacts.is_empty() { small { "knows none of them" } }
        @for group in contacts.chunk_by(|a, b| a.2 == b.2) {
            div.known {
                span.muted { @if group[0].2 > 0 { (page.rule_set.scale.name) " " (group[0].2) } @else { "Not contacts" } }
                @for (_, node, _) in group { span { (clipped(&short(names.npc(&node.npc.id)), 40)) } }
            }
        }
    };
    (what, html! {})
}

fn picture(page: &Page, characters: &[&pb::Character], nodes: &[Node], rows: &HashMap<&str, usize>) -> Markup {
    if nodes.is_empty() {
        return html! { p.muted { "There is no NPC to show." } };
    }
    let names = page.names();
    let height = (nodes.len() * ROW).max(characters.len() * 2 * ROW);
    let y = |row: usize, of: usize| (2 * row + 1) * height / (2 * of);
    let most_ties = nodes.iter().map(|node| node.ties.len()).max().unwrap_or(0);
    let names_x = DOTS_X + most_ties * DOT;
    let middle = (CHARACTERS_X + DOTS_X) / 2;
    html! {
        p.muted { "A thicker line and a higher number mean more " (page.rule_set.scale.name) ". Point at a character to see only their lines." @if page.caller.is_gm() { " A dashed link is secret." } }
        svg.web viewBox={ "0 0 " (WIDTH) " " (height) } role="group" aria-label="The web of contacts, which the lists below also tell" {
            @for (place, character) in characters.iter().enumerate() {
                @let from = y(place, characters.len());
                g class={ "who hue-" (place % HUES) } {
                    @for (row, node, standing) in contacts_of(place, nodes) {
                        @let to = y(row, nodes.len());
                        @let x = DOTS_X + DOT * node.ties.iter().take_while(|(own, _)| *own < place).count();
                        path.tie stroke-width=(standing.max(1)) stroke-dasharray=[(standing == 0).then_some("2 4")] d={ "M" (CHARACTERS_X) " " (from) "C" (middle) " " (from) " " (middle) " " (to) " " (DOTS_X - 9) " " (to) } {}
                        circle cx=(x) cy=(to) r="9" {}
                        text.digit x=(x) y=(to) { @if standing > 0 { (standing) } @else { "·" } }
                    }
                    circle cx=(CHARACTERS_X) cy=(from) r="8" {}
                    a href=(page.href_with("/web", &[("character", &character.id)])) {
                        text x=(CHARACTERS_X - 14) y=(from) { (clipped(names.character(&character.id), 12)) }
                    }
                }
            }
            @for (row, node) in nodes.iter().enumerate() {
                a.unknown[node.npc.unmet] href=(page.href(&format!("/npcs/{}", node.npc.id))) {
                    text x=(names_x) y=(y(row, nodes.len())) { (clipped(names.npc(&node.npc.id), 24)) }
                }
            }
            (arcs(page, rows, names_x + NAME_WIDTH, |row| y(row, nodes.len())))
        }
    }
}

/// The links whose two ends are both shown. Each NPC's line has room for the words of one.
fn arcs(page: &Page, rows: &HashMap<&str, usize>, x: usize, y: impl Fn(usize) -> usize) -> Markup {
    let ends = |link: &pb::NpcLink| Some((*rows.get(&*link.npc)?, *rows.get(&*link.other)?));
    let links: Vec<_> = page.state.links.iter().filter_map(|link| Some((link, ends(link)?))).take(MOST_ARCS).collect();
    html! {
        @for (link, (from, to)) in &links {
            @let bend = x + (30 + from.abs_diff(*to) * 9).min((WIDTH - x) * 5 / 4);
            path.arc.secret[!link.public] d={ "M" (x) " " (y(*from)) "C" (bend) " " (y(*from)) " " (bend) " " (y(*to)) " " (x) " " (y(*to)) } {}
        }
        @for of_one in links.chunk_by(|(a, _), (b, _)| a.npc == b.npc) {
            @let (link, (from, _)) = of_one[0];
            text.relation x=(x + 4) y=(y(from)) { (clipped(&link.relation, 20)) @if of_one.len() > 1 { " +" (of_one.len() - 1) } }
        }
    }
}
