//! The campaign as a whole: its creation, clock, play sessions, house rules and calendar.

use super::{
    Plan, Rules, Scene,
    sheets::{Sheet, clear_list},
};
use crate::{
    calendar::Calendar,
    error::Result,
    limits,
    pb::{self, RuleSet, StopCause},
    require,
};

fn checked_calendar(calendar: Option<&pb::Calendar>) -> Result<Option<pb::Calendar>> {
    calendar.map(|calendar| Ok(Calendar::new(calendar.clone())?.message().clone())).transpose()
}

/// The first event of a campaign, which may already be under way (R1).
pub fn creation(request: &pb::CreateCampaignRequest) -> Result<pb::Event> {
    request.house_rules.as_ref().map_or(Ok(()), Sheet::validate)?;
    let created = pb::CampaignCreated {
        name: limits::required_name("name", &request.name)?,
        rule_set: limits::choice::<RuleSet>("ruleSet", request.rule_set)?.into(),
        house_rules: request.house_rules,
        start_day: limits::optional("startDay", request.start_day, limits::DAY)?.unwrap_or(1),
        sessions_played: limits::number("sessionsPlayed", request.sessions_played, limits::SESSIONS)?,
        calendar: checked_calendar(request.calendar.as_ref())?,
    };
    Ok(pb::Event { day: created.start_day, body: Some(created.into()), ..pb::Event::default() })
}

pub fn advance<R: Rules>(scene: Scene<R>, command: &pb::AdvanceTime) -> Result<Plan<R>> {
    let pb::AdvanceTime { days, skip_decay, stop_on_trouble } = *command;
    limits::number("days", days, limits::DAYS)?;
    let end = *limits::DAY.end();
    require!(scene.table.day + days <= end, EndOfTime, "the clock can't pass day {end}");
    R::check_advance(scene, days, skip_decay)?;
    Ok(Plan::new(move |play| {
        let start = play.today;
        let last = start + play.pinned_days.map_or(days, |pinned| pinned.min(days));
        let cause = R::pass_days(play, last, skip_decay, stop_on_trouble && play.pinned_days.is_none());
        let passed = play.today - start;
        play.pinned_days = stop_on_trouble.then_some(passed);
        let stopped = if passed < days { cause } else { StopCause::Unspecified }.into();
        play.publish(pb::TimeAdvanced { days: passed, days_asked: days, stopped, skipped_decay: skip_decay });
    }))
}

pub fn update<R: Rules>(command: &pb::UpdateCampaign) -> Result<Plan<R>> {
    let name = limits::new_name("name", &command.name)?;
    require!(!name.is_empty() || command.shelved.is_some(), MissingField, "name or shelved is required");
    Ok(Plan::publish(pb::CampaignUpdated { name, shelved: command.shelved }))
}

pub fn start_session<R: Rules>(scene: Scene<R>) -> Result<Plan<R>> {
    let session = scene.table.session;
    require!(!scene.table.session_open, SessionOpen, "session {session} is still open; end it first");
    Ok(Plan::publish(pb::SessionStarted { session: session.saturating_add(1) }))
}

pub fn end_session<R: Rules>(scene: Scene<R>) -> Result<Plan<R>> {
    require!(scene.table.session_open, NoSession, "no session is open; start one first");
    limits::events(
        R::most_events_of_session_end(&scene.table.own) + 1,
        "Level the characters up first, which lapses their offers.",
    )?;
    let session = scene.table.session;
    Ok(Plan::new(move |play| {
        R::session_ending(play);
        play.publish(pb::SessionEnded { session });
    }))
}

pub fn set_house_rules<R: Rules>(command: &pb::SetHouseRules) -> Result<Plan<R>> {
    let clear = clear_list(&command.clear, pb::HouseRules::paths)?;
    require!(command.house_rules.is_some() || !clear.is_empty(), MissingField, "houseRules or clear is required");
    command.house_rules.as_ref().map_or(Ok(()), Sheet::validate)?;
    Ok(Plan::publish(pb::HouseRulesSet { house_rules: command.house_rules, clear }))
}

pub fn set_calendar<R: Rules>(command: &pb::SetCalendar) -> Result<Plan<R>> {
    Ok(Plan::publish(pb::CalendarSet { calendar: checked_calendar(command.calendar.as_ref())? }))
}
