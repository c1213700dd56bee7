//! Charts, as inline SVG.

use maud::{Markup, html};

use super::{
    clip::{brief, short},
    page::Page,
};
use crate::{game::profile::Scale, pb, wording::Names};

const WIDTH: f64 = 480.0;
const LEFT: f64 = 40.0;
const RIGHT: f64 = WIDTH - 16.0;
const ROW: f64 = 32.0;
/// More points than this could not be told apart, or tapped.
const MOST_POINTS: usize = 16;
/// The least room between two points, so that each can be tapped even when they fall on one day.
const GAP: f64 = 22.0;

struct Point<'a> {
    event: &'a pb::Event,
    level: i32,
    /// The event whose roll led to it.
    cause: u64,
}

/// A contact's standing, as steps over the days. Each point leads to the roll that set it.
pub fn standing(page: &Page, names: &Names, steps: &[pb::RelationshipStep]) -> Markup {
    let all: Vec<_> = steps
        .iter()
        .filter_map(|step| {
            Some(Point { event: step.event.as_ref()?, level: step.standing?, cause: step.cause_sequence })
        })
        .collect();
    let points = &all[all.len().saturating_sub(MOST_POINTS)..];
    let Some(Point { event: first, .. }) = points.first() else {
        return html! { p.muted { "There is nothing to chart yet." } };
    };
    let Scale { name: word, highest: top } = page.rule_set.scale;
    let span = f64::from((page.state.day - first.day).max(1));
    let free = RIGHT - LEFT - GAP * points.len() as f64;
    let x = |place: usize| {
        LEFT + 8.0 + GAP * place as f64 + free * (f64::from(points[place].event.day - first.day) / span).clamp(0.0, 1.0)
    };
    let y = |level: i32| 16.0 + ROW * f64::from(top - level);
    let turns: String =
        (1..points.len()).map(|place| format!(" H{:.1} V{}", x(place), y(points[place].level))).collect();
    html! {
        svg.chart viewBox={ "0 0 " (WIDTH) " " (y(1) + 38.0) } role="group" aria-label={ (word) " over time" } {
            @for level in 1..=top {
                line.rule x1=(LEFT - 8.0) x2=(RIGHT) y1=(y(level)) y2=(y(level)) {}
                text x="10" y=(y(level) + 5.0) { (level) }
            }
            path.trace d={ "M" (x(0)) " " (y(points[0].level)) (turns) " H" (RIGHT) } {}
            text x=(LEFT - 8.0) y=(y(1) + 30.0) { (first.date) }
            text x=(RIGHT) y=(y(1) + 30.0) text-anchor="end" { (names.date(page.state.day)) }
            @for (place, Point { event, level, cause }) in points.iter().enumerate() {
                a href=(page.href(&format!("/audit/{cause}"))) aria-label={ (word) " " (level) " on " (event.date) } {
                    title { (event.date) ": " (brief(&event.story)) }
                    circle.reach cx=(x(place)) cy=(y(*level)) r="16" {}
                    circle.point cx=(x(place)) cy=(y(*level)) r="6" {}
                }
            }
        }
        p.muted { "Each point leads to what set it." @if all.len() > MOST_POINTS { " These are the latest " (MOST_POINTS) "." } }
    }
}

/// How often each face came up, with a line at what a fair die would give.
pub fn histogram(group: &pb::LuckGroup) -> Markup {
    let fair = f64::from(group.rolls) / 20.0;
    let tallest = f64::from(group.faces.iter().copied().max().unwrap_or(0)).max(fair * 1.5).max(1.0);
    let height = |times: f64| 56.0 * times / tallest;
    let counts: Vec<String> = group.faces.iter().map(ToString::to_string).collect();
    html! {
        svg.chart viewBox="0 0 240 76" role="img" aria-label={ (short(&group.name)) ": how often the faces 1 to 20 came up: " (counts.join(", ")) } {
            @for (place, times) in group.faces.iter().enumerate() {
                @let tall = height(f64::from(*times)).max(1.0);
                rect.bar.none[*times == 0] x=(place * 12 + 1) y=(60.0 - tall) width="10" height=(tall) rx="1.5" { title { "Face " (place + 1) ": " (times) } }
            }
            line.fair x1="0" x2="240" y1=(60.0 - height(fair)) y2=(60.0 - height(fair)) {}
            @for face in [1, 5, 10, 15, 20] { text.tiny x=(face * 12 - 6) y="73" text-anchor="middle" { (face) } }
        }
    }
}
