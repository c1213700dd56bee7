//! Starting and picking campaigns, and the verbs about a campaign as a whole.

use std::path::PathBuf;

use anyhow::Context as _;
use clap::{
    Args, Subcommand,
    builder::{BoolishValueParser, PossibleValue, PossibleValuesParser, TypedValueParser},
};

use super::{
    connection::Connection,
    context::{self, Context, just},
    flags::{DiceArgs, unless_empty},
    help::example,
    input, out,
    replay::Terms,
    rulesets,
};
use crate::{
    calendar::{self, Near},
    client::request_id,
    pb::{self, RuleSet},
    rulesets::{PROFILES, profile},
    server::demo::NEW_CAMPAIGN_EXAMPLE,
    wording::{phrases, point},
};

fn rule_set() -> impl TypedValueParser<Value = RuleSet> {
    let values = PROFILES.iter().map(|profile| {
        PossibleValue::new(profile.short_names[0]).aliases(profile.short_names[1..].iter().copied()).help(profile.name)
    });
    PossibleValuesParser::new(values).try_map(|typed| {
        let named = PROFILES.iter().find(|profile| profile.short_names.contains(&typed.as_str()));
        named.map(|profile| profile.id).ok_or("no rule set has that name")
    })
}

#[derive(Args)]
#[command(next_help_heading = "House rules")]
pub struct HouseRuleArgs {
    #[command(flatten)]
    of_rule_sets: rulesets::HouseRules,
    /// Players may enter their own physical die
    #[arg(long, num_args = 0..=1, default_missing_value = "on", value_parser = BoolishValueParser::new(), value_name = "on|off")]
    players_enter_dice: Option<bool>,
}

impl HouseRuleArgs {
    fn given(&self) -> Option<pb::HouseRules> {
        let mut rules = pb::HouseRules { players_enter_dice: self.players_enter_dice, ..Default::default() };
        self.of_rule_sets.put_in(&mut rules);
        unless_empty(rules)
    }
}

#[derive(Args)]
pub struct CalendarArgs {
    /// Show Gregorian dates, with day 1 on this one
    #[arg(long, value_name = "DATE", conflicts_with = "calendar")]
    gregorian: Option<String>,
    /// Show dates in a setting's calendar, from a TOML file or the JSON of Simple Calendar or Seasons & Stars
    #[arg(long, visible_alias = "file", value_name = "FILE")]
    calendar: Option<PathBuf>,
    /// The date of day 1 in that calendar [default: the file's]
    #[arg(long, value_name = "DATE", requires = "calendar", conflicts_with = "gregorian")]
    start: Option<String>,
}

impl CalendarArgs {
    fn read(&self) -> anyhow::Result<Option<calendar::Calendar>> {
        Ok(match (&self.gregorian, &self.calendar) {
            (Some(start), _) => Some(calendar::gregorian_from(start)?),
            (_, Some(path)) => {
                let mut notes = Vec::new();
                let calendar = calendar::read_file(&input::read(path)?, self.start.as_deref(), &mut notes)?;
                notes.iter().for_each(|note| out::note(note));
                Some(calendar)
            }
            _ => None,
        })
    }
}

#[derive(Subcommand)]
pub enum Choosing {
    /// Start a campaign, and use it from now on
    #[command(after_help = example(NEW_CAMPAIGN_EXAMPLE))]
    New {
        name: String,
        #[arg(long, value_parser = rule_set())]
        rules: RuleSet,
        /// [default: made from the name]
        #[arg(long)]
        id: Option<String>,
        /// Today's day or date, for a campaign already under way
        #[arg(long, value_name = "DAY")]
        start_day: Option<String>,
        /// The play sessions that it has had
        #[arg(long, default_value_t = 0, value_name = "N")]
        sessions_played: i32,
        #[command(flatten)]
        calendar: CalendarArgs,
        #[command(flatten)]
        house_rules: HouseRuleArgs,
    },
    /// Remember a campaign for the verbs that follow
    #[command(after_help = example("use harbour"))]
    Use { id: String },
    /// List the campaigns that the token opens
    #[command(after_help = example("campaigns"))]
    Campaigns,
    /// Print a link that signs a browser in to the console, once
    #[command(after_help = example("console"))]
    Console,
}

pub async fn choose(verb: Choosing, connection: &Connection) -> anyhow::Result<()> {
    let client = connection.client()?;
    match verb {
        Choosing::New { name, rules, id, start_day, sessions_played, calendar, house_rules } => {
            let calendar = calendar.read()?;
            let request = pb::CreateCampaignRequest {
                campaign: id.or(connection.campaign.clone()).unwrap_or_default(),
                name,
                rule_set: rules.into(),
                house_rules: house_rules.given(),
                start_day: start_day
                    .map(|day| calendar::read_day(calendar.as_ref(), &day, Near::After(1)))
                    .transpose()?,
                sessions_played,
                calendar: calendar.map(|calendar| calendar.message().clone()),
                request_id: request_id(),
            };
            let answer = client.call(request).await?;
            let campaign = answer.campaign.clone().unwrap_or_default();
            context::remember(&campaign.id).unwrap_or_else(|error| out::warn(&format!("{error:#}")));
            if connection.json {
                return out::json(&answer);
            }
            out::line(&format!(
                "{} ({}) begins, under {}. Next: add-character and add-npc, or roster import.",
                campaign.name,
                campaign.id,
                profile(rules)?.name
            ))
        }
        Choosing::Use { id } => {
            let campaign = context::pick_campaign(&client, &id).await?;
            let id = &campaign.id;
            context::remember(id)?;
            if connection.json { out::json(&campaign) } else { out::line(&format!("Using {} ({id}).", campaign.name)) }
        }
        Choosing::Campaigns => {
            let campaigns = client.campaigns().await?;
            let current = context::remembered();
            if connection.json {
                return out::json(&pb::ListCampaignsResponse { campaigns, ..Default::default() });
            }
            let row = |campaign: &pb::Campaign| {
                let mark = if Some(&campaign.id) == current.as_ref() { " (in use)" } else { "" };
                let shelved = if campaign.shelved { " (shelved)" } else { "" };
                vec![
                    format!("{}{mark}", campaign.id),
                    format!("{}{shelved}", campaign.name),
                    profile(campaign.rule_set()).map_or("unknown", |profile| profile.name).into(),
                    campaign.sequence.to_string(),
                ]
            };
            out::table(&["Id", "Name", "Rules", "Events"], campaigns.iter().map(row))
        }
        Choosing::Console => {
            let link = client.call(pb::CreateSignInLinkRequest::default()).await?;
            if connection.json {
                out::json(&link)
            } else {
                // On a home network this machine's own address spares its browser the warning.
                let is_direct = link.home_network || link.public_url.is_empty();
                out::line(&format!("{}{}", if is_direct { &client.url } else { &link.public_url }, link.path))
            }
        }
    }
}

#[derive(Subcommand)]
pub enum Verb {
    /// Move the clock. It stops early when a contact is in trouble
    #[command(after_help = example("advance 3d\nadvance 2w --skip-decay\nadvance --to \"3 March\""))]
    Advance {
        /// Days, such as 3 or 3d, or weeks, such as 2w
        #[arg(required_unless_present = "to", conflicts_with = "to", value_parser = calendar::read_span)]
        span: Option<i32>,
        /// The day or date to reach
        #[arg(long, value_name = "DATE")]
        to: Option<String>,
        /// Roll no decay checks on these days
        #[arg(long)]
        skip_decay: bool,
        /// Run through trouble and deadlines without stopping
        #[arg(long)]
        no_stop: bool,
        #[command(flatten)]
        dice: DiceArgs,
    },
    /// Open the next play session
    #[command(after_help = example("start-session"))]
    StartSession,
    /// Close the play session
    #[command(after_help = example("end-session"))]
    EndSession,
    /// Show the house rules, or change those that are given
    #[command(after_help = example("house-rules --ties-go-to-character on --decay-month-days 28\nhouse-rules --ties-go-to-character on --from \"session 2\" --preview"))]
    HouseRules {
        /// Apply them from this event, day or session on, and decide again all that followed
        #[arg(long, value_name = "POINT")]
        from: Option<String>,
        /// With --from. The table reads it
        #[arg(long, requires = "from", value_name = "REASON")]
        why: Option<String>,
        #[command(flatten)]
        terms: Terms,
        #[command(flatten)]
        rules: HouseRuleArgs,
    },
    /// Show dates in a calendar, or as day numbers again
    #[command(after_help = example("calendar --gregorian 1925-03-01\ncalendar --file tides.toml"))]
    #[command(group = clap::ArgGroup::new("which").required(true).args(["gregorian", "calendar", "none"]))]
    Calendar {
        #[command(flatten)]
        calendar: CalendarArgs,
        /// Go back to day numbers
        #[arg(long)]
        none: bool,
    },
    /// Give the campaign another name. Its id, and so every link to it, stays
    #[command(after_help = example("rename-campaign \"Harbour Nights\""))]
    RenameCampaign { name: String },
    /// Put the campaign on the shelf: it can be read, and not played
    #[command(after_help = example("shelve"))]
    Shelve,
    /// Take the campaign off the shelf
    #[command(after_help = example("unshelve"))]
    Unshelve,
}

pub fn plan(verb: Verb, cx: &Context) -> anyhow::Result<Vec<pb::Step>> {
    Ok(match verb {
        Verb::Advance { span, to, skip_decay, no_stop, dice } => {
            let until = to.map(|to| calendar::days_until(cx.calendar().as_ref(), &to, cx.outline.day)).transpose()?;
            let days = span.or(until).context("say how far to advance")?;
            vec![pb::Step::of(pb::AdvanceTime { days, skip_decay, stop_on_trouble: !no_stop }, dice.dice)]
        }
        Verb::RenameCampaign { name } => just(pb::UpdateCampaign { name, shelved: None }),
        Verb::Shelve => just(pb::UpdateCampaign { shelved: Some(true), ..Default::default() }),
        Verb::Unshelve => just(pb::UpdateCampaign { shelved: Some(false), ..Default::default() }),
        Verb::StartSession => just(pb::StartSession {}),
        Verb::EndSession => just(pb::EndSession {}),
        Verb::HouseRules { rules, from, terms, .. } => {
            let is_plain = from.is_none() && terms == Terms::default();
            anyhow::ensure!(is_plain, "the flags of a replay go only with `house-rules --from POINT`");
            just(pb::SetHouseRules { house_rules: rules.given(), clear: Vec::new() })
        }
        Verb::Calendar { calendar, .. } => {
            just(pb::SetCalendar { calendar: calendar.read()?.map(|calendar| calendar.message().clone()) })
        }
    })
}

pub async fn run(verb: Verb, cx: &Context) -> anyhow::Result<()> {
    match verb {
        Verb::HouseRules { rules, from: Some(from), why, terms } => {
            let house_rules = Some(rules.given().context("say which house rule to apply from then")?);
            let point = cx.point(&from)?;
            let events =
                cx.client.call(pb::ListEventsRequest { campaign: cx.id(), ..point::events_from(&point) }).await?.events;
            let amendment = terms.amend(pb::Amendment {
                sequence: point::first_command(&point, &events)?,
                reason: why.unwrap_or_else(|| "A house rule holds from then on".into()),
                replacement: Some(Box::new(pb::Command::of(pb::SetHouseRules { house_rules, clear: Vec::new() }))),
                insert: true,
                ..Default::default()
            });
            terms.submit(cx, pb::AmendHistory { amendment: Some(amendment) }).await
        }
        Verb::HouseRules { rules, .. } if rules.given().is_none() => {
            cx.show(&cx.outline.house_rules, |rules| out::lines(phrases::fields(rules)))
        }
        verb => cx.run(plan(verb, cx)?).await.map(drop),
    }
}
