//! Applying the events of Trust and Risk, and keeping the lists of what falls due in step.

use std::sync::Arc;

use super::{
    Screen, Secrets, State, Table, Trust, TrustAndRisk, decay,
    state::{AS_IMPORTED, Company, Relationship, Task, retired_key},
};
use crate::{
    game::{Evolve, HouseRules, rows_of},
    id::Pair,
    limits::{RECENT_ROWS, SHORT_TEXT_CHARS},
    pb::{self, RelationshipStatus as Status, Subjects, TaskStatus, TrustCause, TrustEvent as Event},
    wording::phrases::clipped,
};

impl Evolve for TrustAndRisk {
    type Event<'a> = Event<'a>;

    fn evolve_table(table: &mut Table, event: Event, subjects: Subjects) {
        if let Event::TaskSucceeded(e) = event {
            lend(table, e);
        }
        Evolving::of(table).apply(&Pair::of(subjects.character, subjects.npc), subjects.task, event);
    }

    fn evolve_screen(screen: &mut Screen, table: &Table, event: Event, subjects: Subjects) {
        let secrets = &mut screen.own;
        match event {
            Event::SecretTermsSet(e) => {
                secrets.terms.insert(e.task.as_str().into(), Arc::new(e.terms.clone().unwrap_or_default()));
            }
            Event::InteractionRecorded(_) => add(&mut secrets.company_on(table.day, subjects).interactions, 1),
            Event::NegotiationRolled(e) if e.escalation => {}
            Event::NegotiationRolled(_) | Event::TaskRefused(_) => {
                add(&mut secrets.company_on(table.day, subjects).negotiations, 1);
            }
            // Closing one task may retire another.
            Event::TaskSucceeded(_) | Event::TaskCancelled(_) | Event::FavorSettled(_) => {
                if let Some(retired) = &table.own.last_retired {
                    secrets.terms.remove(retired);
                }
            }
            Event::ContactMade(_)
            | Event::ContactGranted(_)
            | Event::AidRolled(_)
            | Event::TrustCheckRolled(_)
            | Event::TrustChanged(_)
            | Event::DecayPolicySet(_)
            | Event::KeptInTouch(_)
            | Event::RelationshipEnded(_)
            | Event::TaskProposed(_)
            | Event::TaskRevised(_)
            | Event::RefusalDetailed(_)
            | Event::TaskAgreed(_)
            | Event::TaskEscalated(_)
            | Event::TaskChecked(_)
            | Event::TaskFailed(_)
            | Event::CriticalFailure(_)
            | Event::TroubleStarted(_)
            | Event::TroubleRectified(_)
            | Event::ContactLost(_)
            | Event::ContactRestored(_)
            | Event::RestorationAnnounced(_)
            | Event::DecayChecked(_)
            | Event::TrustDecayed(_) => {}
        }
    }

    fn on_character_adjusted(table: &mut Table, event: &pb::CharacterAdjusted) {
        let penalties = table.own.penalties.entry(event.character.as_str().into()).or_default();
        penalties.trust_dc = event.trust_dc_penalty.unwrap_or(penalties.trust_dc);
        penalties.future_trust = event.future_trust_penalty.unwrap_or(penalties.future_trust);
    }

    /// Coming back counts as last contact with each of their contacts (R6).
    fn on_character_returned(table: &mut Table, character: &str) {
        let rows = rows_of(&table.own.relationships, character).filter(|(_, r)| r.is_current());
        for pair in rows.map(|(pair, _)| pair.clone()).collect::<Vec<_>>() {
            Evolving::of(table).touch(&pair, |_| {});
        }
    }

    fn on_time_advanced(table: &mut Table) {
        let today = table.day;
        Evolving::of(table).reschedule_decay_due_by(today);
    }

    fn on_house_rules_set(table: &mut Table) {
        Evolving::of(table).reschedule_decay_due_by(i32::MAX);
    }
}

/// A loan is owed from the day that its task succeeds (R34).
fn lend(table: &mut Table, event: &pb::TaskSucceeded) {
    let Some(terms) = table.own.tasks.get(&*event.task).map(|task| &task.terms).filter(|terms| terms.loan_value > 0)
    else {
        return;
    };
    let pb::TaskSucceeded { character, npc, task } = event.clone();
    let reason = clipped(&terms.description, SHORT_TEXT_CHARS).into_owned();
    table.debts.add(pb::Debt {
        id: task,
        character,
        npc,
        amount: terms.loan_value,
        reason,
        day: table.day,
        ..Default::default()
    });
}

/// The table's half, with what it takes to schedule decay.
struct Evolving<'a> {
    state: &'a mut State,
    today: i32,
    rules: HouseRules,
}

fn add(count: &mut i32, more: i32) {
    *count = count.saturating_add(more);
}

impl<'a> Evolving<'a> {
    fn of(table: &'a mut Table) -> Self {
        Self { state: &mut table.own, today: table.day, rules: table.house_rules }
    }

    /// `id` is the event's task, if it has one.
    fn apply(&mut self, pair: &Pair, id: &str, event: Event) {
        let today = self.today;
        match event {
            Event::InteractionRecorded(_) => self.touch(pair, |r| add(&mut r.interactions, 1)),
            Event::ContactMade(_) => self.change(pair, |r| {
                r.status = Status::Active;
                r.trust = Trust::LOWEST;
                r.is_earned = true;
            }),
            Event::ContactGranted(e) => self.change(pair, |r| {
                r.is_earned = matches!(r.status, Status::Lost | Status::Ended);
                r.status = Status::Active;
                r.trust = Trust::clamped(e.trust);
                r.decayed = 0;
                r.restorable = false;
                r.refund = None;
                r.last_contact = e.last_contact_day;
                r.failure_bonus = e.failure_bonus.unwrap_or(r.failure_bonus);
                spend_attempt(r, e.attempt_level);
            }),
            Event::TrustCheckRolled(e) => self.change(pair, |r| spend_attempt(r, e.attempt_level)),
            Event::TrustChanged(e) => {
                self.change(pair, |r| {
                    r.trust = Trust::clamped(e.to);
                    r.is_earned = e.reason != AS_IMPORTED;
                    match e.cause() {
                        TrustCause::Regained => add(&mut r.decayed, -1),
                        TrustCause::Gm => r.decayed = 0,
                        TrustCause::Unspecified | TrustCause::Cultivated | TrustCause::Fallout | TrustCause::Refund => {
                        }
                    }
                });
                if e.cause() == TrustCause::Fallout {
                    let loss = (pair.npc.clone(), e.from.saturating_sub(e.to));
                    let lost = Pair::of(&e.character, &e.because_of);
                    self.change(&lost, |r| r.refund.iter_mut().for_each(|refund| refund.push(loss.clone())));
                }
            }
            Event::TrustDecayed(e) => self.change(pair, |r| {
                r.trust = Trust::clamped(e.to);
                r.is_earned = true;
                add(&mut r.decayed, 1);
            }),
            Event::DecayPolicySet(e) => self.change(pair, |r| r.policy = e.policy()),
            Event::KeptInTouch(_) => self.touch(pair, |_| {}),
            Event::RelationshipEnded(_) => self.change(pair, |r| r.status = Status::Ended),
            Event::TroubleRectified(e) => {
                self.state.in_trouble.remove(pair);
                self.touch(pair, |r| {
                    r.status = Status::Active;
                    r.trouble = None;
                    r.gold_spent += i64::from(e.cost);
                });
            }
            Event::ContactLost(e) => {
                self.state.in_trouble.remove(pair);
                self.change(pair, |r| {
                    r.status = Status::Lost;
                    r.trouble = None;
                    r.restorable = e.restorable;
                    r.refund = e.restorable.then(Vec::new);
                });
                let penalties = self.state.penalties.entry(pair.character.clone()).or_default();
                add(&mut penalties.trust_dc, e.trust_dc_penalty);
                add(&mut penalties.future_trust, e.future_trust_penalty);
            }
            Event::ContactRestored(_) => self.touch(pair, |r| {
                r.status = Status::Active;
                r.restorable = false;
            }),
            Event::RestorationAnnounced(_) => self.change(pair, |r| r.refund = None),

            Event::TaskProposed(e) => {
                self.state.turns += 1;
                let terms = e.terms.clone().unwrap_or_default();
                let turn = self.state.turns;
                let task = Task {
                    pair: pair.clone(),
                    status: TaskStatus::Proposed,
                    terms,
                    turn,
                    touched_day: today,
                    ..Task::default()
                };
                self.state.tasks.insert(id.into(), Arc::new(task));
            }
            Event::TaskRevised(e) => self.change_task(id, |task| task.terms = e.terms.clone().unwrap_or_default()),
            Event::TaskRefused(_) => {
                self.touch(pair, |_| {});
                self.change_task(id, |_| {});
            }
            Event::NegotiationRolled(e) if e.escalation => {}
            Event::NegotiationRolled(e) => {
                self.touch(pair, |_| {});
                if !e.won {
                    self.change_task(id, |task| task.wait_day = today + 1);
                }
            }
            Event::TaskAgreed(e) => {
                self.state.turns += 1;
                let turn = self.state.turns;
                self.change_task(id, |task| {
                    task.status = TaskStatus::Underway;
                    task.turn = turn;
                    task.due_day = e.due_day;
                    task.retry_day = 0;
                    task.favors_owed.extend((!e.favor.is_empty()).then(|| e.favor.clone()));
                });
                self.change(pair, |r| {
                    add(&mut r.tasks_under_way, 1);
                    r.gold_spent += i64::from(e.price) + i64::from(e.enticement);
                });
            }
            Event::TaskEscalated(e) => self.change_task(id, |task| task.terms.risk = e.risk),
            Event::TaskChecked(e) if !e.passed => self.change_task(id, |task| add(&mut task.checks_made, 1)),
            Event::TaskChecked(e) => self.change_task(id, |task| {
                add(&mut task.checks_made, 1);
                task.stages_passed = e.stage;
                if e.next_due_day != 0 {
                    task.due_day = e.next_due_day;
                }
            }),
            Event::TaskSucceeded(_) => self.end_task(pair, id, TaskStatus::Succeeded),
            Event::TaskCancelled(_) => self.end_task(pair, id, TaskStatus::Cancelled),
            Event::TaskFailed(e) => {
                self.end_task(pair, id, if e.abandoned { TaskStatus::Abandoned } else { TaskStatus::Failed });
                self.change_task(id, |task| {
                    task.retry_day = e.retry_day;
                    task.failed_before = true;
                });
                self.change(pair, |r| add(&mut r.failure_bonus, 1));
            }
            Event::FavorSettled(_) => {
                self.change_task(id, |task| drop(task.favors_owed.drain(..task.favors_owed.len().min(1))))
            }
            Event::TroubleStarted(e) => {
                self.state.in_trouble.insert(pair.clone());
                self.change(pair, |r| {
                    r.status = Status::InTrouble;
                    r.trouble = e.trouble;
                });
            }
            // What comes of these is in the events that follow them.
            Event::AidRolled(_) | Event::CriticalFailure(_) | Event::DecayChecked(_) => {}
            // These are always the GM's.
            Event::SecretTermsSet(_) | Event::RefusalDetailed(_) => {}
        }
    }

    /// Changes a relationship, and moves its next decay check to match.
    fn change(&mut self, pair: &Pair, change: impl FnOnce(&mut Relationship)) {
        let relationship = match self.state.relationships.get_mut(pair) {
            Some(relationship) => relationship,
            None => self.state.relationships.entry(pair.clone()).or_default(),
        };
        let relationship = Arc::make_mut(relationship);
        change(relationship);
        let next = decay::next_day(relationship, self.rules, self.today);
        let old = std::mem::replace(&mut relationship.next_decay, next);
        if old != next {
            old.map(|day| self.state.decay_due.remove(&(day, pair.clone())));
            next.map(|day| self.state.decay_due.insert((day, pair.clone())));
        }
    }

    /// A change that also counts as last contact (T24).
    fn touch(&mut self, pair: &Pair, change: impl FnOnce(&mut Relationship)) {
        let today = self.today;
        self.change(pair, |relationship| {
            relationship.last_contact = today;
            change(relationship);
        });
    }

    fn reschedule_decay_due_by(&mut self, last: i32) {
        let due = self.state.decay_due.iter().take_while(|(day, _)| *day <= last);
        for pair in due.map(|(_, pair)| pair.clone()).collect::<Vec<_>>() {
            self.change(&pair, |_| {});
        }
    }

    fn end_task(&mut self, pair: &Pair, id: &str, status: TaskStatus) {
        let mut was_under_way = false;
        self.change_task(id, |task| {
            was_under_way = task.status == TaskStatus::Underway;
            task.status = status;
            task.due_day = 0;
        });
        if was_under_way {
            self.touch(pair, |r| add(&mut r.tasks_under_way, -1));
        }
    }

    /// Changes a task, and keeps the lists of due and closed tasks in step.
    fn change_task(&mut self, id: &str, change: impl FnOnce(&mut Task)) {
        let Some(task) = self.state.tasks.get_mut(id).map(Arc::make_mut) else { return };
        let place = |task: &Task| (task.status == TaskStatus::Underway).then_some((task.due_day, task.turn));
        let old = place(task);
        let was_closed = task.is_closed();
        change(task);
        task.touched_day = self.today;
        let new = place(task);
        let closed = task.is_closed();
        if old != new {
            old.map(|key| self.state.tasks_due.remove(&key));
            new.map(|key| self.state.tasks_due.insert(key, id.into()));
        }
        if closed && !was_closed {
            self.state.recently_closed.push_back(id.into());
            if self.state.recently_closed.len() > RECENT_ROWS
                && let Some(oldest) = self.state.recently_closed.pop_front()
            {
                self.state.tasks.remove(&oldest);
                self.state.retired.insert(retired_key(&oldest));
                self.state.last_retired = Some(oldest);
            }
        }
    }
}

fn spend_attempt(relationship: &mut Relationship, level: i32) {
    if level != 0 && !relationship.attempts.contains(&level) {
        relationship.attempts.push(level);
    }
}

impl Secrets {
    /// Today's count of a pair's company. Days too old to draw attention are forgotten.
    fn company_on(&mut self, today: i32, subjects: Subjects) -> &mut Company {
        let days = self.company.entry(Pair::of(subjects.character, subjects.npc)).or_default();
        while days.pop_front_if(|company| !company.is_recent(today)).is_some() {}
        if days.back().is_none_or(|company| company.day != today) {
            days.push_back(Company { day: today, ..Company::default() });
        }
        let last = days.len() - 1;
        &mut days[last]
    }
}
