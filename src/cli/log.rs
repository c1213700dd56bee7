//! `log` and `rolls`: the story and the dice, with the same filters.

use std::{path::PathBuf, time::Duration};

use clap::{Args, Subcommand};

use super::{
    context::Context,
    files,
    help::example,
    out::{self, BOLD, DIM, PLAIN},
};
use crate::{
    access::Filter,
    client::{Refused, is_flaky},
    pb::{self, Event},
    wording::{
        Names,
        paragraphs::{key_event, paragraphs, text_of},
        phrases,
    },
};

#[derive(Args)]
pub struct Filters {
    #[arg(long)]
    character: Option<String>,
    #[arg(long)]
    npc: Option<String>,
    #[arg(long)]
    task: Option<String>,
    #[arg(long)]
    session: Option<i32>,
    /// A kind of event, such as negotiationRolled
    #[arg(long, value_delimiter = ',')]
    kind: Vec<String>,
    /// Only this day or date
    #[arg(long, conflicts_with_all = ["from", "to"])]
    day: Option<String>,
    /// From this day or date
    #[arg(long, value_name = "DAY")]
    from: Option<String>,
    /// Up to this day or date
    #[arg(long, value_name = "DAY")]
    to: Option<String>,
    /// Only the latest so many
    #[arg(short = 'n', long, value_name = "N", value_parser = clap::value_parser!(i32).range(1..=1_000))]
    last: Option<i32>,
}

#[derive(Subcommand)]
pub enum Verb {
    /// Tell the campaign's story, oldest first
    #[command(after_help = example("log --session 4\nlog --follow -n 10"))]
    Log {
        /// Keep printing as things happen, and reconnect if the link drops
        #[arg(short, long)]
        follow: bool,
        #[command(flatten)]
        filters: Filters,
    },
    /// List the dice
    #[command(after_help = example("rolls --character ama --session 4\nrolls --output rolls.csv"))]
    Rolls {
        #[command(flatten)]
        filters: Filters,
        /// Write them as CSV, to a file or to - for standard output
        #[arg(short, long, alias = "csv", value_name = "FILE", conflicts_with = "last")]
        output: Option<PathBuf>,
    },
}

impl Filters {
    fn resolve(&self, cx: &Context) -> anyhow::Result<Filter> {
        let id = |typed: &Option<String>, find: fn(&Context, &str) -> anyhow::Result<String>| {
            typed.as_ref().map_or(Ok(String::new()), |typed| find(cx, typed))
        };
        let day =
            |typed: &Option<String>| typed.as_ref().or(self.day.as_ref()).map_or(Ok(0), |typed| cx.past_day(typed));
        let filter = Filter {
            character: id(&self.character, Context::character)?,
            npc: id(&self.npc, Context::npc)?,
            task: id(&self.task, Context::task)?,
            session: self.session.unwrap_or(0),
            kinds: self.kind.clone(),
            from_day: day(&self.from)?,
            to_day: day(&self.to)?,
            ..Filter::default()
        };
        Ok(filter.checked()?)
    }
}

/// A request with a [`Filter`]'s fields.
macro_rules! filtered {
    ($request:ident, $cx:expr, $filter:expr $(, $field:ident: $value:expr)*) => {{
        let Filter { character, npc, task, session, kinds, from_day, to_day, .. } = $filter.clone();
        #[allow(clippy::needless_update)]
        pb::$request { campaign: $cx.id(), character, npc, task, session, kinds, from_day, to_day, $($field: $value,)* ..Default::default() }
    }};
}

pub async fn run(verb: Verb, cx: &Context) -> anyhow::Result<()> {
    match verb {
        Verb::Log { follow, filters } => log(cx, &filters.resolve(cx)?, filters.last, follow).await,
        Verb::Rolls { filters, output: Some(path) } => {
            let mut pieces = cx.client.stream(filtered!(ExportRollsRequest, cx, filters.resolve(cx)?)).await?;
            let mut file = files::Output::create(&path)?;
            let _progress = out::progress("Exporting", None);
            while let Some(piece) = cx.client.next(&mut pieces).await? {
                file.write(&piece.data)?;
            }
            file.finish()
        }
        Verb::Rolls { filters, output: None } => rolls(cx, &filters.resolve(cx)?, filters.last).await,
    }
}

/// Prints events under their dates.
#[derive(Default)]
struct Storyteller {
    date: String,
}

impl Storyteller {
    fn tell(&mut self, events: &[Event]) -> anyhow::Result<()> {
        let mut block = out::Block::new();
        for paragraph in paragraphs(events) {
            let event = key_event(&paragraph);
            if self.date != event.date {
                self.date.clone_from(&event.date);
                block.add(&[(BOLD, &event.date)]);
            }
            let (style, mark) = match (event.superseded, event.secret) {
                (true, _) => (DIM, "(superseded) "),
                (_, true) => (PLAIN, "(secret) "),
                _ => (PLAIN, ""),
            };
            block.add(&[
                (DIM, &format!("{:>7}  {mark}", format!("#{}", event.sequence))),
                (style, &text_of(&paragraph)),
            ]);
        }
        block.print()
    }
}

async fn log(cx: &Context, filter: &Filter, last: Option<i32>, follow: bool) -> anyhow::Result<()> {
    let head = cx.outline.sequence;
    let mut teller = Storyteller::default();
    let mut all = pb::ListEventsResponse::default();
    let mut request = filtered!(ListEventsRequest, cx, filter, narrate: !cx.json, as_of_sequence: head, page_size: last.unwrap_or(1_000), newest_first: last.is_some());
    let fetch = |request| {
        let client = cx.client.clone();
        tokio::spawn(async move { client.call(request).await })
    };
    let mut coming = Some(fetch(request.clone()));
    while let Some(page) = coming {
        let mut page = page.await??;
        // The server works on the next page while this one is printed.
        request.page_token = page.next_page_token;
        coming = (last.is_none() && !request.page_token.is_empty()).then(|| fetch(request.clone()));
        page.events.sort_by_key(|event| event.sequence);
        match (cx.json, follow) {
            (true, true) => page.events.iter().try_for_each(out::json)?,
            (true, false) => all.events.append(&mut page.events),
            _ => teller.tell(&page.events)?,
        }
    }
    match (follow, cx.json) {
        (true, _) => follow_from(cx, filter, head, teller).await,
        (_, true) => out::json(&all),
        _ => Ok(()),
    }
}

/// Resumes from the last event seen whenever the stream breaks. Only a refusal ends it.
async fn follow_from(cx: &Context, filter: &Filter, mut after: u64, mut teller: Storyteller) -> anyhow::Result<()> {
    let mut waiting = Vec::new();
    loop {
        match cx
            .client
            .stream(pb::WatchEventsRequest {
                campaign: cx.id(),
                after_sequence: after,
                narrate: !cx.json,
                ..Default::default()
            })
            .await
        {
            Ok(mut stream) => loop {
                match stream.message().await {
                    Ok(Some(pb::WatchEventsResponse { event: Some(event), head, .. })) => {
                        after = event.sequence;
                        waiting.extend(Some(event).filter(|event| filter.matches(event)));
                        if after >= head || waiting.len() >= 1_000 {
                            let events = std::mem::take(&mut waiting);
                            if cx.json { events.iter().try_for_each(out::json)? } else { teller.tell(&events)? }
                        }
                    }
                    Ok(Some(_keep_alive)) => {}
                    Err(status) if !is_flaky(&status) => return Err(cx.client.explain(&status)),
                    Ok(None) | Err(_) => {
                        out::warn("the link dropped; reconnecting");
                        break;
                    }
                }
            },
            Err(error)
                if error.downcast_ref::<Refused>().is_some_and(|refused| refused.code != tonic::Code::Unavailable) =>
            {
                return Err(error);
            }
            Err(_) => {}
        }
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
}

async fn rolls(cx: &Context, filter: &Filter, last: Option<i32>) -> anyhow::Result<()> {
    let mut request =
        filtered!(ListRollsRequest, cx, filter, page_size: last.unwrap_or(1_000), newest_first: last.is_some());
    let mut all = pb::ListRollsResponse::default();
    loop {
        let page = cx.client.call(request.clone()).await?;
        all.rolls.extend(page.rolls);
        request.page_token = page.next_page_token;
        if last.is_some() || request.page_token.is_empty() {
            break;
        }
    }
    if last.is_some() {
        all.rolls.reverse();
    }
    let people = match last {
        Some(_) => cx.state(pb::StatePart::people_in(all.rolls.iter()))?,
        None => cx.state(pb::StatePart::of(&["characters", "npcs"]))?,
    };
    let names = Names::of(&people);
    let row = |roll: &pb::Roll| {
        let die = format!("{} on d{}", roll.face, roll.sides);
        vec![
            format!("#{}", roll.sequence),
            names.date(roll.day),
            names.roller(roll).into(),
            die,
            roll.purpose.clone(),
            names.counterpart(roll).into(),
            phrases::provenance(roll),
        ]
    };
    cx.show(&all, |all| match all.rolls.is_empty() {
        true => out::line("No rolls match."),
        false => out::table(&["Event", "Day", "Rolled by", "Face", "For", "With", "Source"], all.rolls.iter().map(row)),
    })
}
