//! The stories of Trust and Risk.

use super::{
    Telling, against_dc,
    words::{count, gold, list, plain, quoting, sum},
};
use crate::{
    pb::{self, TrustCause, event::Body},
    rules::trust::Trust,
};

fn trust(value: i32) -> String {
    format!("Trust {value} ({})", Trust::clamped(value).name())
}

/// A task's description, or its id once it has left the state.
fn description<'a>(t: &'a Telling, id: &'a str) -> &'a str {
    t.cast.table.trust.tasks.get(id).map_or(id, |task| task.terms.description.trim().trim_end_matches('.'))
}

/// Whether a description can follow "will", as "forge a writ" can and "An errand" can't.
fn is_deed(description: &str) -> bool {
    let is_noun_phrase = ["a ", "an ", "the ", "some "].iter().any(|article| description.starts_with(article));
    description.starts_with(char::is_lowercase) && description.contains(' ') && !is_noun_phrase
}

fn terms(t: &Telling, terms: &pb::TaskTerms) -> String {
    let mut parts = vec![format!("Risk {}", terms.risk)];
    if let Some(Body::SecretTermsSet(pb::SecretTermsSet { terms: Some(secret), .. })) = t.next {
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

pub fn tell(t: &Telling, body: &Body) -> Option<String> {
    let (who, whom, task) = (t.who, t.whom, description(t, body.subjects().task));
    let speaking = |speaker: &str| {
        if speaker.is_empty() { who.to_owned() } else { format!("{} (for {who})", t.cast.character(speaker)) }
    };
    Some(match body {
        Body::InteractionRecorded(e) => {
            format!(
                "{who} {} with {whom}{}",
                if e.profound { "shares a profound moment" } else { "spends time" },
                quoting(&e.note)
            )
        }
        Body::ContactMade(_) => format!("{whom} becomes {who}'s contact, at {}.", trust(1)),
        Body::ContactGranted(e) => {
            let penalty = if e.trust < e.given_trust {
                format!(", down from {} for contacts left to their fate", e.given_trust)
            } else {
                String::new()
            };
            format!("{who} gains {whom} as a contact, at {}{penalty}.", trust(e.trust))
        }
        Body::AidRolled(e) => {
            let check = e.check.as_ref()?;
            format!(
                "{} {}: {}.",
                t.cast.character(&e.helper),
                if check.passed { "aids" } else { "fails to aid" },
                against_dc(check)
            )
        }
        Body::TrustCheckRolled(e) => {
            let check = e.check.as_ref()?;
            format!(
                "{} {} {}.",
                speaking(&e.speaker),
                against_dc(check),
                if check.passed { "passes" } else { "fails, and Trust stays as it is" }
            )
        }
        Body::TrustChanged(e) => {
            let (to, other) = (trust(e.to), t.cast.npc(&e.because_of));
            match e.cause() {
                TrustCause::Gm => format!("The GM sets {who} and {whom} from {} to {to}{}", e.from, quoting(&e.reason)),
                TrustCause::Fallout => format!("{whom} hears what became of {other}, and falls to {to} with {who}."),
                TrustCause::Refund => format!("{whom} hears that {other} is back, and returns to {to} with {who}."),
                TrustCause::Regained => format!("{whom} warms to {who} again: {to}."),
                _ => format!("{whom} rises to {to} with {who}."),
            }
        }
        Body::DecayPolicySet(e) if e.policy() == pb::DecayPolicy::Never => {
            format!("{whom}'s Trust in {who} will never decay.")
        }
        Body::DecayPolicySet(e) => format!("{whom}'s Trust in {who} is checked for decay {}.", plain(e.policy())),
        Body::KeptInTouch(_) => format!("{who} keeps in touch with {whom}."),
        Body::RelationshipEnded(_) => format!("{who} and {whom} part ways."),
        Body::TaskProposed(e) => {
            let asked = e.terms.as_ref()?;
            let what = asked.description.trim().trim_end_matches('.');
            let ask = if is_deed(what) { format!("to {what}") } else { format!("for “{what}”") };
            format!("{who} asks {whom} {ask} ({}).", terms(t, asked))
        }
        Body::TaskRevised(e) => {
            format!("{who} and {whom} revise “{}” ({}).", e.terms.as_ref()?.description, terms(t, e.terms.as_ref()?))
        }
        Body::TaskRefused(e) => {
            let offered = if e.enticement > 0 { format!(", even for {}", gold(e.enticement)) } else { String::new() };
            let grounds = match t.next {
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
        Body::NegotiationRolled(e) => {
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
        Body::TaskAgreed(e) => {
            let staged = t.cast.table.trust.tasks.get(e.task.as_str()).is_some_and(|task| task.terms.stages > 1);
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
        Body::TaskEscalated(e) => format!("“{task}” grows riskier for {whom}: Risk {}.", e.risk),
        Body::TaskChecked(e) => {
            let stage = if e.stages > 1 { format!(", stage {} of {}", e.stage, e.stages) } else { String::new() };
            let roll = t.detail().map_or_else(|| format!("a roll of {}", e.face), against_dc);
            let next = if e.next_due_day > 0 {
                format!(" The next stage is due {}.", t.date(e.next_due_day))
            } else {
                String::new()
            };
            format!("{whom} works on “{task}” for {who}{stage}: {roll}.{next}")
        }
        Body::TaskSucceeded(_) => format!("{whom} succeeds."),
        Body::TaskFailed(e) => format!(
            "{whom} {}, and can be asked again on {}.",
            if e.abandoned { "abandons it" } else { "fails" },
            t.date(e.retry_day)
        ),
        Body::TaskCancelled(_) => format!("{whom}'s task for {who}, “{task}”, is cancelled."),
        Body::FavorSettled(e) => format!("{who} settles a favor with {whom}{}", quoting(&e.favor)),
        Body::CriticalFailure(e) => {
            if e.risk > 1 { "It is a critical failure." } else { "It is a critical failure, but no harm comes of it." }
                .into()
        }
        Body::TroubleStarted(e) => {
            format!("{whom} is in trouble, and {}.", remedy(e.trouble.as_ref()?, |day| t.date(day)))
        }
        Body::TroubleRectified(e) => {
            let paid = if e.cost > 0 { format!(" for {}", gold(e.cost)) } else { String::new() };
            format!("{who} gets {whom} out of trouble{paid}{}.", if e.cost_given { ", at the GM's price" } else { "" })
        }
        Body::ContactLost(e) => {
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
        Body::ContactRestored(_) => format!("{who} brings {whom} back."),
        Body::RestorationAnnounced(_) => format!("Word spreads of what {who} did for {whom}."),
        Body::DecayChecked(e) => {
            let check = e.check.as_ref()?;
            format!(
                "{who} has been out of touch with {whom}: {}.{}",
                against_dc(check),
                if check.passed { " Trust holds." } else { "" }
            )
        }
        Body::TrustDecayed(e) => format!("{whom} fades to {} with {who}.", trust(e.to)),
        _ => return None,
    })
}
