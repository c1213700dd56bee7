//! How each event of Trust and Risk reads: its story, and what the audit takes from it.

use super::{Table, Trust, TrustAndRisk};
use crate::{
    game::{
        Stories,
        reading::{Occasion, PublicCheck, Reading},
    },
    pb::{self, TrustCause, TrustEvent as Event, event::Body},
    wording::{
        Telling,
        phrases::{count, gold, list, plain, quoting, sum},
        telling::against_dc,
    },
};

impl Stories for TrustAndRisk {
    fn tell(t: &Telling, table: &Table, event: Event) -> Option<String> {
        tell(t, table, event)
    }

    fn adjusted_values(event: &pb::CharacterAdjusted) -> Vec<(&'static str, Option<i32>)> {
        vec![("Trust DC penalty", event.trust_dc_penalty), ("future Trust penalty", event.future_trust_penalty)]
    }
}

pub fn read(body: &Body) -> Option<Reading<'_>> {
    Some(match Event::try_from(body).ok()? {
        Event::AidRolled(pb::AidRolled { check, .. }) | Event::TrustCheckRolled(pb::TrustCheckRolled { check, .. }) => {
            Reading::of_check(PublicCheck::Whole(check.as_ref()))
        }
        Event::DecayChecked(e) => Reading::of_check(PublicCheck::Whole(e.check.as_ref())).on(Occasion::Due),
        Event::NegotiationRolled(e) => {
            Reading::of_check(PublicCheck::Opposed { total: e.total.as_ref(), npc_face: e.contact_face, passed: e.won })
        }
        Event::TaskChecked(e) => {
            Reading::of_check(PublicCheck::ByNpc { face: e.face, passed: e.passed }).on(Occasion::TaskCheck)
        }
        Event::TaskFailed(e) if !e.abandoned => Reading::default().on(Occasion::AfterTaskCheck),
        Event::ContactMade(_) => Reading::of_standing(Trust::LOWEST.get()),
        Event::ContactGranted(e) => Reading::of_standing(e.trust),
        Event::TrustDecayed(e) => Reading::of_standing(e.to),
        Event::TrustChanged(e) => Reading { is_override: e.cause() == TrustCause::Gm, ..Reading::of_standing(e.to) },
        Event::TroubleRectified(e) => Reading { is_override: e.cost_given, ..Reading::default() },
        Event::TroubleStarted(_) | Event::ContactLost(_) => Reading { is_grave: true, ..Reading::default() },
        Event::InteractionRecorded(_)
        | Event::DecayPolicySet(_)
        | Event::KeptInTouch(_)
        | Event::RelationshipEnded(_)
        | Event::TaskProposed(_)
        | Event::TaskRevised(_)
        | Event::SecretTermsSet(_)
        | Event::TaskRefused(_)
        | Event::RefusalDetailed(_)
        | Event::TaskAgreed(_)
        | Event::TaskEscalated(_)
        | Event::TaskSucceeded(_)
        | Event::TaskFailed(_)
        | Event::TaskCancelled(_)
        | Event::FavorSettled(_)
        | Event::CriticalFailure(_)
        | Event::ContactRestored(_)
        | Event::RestorationAnnounced(_) => Reading::default(),
    })
}

fn trust(value: i32) -> String {
    format!("Trust {value} ({})", Trust::clamped(value).name())
}

/// A task's description, or its id once it has left the state.
fn description<'a>(table: &'a Table, id: &'a str) -> &'a str {
    table.own.tasks.get(id).map_or(id, |task| task.terms.description.trim().trim_end_matches('.'))
}

/// Whether a description can follow "will", as "forge a writ" can and "An errand" can't.
fn is_deed(description: &str) -> bool {
    let is_noun_phrase = ["a ", "an ", "the ", "some "].iter().any(|article| description.starts_with(article));
    description.starts_with(char::is_lowercase) && description.contains(' ') && !is_noun_phrase
}

fn terms(t: &Telling, terms: &pb::TaskTerms) -> String {
    let mut parts = vec![format!("Risk {}", terms.risk)];
    if let Some(Body::SecretTermsSet(pb::SecretTermsSet { terms: Some(secret), .. })) = t.companion {
        parts.push(format!("CR {}", secret.cr));
        parts.push(format!(
            "{} {:+}",
            if secret.skill.is_empty() { "skill" } else { &secret.skill },
            secret.skill_bonus
        ));
        parts.extend((secret.gm_modifier != 0).then(|| format!("GM modifier {:+}", secret.gm_modifier)));
    }
    parts.extend((terms.weeks > 0).then(|| count(terms.weeks, "week")));
    parts.extend(
        (terms.extra_time > 0)
            .then(|| count(terms.extra_time, if terms.weeks > 0 { "extra week" } else { "extra day" })),
    );
    parts.extend((terms.stages > 1).then(|| count(terms.stages, "stage")));
    parts.extend((terms.loan_value > 0).then(|| format!("a loan of {}", gold(terms.loan_value))));
    parts.extend((terms.price > 0).then(|| format!("for {}", gold(terms.price))));
    parts.extend((!terms.favor.is_empty()).then(|| format!("for a favor: {}", terms.favor)));
    parts.join(", ")
}

pub fn remedy(trouble: &pb::Trouble, date: impl Fn(i32) -> String) -> String {
    match trouble.risk {
        5 => format!("must be saved by {}", date(trouble.deadline_day)),
        4 => "needs their standing restored".into(),
        _ => format!("needs {} in fines or bail", gold(trouble.cost)),
    }
}

fn tell(t: &Telling, table: &Table, event: Event) -> Option<String> {
    let Telling { who, whom, .. } = *t;
    let task = description(table, t.event.subjects().task);
    let speaking = |speaker: &str| {
        if speaker.is_empty() { who.to_owned() } else { format!("{} (for {who})", t.names.character(speaker)) }
    };
    Some(match event {
        Event::InteractionRecorded(e) => {
            format!(
                "{who} {} with {whom}{}",
                if e.profound { "shares a profound moment" } else { "spends time" },
                quoting(&e.note)
            )
        }
        Event::ContactMade(_) => format!("{whom} becomes {who}'s contact, at {}.", trust(1)),
        Event::ContactGranted(e) => {
            let penalty = if e.trust < e.given_trust {
                format!(", down from {} for contacts left to their fate", e.given_trust)
            } else {
                String::new()
            };
            format!("{who} gains {whom} as a contact, at {}{penalty}.", trust(e.trust))
        }
        Event::AidRolled(e) => {
            let check = e.check.as_ref()?;
            format!(
                "{} {}: {}.",
                t.names.character(&e.helper),
                if check.passed { "aids" } else { "fails to aid" },
                against_dc(check)
            )
        }
        Event::TrustCheckRolled(e) => {
            let check = e.check.as_ref()?;
            format!(
                "{} {} {}.",
                speaking(&e.speaker),
                against_dc(check),
                if check.passed { "passes" } else { "fails, and Trust stays as it is" }
            )
        }
        Event::TrustChanged(e) => {
            let to = trust(e.to);
            let other = t.names.npc(&e.because_of);
            match e.cause() {
                TrustCause::Gm => format!("The GM sets {who} and {whom} from {} to {to}{}", e.from, quoting(&e.reason)),
                TrustCause::Fallout => format!("{whom} hears what became of {other}, and falls to {to} with {who}."),
                TrustCause::Refund => format!("{whom} hears that {other} is back, and returns to {to} with {who}."),
                TrustCause::Regained => format!("{whom} warms to {who} again: {to}."),
                _ => format!("{whom} rises to {to} with {who}."),
            }
        }
        Event::DecayPolicySet(e) if e.policy() == pb::DecayPolicy::Never => {
            format!("{whom}'s Trust in {who} will never decay.")
        }
        Event::DecayPolicySet(e) => format!("{whom}'s Trust in {who} is checked for decay {}.", plain(e.policy())),
        Event::KeptInTouch(_) => format!("{who} keeps in touch with {whom}."),
        Event::RelationshipEnded(_) => format!("{who} and {whom} part ways."),
        Event::TaskProposed(e) => {
            let asked = e.terms.as_ref()?;
            let what = asked.description.trim().trim_end_matches('.');
            let ask = if is_deed(what) { format!("to {what}") } else { format!("for “{what}”") };
            format!("{who} asks {whom} {ask} ({}).", terms(t, asked))
        }
        Event::TaskRevised(e) => {
            format!("{who} and {whom} revise “{}” ({}).", e.terms.as_ref()?.description, terms(t, e.terms.as_ref()?))
        }
        Event::TaskRefused(e) => {
            let offered = if e.enticement > 0 { format!(", even for {}", gold(e.enticement)) } else { String::new() };
            let grounds = match t.companion {
                Some(Body::RefusalDetailed(why)) if why.enticement_price > 0 => {
                    format!(
                        ": Risk {} is above Trust {}. An enticement of {} would do",
                        why.risk,
                        why.trust,
                        gold(why.enticement_price)
                    )
                }
                Some(Body::RefusalDetailed(why)) => {
                    format!(": Risk {} is too far above Trust {} for any enticement", why.risk, why.trust)
                }
                _ => String::new(),
            };
            format!("{whom} refuses {who} outright{offered}{grounds}.")
        }
        Event::NegotiationRolled(e) => {
            let theirs = t.detail().map_or_else(
                || format!(", who rolled {}", e.contact_face),
                |check| format!(" {}", sum(check.against.as_ref())),
            );
            let after = match (e.won, e.escalation) {
                (true, true) => format!(" {whom} stays with it."),
                (false, false) => format!(" {whom} can be asked again on {}.", t.date(t.event.day.saturating_add(1))),
                _ => String::new(),
            };
            let verb = if !e.won {
                "loses to"
            } else if t.detail().is_some_and(|check| check.margin == 0) {
                "wins the tie with"
            } else {
                "beats"
            };
            format!("{} {} {verb} {whom}{theirs}.{after}", speaking(&e.speaker), sum(e.total.as_ref()))
        }
        Event::TaskAgreed(e) => {
            let staged = table.own.tasks.get(e.task.as_str()).is_some_and(|task| task.terms.stages > 1);
            let agrees = match (is_deed(task), staged, t.date(e.due_day)) {
                (true, false, due) => format!("will {task} by {due}"),
                (_, true, due) => format!("takes on “{task}”, with the next stage due {due}"),
                (_, false, due) => format!("takes on “{task}”, due {due}"),
            };
            let owes = [
                (e.price > 0).then(|| format!("pays {}", gold(e.price))),
                (e.enticement > 0).then(|| format!("gives an enticement of {}", gold(e.enticement))),
                (!e.favor.is_empty()).then(|| format!("owes a favor ({})", e.favor)),
            ];
            let owes: Vec<String> = owes.into_iter().flatten().collect();
            format!(
                "{whom} {agrees}.{}",
                if owes.is_empty() { String::new() } else { format!(" {who} {}.", list(&owes)) }
            )
        }
        Event::TaskEscalated(e) => format!("“{task}” grows riskier for {whom}: Risk {}.", e.risk),
        Event::TaskChecked(e) => {
            let stage = if e.stages > 1 { format!(", stage {} of {}", e.stage, e.stages) } else { String::new() };
            let roll = t.detail().map_or_else(|| format!("a roll of {}", e.face), against_dc);
            let next = if e.next_due_day > 0 {
                format!(" The next stage is due {}.", t.date(e.next_due_day))
            } else {
                String::new()
            };
            format!("{whom} works on “{task}” for {who}{stage}: {roll}.{next}")
        }
        Event::TaskSucceeded(_) => format!("{whom} succeeds."),
        Event::TaskFailed(e) => format!(
            "{whom} {}, and can be asked again on {}.",
            if e.abandoned { "abandons it" } else { "fails" },
            t.date(e.retry_day)
        ),
        Event::TaskCancelled(_) => format!("{whom}'s task for {who}, “{task}”, is cancelled."),
        Event::FavorSettled(e) => format!("{who} settles a favor with {whom}{}", quoting(&e.favor)),
        Event::CriticalFailure(e) => {
            if e.risk > 1 { "It is a critical failure." } else { "It is a critical failure, but no harm comes of it." }
                .into()
        }
        Event::TroubleStarted(e) => {
            format!("{whom} is in trouble, and {}.", remedy(e.trouble.as_ref()?, |day| t.date(day)))
        }
        Event::TroubleRectified(e) => {
            let paid = if e.cost > 0 { format!(" for {}", gold(e.cost)) } else { String::new() };
            format!("{who} gets {whom} out of trouble{paid}{}.", if e.cost_given { ", at the GM's price" } else { "" })
        }
        Event::ContactLost(e) => {
            let penalties = [
                (e.trust_dc_penalty > 0).then(|| format!("raising Trust is {} harder", e.trust_dc_penalty)),
                (e.future_trust_penalty > 0).then(|| format!("new contacts start {} lower", e.future_trust_penalty)),
            ];
            let how = if e.too_late {
                format!("Time runs out for {whom}, and {who} loses them")
            } else {
                format!("{who} leaves {whom} to their fate")
            };
            format!("{how}. From now on, {}.", list(&penalties.into_iter().flatten().collect::<Vec<_>>()))
        }
        Event::ContactRestored(_) => format!("{who} brings {whom} back."),
        Event::RestorationAnnounced(_) => format!("Word spreads of what {who} did for {whom}."),
        Event::DecayChecked(e) => {
            let check = e.check.as_ref()?;
            format!(
                "{who} has been out of touch with {whom}: {}.{}",
                against_dc(check),
                if check.passed { " Trust holds." } else { "" }
            )
        }
        Event::TrustDecayed(e) => format!("{whom} fades to {} with {who}.", trust(e.to)),
        // The event before each of these tells it.
        Event::SecretTermsSet(_) | Event::RefusalDetailed(_) => return None,
    })
}
