//! `find` and `forecast`: the GM's questions that change nothing.

use anyhow::Context as _;
use clap::Subcommand;

use super::{
    context::Context,
    help::example,
    out::{self, BOLD, DIM, Lists, PLAIN},
};
use crate::{calendar, pb, wording::phrases::grouped};

const FIRST_HITS: i32 = 20;

#[derive(Subcommand)]
pub enum Verb {
    /// Find NPCs by name, skill, type, tag, description or note, and see who knows them
    #[command(after_help = example("find forgery\nfind docks fence"))]
    Find {
        /// Every one of them must match
        #[arg(required = true)]
        words: Vec<String>,
        /// An event number, "day 12", "session 4" or a date
        #[arg(long, value_name = "POINT")]
        as_of: Option<String>,
        /// Print every match
        #[arg(long)]
        all: bool,
    },
    /// Show who could fade and what falls due if the party is away. It changes nothing
    #[command(after_help = example("forecast 60d\nforecast --to \"3 March\""))]
    Forecast {
        /// Days, such as 60 or 60d, or weeks, such as 8w
        #[arg(required_unless_present = "to", conflicts_with = "to", value_parser = calendar::read_span)]
        span: Option<i32>,
        /// The day or date to look ahead to
        #[arg(long, value_name = "DATE")]
        to: Option<String>,
        /// Look ahead from this event number, day, session or date
        #[arg(long, value_name = "POINT")]
        as_of: Option<String>,
        /// Print long lists whole
        #[arg(long)]
        all: bool,
    },
}

/// The event and the day to answer as of.
async fn point(cx: &Context, as_of: Option<String>) -> anyhow::Result<(u64, i32)> {
    cx.outline_at(as_of.as_deref()).await.map(|state| (state.sequence, state.day))
}

pub async fn run(verb: Verb, cx: &Context) -> anyhow::Result<()> {
    match verb {
        Verb::Find { words, as_of, all } => {
            let (as_of_sequence, _) = point(cx, as_of).await?;
            let text = words.join(" ");
            let request = pb::SearchRequest { campaign: cx.id(), text, as_of_sequence, ..Default::default() };
            let answer = if all || cx.json {
                cx.client.all(pb::SearchRequest { page_size: 1_000, ..request }).await?
            } else {
                cx.client.call(pb::SearchRequest { page_size: FIRST_HITS, ..request }).await?
            };
            cx.show(&answer, show_hits)
        }
        Verb::Forecast { span, to, as_of, all } => {
            let (as_of_sequence, today) = point(cx, as_of).await?;
            let until = to.map(|to| calendar::days_until(cx.calendar().as_ref(), &to, today)).transpose()?;
            let days = span.or(until).context("say how far to look ahead")?;
            let request = pb::GetForecastRequest { campaign: cx.id(), days, as_of_sequence, ..Default::default() };
            let lists = if all { Lists::Whole } else { Lists::Start };
            cx.show(&cx.client.all(request).await?, |answer| {
                out::line(&answer.story)?;
                lists.section(BOLD, "Who could fade", answer.fading.iter().map(|row| row.story.clone()))?;
                lists.section(BOLD, "On the way", answer.upcoming.iter().map(|row| row.story.clone()))
            })
        }
    }
}

fn show_hits(answer: &pb::SearchResponse) -> anyhow::Result<()> {
    out::lines(answer.hits.is_empty().then_some("Nothing matches."))?;
    for hit in &answer.hits {
        let id = if hit.npc.is_empty() { String::new() } else { format!(" ({})", hit.npc) };
        out::styled(&[(BOLD, &hit.title), (DIM, &id), (PLAIN, &format!(" · {}", hit.matches.join("; ")))])?;
        out::lines(hit.known_by.iter().map(|row| format!("  {}", row.story)))?;
        out::lines((hit.known_by_omitted > 0).then(|| format!("  and {} more", hit.known_by_omitted)))?;
        out::lines((hit.known_by.is_empty() && !hit.npc.is_empty()).then_some("  nobody's contact yet"))?;
    }
    let more = answer.total - answer.hits.len() as i32;
    out::lines((more > 0).then(|| format!("… and {} more; add a word, or --all.", grouped(more))))
}
